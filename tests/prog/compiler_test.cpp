#include "sample.hpp"
#include "sluice/prog/call_set.hpp"
#include "sluice/prog/edit.hpp"
#include "tests/support/places.hpp"

namespace sluice::prog::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Compiler, DescribesCallsAndResources) {
  const auto target = compile(sample("sample.txt"));
  const Resource* fd = target->resource("fd");
  const Resource* sock = target->resource("sock");
  EXPECT_THAT(sock->chain, ElementsAre(fd, sock));
  EXPECT_THAT(sock->values, ElementsAre(~0ULL));
  EXPECT_THAT(fd->constructors,
              ElementsAre(target->call("open"), target->call("pipe"), target->call("socket")));
  EXPECT_THAT(target->call("close$sock")->inputs, ElementsAre(sock));
  EXPECT_EQ(target->call("ioctl")->number, 16);
  EXPECT_EQ(target->call("write$list")->missing_arguments, 1);
  EXPECT_TRUE(target->call("syz_image")->pseudo());
  EXPECT_EQ(target->call("syz_image")->attributes.timeout_ms, 7);
}

TEST(Compiler, MissingConstantCostsAFlagValueOrACall) {
  const auto target = compile(sample("sample.txt"));
  EXPECT_EQ(target->call("open")->arguments[1].type->values.size(), 2);
  ASSERT_EQ(target->dropped_calls().size(), 1);
  EXPECT_EQ(target->dropped_calls()[0].name, "close$lost");
  EXPECT_EQ(target->dropped_calls()[0].constant, "ABSENT");
  EXPECT_EQ(compile("s {\n a const[ABSENT, int8]\n}")->guessed_constants()[0].place, "d.txt:2:10");
}

TEST(Compiler, ConstantsOfOneFolderMustAgreeAndALaterFolderWins) {
  const auto value = [](const char* second) {
    return compile_target({{"a/x.const", "N = 1"}, {second, "N = 2"}})->constant("N");
  };
  EXPECT_EQ(value("b/y.const"), 2);
  EXPECT_EQ(value("a/auto.txt.const"), 1);
  EXPECT_EQ(value("a/y_arm64.const"), 1);
  EXPECT_THAT([&] { value("a/y.const"); }, fails_with("a/y.const:1:1: N is 2 here, but 1 in"));
}

TEST(Compiler, GlobsTakeTheirValuesFromTheKernel) {
  const auto target = compile(sample("sample.txt"));
  EXPECT_THAT(target->glob_patterns(), ElementsAre("/a/*"));
  target->set_glob_values({{"/a/*", {"/a/no", "/a/b"}}});
  const auto values = target->call("syz_image")->arguments[1].type->element->strings;
  ASSERT_EQ(values.size(), 1);
  EXPECT_EQ(values[0], std::string("/a/b") + '\0');
}

TEST(Compiler, TypesMayRecurThroughAnArray) {
  const auto target = compile("a {\n x int8\n y array[b]\n}\nb [\n a a\n z int8\n] [varlen]");
  EXPECT_TRUE(target->structure("a")->varlen);
  EXPECT_EQ(default_arg(*target->structure("b"), Dir::in).size(), 1);
}

TEST(Compiler, APointerAnywhereOnACycleForbidsSquashing) {
  const auto target = compile(
      "close(x ptr[in, a], y ptr[in, b])\na {\n b array[b]\n p ptr[in, int8]\n} [packed]\nb {\n a "
      "a\n}");
  EXPECT_FALSE(target->call("close")->arguments[1].type->squashable);
}

TEST(Compiler, ErrorsNameThePlace) {
  const std::pair<const char*, const char*> cases[] = {
      {"close(a int33)", "d.txt:1:9: unknown type 'int33'; did you mean"},
      {"close(a int8", "d.txt:1:13: expected ',' or ')'"},
      {"close()\nclose()", "d.txt:2:1: close is already declared at d.txt:1:1"},
      {"close(a int8, a int8)", "d.txt:1:15: the name 'a' is used twice"},
      {"close(a flags[none])", "d.txt:1:15: unknown flags 'none'"},
      {"close(a len[b])", "d.txt:1:13: 'b' is neither a field"},
      {"close(a array[int8])", "d.txt:1:9: array does not fit in a register"},
      {"close() (fast)", "d.txt:1:10: unknown call attribute 'fast'"},
      {"s {\n a const[1]\n}", "d.txt:2:4: wrong arguments for const"},
      {"s {\n a const[256, int8]\n}", "d.txt:2:10: 0x100 does not fit in 8 bits"},
      {"s {\n a const[NEW, int8]\n}", "d.txt:2:10: the constant NEW is in no .const file"},
      {"s {\n a int8:9\n}", "d.txt:2:9: a bitfield of int8 has 1 to 8 bits"},
      {"s {\n a string\n b int8\n}", "d.txt:2:2: a has no fixed size"},
      {"s {\n a int32\n} [size[2]]", "d.txt:1:1: s has size[2], but its fields take 4"},
      {"s {\n a s\n}", "d.txt:2:4: s contains itself"},
      {"s {\n a ptr[in, s]\n}", "d.txt:2:2: 'a' leads back to itself"},
      {"resource a[b]\nresource b[a]", "derives from itself"},
      {"type a b\ntype b a\nclose(x a)", "is defined by itself"},
      {"a = b\nb = a", "contain themselves"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT([text = text] { compile(text); }, fails_with(message)) << text;
  }
}

TEST(CallSelection, PatternsAndAttributesChooseCalls) {
  const auto target = compile(sample("sample.txt"));
  const auto chosen = [&](const std::vector<std::string>& enable,
                          const std::vector<std::string>& disable) {
    const CallSet enabled = select_calls(*target, enable, disable).enabled;
    std::string names;
    for (const Syscall& call : target->calls()) {
      names += enabled[call.id] ? std::string(call.name) + " " : "";
    }
    return names;
  };
  EXPECT_EQ(chosen({"close", "io*"}, {}), "close close$sock ioctl ");
  EXPECT_EQ(chosen({"close", "ioctl$auto"}, {"close$sock"}), "close ioctl$auto ");
  EXPECT_THAT([&] { chosen({"clos"}, {}); }, fails_with("did you mean 'close'"));
  EXPECT_THAT([&] { chosen({"close$lost"}, {}); }, fails_with("lacks the constant ABSENT"));
}

TEST(CallSelection, CallsGoWithTheResourcesThatTheyNeed) {
  const auto target = compile(sample("sample.txt"));
  CallSet enabled = select_calls(*target, std::vector<std::string>{"close", "open"}, {}).enabled;
  const auto disabled = disable_unreachable(*target, enabled);
  ASSERT_EQ(disabled.size(), 1);
  EXPECT_EQ(disabled[0].call->name, "close$sock");
  EXPECT_THAT(disabled[0].reason, HasSubstr("resource sock"));
  EXPECT_THAT(disabled[0].reason, HasSubstr(": socket"));
  EXPECT_TRUE(enabled[target->call("close")->id]);
  EXPECT_FALSE(enabled[target->call("close$sock")->id]);
}

TEST(Compiler, TakesSyzkallersNewerDescriptions) {
  SLUICE_NEEDS_SHARED();
  const std::string folder = sluice::testing::shared_dir() / "syzkaller/descriptions-2026-08";
  const auto target = load_target({&folder, 1}, "");
  EXPECT_EQ(target->calls().size(), 8294);
  for (const Syscall& call : target->calls()) {
    ASSERT_EQ(find_flaw(default_program(*target, call)), "");
  }
}

}  // namespace
}  // namespace sluice::prog::testing
