#pragma once

#include "sluice/queues/priority.hpp"
#include "sluice/task.hpp"

namespace sluice::fuzzer {

// A stage whose work takes several runs. Older jobs are served first, and a new one starts only
// when none of them has a request ready: so there are as many as the machines can keep busy.
class JobSource : public Source {
 public:
  Request next() final {
    Request request = lanes_.next();
    while (!request && start(lanes_.append())) {
      request = lanes_.next();
    }
    return request;
  }

 protected:
  JobSource() { follow(lanes_); }

  // Starts a job that submits to `lane`. Returns false if there is none to start.
  virtual bool start(Priority::Lane lane) = 0;

 private:
  Priority lanes_;
};

}  // namespace sluice::fuzzer
