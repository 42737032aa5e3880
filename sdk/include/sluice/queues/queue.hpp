#pragma once

#include <deque>

#include "sluice/flow.hpp"

namespace sluice {

// First in, first out.
class Queue : public Source, public Executor {
 public:
  void submit(Request request) override {
    requests_.push_back(std::move(request));
    wake();
  }

  Request next() override {
    if (requests_.empty()) {
      return {};
    }
    Request request = std::move(requests_.front());
    requests_.pop_front();
    return request;
  }

  size_t size() const { return requests_.size(); }

 private:
  std::deque<Request> requests_;
};

}  // namespace sluice
