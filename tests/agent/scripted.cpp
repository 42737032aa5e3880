// A workload that submits the steps in one file, and writes what came back to another.
#include "sluice/exec.hpp"
#include "sluice/file.hpp"
#include "sluice/json.hpp"
#include "sluice/plugin.hpp"
#include "tests/agent/steps.hpp"

namespace sluice::testing {
namespace {

CallSeen seen_of(const sluice_call_result& call) {
  CallSeen seen{.flags = call.flags,
                .error = call.error,
                .signal = {signal_of(call).begin(), signal_of(call).end()},
                .cover = {cover_of(call).begin(), cover_of(call).end()}};
  for (const sluice_comparison& comparison : comparisons_of(call)) {
    seen.operands.insert(seen.operands.end(), {comparison.first, comparison.second});
  }
  return seen;
}

Seen seen_of(const Execution& execution) {
  Seen seen{.status = std::string(name(execution.status())),
            .message = std::string(execution.result().message.text()),
            .output = std::string(execution.output()),
            .exit_status = execution.raw().exit_status};
  for (const sluice_call_result& call : execution.calls()) {
    seen.calls.push_back(seen_of(call));
  }
  return seen;
}

class Scripted final : public Source {
 public:
  static constexpr const char* manifest = R"({
    "name": "scripted",
    "summary": "Runs the steps in a file",
    "source": ["exec.program/1", "exec.binary/1", "exec.read/1", "exec.glob/1", "exec.info/1"],
    "options": {
      "steps": {"type": "string", "format": "existing-path"},
      "results": {"type": "string", "format": "path"}
    }
  })";

  Scripted(Context& context, const Options& options)
      : context_(context),
        steps_(from_json<std::vector<Step>>(read_file(options.text("steps"), 64 << 20))),
        results_(options.text("results")) {}

  Request next() override {
    if (made_ == steps_.size()) {
      return {};
    }
    const Step& step = steps_[made_];
    Request request = exec_request(context_, step.kind.c_str(), step.body, step.options);
    context_.on_finish(request, [this, index = made_++](Request& finished) {
      seen_[index] = seen_of(Execution(finished.result()));
      if (++finished_ == steps_.size()) {
        write_file(results_, to_json(seen_));
        end();
      }
    });
    return request;
  }

 private:
  Context& context_;
  std::vector<Step> steps_;
  std::string results_;
  std::vector<Seen> seen_{steps_.size()};
  size_t made_ = 0;
  size_t finished_ = 0;
};

}  // namespace
}  // namespace sluice::testing

SLUICE_PLUGIN(sluice::factory<sluice::testing::Scripted>())
