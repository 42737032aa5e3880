// The binary columns of the corpus store: whatever unpacks must survive another round.
#include <cstdlib>

#include "sdk/corpus/packing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace sluice::corpus;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  CallStats stats;
  unpack_results(bytes, stats);
  Entry entry;
  if (unpack_coverage(bytes, entry)) {
    const std::string packed = pack_coverage(entry);
    Entry again;
    if (!unpack_coverage(packed, again) || pack_coverage(again) != packed) {
      std::abort();
    }
  }
  return 0;
}
