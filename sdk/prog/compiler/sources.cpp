#include "compiler/sources.hpp"

#include <algorithm>
#include <functional>

#include "lexical.hpp"
#include "sluice/error.hpp"

namespace sluice::prog {

Sources::Sources(std::span<const DescriptionFile> files) : files_(files) {
  constexpr size_t kGrowth = 32;
  for (const DescriptionFile& file : files) {
    budget_ += kGrowth * file.text.size();
  }
}

const DescriptionFile& Sources::file_of(std::string_view at) const {
  const std::less_equal<const char*> not_after;
  for (const DescriptionFile& file : files_) {
    const std::string_view text = file.text;
    if (not_after(text.data(), at.data()) && not_after(at.data(), text.data() + text.size())) {
      return file;
    }
  }
  throw std::logic_error("'" + excerpt(at) + "' is in no description file");
}

std::string Sources::place(std::string_view at) const {
  const DescriptionFile& file = file_of(at);
  const auto before =
      without_bom(std::string_view(file.text).substr(0, at.data() - file.text.data()));
  const size_t line_start = before.rfind('\n') + 1;
  return fmt::format("{}:{}:{}", file.name, std::ranges::count(before, '\n') + 1,
                     before.size() - line_start + 1);
}

void Sources::charge(std::string_view at, size_t bytes) {
  spent_ += bytes;
  if (spent_ > budget_) {
    fail(at,
         "the descriptions expand past the limit of {} MiB; look for templates or flags that "
         "multiply each other",
         budget_ >> 20);
  }
}

}  // namespace sluice::prog
