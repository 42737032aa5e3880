#include "sluice/queues/retry.hpp"

#include "sluice/exec.hpp"

namespace sluice {

Retry::Retry(Context& context, Source& inner, Limits limits)
    : context_(context),
      inner_(inner),
      limits_(limits),
      retried_(context.counter("retried", "Requests given again")) {
  follow(inner_);
  follow(again_);
}

Request Retry::next() {
  if (Request request = again_.next()) {
    return request;
  }
  Request request = inner_.next();
  if (request) {
    supervise(request, limits_);
  }
  return request;
}

void Retry::supervise(Request& request, Limits left) {
  context_.on_finish(request, [this, left](Request& finished) mutable {
    const bool restarted = finished.status() == Status::restarted && left.restarts-- > 0;
    const bool crashed =
        finished.status() == Status::crashed && finished.important() && left.crashes-- > 0;
    if (!restarted && !crashed) {
      return;
    }
    if (crashed && is_exec(finished)) {
      avoid_machine(finished, Execution(finished.result()).raw().machine);
    }
    ++retried_;
    supervise(finished, left);
    again_.submit(std::move(finished));
  });
}

}  // namespace sluice
