#include <cstdint>

#include "sluice/error.hpp"
#include "sluice/symbols/diff.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    sluice::symbols::parse_diff({reinterpret_cast<const char*>(data), size}, "input");
  } catch (const sluice::UsageError&) {
    return 0;
  }
  return 0;
}
