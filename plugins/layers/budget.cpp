#include "layers.hpp"
#include "sluice/exec.hpp"

namespace sluice::layers {
namespace {

class BudgetLayer final : public Source {
 public:
  static constexpr const char* manifest = R"({
    "name": "budget",
    "summary": "Counts a workload's executions. Too few are inconclusive; enough end the run.",
    "source": [],
    "links": {"source": {"role": "source", "help": "The workload"}},
    "options": {
      "executions": {"type": "integer", "minimum": 1,
                     "help": "End the run after at least this many"}
    }
  })";

  BudgetLayer(Context& context, const Options& options)
      : context_(context),
        inner_(context.source("source")),
        limit_(options.integer("executions")),
        executed_(context.counter("workload_executions",
                                  "Programs and binaries of the workload that ran")) {
    follow(inner_);
  }

  Request next() override {
    Request request = inner_.next();
    if (!request) {
      return request;
    }
    if (request.kind() == SLUICE_EXEC_LEASE) {
      leased_ = true;
    } else if (request.kind() == SLUICE_EXEC_PROGRAM || request.kind() == SLUICE_EXEC_BINARY) {
      context_.on_finish(request, [this](Request& finished) { count(finished.status()); });
    }
    return request;
  }

  // What runs on a lease goes round every layer, so such a workload must judge for itself.
  void stop() {
    if (executed_ == 0 && !leased_) {
      context_.judge(Verdict::inconclusive,
                     "the workload executed nothing; see above for why, or allow it more time");
    }
  }

 private:
  void count(Status status) {
    const bool ran =
        status == Status::success || status == Status::crashed || status == Status::hung;
    if (ran && ++executed_ == limit_) {
      context_.stop();
    }
  }

  Context& context_;
  Source& inner_;
  int64_t limit_;
  int64_t& executed_;
  bool leased_ = false;
};

}  // namespace

const sluice_factory* budget() { return factory<BudgetLayer>(); }

}  // namespace sluice::layers
