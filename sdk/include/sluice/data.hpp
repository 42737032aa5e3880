// Shared memory that can cross the ABI: the payloads and results of requests.
#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <utility>

#include "sluice/abi/base.h"

namespace sluice {

inline std::string_view view(sluice_text text) { return {text.data, text.size}; }
inline sluice_text borrow(std::string_view text) { return {text.data(), text.size()}; }

// Appends what it receives to `text`.
sluice_sink sink_into(std::string& text);

// One reference; copies share the memory.
class Data {
 public:
  Data() = default;
  Data(const Data& other) : Data(share(other.raw_)) {}
  Data(Data&& other) noexcept : raw_(other.release()) {}
  Data& operator=(Data other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Data() {
    if (raw_.release != nullptr) {
      raw_.release(raw_.owner);
    }
  }

  static Data adopt(sluice_data raw) {
    Data data;
    data.raw_ = raw;
    return data;
  }
  static Data share(sluice_data raw) {
    if (raw.retain != nullptr) {
      raw.retain(raw.owner);
    }
    return adopt(raw);
  }
  static Data of_text(std::string text);

  // Makes a T that is, or derives from, the C struct Abi, and shows the other side only that.
  // T owns what the struct points to; its destructor runs with the last reference.
  template <class Abi, class T = Abi, class... Args>
  static Data make(Args&&... args) {
    auto* box = new Box<T>{{1}, T(std::forward<Args>(args)...)};
    return adopt(box->expose(static_cast<Abi*>(&box->value), sizeof(Abi)));
  }

  // The C struct that a kind defines. Throws if the data is too short to be one.
  template <class Abi>
  Abi& as() const {
    require_size(sizeof(Abi));
    return *static_cast<Abi*>(raw_.data);
  }
  std::string_view text() const { return {static_cast<const char*>(raw_.data), raw_.size}; }
  bool empty() const { return raw_.size == 0; }
  sluice_data release() { return std::exchange(raw_, {}); }

 private:
  template <class T>
  struct Box {
    std::atomic<uint32_t> references;
    T value;

    sluice_data expose(void* data, size_t size) {
      return {data, size, this, [](void* box) { ++static_cast<Box*>(box)->references; },
              [](void* box) {
                if (--static_cast<Box*>(box)->references == 0) {
                  delete static_cast<Box*>(box);
                }
              }};
    }
  };

  void require_size(size_t size) const;

  sluice_data raw_{};
};

}  // namespace sluice
