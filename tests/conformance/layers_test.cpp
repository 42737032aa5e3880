#include <gmock/gmock.h>

#include "tests/support/places.hpp"
#include "tests/support/process.hpp"

namespace sluice::testing {
namespace {

using ::testing::HasSubstr;

void expect_conformance(const Finished& suite) {
  EXPECT_THAT(suite.out, HasSubstr("ok   cancellations get through"));
  EXPECT_THAT(suite.out, ::testing::Not(HasSubstr("FAIL")));
  EXPECT_EQ(suite.exit_code, 0) << suite;
}

TEST(LayerSuite, PassesEveryBundledLayer) {
  const TempDir folder;
  const std::string as_queue =
      R"("subject": {"source": null}, "feed": null, "suite": {"feed": "subject", "ends": false})";
  const std::string as_group = R"("subject": {"source": null, "sources": ["feed"]})";
  const std::vector<std::pair<std::string, std::string>> layers{
      {"budget", ""},
      {"dedup", ""},
      {"defaults", ""},
      {"retry", ""},
      {"merge", as_group},
      {"order", as_group},
      {"priority", as_queue},
      {"queue", as_queue},
      {"sequence", R"("subject": {"source": null, "first": "feed"})"}};
  for (const auto& [layer, wiring] : layers) {
    SCOPED_TRACE(layer);
    const auto file = folder.write(
        "p.json", R"({"include": ["conformance/layer.json"], "components": {)" + wiring + "}}");
    expect_conformance(run_sluice({"run", file, "layers/" + layer}));
  }
}

TEST(LayerSuite, NoticesEachFault) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"sleeps", "FAIL programs get through, there and back: of 20, 0 arrived"},
      {"drops", "FAIL requests of an unknown kind"},
      {"lies", "FAIL crashes get through"},
      {"lingers", "FAIL it passes on the end"}};
  for (const auto& [fault, line] : faults) {
    const Finished suite = run_sluice({"conformance", "layer", "faulty", "--set",
                                       "subject.fault=" + fault, "--set", "suite.patience=50ms"});
    EXPECT_EQ(suite.exit_code, 1) << suite;
    EXPECT_THAT(suite.out, HasSubstr(line));
  }
}

}  // namespace
}  // namespace sluice::testing
