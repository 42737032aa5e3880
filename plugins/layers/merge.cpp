#include "sluice/queues/merge.hpp"

#include "layers.hpp"

namespace sluice::layers {
namespace {

class MergeLayer final : public Merge {
 public:
  static constexpr const char* manifest = R"({
    "name": "merge",
    "summary": "Interleaves sources by weight; never idle while one has work. Ends when all have.",
    "source": [],
    "links": {"sources": {"role": "source", "many": true, "help": "What to interleave"}},
    "options": {
      "weights": {
        "type": "array", "items": {"type": "number", "minimum": 0.001},
        "help": "The share of each source, in order; 1 for those not listed"
      }
    }
  })";

  struct Settings {
    Settings(Context& context, const Options& options) : weights(options.numbers("weights")) {
      if (weights.size() > context.link_count("sources")) {
        throw OptionError("weights", "more weights than sources; remove some");
      }
      weights.resize(context.link_count("sources"), 1);
    }

    std::vector<double> weights;
  };

  MergeLayer(Context& context, Settings settings)
      : Merge(linked_sources(context), std::move(settings.weights)) {}
};

}  // namespace

const sluice_factory* merge() { return factory<MergeLayer>(); }

}  // namespace sluice::layers
