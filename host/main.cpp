// Turns a command line into a pipeline, runs it, and exits with its verdict.
#include <fmt/core.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <ranges>

#include "host/catalogue.hpp"
#include "host/flags.hpp"
#include "host/pipeline.hpp"
#include "host/terminal.hpp"
#include "sluice/error.hpp"
#include "sluice/options.hpp"

namespace sluice::host {
namespace {

namespace fs = std::filesystem;

// The flags that every command has, apart from the other words.
struct CommandLine {
  explicit CommandLine(std::span<char*> argv) {
    bool flags = true;
    for (size_t i = 1; i < argv.size(); ++i) {
      const std::string word = flags ? argv[i] : "";
      flags = flags && word != "--";
      if (word == "--json") {
        json = true;
      } else if (word == "--verbose") {
        verbose = true;
      } else if (word == "--help" || word == "-h") {
        help = true;
      } else if (word == "--set") {
        assignments.emplace_back(++i < argv.size() ? argv[i] : "");
      } else if (word.starts_with("--set=")) {
        assignments.push_back(word.substr(word.find('=') + 1));
      } else {
        words.emplace_back(argv[i]);
      }
    }
  }

  std::string take_word() {
    std::string word = words.front();
    words.erase(words.begin());
    return word;
  }

  bool json = false;
  bool verbose = false;
  bool help = false;
  std::vector<std::string> assignments;
  std::vector<std::string> words;
};

// A descriptor that turns readable at a request to stop. The third such request exits at once.
int catch_interrupts(const Outcome& outcome) {
  static const Outcome& so_far = outcome;
  static const int interrupted = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  const auto handler = [](int /*signal*/) {
    static std::atomic<int> count = 0;
    if (++count == 3) {
      _exit(so_far.verdict() == SLUICE_BUG ? SLUICE_BUG : SLUICE_INCONCLUSIVE);
    }
    eventfd_write(interrupted, 1);
  };
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, handler) == SIG_IGN && number == SIGHUP) {
      std::signal(number, SIG_IGN);  // Under nohup.
    }
  }
  std::signal(SIGPIPE, SIG_IGN);
  return interrupted;
}

// Hundreds of machines need more descriptors than the usual soft limit.
void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

class Command {
 public:
  explicit Command(CommandLine line) : line_(std::move(line)) {}

