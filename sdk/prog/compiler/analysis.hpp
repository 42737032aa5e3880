// The passes over finished types.
#pragma once

#include "compiler/sources.hpp"
#include "contents.hpp"

namespace sluice::prog {

// Fails for a type whose smallest value is endless or huge.
void check_shapes(const Sources& sources, const Target::Contents& contents);

void mark_squashable(Target::Contents& contents);

// Fails for a length, checksum or condition whose path leads nowhere from some call.
void check_paths(Sources& sources, const Target::Contents& contents);

// Fills in what each call needs and gives, and the constructors of each resource.
void link_resources(Sources& sources, Target::Contents& contents);

}  // namespace sluice::prog
