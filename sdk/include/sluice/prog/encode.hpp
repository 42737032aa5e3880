// Programs for the guest: the format is in kinds/code.h.
#pragma once

#include <memory>
#include <string>

#include "sluice/exec.hpp"
#include "sluice/prog/program.hpp"

namespace sluice::prog {

// Throws UsageError for a program past a limit of code.h.
std::string encode(const Program& program);

// An exec.program/1 request that can give the program's text. It keeps the Target alive.
Request program_request(Context& context, std::shared_ptr<const Program> program,
                        const ExecOptions& options = {});
Request program_request(Context& context, Program program, const ExecOptions& options = {});

}  // namespace sluice::prog
