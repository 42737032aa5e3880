#include "text/literals.hpp"

#include <openssl/evp.h>

#include "lexical.hpp"

namespace sluice::prog {
namespace {

constexpr std::string_view kEscaped = "\a\b\f\n\r\t\v'\"\\";
constexpr std::string_view kEscapeLetters = "abfnrtv'\"\\";

bool looks_like_text(std::string_view bytes) {
  return !bytes.empty() && std::ranges::all_of(bytes, [](char c) {
    return is_printable(c) || c == 0 || (c >= '\a' && c <= '\r');
  });
}

std::optional<std::string> unescape(std::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\') {
      bytes += text[i];
    } else if (const size_t known = kEscapeLetters.find(text[++i]); known != std::string::npos) {
      bytes += kEscaped[known];
    } else if (const auto byte = parse_digits(text.substr(i + 1, 2), 16); byte && text[i] == 'x') {
      bytes += static_cast<char>(*byte);
      i += 2;
    } else {
      return std::nullopt;
    }
  }
  return bytes;
}

std::optional<std::string> parse_base64(std::string_view text) {
  const size_t padding = text.size() - (text.find_last_not_of('=') + 1);
  std::string bytes(text.size(), 0);
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.data()), text.size());
  if (size < 0 || padding > 2 || static_cast<size_t>(size) < padding) {
    return std::nullopt;
  }
  return bytes.substr(0, size - padding);
}

}  // namespace

void append_literal(std::string& out, std::string_view bytes, bool is_text) {
  if (!is_text && !looks_like_text(bytes)) {
    append_hex_bytes(out += '"', bytes);
    out += '"';
    return;
  }
  out += '\'';
  for (const char& byte : bytes) {
    if (const size_t known = kEscaped.find(byte); known != std::string::npos) {
      (out += '\\') += kEscapeLetters[known];
    } else if (is_printable(byte)) {
      out += byte;
    } else {
      append_hex_bytes(out += "\\x", {&byte, 1});
    }
  }
  out += '\'';
}

void append_base64_literal(std::string& out, std::string_view bytes) {
  out += "\"$";
  const size_t start = out.size();
  out.resize(start + round_up(bytes.size(), 3) / 3 * 4 + 1);
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(&out[start]),
                  reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  out.back() = '"';
}

size_t literal_length(std::string_view text) {
  for (size_t i = 1; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == text[0]) {
      return i + 1;
    }
  }
  return 0;
}

std::optional<std::string> parse_literal(std::string_view literal) {
  const std::string_view inside = literal.substr(1, literal.size() - 2);
  if (literal[0] == '\'') {
    return unescape(inside);
  }
  return inside.starts_with('$') ? parse_base64(inside.substr(1)) : parse_hex_bytes(inside);
}

}  // namespace sluice::prog
