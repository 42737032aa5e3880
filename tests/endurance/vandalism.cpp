// A Source to merge with a campaign: it has the guest run some binaries, one after the other.
#include "sluice/exec.hpp"
#include "sluice/file.hpp"
#include "sluice/plugin.hpp"
#include "sluice/queues/queue.hpp"
#include "sluice/task.hpp"

namespace sluice::testing {
namespace {

class Vandalism final : public Source {
 public:
  static constexpr const char* manifest = R"({
    "name": "vandalism",
    "summary": "Runs binaries in turn, and logs how each ends",
    "source": ["exec.binary/1"],
    "options": {"binaries": {"type": "array", "items": {"type": "string"}}}
  })";

  Vandalism(Context& context, const Options& options) : jobs_(context) {
    follow(queue_);
    jobs_.spawn(run(context, options.texts("binaries")));
  }

  Request next() override { return queue_.next(); }

 private:
  Task<> run(Context& context, std::vector<std::string> binaries) {
    for (const std::string& path : binaries) {
      const Future<Result> running = submit(
          context, queue_, exec_request(context, SLUICE_EXEC_BINARY, read_file(path, 16 << 20)));
      const Execution execution(co_await running);
      context.info("{}, with exit status {}", name(execution.status()),
                   execution.raw().exit_status);
    }
    context.info("the damage is done");
  }

  Queue queue_;
  Jobs jobs_;
};

}  // namespace
}  // namespace sluice::testing

SLUICE_PLUGIN(sluice::factory<sluice::testing::Vandalism>())
