// Programs by system call number, and a way to run many of them in one boot.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "sluice/kinds/code.h"
#include "tests/agent/steps.hpp"

namespace sluice::testing {

// The return value of the call with this index, or -1.
struct ResultOf {
  uint16_t call = 0;
};

// A string is copied to the data area, with a NUL, and passed by its address.
using Argument = std::variant<int64_t, std::string, ResultOf>;

struct Call {
  int32_t number = 0;
  std::vector<Argument> arguments;
  bool async = false;
  uint32_t fail_nth = 0;
  uint32_t rerun = 0;
};

// An address that no string takes.
inline constexpr int64_t kScratch = SLUICE_DATA_ADDRESS + 0x8000;

// 64-bit words, as an Argument.
std::string words(const std::vector<int64_t>& values);

std::string encode(const std::vector<Call>& calls);

class Script {
 public:
  using Check = std::function<void(const Seen&)>;

  void add(std::string name, Step step, Check check = {});
  void program(std::string name, const std::vector<Call>& calls, const sluice_exec_options& options,
               Check check = {});

  // Boots the reference kernel, runs the steps, and then their checks in order. `vm` holds further
  // options of vm-qemu, each followed by a comma.
  void run(const std::string& vm = "", int exit_code = 0);

 private:
  std::vector<Step> steps_;
  std::vector<std::pair<std::string, Check>> checks_;
};

}  // namespace sluice::testing
