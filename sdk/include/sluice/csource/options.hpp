// How a reproducer runs, and the comment at the top of repro.prog that records it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sluice/check_report.hpp"
#include "sluice/exec.hpp"
#include "sluice/prog/program.hpp"
#include "sluice/schemas.hpp"

namespace sluice::csource {

inline constexpr uint32_t kMaxProcs = SLUICE_MAX_PROCS;

struct Options {
  // UNSET gives the shortest C, which makes the calls where it is started. It counts as NONE if
  // anything else here needs a sandbox: repeat, procs, or a feature other than fault injection.
  uint32_t sandbox = SLUICE_SANDBOX_NONE;
  uint32_t features = 0;  // Fault injection is added for a program that has fail_nth.
  bool threaded = false;  // A call that blocks does not hold up the next. Async calls need it.
  bool repeat = false;
  uint32_t repeat_times = 0;  // With `repeat`; 0 is for ever.
  uint32_t procs = 1;         // Sandboxes that run the program side by side.
  uint32_t slowdown = 1;      // Against native speed; lengthens timeouts.

  bool operator==(const Options&) const = default;
};

// One line, with its '#' and newline, in the keys that syzkaller's tools read.
std::string to_comment(const Options& options);

// From the comments above the first call of `text`, in Sluice's form or either of syzkaller's.
// Nothing if there is no such comment; throws UsageError, naming `name`, for a bad one. Old
// comments name a call to inject a fault into: that is set in `program`, if it is given.
std::optional<Options> read_options(std::string_view text, std::string_view name,
                                    prog::Program* program = nullptr);

// The same conditions for the agent, in a clean process. Repeating and procs are left out.
ExecOptions to_exec_options(const Options& options);

// As programs run after this machine check: its sandbox, features and slowdown, with threads.
Options options_from(const CheckReport& report);

// What the C said if it could not set up what it needs, as one printable line; or nothing.
std::string_view set_up_failure(const Execution& execution);

}  // namespace sluice::csource
