#include "sluice/queues/dedup.hpp"

#include "layers.hpp"

namespace sluice::layers {
namespace {

class DedupLayer final : public Dedup {
 public:
  static constexpr const char* manifest = R"({
    "name": "dedup",
    "summary": "Runs equal exec requests once. It keeps every answer, so it suits short jobs only.",
    "source": [],
    "links": {"source": {"role": "source", "help": "What to wrap"}}
  })";

  DedupLayer(Context& context, const Options& /*options*/)
      : Dedup(context, context.source("source")) {}
};

}  // namespace

const sluice_factory* dedup() { return factory<DedupLayer>(); }

}  // namespace sluice::layers
