// Seeds: tests/prog/samples. Covers execution logs too.
#include <cstdint>
#include <cstdlib>
#include <filesystem>

#include "sluice/prog/edit.hpp"
#include "sluice/prog/encode.hpp"
#include "sluice/prog/text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace sluice::prog;
  static const std::string folder =
      std::filesystem::path(__FILE__).parent_path() / "../prog/samples";
  static const auto target = load_target({&folder, 1}, "");
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  parse_log(*target, input);
  Program program;
  try {
    program =
        parse_program(*target, input, size % 4 == 0 ? Strictness::strict : Strictness::lenient)
            .program;
    encode(program);
  } catch (const sluice::UsageError&) {
    return 0;
  }
  const std::string text = to_text(program);
  if (!find_flaw(program).empty() || to_text(unpack(*target, pack(program))) != text ||
      to_text(parse_program(*target, text, Strictness::lenient).program) != text) {
    std::abort();
  }
  return 0;
}
