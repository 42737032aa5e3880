// The part of Context::describe() that the server itself reads.
#pragma once

#include <boost/describe/class.hpp>
#include <cstdint>
#include <string>
#include <vector>

namespace sluice::web {

struct CounterState {
  std::string name;
  std::string help;
  int64_t value = 0;
  bool gauge = false;
};
BOOST_DESCRIBE_STRUCT(CounterState, (), (name, help, value, gauge))

struct ComponentState {
  std::string name;
  std::vector<CounterState> counters;
};
BOOST_DESCRIBE_STRUCT(ComponentState, (), (name, counters))

struct PipelineState {
  std::vector<ComponentState> components;
};
BOOST_DESCRIBE_STRUCT(PipelineState, (), (components))

}  // namespace sluice::web
