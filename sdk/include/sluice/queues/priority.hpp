#pragma once

#include <cstdint>
#include <map>

#include "sluice/flow.hpp"

namespace sluice {

// Ranked lanes: the lowest rank with work is served, first in, first out. With a lane for each
// job, an older job finishes before a newer one gets far.
class Priority : public Source {
 public:
  // A handle, free to copy and drop. Its requests stay queued.
  class Lane final : public Executor {
   public:
    Lane(Priority& owner, uint64_t rank) : owner_(&owner), rank_(rank) {}
    void submit(Request request) override {
      owner_->requests_.emplace(rank_, std::move(request));
      owner_->wake();
    }

   private:
    Priority* owner_;
    uint64_t rank_;
  };

  Lane lane(uint64_t rank) { return {*this, rank}; }
  // A lane behind all that append() gave before.
  Lane append() { return lane(appended_++); }

  Request next() override {
    if (requests_.empty()) {
      return {};
    }
    return std::move(requests_.extract(requests_.begin()).mapped());
  }

  size_t size() const { return requests_.size(); }

 private:
  std::multimap<uint64_t, Request> requests_;
  uint64_t appended_ = 0;
};

}  // namespace sluice
