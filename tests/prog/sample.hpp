#pragma once

#include <gmock/gmock.h>

#include "sluice/file.hpp"
#include "sluice/prog/text.hpp"
#include "tests/support/places.hpp"

namespace sluice::prog::testing {

inline std::string sample(std::string_view name) {
  return read_file(sluice::testing::source_dir() / "tests/prog/samples" / name, 1 << 20);
}

inline std::shared_ptr<Target> compile(std::string_view descriptions) {
  return compile_target(
      {{"d.txt", std::string(descriptions)}, {"d.txt.const", sample("sample.txt.const")}});
}

inline Program parse(const Target& target, std::string_view text) {
  return parse_program(target, text, Strictness::lenient).program;
}

inline auto fails_with(const std::string& part) {
  return ::testing::ThrowsMessage<UsageError>(::testing::HasSubstr(part));
}

}  // namespace sluice::prog::testing
