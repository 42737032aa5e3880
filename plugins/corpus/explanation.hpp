// What `explain` tells of a call, as JSON and as text.
#pragma once

#include <boost/describe/class.hpp>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace sluice::corpus {

struct Need {
  std::string resource;
  std::vector<std::string> producers;  // The few enabled ones that succeeded most.
  uint64_t more_producers = 0;
  bool produced = false;  // One of them has succeeded.
};
BOOST_DESCRIBE_STRUCT(Need, (), (resource, producers, more_producers, produced))

struct Explanation {
  bool enabled = false;
  std::string reason;  // Why it is disabled, or held back.
  std::vector<Need> needs;
  uint64_t executions = 0;
  uint64_t unfinished = 0;
  std::map<std::string, uint64_t> results;
  uint64_t programs = 0;  // Kept for its sake.
  uint64_t coverage = 0;  // The PCs that it reaches in those.
  std::string example;    // The one that added most.
  std::string remark;
};
BOOST_DESCRIBE_STRUCT(Explanation, (),
                      (enabled, reason, needs, executions, unfinished, results, programs, coverage,
                       example, remark))

std::string format_call(const std::string& name, const Explanation& call, bool with_example);

}  // namespace sluice::corpus
