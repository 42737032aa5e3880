// zlib, for images and corpus records.
#pragma once

#include <string>
#include <string_view>

namespace sluice::prog {

enum class Framing { raw, zlib };

std::string deflate_bytes(std::string_view bytes, Framing framing);

// Appends to `out`, unless that is null. Returns what is wrong with the data, or nothing.
std::string inflate_bytes(std::string_view data, Framing framing, size_t limit, std::string* out);

}  // namespace sluice::prog
