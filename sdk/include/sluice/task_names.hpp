// A program's tasks carry its id in their name, which kernel reports print.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace sluice {

// The ids in Sluice's "sluice.ID" and syzkaller's "syz.PROC.ID", as they come in the text.
std::vector<uint64_t> programs_named_in(std::string_view text);

}  // namespace sluice
