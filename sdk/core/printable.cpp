#include "sluice/printable.hpp"

#include <algorithm>
#include <boost/locale/utf.hpp>

namespace sluice {
namespace {

// The decoder's values for an error lie above all of these.
bool is_shown(boost::locale::utf::code_point point) {
  return point == '\t' || point == '\n' || (point >= ' ' && point <= '~') ||
         (point >= 0xa0 && point <= 0xfffd) || (point >= 0x10000 && point <= 0x10ffff);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    const char* end = text.begin();
    const bool good = is_shown(boost::locale::utf::utf_traits<char>::decode(end, text.end()));
    const std::string_view character(text.begin(), good ? end : text.begin() + 1);
    shown += good ? character : "?";
    text.remove_prefix(character.size());
  }
  return shown;
}

std::string printable_line(std::string_view text) {
  constexpr size_t kLongest = 1000;
  std::string line(text.substr(0, kLongest));
  std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' '; }, ' ');
  line.erase(line.find_last_not_of(' ') + 1);
  return printable(line);
}

}  // namespace sluice
