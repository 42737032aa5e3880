#include "focus.hpp"

#include <malloc.h>

#include <algorithm>
#include <optional>

#include "sluice/error.hpp"
#include "sluice/kernel/kernel.hpp"
#include "sluice/symbols/points.hpp"

namespace sluice::fuzzer {
namespace {

bool is_diff(const std::filesystem::path& path) {
  constexpr std::array<std::string_view, 4> kCode{".c", ".h", ".S", ".ko"};
  return std::filesystem::exists(path) && !std::filesystem::is_directory(path) &&
         std::ranges::count(kCode, path.extension().string()) == 0;
}

std::vector<uint64_t> pcs_in_focus(const Config& config, std::optional<MachineInfo> machine) {
  if (config.kernel.empty() || config.blind()) {
    throw OptionError("focus", "it needs coverage, and the kernel's build folder in 'kernel'");
  }
  std::vector<std::string> patterns;
  std::vector<symbols::ChangedFile> diff;
  for (const std::string& wanted : config.focus) {
    if (is_diff(wanted)) {
      std::ranges::move(symbols::read_diff(wanted), std::back_inserter(diff));
    } else {
      patterns.push_back(wanted);
    }
  }
  symbols::Binaries binaries(find_kernel(config.kernel).vmlinux, config.modules);
  if (!machine) {
    machine.emplace();
    for (const symbols::Binary& binary : binaries.all()) {
      machine->objects.push_back({binary.name(), binary.text_address(), UINT32_MAX});
    }
  }
  return symbols::focus_pcs(binaries, *machine, patterns, diff);
}

}  // namespace

Focus::Focus(const Config& config, const MachineInfo& machine) {
  if (!config.focus.empty()) {
    pcs_ = pcs_in_focus(config, machine);
    malloc_trim(0);  // The line tables took more memory than a whole campaign does.
  }
}

void Focus::validate(const Config& config) {
  if (!config.focus.empty()) {
    pcs_in_focus(config, std::nullopt);
    malloc_trim(0);
  }
}

bool Focus::holds(uint64_t pc) const { return std::ranges::binary_search(pcs_, pc); }

bool Focus::meets(std::span<const uint64_t> cover) const {
  return !empty() && std::ranges::any_of(cover, [this](uint64_t pc) { return holds(pc); });
}

}  // namespace sluice::fuzzer
