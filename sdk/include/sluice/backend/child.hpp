// Programs on the host. These calls block.
#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/backend/cancellation.hpp"
#include "sluice/backend/descriptors.hpp"

namespace sluice::backend {

// The full path of a program, looked for in PATH unless it has a slash. Empty if there is none.
std::string find_program(const std::string& name);

struct Command {
  std::vector<std::string> arguments;  // No shell sees them.
  int input = -1;                      // -1 stands for /dev/null.
  int output = -1;
  int errors = -1;
  std::vector<int> inherited;  // These keep their numbers.
};

// A process in a session of its own, where Ctrl-C does not reach it. It and its process group are
// killed when this object is dropped, and when Sluice ends in any way, SIGKILL included.
class Child {
 public:
  // Throws UsageError if there is no such program.
  explicit Child(const Command& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Readable once the process has ended.
  int ended() const { return process_.get(); }
  // Its exit code, or 128 plus the signal that ended it. Nothing while it runs.
  std::optional<int> status() const;
  // Whether a signal such as SIGSTOP holds it.
  bool stopped() const;

 private:
  pid_t pid_ = 0;
  Descriptor process_;
  std::array<Descriptor, 2> lifeline_;
};

struct Finished {
  std::optional<int> status;  // Nothing if it was killed at the deadline.
  std::string output;         // The last 64 KiB of its standard output and error.

  bool ok() const { return status == 0; }
  // The last line of output, or else how it ended.
  std::string reason() const;
};

Finished run(std::vector<std::string> arguments, const Cancellation& cancellation,
             Deadline deadline, int input = -1);

// The last line that is not blank, with control characters as '?', for a message.
std::string last_line(std::string_view text);

}  // namespace sluice::backend
