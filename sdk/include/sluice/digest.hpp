#pragma once

#include <string>
#include <string_view>

namespace sluice {

// SHA-1 in lower-case hex: how syzkaller names programs and crash folders.
std::string sha1_hex(std::string_view bytes);

}  // namespace sluice
