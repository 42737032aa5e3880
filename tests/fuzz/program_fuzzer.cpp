// A program that parses fits its descriptions, and comes back from its text. Covers logs too.
#include <cstdint>
#include <cstdlib>

#include "sluice/prog/edit.hpp"
#include "sluice/prog/encode.hpp"
#include "sluice/prog/text.hpp"
#include "targets.hpp"

namespace {

using namespace sluice::prog;

void check(const Target& target, std::string_view input, Strictness strictness) {
  Program program;
  try {
    parse_log(target, input);
    program = parse_program(target, input, strictness).program;
    encode(program);
  } catch (const sluice::UsageError&) {
    return;
  }
  const std::string text = to_text(program);
  if (!find_flaw(program).empty() || to_text(unpack(target, pack(program))) != text ||
      to_text(parse_program(target, text, Strictness::lenient).program) != text) {
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto targets = {load_own_target("tests/prog/samples"),
                               load_own_target("tests/guest/descriptions")};
  for (const auto& target : targets) {
    check(*target, {reinterpret_cast<const char*>(data), size},
          size % 4 == 0 ? Strictness::strict : Strictness::lenient);
  }
  return 0;
}
