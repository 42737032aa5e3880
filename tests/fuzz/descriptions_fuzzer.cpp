// What follows a NUL byte is the .const file. Each call that compiles must make a program.
#include <cstdint>
#include <cstdlib>

#include "sluice/prog/edit.hpp"
#include "sluice/prog/encode.hpp"
#include "sluice/prog/text.hpp"

namespace {

using namespace sluice::prog;

void check_calls(const Target& target) {
  // Legal values can be large enough to take a minute under the sanitizers.
  constexpr size_t kEnoughBytes = 16 << 10;
  size_t bytes = 0;
  for (const Syscall& call : target.calls()) {
    const Program program = default_program(target, call);
    const std::string packed = pack(program);
    bytes += packed.size();
    if (bytes > kEnoughBytes) {
      return;
    }
    const std::string text = to_text(program);
    if (to_text(unpack(target, packed)) != text) {
      std::abort();
    }
    encode(program);
    parse_program(target, text, Strictness::lenient);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string input(reinterpret_cast<const char*>(data), size);
  const size_t split = std::min(input.find('\0'), size);
  const std::vector<DescriptionFile> files{
      {"a.txt", input.substr(0, split)}, {"a.txt.const", input.substr(std::min(split + 1, size))}};
  try {
    if (size % 4 == 0) {
      constant_needs(files);
    }
    check_calls(*compile_target(files));
  } catch (const sluice::UsageError&) {
    return 0;
  }
  return 0;
}
