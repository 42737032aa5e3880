// Execution logs: programs among the lines of a console.
#pragma once

#include <functional>

#include "sluice/prog/text.hpp"

namespace sluice::prog {

// As parse_log(), but one entry at a time.
void each_log_entry(const Target& target, std::string_view log,
                    const std::function<void(LogEntry)>& take);

}  // namespace sluice::prog
