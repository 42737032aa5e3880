// Seeds: share/descriptions. What follows a NUL byte is the .const file.
#include <cstdint>
#include <cstdlib>

#include "sluice/prog/edit.hpp"
#include "sluice/prog/encode.hpp"
#include "sluice/prog/text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace sluice::prog;
  const std::string input(reinterpret_cast<const char*>(data), size);
  const size_t split = std::min(input.find('\0'), size);
  try {
    const auto target = compile_target({{"a.txt", input.substr(0, split)},
                                        {"a.txt.const", input.substr(std::min(split + 1, size))}});
    for (const Syscall& call : target->calls()) {
      const Program program = default_program(*target, call);
      if (to_text(unpack(*target, pack(program))) != to_text(program)) {
        std::abort();
      }
      encode(program);
    }
  } catch (const sluice::UsageError&) {
    return 0;
  }
  return 0;
}
