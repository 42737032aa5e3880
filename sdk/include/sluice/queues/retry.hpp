#pragma once

#include "sluice/context.hpp"
#include "sluice/queues/queue.hpp"

namespace sluice {

// Gives a request again, ahead of new ones, when it ended through no fault of its own.
class Retry : public Source {
 public:
  struct Limits {
    int restarts = 0;  // Further tries after "restarted".
    int crashes = 0;   // Further tries, elsewhere, of an important request after "crashed".
  };

  Retry(Context& context, Source& inner, Limits limits);
  Request next() override;

 private:
  void supervise(Request& request, Limits left);

  Context& context_;
  Source& inner_;
  Limits limits_;
  Queue again_;
  int64_t& retried_;
};

}  // namespace sluice
