#include "sluice/queues/queue.hpp"

#include "layers.hpp"

namespace sluice::layers {
namespace {

class QueueLayer final : public Queue {
 public:
  static constexpr const char* manifest = R"({
    "name": "queue",
    "summary": "Gives what is submitted to it, first in, first out.",
    "source": [],
    "executor": ["*"]
  })";

  QueueLayer(Context& /*context*/, const Options& /*options*/) {}
};

}  // namespace

const sluice_factory* queue() { return factory<QueueLayer>(); }

}  // namespace sluice::layers
