#include <cstdint>

#include "plugins/from-syzkaller/convert.hpp"
#include "sluice/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace sluice::syzkaller;
  try {
    convert(Keys::parse({reinterpret_cast<const char*>(data), size}, "input")).text();
  } catch (const sluice::UsageError&) {
    return 0;
  }
  return 0;
}
