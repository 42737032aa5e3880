#include "host/terminal.hpp"

#include <fmt/format.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace sluice::host {
namespace {

constexpr double kRateWindowSeconds = 10;
constexpr double kPlainStatusSeconds = 10;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// A guest's text must not drive the user's terminal.
std::string without_controls(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](unsigned char c) { return std::iscntrl(c) != 0 && c != '\n' && c != '\t'; }, '?');
  return safe;
}

std::string clock_text(double seconds) {
  const auto whole = static_cast<int64_t>(seconds);
  return whole < 3600 ? fmt::format("{}:{:02}", whole / 60, whole % 60)
                      : fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string counters_text(const std::vector<Counter>& totals,
                          const std::map<std::string, int64_t>& before, double elapsed) {
  std::string text;
  for (const Counter& total : totals) {
    text += fmt::format("  {} {}", total.name, fmt::group_digits(total.value));
    if ((total.flags & SLUICE_COUNTER_RATE) != 0 && elapsed > 0) {
      const int64_t gained =
          total.value - (before.contains(total.name) ? before.at(total.name) : 0);
      text += fmt::format(" ({:.0f}/s)", static_cast<double>(gained) / elapsed);
    }
  }
  return text;
}

}  // namespace

Terminal::Terminal(bool json, bool verbose)
    : json_(json), live_(isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb") {
  const auto colour =
      environment("NO_COLOR").empty() ? spdlog::color_mode::automatic : spdlog::color_mode::never;
  logger_ = std::make_shared<spdlog::logger>(
      "sluice", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>(colour));
  logger_->set_pattern("%T %^%l%$ %v");
  logger_->set_level(verbose ? spdlog::level::debug : spdlog::level::info);
}

void Terminal::replace_status(std::string line) {
  if (status_ != line) {
    std::fputs(("\r\033[K" + line).c_str(), stderr);  // The terminal may be gone.
    status_ = std::move(line);
  }
}

void Terminal::log(uint32_t level, std::string_view component, std::string_view text) {
  const auto severity = static_cast<spdlog::level::level_enum>(
      spdlog::level::debug + std::min<uint32_t>(level, SLUICE_LOG_ERROR));
  if (!logger_->should_log(severity)) {
    return;
  }
  const std::lock_guard lock(mutex_);
  std::string status = status_;
  replace_status({});
  // An error names its own place.
  const bool named = !component.empty() && level < SLUICE_LOG_ERROR;
  logger_->log(severity, "{}{}{}", named ? component : "", named ? ": " : "",
               without_controls(text));
  replace_status(std::move(status));
}

void Terminal::print(std::string_view text) {
  const std::lock_guard lock(mutex_);
  replace_status({});
  FILE* stream = json_ ? stderr : stdout;
  const std::string shown =
      isatty(fileno(stream)) != 0 ? without_controls(text) : std::string(text);
  std::fwrite(shown.data(), 1, shown.size(), stream);
  std::fflush(stream);
}

void Terminal::show_status(const Outcome& outcome, double seconds) {
  const auto totals = outcome.totals(SLUICE_COUNTER_STATUS);
  while (samples_.size() > 1 && samples_.front().seconds < seconds - kRateWindowSeconds) {
    samples_.pop_front();
  }
  std::string text =
      counters_text(totals, samples_.front().values, seconds - samples_.front().seconds);
  samples_.push_back({seconds, {}});
  for (const Counter& total : totals) {
    samples_.back().values[total.name] = total.value;
  }
  for (const auto& [component, progress] : outcome.progress) {
    text += progress.empty() ? "" : "  | " + progress;
  }
  if (text.empty()) {
    return;
  }
  text = without_controls(clock_text(seconds) + text);
  if (live_) {
    winsize size{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    const std::lock_guard lock(mutex_);
    replace_status(text.substr(0, (size.ws_col > 0 ? size.ws_col : 80) - 1));
  } else if (seconds >= last_plain_status_ + kPlainStatusSeconds) {
    last_plain_status_ += kPlainStatusSeconds;
    log(SLUICE_LOG_INFO, {}, text);
  }
}

void Terminal::close(const Outcome& outcome, double seconds) {
  {
    const std::lock_guard lock(mutex_);
    replace_status({});
  }
  const auto totals = outcome.totals(SLUICE_COUNTER_STATUS);
  if (!totals.empty() && outcome.verdict() != SLUICE_USAGE) {
    log(SLUICE_LOG_INFO, {},
        fmt::format("{} after {}{}", outcome.verdict_name(), clock_text(seconds),
                    counters_text(totals, {}, seconds)));
  }
  if (json_) {
    std::puts(outcome.to_json(seconds).c_str());
  }
}

}  // namespace sluice::host
