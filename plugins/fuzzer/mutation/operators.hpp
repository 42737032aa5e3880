// The mutation operators. Each gives nothing, with the program as it was, if it does not apply.
#pragma once

#include "knowledge.hpp"

namespace sluice::mutation {

struct Job {
  const Knowledge& knowledge;
  Random& random;
  prog::Program& program;  // Not empty.
  const Aim& aim;

  // The call that is aimed at, or any.
  size_t some_call() const {
    return aim.call && *aim.call < program.size() ? *aim.call : random.below(program.size());
  }
  bool has_room(size_t calls) const {
    return program.size() + calls <= knowledge.settings.max_calls;
  }
};

// argument_operators.cpp
std::optional<Mutation> mutate_argument(const Job& job);
std::optional<Mutation> mutate_blob(const Job& job);
std::optional<Mutation> squash_argument(const Job& job);
std::optional<Mutation> mutate_image(const Job& job);

// call_operators.cpp
std::optional<Mutation> insert_call(const Job& job);
std::optional<Mutation> graft_call(const Job& job);
std::optional<Mutation> splice_program(const Job& job);
std::optional<Mutation> remove_call(const Job& job);
std::optional<Mutation> duplicate_call(const Job& job);
std::optional<Mutation> mount_image(const Job& job);
std::optional<Mutation> make_concurrent(const Job& job);

}  // namespace sluice::mutation
