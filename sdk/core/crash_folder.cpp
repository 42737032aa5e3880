#include "sluice/crash_folder.hpp"

#include <boost/algorithm/string/trim.hpp>

#include "sluice/file.hpp"

namespace sluice::crash_folder {

std::string title_in(const std::filesystem::path& folder) {
  constexpr size_t kLargestTitleFile = 16 << 20;
  const std::filesystem::path file = folder / kTitle;
  const std::string text =
      is_regular_file(file) ? boost::trim_copy(read_text_file(file, kLargestTitleFile)) : "";
  return boost::trim_copy(text.substr(0, text.find('\n')));
}

}  // namespace sluice::crash_folder