  int main() {
    try {
      dispatch();
    } catch (const UsageError& error) {
      fail(SLUICE_USAGE, error.what());
    } catch (const std::exception& error) {
      fail(SLUICE_INCONCLUSIVE, error.what());
    }
    terminal_.close(outcome_, seconds());
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      fail(SLUICE_INCONCLUSIVE, "standard output: not all was written; check the disk or the pipe");
    }
    return static_cast<int>(outcome_.verdict());
  }

 private:
  double seconds() const { return std::chrono::duration<double>(loop_->now()).count(); }

  void fail(uint32_t verdict, std::string_view reason) {
    terminal_.log(SLUICE_LOG_ERROR, {}, reason);
    outcome_.judge(verdict, reason);
  }

  void dispatch() {
    const std::string name = line_.words.empty() ? "" : line_.take_word();
    const bool has_file = !line_.words.empty() && !line_.words.front().starts_with("--");
    if (name == "--version") {
      terminal_.print("sluice " SLUICE_VERSION "\n");
    } else if (name == "plugins" && !line_.help) {
      list_plugins();
    } else if ((name == "run" || name == "validate") && has_file) {
      const std::string file = line_.take_word();
      run(fmt::format("sluice {} {}", name, file), file, name == "validate");
    } else if (const auto commands = installed_commands(pipelines_); commands.contains(name)) {
      run("sluice " + name, commands.at(name), false);
    } else if (has_file && commands.contains(name + " " + line_.words.front())) {
      const std::string both = name + " " + line_.take_word();
      run("sluice " + both, commands.at(both), false);
    } else if (line_.help || name == "help") {
      terminal_.print(overview(pipelines_));
    } else {
      reject(name, keys_of(commands));
    }
  }

  [[noreturn]] void reject(const std::string& name, std::vector<std::string> commands) {
    commands.insert(commands.end(), {"run FILE", "validate FILE", "plugins"});
    std::string longer;
    for (const std::string& command : commands) {
      longer += command.starts_with(name + " ")
                    ? fmt::format("{}`sluice {}`", longer.empty() ? "" : " or ", command)
                    : "";
    }
    if (!longer.empty()) {
      throw UsageError(fmt::format("sluice {}: incomplete; write {}", name, longer));
    }
    const std::string hint = name.empty() ? "" : did_you_mean(name, commands);
    throw UsageError((name.empty() ? "no command" : name + ": no such command") +
                     (hint.empty() ? "; `sluice --help` lists them" : hint));
  }

  Loader make_loader(std::vector<fs::path> folders) const {
    const char* variable = std::getenv("SLUICE_PLUGIN_PATH");
    for (const auto folder : std::views::split(std::string_view(variable ? variable : ""), ':')) {
      folders.emplace_back(folder.begin(), folder.end());
    }
    folders.push_back(prefix_ / "lib/sluice/plugins");
    return Loader(std::move(folders));
  }

  void list_plugins() {
    Loader loader = make_loader({});
    terminal_.print(
        "# Components\n\nTheir links and options, as `sluice plugins` prints them.\n\n");
    json::object manifests;
    for (const std::string& name :
         line_.words.empty() ? keys_of(loader.available()) : line_.words) {
      try {
        for (const Type& type : loader.plugin(name, {name, {}})) {
          terminal_.print(describe_type(type));
          manifests[type.name] = type.manifest;
        }
      } catch (const UsageError& error) {
        fail(SLUICE_USAGE, error.what());
      }
    }
    outcome_.summaries[""]["components"] = manifests;
  }

  void run(const std::string& command, const fs::path& file, bool only_validate) {
    Config config = read_config(file, pipelines_);
    for (const std::string& assignment : line_.assignments) {
      apply_assignment(config, assignment);
    }
    set_aside_idle_parameters(config);
    if (line_.help) {
      terminal_.print(flags_help(command, config));
      return;
    }
    Arguments arguments = parse_flags(command, config, line_.words);
    for (const Section& idle : config.idle_parameters) {
      if (!arguments[idle.name].empty()) {
        terminal_.log(SLUICE_LOG_WARNING, {},
                      fmt::format("{} has no effect on `{}`", spelling(idle), command));
      }
    }
    bind_parameters(config, arguments);
    if (config.duration) {
      conform(config.duration->value, {{"type", "string"}, {"format", "duration"}},
              config.duration->origin);
    }
    Loader loader = make_loader(config.plugin_path);
    Pipeline pipeline(make_plan(config, loader), prefix_, *loop_, terminal_, outcome_);
    if (!pipeline.prepare()) {
      return;
    }
    if (only_validate) {
      terminal_.print(file.string() + ": valid\n");
      return;
    }
    raise_descriptor_limit();
    if (pipeline.construct()) {
      supervise(pipeline, config);
    }
  }

  void supervise(Pipeline& pipeline, const Config& config) {
    const auto stop = [&] { pipeline.stop(); };
    const uint64_t interrupt = loop_->watch(interrupted_, SLUICE_READABLE, stop);
    const uint64_t deadline =
        config.duration ? loop_->at(parse_duration(config.duration->value.as_string()), stop) : 0;
    tick();
    pipeline.run();
    for (const uint64_t id : {interrupt, deadline, next_tick_}) {
      loop_->cancel(id);
    }
  }

  void tick() {
    next_tick_ = loop_->at(loop_->now() + std::chrono::milliseconds(250), [this] {
      terminal_.show_status(outcome_, seconds());
      tick();
    });
  }

  CommandLine line_;
  const fs::path prefix_ = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  const fs::path pipelines_ = prefix_ / "share/sluice/pipelines";
  Terminal terminal_{line_.json, line_.verbose};
  Outcome outcome_;
  const int interrupted_ = catch_interrupts(outcome_);
  std::unique_ptr<Loop> loop_ = make_asio_loop();
  uint64_t next_tick_ = 0;
};

}  // namespace
}  // namespace sluice::host

int main(int argc, char** argv) {
  return sluice::host::Command(sluice::host::CommandLine({argv, static_cast<size_t>(argc)})).main();
}
