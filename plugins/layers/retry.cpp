#include "layers.hpp"
#include "sluice/exec.hpp"
#include "sluice/queues/queue.hpp"

namespace sluice::layers {
namespace {

// What is given again goes ahead of what is new.
class RetryLayer final : public Source {
 public:
  static constexpr const char* manifest = R"({
    "name": "retry",
    "summary": "Gives a request again when its machine went away.",
    "source": [],
    "links": {"source": {"role": "source", "help": "What to wrap"}},
    "options": {
      "restarts": {
        "type": "integer", "minimum": 0, "maximum": 1000000, "default": 100,
        "help": "Further tries of a request that was only queued on a machine that died"
      },
      "crashes": {
        "type": "integer", "minimum": 0, "maximum": 1000000, "default": 1,
        "help": "Further tries, elsewhere, of an important request that was running then"
      }
    }
  })";

  RetryLayer(Context& context, const Options& options)
      : context_(context), allowed_{options.integer("restarts"), options.integer("crashes")} {
    follow(inner_);
    follow(again_);
  }

  Request next() override {
    if (Request request = again_.next()) {
      return request;
    }
    Request request = inner_.next();
    if (request) {
      supervise(request, allowed_);
    }
    return request;
  }

 private:
  struct Tries {
    int64_t restarts = 0;
    int64_t crashes = 0;
  };

  void supervise(Request& request, Tries left) {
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

  Context& context_;
  Source& inner_ = context_.source("source");
  Tries allowed_;
  Queue again_;
  int64_t& retried_ = context_.counter("retried", "Requests given again");
};

}  // namespace

const sluice_factory* retry() { return factory<RetryLayer>(); }

}  // namespace sluice::layers
