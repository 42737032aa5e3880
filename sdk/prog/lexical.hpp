// The pieces of text that descriptions, .const files, programs and logs have in common.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace sluice::prog {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
inline bool is_word_char(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$';
}

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

inline std::string_view without_bom(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

// Removes from `text`, and returns, what stands before the first `separator`.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

// The same for a line, which ends in LF, CRLF or CR.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line(
      text.begin(), std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  return line;
}

inline std::optional<uint64_t> parse_digits(std::string_view text, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

// As C writes it: hexadecimal, octal or decimal.
inline std::optional<uint64_t> parse_number(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) {
    return parse_digits(text.substr(2), 16);
  }
  return parse_digits(text, text.starts_with('0') ? 8 : 10);
}

inline std::optional<std::string> parse_hex_bytes(std::string_view text) {
  std::string bytes(text.size() / 2, 0);
  for (size_t i = 0; i < bytes.size(); ++i) {
    const auto byte = parse_digits(text.substr(2 * i, 2), 16);
    if (!byte) {
      return std::nullopt;
    }
    bytes[i] = static_cast<char>(*byte);
  }
  return text.size() % 2 == 0 ? std::optional(std::move(bytes)) : std::nullopt;
}

inline void append_hex_bytes(std::string& out, std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const unsigned char byte : bytes) {
    out += kDigits[byte >> 4];
    out += kDigits[byte & 15];
  }
}

inline bool is_printable(char c) { return c >= ' ' && c <= '~'; }

// Input for quoting in a message: short, and with what a terminal would hide or obey as \xNN.
inline std::string excerpt(std::string_view text) {
  constexpr size_t kLongest = 80;
  std::string shown;
  for (const char& byte : text.substr(0, kLongest)) {
    if (is_printable(byte)) {
      shown += byte;
    } else if (byte == '\t') {
      shown += ' ';
    } else {
      append_hex_bytes(shown += "\\x", {&byte, 1});
    }
  }
  return text.size() > kLongest ? shown + "..." : shown;
}

inline uint64_t round_up(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

inline uint64_t low_bits(unsigned count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

}  // namespace sluice::prog
