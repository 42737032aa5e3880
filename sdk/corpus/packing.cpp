#include "packing.hpp"

#include <utility>

namespace sluice::corpus {
namespace {

void put(std::string& out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) {
    out += static_cast<char>(number | 0x80);
  }
  out += static_cast<char>(number);
}

template <class T>
void put_ascending(std::string& out, const std::vector<T>& numbers) {
  put(out, numbers.size());
  T last = 0;
  for (const T number : numbers) {
    put(out, static_cast<T>(number - std::exchange(last, number)));
  }
}

// After damage it gives zeros, so that callers check once, at the end.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  uint64_t number() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) {
        return value;
      }
    }
    return fail();
  }

  // Of things that take a byte or more each, which bounds what damage can make us allocate.
  size_t count() {
    const uint64_t value = number();
    return value <= rest_.size() ? value : fail();
  }

  std::string text() {
    const size_t size = count();
    std::string value(rest_.substr(0, size));
    rest_.remove_prefix(size);
    return value;
  }

  template <class T>
  void ascending(std::vector<T>& numbers) {
    numbers.resize(count());
    T last = 0;
    for (T& value : numbers) {
      last += static_cast<T>(number());
      value = last;
    }
  }

  bool whole() const { return !damaged_ && rest_.empty(); }

 private:
  uint64_t fail() {
    damaged_ = true;
    rest_ = {};
    return 0;
  }

  std::string_view rest_;
  bool damaged_ = false;
};

}  // namespace

std::string pack_coverage(const Entry& entry) {
  std::string out;
  put_ascending(out, entry.signal);
  put(out, entry.reaches.size());
  for (const Reach& reach : entry.reaches) {
    put(out, reach.position);
    put(out, reach.call.size());
    out += reach.call;
    put(out, static_cast<uint32_t>(reach.error));
    put_ascending(out, reach.cover);
  }
  return out;
}

bool unpack_coverage(std::string_view bytes, Entry& entry) {
  Unpacker in(bytes);
  in.ascending(entry.signal);
  entry.reaches.resize(in.count());
  for (Reach& reach : entry.reaches) {
    reach.position = static_cast<uint32_t>(in.number());
    reach.call = in.text();
    reach.error = static_cast<int32_t>(in.number());
    in.ascending(reach.cover);
  }
  return in.whole();
}

std::string pack_results(const CallStats& stats) {
  std::string out;
  put(out, stats.results.size());
  for (const auto& [error, count] : stats.results) {
    put(out, static_cast<uint32_t>(error));
    put(out, count);
  }
  return out;
}

bool unpack_results(std::string_view bytes, CallStats& stats) {
  Unpacker in(bytes);
  for (size_t left = in.count(); left > 0; --left) {
    const auto error = static_cast<int32_t>(in.number());
    stats.results[error] = in.number();
  }
  return in.whole();
}

}  // namespace sluice::corpus
