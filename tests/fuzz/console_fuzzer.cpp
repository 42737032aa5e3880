// A title is never empty, and always printable.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "plugins/crashes/reader.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const sluice::crashes::Reader reader;
  const std::string_view console(reinterpret_cast<const char*>(data), size);
  const auto offset = reader.scan(console);
  const auto report = reader.read(console);
  const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
  if (offset.value_or(0) > size ||
      (report && (report->title.empty() || !std::ranges::all_of(report->title, printable)))) {
    std::abort();
  }
  return 0;
}
