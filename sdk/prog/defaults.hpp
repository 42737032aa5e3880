#pragma once

#include "sluice/prog/program.hpp"

namespace sluice::prog {

// Arg::value of a scalar's or a union's default.
inline uint64_t default_value(const Type& type) {
  switch (type.kind) {
    case Kind::constant:
      return type.value;
    case Kind::process:
      return kNoProcessValue;
    case Kind::resource:
      return type.resource->values[0];
    case Kind::choice:
      return type.conditional ? type.fields.size() - 1 : 0;
    default:
      return 0;
  }
}

inline bool has_fixed_count(const Type& array) {
  return array.range && array.range->min == array.range->max;
}

// As is_default(), but without regard to Arg::inner.
bool is_default_itself(const Arg& arg);

}  // namespace sluice::prog
