#pragma once

#include <memory>
#include <string>

#include "sluice/prog/text.hpp"
#include "tests/support/places.hpp"

namespace sluice::testing {

inline std::string guest_path(const std::string& name) {
  return source_dir() / "tests/guest" / name;
}

inline const prog::Target& guest_target() {
  static const auto target = prog::load_target(std::vector{guest_path("descriptions")}, "");
  return *target;
}

inline prog::Program guest_program(std::string_view text) {
  return prog::parse_program(guest_target(), text, prog::Strictness::strict).program;
}

}  // namespace sluice::testing
