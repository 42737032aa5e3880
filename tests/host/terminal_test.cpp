// The log stays small over weeks.
#include "host/terminal.hpp"

#include <gmock/gmock.h>

#include <algorithm>

namespace sluice::testing {
namespace {

TEST(Log, ThinsOutAFloodAndKeepsAllElse) {
  host::Terminal terminal(false, false);
  ::testing::internal::CaptureStderr();
  for (int line = 0; line < 20'000; ++line) {
    terminal.log(SLUICE_LOG_INFO, "crashes", "seen again");
  }
  terminal.log(SLUICE_LOG_WARNING, "crashes", "a new title");
  terminal.log(SLUICE_LOG_INFO, "runner", "another voice");
  const std::string log = ::testing::internal::GetCapturedStderr();
  EXPECT_THAT(std::ranges::count(log, '\n'),
              ::testing::AllOf(::testing::Ge(1000), ::testing::Le(1100)));
  for (const char* kept : {"--verbose logs all", "a new title", "another voice"}) {
    EXPECT_THAT(log, ::testing::HasSubstr(kept));
  }
}

TEST(Log, HasFewStatusLinesInAMonthAndTheRightRate) {
  ::testing::internal::CaptureStderr();
  host::Terminal terminal(false, true);
  host::Outcome outcome;
  outcome.counters.push_back(
      {"runner", "executions", "", SLUICE_COUNTER_STATUS | SLUICE_COUNTER_RATE});
  for (int seconds = 10; seconds <= 30 * 86400; seconds += seconds < 3600 ? 10 : 60) {
    outcome.counters[0].value = int64_t{50} * seconds;
    terminal.show_status(outcome, seconds);
  }
  const std::string log = ::testing::internal::GetCapturedStderr();
  EXPECT_THAT(log, ::testing::HasSubstr(" 59:50  executions 179,500 (50/s)"));
  EXPECT_LT(std::ranges::count(log, '\n'), 3000);
}

}  // namespace
}  // namespace sluice::testing
