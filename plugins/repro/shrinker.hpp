// Removes what is not needed from a list: halves first, then quarters, down to single items. With
// k items needed out of n, that takes about 2k log n tries.
//
//   for (Shrinker shrinker(items); shrinker.propose();) {
//     if (still_works(shrinker.proposal())) shrinker.accept();
//   }
#pragma once

#include <algorithm>
#include <vector>

namespace sluice::repro {

template <class T>
class Shrinker {
 public:
  // Earlier items are the first to be tried for removal.
  explicit Shrinker(std::vector<T> items) : kept_(std::move(items)), chunk_(half(kept_.size())) {}

  // Whether there is another list to try. It is never empty.
  bool propose() {
    for (;;) {
      if (next_ >= kept_.size() || chunk_ >= kept_.size()) {
        if (chunk_ <= 1) {
          return false;
        }
        chunk_ = half(std::min(chunk_, kept_.size()));
        next_ = 0;
        continue;
      }
      removed_at_ = next_;
      next_ = std::min(next_ + chunk_, kept_.size());
      proposal_.assign(kept_.begin(), kept_.begin() + removed_at_);
      proposal_.insert(proposal_.end(), kept_.begin() + next_, kept_.end());
      return true;
    }
  }

  const std::vector<T>& proposal() const { return proposal_; }

  void accept() {
    kept_ = proposal_;
    next_ = removed_at_;
  }

 private:
  static size_t half(size_t size) { return (size + 1) / 2; }

  std::vector<T> kept_;
  std::vector<T> proposal_;
  size_t chunk_;
  size_t next_ = 0;
  size_t removed_at_ = 0;
};

}  // namespace sluice::repro
