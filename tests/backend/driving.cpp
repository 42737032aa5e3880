#include "tests/backend/driving.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <boost/json.hpp>
#include <fstream>

namespace sluice::testing {

namespace json = boost::json;

std::vector<std::string> drive(const TempDir& folder, const json::object& vm,
                               const std::vector<std::string>& scripts,
                               const std::vector<std::string>& arguments) {
  json::array program(arguments.begin(), arguments.end());
  program.emplace(program.begin(), (build_dir() / "tests/guest/backend-guest-program").string());
  const json::object driver{{"type", "vm-driver"},
                            {"backend", "vm"},
                            {"program", program},
                            {"scripts", json::array(scripts.begin(), scripts.end())}};
  const json::object pipeline{{"components", json::object{{"vm", vm}, {"driver", driver}}}};
  auto command = sluice_command({"run", folder.write("driven.json", serialize(pipeline))});
  command.insert(command.begin(), {"env", "XDG_CACHE_HOME=" + (folder / "cache").string()});
  return command;
}

void make_system(const TempDir& folder) {
  const Finished made = run({source_dir() / "tests/backend/make-system", folder.path()});
  if (made.exit_code != 0) {
    throw std::runtime_error("make-system failed; run 'scripts/install test':\n" + made.err);
  }
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string status;
    std::getline(std::ifstream(entry.path() / "stat"), status);
    const size_t name_end = status.rfind(") ");  // The state and the parent follow.
    if (name_end != std::string::npos && std::stoi(status.substr(name_end + 4)) == parent) {
      children.push_back(std::stoi(status));
    }
  }
  return children;
}

bool ends_soon(pid_t process) {
  const Descriptor handle(static_cast<int>(syscall(SYS_pidfd_open, process, 0)));
  pollfd ended{handle.get(), POLLIN, 0};
  return !handle || poll(&ended, 1, 30'000) == 1;
}

}  // namespace sluice::testing
