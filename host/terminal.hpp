// The log and the status line on standard error, and the command's output.
#pragma once

#include <chrono>
#include <memory>

#include "host/outcome.hpp"

namespace spdlog {
class logger;
}

namespace sluice::host {

class Terminal final : public Output {
 public:
  // With `json`, standard output is kept for the summary.
  Terminal(bool json, bool verbose);

  void log(uint32_t level, std::string_view component, std::string_view text) override;
  void print(std::string_view text) override;

  // Redraws the line on a terminal; elsewhere, logs one now and then.
  void show_status(const Outcome& outcome, double seconds);
  void close(const Outcome& outcome, double seconds);

 private:
  struct Sample {
    double seconds;
    std::map<std::string, int64_t> values;
  };

  void replace_status(std::string line);

  const bool json_;
  const bool live_;
  std::shared_ptr<spdlog::logger> logger_;
  std::mutex mutex_;
  std::string status_;
  std::deque<Sample> samples_{{0, {}}};
  double last_plain_status_ = 0;
};

}  // namespace sluice::host
