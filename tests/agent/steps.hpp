// What the tests of the agent and their workload tell each other, as JSON.
#pragma once

#include <boost/describe/class.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "sluice/kinds/exec.h"

BOOST_DESCRIBE_STRUCT(sluice_exec_options, (),
                      (sandbox, features, collect, mode, skip_calls, timeout_ms, repeat_ms))

namespace sluice::testing {

struct Step {
  std::string kind;
  std::string body;
  sluice_exec_options options{};
};
BOOST_DESCRIBE_STRUCT(Step, (), (kind, body, options))

struct CallSeen {
  uint32_t flags = 0;
  int error = 0;
  std::vector<uint32_t> signal;
  std::vector<uint64_t> cover;
  std::vector<uint64_t> operands;  // Two for each comparison.
};
BOOST_DESCRIBE_STRUCT(CallSeen, (), (flags, error, signal, cover, operands))

struct Seen {
  std::string status;
  std::string message;
  std::string output;
  int exit_status = 0;

  std::vector<CallSeen> calls;
};
BOOST_DESCRIBE_STRUCT(Seen, (), (status, message, output, exit_status, calls))

}  // namespace sluice::testing
