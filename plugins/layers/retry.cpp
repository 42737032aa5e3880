#include "sluice/queues/retry.hpp"

#include "layers.hpp"

namespace sluice::layers {
namespace {

class RetryLayer final : public Retry {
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
      : Retry(context, context.source("source"),
              {static_cast<int>(options.integer("restarts")),
               static_cast<int>(options.integer("crashes"))}) {}
};

}  // namespace

const sluice_factory* retry() { return factory<RetryLayer>(); }

}  // namespace sluice::layers
