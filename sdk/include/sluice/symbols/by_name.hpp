#pragma once

#include <functional>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace sluice::symbols {

// Remembers an answer for each name. A Binary keeps one copy of each, so its address is the key.
template <class T>
class ByName {
 public:
  explicit ByName(std::function<T(std::string_view)> answer) : answer_(std::move(answer)) {}

  const T& operator()(std::string_view name) {
    const auto [entry, added] = answers_.try_emplace(name.data());
    if (added) {
      entry->second = answer_(name);
    }
    return entry->second;
  }

 private:
  std::function<T(std::string_view)> answer_;
  std::unordered_map<const char*, T> answers_;
};

}  // namespace sluice::symbols
