#include "sluice/error.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace sluice {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view word, std::span<const std::string> candidates) {
  constexpr size_t kLongestName = 256;
  if (word.size() > kLongestName) {
    return {};
  }
  size_t best = std::max<size_t>(2, word.size() / 3) + 1;
  std::string hint;
  for (const std::string& candidate : candidates) {
    const size_t distance = edit_distance(word, candidate);
    if (distance < best) {
      best = distance;
      hint = "; did you mean '" + candidate + "'?";
    }
  }
  return hint;
}

}  // namespace sluice
