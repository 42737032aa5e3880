// Visiting the arguments of a call, parents before children, through pointers.
#pragma once

#include <type_traits>

#include "sluice/prog/program.hpp"

namespace sluice::prog {

// Where an argument stands. A is Arg or const Arg. Valid during the visit only.
template <class A>
struct Place {
  A& arg;
  const Place* parent = nullptr;  // Null for an argument of the call itself.
  const Field* field = nullptr;   // Null for an element of an array, and for a pointee.
  A* base = nullptr;              // The nearest pointer above; null if it is not in memory.
  uint64_t offset = 0;            // From what `base` points to.

  // As an offset in the data area.
  uint64_t address() const { return base->value + offset; }
};

namespace detail {

template <class F, class T>
bool visit_and_descend(F& visit, T& what) {
  if constexpr (std::is_void_v<decltype(visit(what))>) {
    visit(what);
    return true;
  } else {
    return visit(what);
  }
}

template <class A, class F>
void walk_from(const Place<A>& place, F& visit) {
  A& arg = place.arg;
  if (!visit_and_descend(visit, place) || arg.inner.empty()) {
    return;
  }
  const Type& type = *arg.type;
  if (type.kind == Kind::pointer) {
    walk_from<A>({arg.inner[0], &place, nullptr, &arg, 0}, visit);
  } else if (type.kind == Kind::choice) {
    walk_from<A>({arg.inner[0], &place, &type.fields[arg.value], place.base, place.offset}, visit);
  } else {
    uint64_t offset = place.offset;
    for (size_t i = 0; i < arg.inner.size(); ++i) {
      offset = i == type.overlay ? place.offset : offset;
      const Field* field = type.kind == Kind::structure ? &type.fields[i] : nullptr;
      walk_from<A>({arg.inner[i], &place, field, place.base, offset}, visit);
      offset += i + 1 < arg.inner.size() ? arg.inner[i].size() : 0;
    }
  }
}

template <class A, class F>
void each_from(A& arg, F& visit) {
  if (visit_and_descend(visit, arg)) {
    for (A& inner : arg.inner) {
      each_from(inner, visit);
    }
  }
}

}  // namespace detail

// Calls `visit(const Place<Arg>&)`, or with Place<const Arg> for a const call. If it returns
// false, what is inside that argument is skipped. It may replace the argument that it is given.
template <class C, class F>
  requires std::is_same_v<std::remove_const_t<C>, Call>
void walk(C& call, F visit) {
  using A = std::conditional_t<std::is_const_v<C>, const Arg, Arg>;
  for (size_t i = 0; i < call.args.size(); ++i) {
    detail::walk_from<A>({call.args[i], nullptr, &call.syscall->arguments[i]}, visit);
  }
}

// The same without places, which is quicker: `visit(Arg&)`. `root` is a Call or an Arg.
template <class T, class F>
void each_arg(T& root, F visit) {
  if constexpr (std::is_same_v<std::remove_const_t<T>, Call>) {
    for (auto& arg : root.args) {
      detail::each_from(arg, visit);
    }
  } else {
    detail::each_from(root, visit);
  }
}

template <class Test>
bool any_call(const Program& program, Test test) {
  for (size_t call = 0; call < program.size(); ++call) {
    if (test(program[call])) {
      return true;
    }
  }
  return false;
}

// It then needs SLUICE_FEATURE_FAULT_INJECTION.
inline bool injects_faults(const Program& program) {
  return any_call(program, [](const Call& call) { return call.properties.fail_nth > 0; });
}

}  // namespace sluice::prog
