// Arguments that depend on others: lengths, and unions with conditions.
#pragma once

#include <utility>

#include "sluice/prog/walk.hpp"

namespace sluice::prog {

// The nearest struct or union around a place, or null for the call itself.
template <class A>
const Place<A>* holder_of(const Place<A>& place) {
  const Place<A>* holder = place.parent;
  while (holder != nullptr && (holder->arg.type->fields.empty() || holder->arg.type->wrapper)) {
    holder = holder->parent;
  }
  return holder;
}

// Sets the lengths that the text gave as AUTO, unless what they measure has been squashed.
void assign_automatic_lengths(Call& call);

// Whether the union at `place` may hold that option.
bool is_allowed(const Call& call, const Place<Arg>& place, size_t option);

}  // namespace sluice::prog
