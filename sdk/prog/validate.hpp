// The rules that both the parser and find_flaw() enforce.
#pragma once

#include "defaults.hpp"

namespace sluice::prog {

inline bool is_valid_scalar(const Arg& arg) {
  const Type& type = *arg.type;
  if (arg.value == default_value(type) || type.kind == Kind::length) {
    return true;
  }
  if (arg.dir == Dir::out) {
    return type.kind == Kind::resource && arg.value == 0;
  }
  return type.kind != Kind::checksum && (type.kind != Kind::process || arg.value < type.step);
}

// True of all but pointers and vmas that reach outside it.
inline bool fits_data_area(const Arg& arg) {
  if (arg.special || (arg.kind() != Kind::pointer && arg.kind() != Kind::vma)) {
    return true;
  }
  const uint64_t size = arg.inner.empty() ? arg.vma_size : arg.inner[0].size();
  return arg.value < SLUICE_DATA_SIZE && size <= SLUICE_DATA_SIZE - arg.value;
}

}  // namespace sluice::prog
