// A layer that limits the rate of requests, for machines that others use too.
#include "sluice/plugin.hpp"

namespace {

class Throttle final : public sluice::Source {
 public:
  static constexpr const char* manifest = R"({
    "name": "throttle",
    "summary": "Slows a source down.",
    "source": [],
    "links": {"source": {"role": "source", "help": "What to slow down"}},
    "options": {
      "rate": {"type": "integer", "minimum": 1, "default": 100, "help": "Requests a second"}
    }
  })";

  Throttle(sluice::Context& context, const sluice::Options& options)
      : context_(context),
        inner_(context.source("source")),
        gap_(sluice::Duration(std::chrono::seconds(1)) / options.integer("rate")) {
    follow(inner_);
  }

  sluice::Request next() override {
    if (context_.now() < due_) {
      // A Source that gives nothing owes a wake-up.
      timer_ = context_.after(due_ - context_.now(), [this] { wake(); });
      return {};
    }
    sluice::Request request = inner_.next();
    if (request) {
      due_ = context_.now() + gap_;
    }
    return request;
  }

 private:
  sluice::Context& context_;
  sluice::Source& inner_;
  sluice::Duration gap_;
  sluice::Duration due_{};
  sluice::Subscription timer_;
};

}  // namespace

SLUICE_PLUGIN(sluice::factory<Throttle>())
