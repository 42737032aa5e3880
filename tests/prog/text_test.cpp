// Program text, and the edits whose results it shows.
#include <random>

#include "sample.hpp"
#include "sluice/prog/edit.hpp"

namespace sluice::prog::testing {
namespace {

class Text : public ::testing::Test {
 protected:
  std::string formatted(std::string_view text) const { return to_text(parse(*target, text)); }

  std::shared_ptr<Target> target = compile(sample("sample.txt"));
  const std::string canonical = sample("canonical.syz");
};

TEST_F(Text, CanonicalTextComesBack) {
  const Program program = parse(*target, canonical);
  EXPECT_EQ(to_text(program), canonical);
  EXPECT_EQ(find_flaw(program), "");
  EXPECT_EQ(to_text(unpack(*target, pack(program))), canonical);
  EXPECT_EQ(decompress_image(program[8].args[0].inner[0].data), "a");
}

TEST_F(Text, WindowsFilesGiveTheSameResult) {
  const auto from_windows = [](std::string_view text) {
    std::string out = "\xef\xbb\xbf";
    for (const char c : text.substr(0, text.size() - 1)) {
      out += c == '\n' ? std::string(" \t\r\n") : std::string(1, c);
    }
    return out;
  };
  target = compile_target({{"d.txt", from_windows(sample("sample.txt"))},
                           {"d.txt.const", from_windows(sample("sample.txt.const"))}});
  EXPECT_EQ(formatted(from_windows(canonical)), canonical);
}

TEST_F(Text, ALoneCarriageReturnEndsAComment) {
  target = compile("# One call.\rsyz_a(x int8)\r");
  EXPECT_EQ(formatted("# One call.\rsyz_a(1)\r"), "syz_a(0x1)\n");
}

TEST_F(Text, AutoFillsInLengthsAndAddresses) {
  EXPECT_EQ(formatted("write$message(0, &AUTO={AUTO, AUTO, AUTO, [@byte={AUTO, AUTO, 9}]}, AUTO)\n"
                      "write$list(0, &AUTO={&AUTO={0, AUTO}, 3})"),
            "write$message(0x0, &(0x7f0000000040)={0x1, 0x4, 0x60, [@byte={0x8, 0x1, 0x9}]}, 0xc)\n"
            "write$list(0x0, &(0x7f0000000080)={&(0x7f00000000c0)={0x0, 0x10}, 0x3})\n");
}

TEST_F(Text, WhatIsRepairedLenientlyIsAnErrorStrictly) {
  const std::array<const char*, 3> cases[] = {
      {"close()", "close(0xffffffffffffffff)\n", "p:1:7: close lacks a value for 'fd'"},
      {"close(1, {')'}, 3)", "close(0x1)\n", "p:1:10: too many values"},
      {"close(r9)", "close(0xffffffffffffffff)\n", "p:1:7: no earlier call defines r9"},
      {"close([1, 2])", "close(0xffffffffffffffff)\n", "p:1:7: expected a number or a variable"},
      {"socket(4)", "socket(0xffffffffffffffff)\n", "p:1:8: proc cannot be 0x4"},
      {"close(1) (slow: 1)", "close(0x1)\n", "p:1:11: unknown property 'slow'"},
      {"write$colour(1, &AUTO='blue')", "write$colour(0x1, &(0x7f0000000040)='red\\x00')\n",
       "p:1:23: this is none of the described strings"},
      {"write$switch(1, &AUTO={1, @value=5, 6})",
       "write$switch(0x1, &(0x7f0000000040)={0x1, @void, 0x6})\n", "condition of @value"},
  };
  for (const auto& row : cases) {
    EXPECT_EQ(formatted(row[0]), row[1]);
    EXPECT_THAT([&] { parse_program(*target, row[0], Strictness::strict, "p"); },
                fails_with(row[2]));
  }
}

TEST_F(Text, SomeThingsAreNeverRepaired) {
  const std::pair<std::string, const char*> cases[] = {
      {"\nnothing()", "program:2:1: unknown call nothing"},
      {"close$lost(0)", "its constant ABSENT is missing"},
      {"close(0)\u00a0", R"(but found '\xc2\xa0')"},
      {"close(0) x", "1:10: expected the end of the line"},
      {"open(&AUTO='a/../../b')", "leads out of the program's folder"},
      {"write(0, &(0x7f0000ffffff)='ab')", "reaches outside"},
      {"syz_image(&AUTO=\"$AAAA\")", "bad compressed data"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { parse(*target, each.first); }, fails_with(each.second));
  }
}

TEST_F(Text, CommentsGoWithTheirCalls) {
  const auto parsed = parse_program(
      *target, "# requires: x\n\n# EBADF\nclose(1)\nclose(2)\n# why\nclose(3) #  EPERM \n",
      Strictness::strict);
  EXPECT_THAT(parsed.call_comments, ::testing::ElementsAre("EBADF", "", "EPERM"));
  EXPECT_THAT(parsed.comments, ::testing::ElementsAre("requires: x", "why"));
}

TEST_F(Text, DangerousArgumentsAreChanged) {
  EXPECT_EQ(formatted("ioctl(1, 0xffffffffc0045877, 0)\nmmap(0, 0, 0, 2)"),
            "ioctl(0x1, 0xc0045878, 0x0)\nmmap(0x0, 0x0, 0x0, 0x12)\n");
}

TEST_F(Text, EditsLeaveCopiesAlone) {
  const std::string text = "r0 = socket(0x1)\nclose(r0)\n";
  const Program original = parse(*target, text);
  Program copy = original;
  copy.splice(1, original);
  EXPECT_EQ(to_text(copy), "r0 = socket(0x1)\nr1 = socket(0x1)\nclose(r1)\nclose(r0)\n");
  copy.remove(0);
  EXPECT_EQ(to_text(copy), text + "close(0xffffffffffffffff)\n");
  EXPECT_EQ(to_text(original), text);
}

TEST_F(Text, AChangedFieldBringsInItsConditionalField) {
  Program program = default_program(*target, *target->call("write$switch"));
  Arg& data = program.edit(0).args[1].inner[0];
  EXPECT_EQ(data.size(), 2);
  data.field("mode")->value = 2;
  EXPECT_THAT(find_flaw(program), ::testing::HasSubstr("condition is false"));
  finish_call(program.edit(0));
  EXPECT_EQ(data.size(), 6);
  EXPECT_EQ(find_flaw(program), "");
}

TEST_F(Text, RandomEditsKeepProgramsPrintable) {
  std::mt19937 random(1);
  const Program donor = parse(*target, canonical);
  Program program = donor;
  for (int step = 0; step < 100; ++step) {
    if (program.size() < 8) {
      program.splice(random() % (program.size() + 1), donor);
    }
    program.remove(random() % program.size());
    program.move(random() % program.size(), random() % program.size());
    const std::string text = to_text(program);
    ASSERT_EQ(formatted(text), text);
    ASSERT_EQ(pack(parse(*target, text)), pack(program));
  }
}

}  // namespace
}  // namespace sluice::prog::testing
