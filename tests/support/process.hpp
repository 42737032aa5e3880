// Running programs, above all the real `sluice`, as a user would.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/file.hpp"

namespace sluice::testing {

struct Finished {
  int exit_code = 0;  // 128 + the signal, if one ended it.
  std::string out;
  std::string err;
};

// Prints all of it, for a failed expectation: EXPECT_EQ(run.exit_code, 0) << run;
std::ostream& operator<<(std::ostream& stream, const Finished& finished);

// A child with captured output. It is killed when dropped, and when the test dies.
class Process {
 public:
  explicit Process(const std::vector<std::string>& command,
                   const std::filesystem::path& folder = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void signal(int number) const;
  // Standard error so far.
  std::string err() const;
  // Whether `text` appeared on standard error before the process ended or the time ran out.
  bool await_err(std::string_view text, std::chrono::seconds limit = std::chrono::minutes(3)) const;
  Finished wait();

 private:
  Descriptor out_;
  Descriptor err_;
  pid_t pid_ = 0;
};

Finished run(const std::vector<std::string>& command, const std::filesystem::path& folder = {});

// The command line for build/bin/sluice with these arguments, able to load the test plugins.
std::vector<std::string> sluice_command(const std::vector<std::string>& arguments);
Finished run_sluice(const std::vector<std::string>& arguments,
                    const std::filesystem::path& folder = {});

}  // namespace sluice::testing
