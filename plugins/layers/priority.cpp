#include "sluice/queues/priority.hpp"

#include <algorithm>

#include "layers.hpp"

namespace sluice::layers {
namespace {

// The SDK's Priority gives a job in a workload a lane of its own. Between plugins, what ranks a
// request is what every layer can see: its importance and its kind.
class PriorityLayer final : public Priority, public Executor {
 public:
  static constexpr const char* manifest = R"({
    "name": "priority",
    "summary": "A ranked queue: important requests first, then by kind, then the oldest.",
    "source": [],
    "executor": ["*"],
    "options": {
      "kinds": {
        "type": "array", "items": {"type": "string"},
        "help": "Kinds of request, the most urgent first; others come last"
      }
    }
  })";

  PriorityLayer(Context& /*context*/, const Options& options) : kinds_(options.texts("kinds")) {}

  void submit(Request request) override {
    const auto by_kind = std::find(kinds_.begin(), kinds_.end(), request.kind()) - kinds_.begin();
    lane(request.important() ? by_kind : by_kind + kinds_.size() + 1).submit(std::move(request));
  }

 private:
  std::vector<std::string> kinds_;
};

}  // namespace

const sluice_factory* priority() { return factory<PriorityLayer>(); }

}  // namespace sluice::layers
