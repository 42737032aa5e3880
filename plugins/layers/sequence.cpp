
#include "layers.hpp"

namespace sluice::layers {
namespace {

class SequenceLayer final : public Source {
 public:
  static constexpr const char* manifest = R"({
    "name": "sequence",
    "summary": "Serves stages in turn. Each is constructed from the report of the one before.",
    "source": [],
    "links": {
      "first": {"role": "source", "help": "The stage to start with"},
      "then": {
        "role": "source", "many": true, "optional": true, "deferred": true,
        "help": "The stages that follow"
      }
    }
  })";

  SequenceLayer(Context& context, const Options& /*options*/) : context_(context) {
    begin(context_.source("first"));
  }

  Request next() override { return stage_->next(); }

  void stop() {
    if (opened_ < context_.link_count("then")) {
      context_.judge(Verdict::inconclusive, "the run ended before its workload began");
    }
  }

 private:
  void begin(Source& stage) {
    stage_ = &stage;
    stage.listen({[this] { wake(); }, [this](std::string_view report) { advance(report); }});
    wake();
  }

  void advance(std::string_view report) {
    if (opened_ == context_.link_count("then")) {
      end(report);
    } else {
      begin(context_.source("then", opened_++, report));
    }
  }

  Context& context_;
  Source* stage_ = nullptr;
  size_t opened_ = 0;
};

}  // namespace

const sluice_factory* sequence() { return factory<SequenceLayer>(); }

}  // namespace sluice::layers
