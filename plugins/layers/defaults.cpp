#include "layers.hpp"
#include "sluice/check_report.hpp"
#include "sluice/exec.hpp"
#include "sluice/json.hpp"
#include "sluice/schemas.hpp"

namespace sluice::layers {
namespace {

class DefaultsLayer final : public Source {
 public:
  static constexpr const char* manifest = R"({
    "name": "defaults",
    "summary": "Gives a sandbox and features to exec requests that name no sandbox.",
    "source": [],
    "links": {"source": {"role": "source", "help": "What to wrap"}},
    "options": {
      "sandbox": {
        "type": "string", "enum": [)" SLUICE_SANDBOX_NAMES R"(],
        "help": "In place of the one that the machine check used"
      },
      "features": {
        "type": "array",
        "items": {"type": "string", "enum": [)" SLUICE_FEATURE_NAMES R"(]},
        "help": "In place of those that the machine check found"
      }
    }
  })";

  DefaultsLayer(Context& context, const Options& options, std::string_view input)
      : inner_(context.source("source")) {
    const auto report = input.empty() ? CheckReport() : from_json<CheckReport>(input);
    const std::string sandbox = options.has("sandbox") ? options.text("sandbox") : report.sandbox;
    sandbox_ = sandbox.empty() ? uint32_t{SLUICE_SANDBOX_NONE} : value_named(kSandboxes, sandbox);
    features_ = options.has("features") ? 0 : report.exec_features;
    for (const std::string& feature : options.texts("features")) {
      features_ |= value_named(kFeatures, feature);
    }
    follow(inner_);
  }

  Request next() override {
    Request request = inner_.next();
    if (request && is_exec(request)) {
      ExecOptions& options = request.payload_as<sluice_exec>().options;
      if (options.sandbox == SLUICE_SANDBOX_UNSET) {
        options.sandbox = sandbox_;
        options.features |= features_;
      }
    }
    return request;
  }

 private:
  Source& inner_;
  uint32_t sandbox_ = 0;
  uint32_t features_ = 0;
};

}  // namespace

const sluice_factory* defaults() { return factory<DefaultsLayer>(); }

}  // namespace sluice::layers
