// The binary columns of the store. Numbers are LEB128; an ascending list is its length and then
// its differences, which takes little more than a byte for each PC.
#pragma once

#include <string>
#include <string_view>

#include "sluice/corpus/store.hpp"

namespace sluice::corpus {

// Signal and reaches.
std::string pack_coverage(const Entry& entry);
std::string pack_results(const CallStats& stats);

// These return false if the bytes are damaged.
bool unpack_coverage(std::string_view bytes, Entry& entry);
bool unpack_results(std::string_view bytes, CallStats& stats);

}  // namespace sluice::corpus
