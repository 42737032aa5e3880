// The component that serves a Source on a pool of machines.
#include <sched.h>
#include <sys/resource.h>

#include "pool.hpp"
#include "sluice/ask.hpp"
#include "sluice/plugin.hpp"

namespace sluice::runner {
namespace {

uint32_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// Hundreds of machines need more descriptors than the usual soft limit.
struct RaisedDescriptorLimit {
  RaisedDescriptorLimit() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
};

class Runner final : public Executor {
 public:
  static constexpr const char* manifest = R"({
    "name": "runner",
    "summary": "Serves a source on a pool of machines, and files how they fail",
    "executor": ["machines.status/1"],
    "links": {
      "source": {"role": "source", "help": "What to run",
                 "kinds": ["exec.program/1", "exec.binary/1", "exec.read/1", "exec.glob/1",
                           "exec.info/1", "exec.wait/1", "exec.lease/1"]},
      "backend": {"role": "executor", "kinds": ["vm.boot/1"], "help": "What boots the machines"},
      "crashes": {"role": "executor", "kinds": ["crash.scan/1", "crash.file/1"],
                  "help": "What reads consoles and stores crashes"}
    },
    "options": {
      "machines": {"type": "integer", "minimum": 1, "maximum": 4096,
                   "help": "Machines to run; by default, one for each core"},
      "agent": {"type": "string", "format": "existing-path",
                "help": "The static program to run in guests, in place of the installed one"},
      "silence": {"type": "string", "format": "duration", "default": "2m",
                  "help": "A guest that is silent for this long has hung; scaled to its speed"},
      "report_wait": {"type": "string", "format": "duration", "default": "1s",
                      "help": "A report is complete after this much quiet; scaled likewise"},
      "boot_timeout": {"type": "string", "format": "duration", "default": "3m",
                       "help": "Time for the agent to answer once the backend has a machine"},
      "boot_tries": {"type": "integer", "minimum": 1, "default": 3,
                     "help": "The run ends when every machine has failed this often in a row"},
      "history": {"type": "string", "format": "duration", "default": "10s",
                  "help": "How far back the programs in a crash log reach"},
      "lifetime": {"type": "string", "format": "duration", "default": "1h",
                   "help": "A machine is rebooted after serving for this long"},
      "stall": {"type": "string", "format": "duration", "default": "10m",
                "help": "The run ends when nothing has run for this long"},
      "lease_share": {"type": "number", "minimum": 0.01, "maximum": 1, "default": 0.5,
                      "help": "The part of the pool that leases may take while other work waits"}
    }
  })";
  using Settings = runner::Settings;

  Runner(Context& context, Settings settings) : pool_(context, std::move(settings)) {}

  void submit(Request request) override {
    if (request.kind() == SLUICE_MACHINES_STATUS) {
      request.finish(json_result(pool_.status()));
    } else {
      request.refuse_kind();
    }
  }

  void stop() { pool_.stop(); }

 private:
  RaisedDescriptorLimit limit_;  // First: the pool starts its boots as it is made.
  Pool pool_;
};

}  // namespace

Settings::Settings(Context& context, const Options& options)
    : machines(options.has("machines") ? options.integer("machines") : usable_cores()),
      agent(options.has("agent") ? options.text("agent")
                                 : context.prefix() + "/lib/sluice/sluice-agent"),
      silence(options.duration("silence")),
      report_wait(options.duration("report_wait")),
      boot_timeout(options.duration("boot_timeout")),
      boot_tries(options.integer("boot_tries")),
      history(options.duration("history")),
      lifetime(options.duration("lifetime")),
      stall(options.duration("stall")),
      lease_share(options.number("lease_share")) {}

}  // namespace sluice::runner

SLUICE_PLUGIN(sluice::factory<sluice::runner::Runner>())
