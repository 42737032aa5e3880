// The test module, for tests that link test-module. See README.md beside this file.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::testing {

struct PlantedBug {
  std::string_view name;
  std::string_view title;

  // A program that triggers it.
  std::filesystem::path program() const;
};

inline constexpr std::array<PlantedBug, 9> kPlantedBugs{{
    {"magic", "KASAN: slab-out-of-bounds Write in firmware_load_legacy"},
    {"state", "divide error in stream_resume"},
    {"two-descriptors", "KASAN: slab-use-after-free Write in channel_send"},
    {"fault", "KASAN: invalid-free in table_reserve"},
    {"race", "general protection fault in cipher_sign"},
    {"close", "WARNING in watch_release"},
    {"delayed", "KASAN: slab-use-after-free Read in alarm_expire"},
    {"blocking", "kernel BUG in mailbox_receive"},
    {"hang", "INFO: task hung in disk_sync"},
}};

const PlantedBug& planted_bug(std::string_view name);

enum class Planted { buggy, fixed };

// The .ko for the reference kernel. Builds it, if it is not in the build folder.
std::filesystem::path planted_module(Planted variant = Planted::buggy);

// `arguments`, then --kernel, --module and --descriptions for the module's calls and close().
std::vector<std::string> with_planted(std::vector<std::string> arguments,
                                      Planted variant = Planted::buggy);

// The line of the module's inputs.c that has `code`.
ptrdiff_t line_with(std::string_view code);

}  // namespace sluice::testing
