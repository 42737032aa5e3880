#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "sluice/context.hpp"
#include "sluice/queues/queue.hpp"

namespace sluice {

// Runs equal exec requests once, and gives each the result. Only an answer is remembered, that is
// success or failure. After any other end the next waiter runs in its own right.
class Dedup : public Source {
 public:
  Dedup(Context& context, Source& inner);
  Request next() override;

 private:
  struct Entry {
    std::optional<Result> answer;
    std::vector<Request> waiters;
  };

  void lead(Request& request, const std::string& key);

  Context& context_;
  Source& inner_;
  std::unordered_map<std::string, Entry> entries_;
  Queue promoted_;
  int64_t& saved_;
};

}  // namespace sluice
