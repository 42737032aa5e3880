#include "relations.hpp"

#include <unordered_map>

#include "sluice/prog/edit.hpp"

namespace sluice::prog {
namespace {

// Where a path leads. `arg` is null behind a special pointer.
struct Referent {
  const Arg* arg = nullptr;
  const Arg* holder = nullptr;  // The struct of which it is field number `index`.
  size_t index = 0;
};

using Names = std::span<const std::string_view>;

// Nothing if there is no such field, or if it has been squashed.
std::optional<Referent> descend(const Call& call, const Arg* holder, Names names) {
  if (holder != nullptr && holder->kind() != Kind::structure) {
    return std::nullopt;
  }
  const auto& fields = holder != nullptr ? holder->type->fields : call.syscall->arguments;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].name != names[0]) {
      continue;
    }
    const Arg* arg = &(holder != nullptr ? holder->inner : call.args)[i];
    for (const Type* declared = fields[i].type; arg != nullptr && arg->kind() == Kind::pointer;
         declared = declared->element) {
      if (arg->type != declared) {
        return std::nullopt;
      }
      arg = arg->pointee();
    }
    if (arg == nullptr || names.size() == 1) {
      return Referent{arg, holder, i};
    }
    return descend(call, arg, names.subspan(1));
  }
  return std::nullopt;
}

bool has_field(const Place<Arg>* holder, std::string_view name) {
  return holder == nullptr || holder->arg.field(name) != nullptr;
}

// `holder` is the struct or union in which the path is written.
std::optional<Referent> resolve(const Call& call, const Place<Arg>* holder, Names names) {
  if (names[0] == "syscall" && names.size() > 1) {
    return descend(call, nullptr, names.subspan(1));
  }
  const Place<Arg>* outer = holder;
  while (!has_field(holder, names[0])) {
    while (outer != nullptr && names[0] != "parent" &&
           names[0] != outer->arg.type->template_name()) {
      outer = holder_of(*outer);
    }
    if (outer == nullptr) {
      return std::nullopt;
    }
    holder = std::exchange(outer, holder_of(*outer));
    names = names.subspan(1);
    if (names.empty()) {
      return Referent{&holder->arg};
    }
  }
  return descend(call, holder != nullptr ? &holder->arg : nullptr, names);
}

// Remembers the sizes that took a walk to find: each element of an array may measure the array.
class Ruler {
 public:
  uint64_t offset_in_holder(const Referent& referent) {
    if (referent.holder == nullptr) {
      return 0;
    }
    const size_t overlay = referent.holder->type->overlay;
    uint64_t offset = 0;
    for (size_t i = referent.index >= overlay ? overlay : 0; i < referent.index; ++i) {
      offset += size_of(referent.holder->inner[i]);
    }
    return offset;
  }

  uint64_t length_of(const Arg& arg, uint64_t unit_bits) {
    if (unit_bits == 0 && arg.kind() == Kind::array) {
      return arg.inner.size();
    }
    const uint64_t bytes = arg.kind() == Kind::vma ? arg.vma_size : size_of(arg);
    return unit_bits == 0 ? bytes : bytes * 8 / unit_bits;
  }

 private:
  // Few calls have more, and those few are what remembering is worth its cost for.
  static constexpr size_t kWalksForgotten = 16;

  uint64_t size_of(const Arg& arg) {
    if (!arg.type->varlen || arg.inner.empty() || ++walks_ <= kWalksForgotten) {
      return arg.size();
    }
    const auto [known, first] = sizes_.try_emplace(&arg);
    return first ? known->second = arg.size() : known->second;
  }

  size_t walks_ = 0;
  std::unordered_map<const Arg*, uint64_t> sizes_;
};

// Nothing if it depends on a field that is out of sight.
std::optional<uint64_t> evaluate(const Call& call, const Place<Arg>* holder,
                                 const Condition& condition) {
  using Op = Condition::Op;
  if (condition.op == Op::number) {
    return condition.number;
  }
  if (condition.op == Op::field) {
    const auto found = resolve(call, holder, condition.path);
    return found && found->arg != nullptr ? std::optional(found->arg->value) : std::nullopt;
  }
  const auto left = evaluate(call, holder, condition.operands[0]);
  const auto right = evaluate(call, holder, condition.operands[1]);
  if (!left || !right) {
    return std::nullopt;
  }
  switch (condition.op) {
    case Op::equal:
      return *left == *right;
    case Op::unequal:
      return *left != *right;
    case Op::bit_and:
      return *left & *right;
    default:
      return *left != 0 || *right != 0;
  }
}

void assign_lengths_of(Call& call, bool only_automatic) {
  Ruler ruler;
  walk(call, [&](const Place<Arg>& place) {
    const Type& type = *place.arg.type;
    if (type.kind != Kind::length || (only_automatic && !place.arg.automatic)) {
      return;
    }
    if (const auto found = resolve(call, holder_of(place), type.path)) {
      place.arg.value = type.offset_of          ? ruler.offset_in_holder(*found)
                        : found->arg != nullptr ? ruler.length_of(*found->arg, type.value)
                                                : 0;
    }
  });
}

}  // namespace

void assign_lengths(Call& call) { assign_lengths_of(call, false); }

void assign_automatic_lengths(Call& call) { assign_lengths_of(call, true); }

bool is_allowed(const Call& call, const Place<Arg>& place, size_t option) {
  const Type& type = *place.arg.type;
  const Condition* condition = type.fields[option].condition;
  return condition == nullptr ||
         evaluate(call, type.wrapper ? holder_of(place) : &place, *condition).value_or(1) != 0;
}

bool patch_conditions(Call& call, Memory* memory) {
  // No path leads into a union, so patching one never upsets another that has been visited.
  bool changed = false;
  if (!call.syscall->has_conditions) {
    return false;
  }
  walk(call, [&](const Place<Arg>& place) {
    Arg& arg = place.arg;
    if (!arg.type->conditional || is_allowed(call, place, arg.value)) {
      return;
    }
    for (arg.value = 0;
         arg.value + 1 < arg.type->fields.size() && !is_allowed(call, place, arg.value);) {
      ++arg.value;
    }
    const Field& option = arg.type->fields[arg.value];
    arg.inner[0] = default_arg(*option.type, dir_of(option, arg.dir));
    if (memory != nullptr) {
      memory->place(arg);
    }
    changed = true;
  });
  return changed;
}

void finish_call(Call& call, Memory* memory) {
  patch_conditions(call, memory);
  assign_lengths(call);
  sanitize(call);
}

}  // namespace sluice::prog
