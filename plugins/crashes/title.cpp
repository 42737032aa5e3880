#include "title.hpp"

#include <algorithm>

#include "pattern.hpp"

namespace sluice::crashes {
namespace {

constexpr size_t kLongestTitle = 120;

struct Placeholder {
  std::string_view pattern;
  const char* replacement;
};

constexpr Placeholder kPlaceholders[] = {
    {R"(([[:^alnum:]])(?:0x)?[0-9a-f]{6,})", R"(\1ADDR)"},
    {R"(\d{1,3}(?:\.\d{1,3}){3})", "IP"},
    {R"((\.\w+)(?::\d+)+)", R"(\1:LINE)"},
    {R"(\+0x[0-9a-f]+/0x[0-9a-f]+)", ""},
    {R"(CPU#\d+)", "CPU"},
    {R"((\W)\d+\b)", R"(\1NUM)"},
    {R"(\d{7,})", "NUM"},
    {R"([^\t -~])", ""},
    {R"(\s+)", " "},
};

}  // namespace

std::string stable_title(std::string title) {
  for (const auto& [pattern, replacement] : kPlaceholders) {
    RE2::GlobalReplace(&title, Pattern(pattern).expression(), replacement);
  }
  title.resize(std::min(title.size(), kLongestTitle));
  title.erase(title.find_last_not_of(' ') + 1);
  return title;
}

}  // namespace sluice::crashes
