#include "sluice/queues/order.hpp"

#include "layers.hpp"

namespace sluice::layers {
namespace {

class OrderLayer final : public Order {
 public:
  static constexpr const char* manifest = R"({
    "name": "order",
    "summary": "Serves the first source that has work. Ends when all have ended.",
    "source": [],
    "links": {"sources": {"role": "source", "many": true, "help": "The most urgent first"}}
  })";

  OrderLayer(Context& context, const Options& /*options*/) : Order(linked_sources(context)) {}
};

}  // namespace

const sluice_factory* order() { return factory<OrderLayer>(); }

}  // namespace sluice::layers
