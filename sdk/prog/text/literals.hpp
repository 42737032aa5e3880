// Bytes in program text: 'escaped text', "hex" and "$base64".
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sluice::prog {

// Addresses in program text are this plus an offset in the data area.
inline constexpr uint64_t kTextAddressBase = 0x7f0000000000;

// Text is shown as such if `is_text`, or if it looks it.
void append_literal(std::string& out, std::string_view bytes, bool is_text);
void append_base64_literal(std::string& out, std::string_view bytes);

// The length of the literal that `text` starts with, quotes included; 0 if it does not end.
size_t literal_length(std::string_view text);
// Nothing if the literal is malformed.
std::optional<std::string> parse_literal(std::string_view literal);

}  // namespace sluice::prog
