// Pipeline files, good and bad, through the real program.
#include <gmock/gmock.h>

#include "tests/support/places.hpp"
#include "tests/support/process.hpp"

namespace sluice::testing {
namespace {

using ::testing::HasSubstr;

// A working pipeline with more keys for the greeter, and more components.
std::string greeting(const std::string& keys, const std::string& components = "") {
  return R"({"components": {"g": {"type": "plain-c/greet", )" + keys +
         R"(}, "l": {"type": "plain-c/listen", "source": "g"}, )" + components + "}}";
}

struct BadPipeline {
  std::string text;
  std::string message;  // What follows the file's name.
};

TEST(Pipelines, BadOnesNameTheFileAndThePlace) {
  const std::vector<BadPipeline> cases{
      {"{\n  \"components\": {\n    \"g\" 1}}", ":3:9: syntax error"},
      {"", ":1:1: incomplete JSON"},
      {"{} x", ":1:4: extra data"},
      {std::string(100, '['), ":1:33: too deep"},
      {std::string(2 << 20, ' '), ": larger than the limit of 1 MiB"},
      {std::string("\xff\xfe{\0}\0", 6), ": saved as UTF-16"},
      {"[]", ": [] has the wrong type; give an object"},
      {"{}", ": there are no components"},
      {R"({"component": {}})", ": component: unknown key; did you mean 'components'?"},
      {R"({"include": ["bad.json"]})", ": include: 'bad.json' includes itself"},
      {R"({"include": ["none.json"]})", ": include: there is no 'none.json'"},
      {R"({"parameters": {"n": {"type": "int"}}})", ": parameters.n.type: \"int\" is not a choice"},
      {R"({"components": {"g": {}}})", ": components.g: 'type' is missing"},
      {R"({"duration": "5", "components": {"g": {}}})", ": duration: '5' is not a duration"},
      {greeting(R"("wrod": "x")"), ": components.g.wrod: unknown key; did you mean 'word'?"},
      {greeting(R"("times": "3")"),
       ": components.g.times: \"3\" has the wrong type; give an integer"},
      {greeting(R"("wrod": null)"), ": components.g.wrod: unknown key; did you mean 'word'?"},
      {greeting("", R"("gg": null)"), ": components.gg: unknown key; did you mean 'g'?"},
      {greeting(R"("times": 0)"), ": components.g.times: 0 is too few; give at least 1"},
      {greeting(R"("files": [".", "none"])"), ": components.g.files[1]: /"},
      {greeting(R"("word": "${x}")"), ": components.g.word: there is no parameter 'x'"},
      {greeting("", R"("r": {"type": "layers/retry"})"),
       ": components.r: the link 'source' is missing"},
      {greeting("", R"("r": {"type": "layers/retry", "source": "gg"})"),
       ": components.r.source: there is no component 'gg'; did you mean 'g'?"},
      {greeting("", R"("r": {"type": "layers/retry", "source": "l"})"),
       ": components.r.source: 'l' is no source"},
      {greeting("", R"("r": {"type": "layers/retry", "source": "g"})"),
       ": components.r.source: 'g' already feeds 'l'"},
      {greeting("", R"("q": {"type": "layers/queue"})"),
       ": components.q: nothing takes this Source's requests"},
      {greeting("",
                R"("x": {"type": "layers/retry", "source": "y"},
              "y": {"type": "layers/dedup", "source": "x"})"),
       ": components.y.source: the links form a cycle, x -> y -> x"},
      {greeting("", R"("x": {"type": "layer/queue"})"),
       ": components.x.type: there is no plugin layer.so; did you mean 'layers'?"},
      {greeting("", R"("x": {"type": "layers/stack"})"),
       ": components.x.type: there is no component 'layers/stack'"},
  };
  const TempDir folder;
  for (const auto& [text, message] : cases) {
    const std::string file = folder.write("bad.json", text);
    const Finished sluice = run_sluice({"run", file});
    EXPECT_EQ(sluice.exit_code, 2) << sluice;
    EXPECT_THAT(sluice.err, HasSubstr(file + message));
    EXPECT_EQ(sluice.out, "");
  }
}

TEST(Pipelines, AWrongVersionIsRefusedWithBothNumbers) {
  const TempDir folder;
  const Finished sluice = run_sluice(
      {"validate",
       folder.write("p.json", R"({"components": {"x": {"type": "from-the-future/greet"}}})")});
  EXPECT_EQ(sluice.exit_code, 2);
  EXPECT_THAT(sluice.err, HasSubstr("p.json: components.x.type: "));
  EXPECT_THAT(
      sluice.err,
      HasSubstr("from-the-future.so: built for ABI version 99, and this Sluice has version 1"));
}

TEST(Pipelines, ABrokenPluginIsRefusedWithTheLoadersWords) {
  const TempDir folder;
  folder.write("mine/junk.so", std::string(100, 'x'));
  const Finished sluice = run_sluice(
      {"validate",
       folder.write("p.json",
                    R"({"plugin_path": ["mine"], "components": {"x": {"type": "junk"}}})")});
  EXPECT_EQ(sluice.exit_code, 2);
  EXPECT_THAT(sluice.err, HasSubstr("invalid ELF header"));
}

TEST(Pipelines, APluginInPlainCWorks) {
  const TempDir folder;
  const Finished sluice =
      run_sluice({"run", folder.write("p.json", greeting(R"("word": "hello")"))});
  EXPECT_EQ(sluice.exit_code, 0) << sluice;
  EXPECT_EQ(sluice.out, R"({"word":"hello"})");
}

TEST(Pipelines, ValidateRunsNothing) {
  const TempDir folder;
  const std::string file = folder.write("p.json", greeting(R"("word": "hello")"));
  EXPECT_EQ(run_sluice({"validate", file}).out, file + ": valid\n");
}

TEST(Pipelines, AreReadAsPeopleSaveThem) {
  const TempDir folder;
  const std::string text =
      "\xef\xbb\xbf// Top.\r\n\r\n" + greeting("/* Here. */ \"times\": 2, \r\n") + " // End.";
  EXPECT_EQ(run_sluice({"run", folder.write("p.json", text)}).out, R"({"times":2})");
}

TEST(Pipelines, PathsAreRelativeToTheirOwnFile) {
  const TempDir folder;
  const std::string data = folder.write("base/data", "");
  folder.write("base/base.json", greeting(R"("files": ["data"], "word": "old", "times": 1)"));
  const std::string file = folder.write(
      "mine/p.json",
      R"({"include": ["../base/base.json"], "components": {"g": {"word": "new", "times": null}}})");
  EXPECT_EQ(run_sluice({"run", file}, "/").out, R"({"files":[")" + data + R"("],"word":"new"})");
}

TEST(Pipelines, ALayerIsInsertedByConfigAlone) {
  const TempDir folder;
  folder.write("base.json", greeting(""));
  const std::string file = folder.write("p.json", R"({"include": ["base.json"], "components": {
    "budget": {"type": "layers/budget", "source": "g"}, "l": {"source": "budget"}}})");
  const Finished sluice = run_sluice({"run", file});
  EXPECT_EQ(sluice.out, "{}");
  EXPECT_EQ(sluice.exit_code, 3);
  EXPECT_THAT(sluice.err, HasSubstr("the workload executed nothing"));
}

}  // namespace
}  // namespace sluice::testing
