// The calls of a program as C statements.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sluice/prog/program.hpp"

namespace sluice::csource {

struct CallStyle {
  std::string suffix;     // Of the names of globals, so that programs can share a file.
  bool threaded = false;  // Says which calls are async or slow.
  bool traced = false;    // Notes each result.
};

struct CallTexts {
  std::string globals;
  std::vector<std::string> calls;               // Lines without indentation.
  std::map<std::string, int32_t> system_calls;  // Their numbers, by name.
  bool keeps_results = false;                   // The calls use `long result`.
  bool injects_faults = false;                  // They use `int fault`.
  uint32_t extra_ms = 0;  // What the descriptions allow its calls beyond the usual time.
};

CallTexts write_calls(const prog::Program& program, const CallStyle& style);

}  // namespace sluice::csource
