// The questions that a check asks of a guest.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sluice/exec.hpp"
#include "sluice/prog/program.hpp"
#include "sluice/task.hpp"

namespace sluice::checker {

// Why something does not work. Empty if it does.
using Reason = std::string;

// Why a probe gave no answer.
Reason why_unanswered(const Execution& execution);

// The errno of a call. One that never returned was at least not refused.
int error_of(const Execution& execution, size_t call);

class Prober {
 public:
  Prober(Context& context, Executor& executor);

  // The sandbox and features of probes that do not name their own.
  ExecOptions environment{};

  Task<Execution> run(prog::Program program, ExecOptions options);
  // `text` may use openat, socket, pkey_alloc and getcwd, whatever the user's descriptions hold.
  Task<Execution> run(const std::string& text, ExecOptions options);
  Task<Execution> ask(const char* kind, std::string body);

  // Whether any of the paths opens with any of the flags.
  Task<Reason> can_open(std::vector<std::string> paths, std::vector<uint64_t> flags);
  Task<Reason> can_open(std::string path);

 private:
  Task<Execution> execute(Request request);

  Context& context_;
  Executor& executor_;
  std::shared_ptr<prog::Target> basics_;
};

// The flags to try on a file whose description does not fix them.
std::vector<uint64_t> any_access();

}  // namespace sluice::checker
