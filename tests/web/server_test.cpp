// The dashboard's server, on a simulated campaign.
#include <csignal>
#include <cstdlib>

#include "tests/support/simulated.hpp"
#include "tests/web/dashboard.hpp"

namespace sluice::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Server : public ::testing::Test {
 protected:
  static std::vector<std::string> fuzz(const TempDir& folder, const std::string& http) {
    return on_simulator(
        folder, "fuzz.json", R"("rate": 200)",
        {"--descriptions", source_dir() / "tests/checker/descriptions", "--http", http});
  }

  TempDir folder_;
  Dashboard web_{fuzz(folder_, "0")};
};

TEST_F(Server, ServesOnlyItsOwnPagesToItsOwnNames) {
  EXPECT_THAT(web_.url, StartsWith("http://127.0.0.1:"));
  EXPECT_THAT(web_.get("/"), EndsWith("</html>\n200"));
  EXPECT_THAT(web_.get("/", {"-H", "Host: localhost:9"}), EndsWith("200"));
  EXPECT_THAT(web_.get("/api/state", {"-H", "Host: localhost.example.com"}), EndsWith("403"));
  EXPECT_THAT(web_.get("/api/state", {"-H", "Host:"}), EndsWith("403"));
  EXPECT_THAT(web_.get("/api/state", {"-X", "DELETE"}), EndsWith("405"));

  folder_.write("outside/description", "not for the dashboard\n");
  EXPECT_THAT(web_.get("/../../../../.." + (folder_ / "outside/description").string()),
              EndsWith("404"));
  EXPECT_EQ(web_.get("/api/crashes?id=../../outside"), "[]200");

  web_.sluice.signal(SIGINT);
  EXPECT_NE(web_.sluice.wait().exit_code, 128 + SIGINT);
}

TEST_F(Server, ItsMetricsPassPromtool) {
  ASSERT_TRUE(web_.await("/metrics", "sluice_coverage"));
  const std::string metrics = folder_ / "metrics";
  web_.get("/metrics", {"-o", metrics});
  EXPECT_THAT(read_file(metrics, 1 << 20),
              HasSubstr("sluice_executions_total{component=\"runner\"} "));
  const Finished promtool = run(
      {"sh", "-c",
       R"("${XDG_CACHE_HOME:-$HOME/.cache}/sluice/promtool/usr/bin/promtool" check metrics <"$0")",
       metrics});
  EXPECT_EQ(promtool.exit_code, 0) << promtool;
}

TEST_F(Server, ATakenPortIsAnError) {
  const TempDir other;
  const Finished second = run_sluice(fuzz(other, web_.url.substr(web_.url.rfind(':') + 1)));
  EXPECT_EQ(second.exit_code, 2) << second;
  EXPECT_THAT(second.err, HasSubstr("--http: cannot listen on 127.0.0.1:"));
}

}  // namespace
}  // namespace sluice::testing
