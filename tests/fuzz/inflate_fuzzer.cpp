#include <cstddef>
#include <cstdint>

#include "sluice/backend/child.hpp"

extern "C" bool guest_inflate(const uint8_t* data, size_t size, int fd);

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  guest_inflate(data, size, sluice::backend::memory_file("image").get());
  return 0;
}
