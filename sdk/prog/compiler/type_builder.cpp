#include "compiler/type_builder.hpp"

#include <algorithm>
#include <bit>

namespace sluice::prog {

TypeBuilder::TypeBuilder(Scope& scope, Target::Contents& contents)
    : scope_(scope), contents_(contents) {
  for (const FileSyntax& file : scope.files()) {
    for (const Declaration& declaration : file.declarations) {
      if (find_builtin(declaration.name) != nullptr &&
          scope.find_type(declaration.name) == &declaration) {
        scope.sources().fail(declaration.name, "{} is a built-in type; choose another name",
                             declaration.name);
      }
    }
  }
  declare_resources();
}

// Half of all types repeat an earlier scalar. Bitfields stay apart, as layout writes to them.
const Type& TypeBuilder::share(Type& fresh) {
  if (fresh.kind > Kind::length || fresh.bit_length != 0 || &fresh != &contents_.types.back()) {
    return fresh;
  }
  const std::array<uint8_t, 8> form{static_cast<uint8_t>(fresh.kind),
                                    static_cast<uint8_t>(fresh.format),
                                    fresh.unit_size,
                                    fresh.optional,
                                    fresh.offset_of,
                                    fresh.range.has_value()};
  const Range range = fresh.range.value_or(Range{});
  const void* source =
      fresh.path.empty() ? static_cast<const void*>(fresh.values.data()) : fresh.path[0].data();
  const auto [known, is_new] =
      scalars_.try_emplace({std::bit_cast<uint64_t>(form), fresh.value, fresh.step, range.min,
                            range.max, reinterpret_cast<uintptr_t>(source)},
                           &fresh);
  if (is_new || known->second->path != fresh.path || known->second->name != fresh.name) {
    return fresh;
  }
  contents_.types.pop_back();
  return *known->second;
}

const Type& TypeBuilder::build(const Term& written, unsigned argument_size, bool is_field) {
  const bool is_word = written.args.empty() && written.parts.empty();
  if (const auto known = is_word ? plain_.find(written.text) : plain_.end();
      known != plain_.end()) {
    return *known->second;
  }
  if (++depth_ > kMaxTypeNesting) {
    fail(written, "types nest deeper than the limit of {}; put a pointer between them",
         kMaxTypeNesting);
  }
  scope_.sources().charge(written.text, sizeof(Type));
  const Term term = scope_.expand(written, argument_size != 0);
  const Type* type = nullptr;
  if (const Builtin* builtin = find_builtin(term.text)) {
    type = &share(build_builtin(*builtin, term, argument_size));
  } else if (const Declaration* declaration = scope_.find_type(term.text)) {
    type = declaration->form == Declaration::Form::resource ? &build_resource(term)
                                                            : &build_record(*declaration, term);
  } else {
    scope_.fail_unknown_type(term);
  }
  if (type->bit_length != 0 && !is_field) {
    fail(written, "only a field of a struct can be a bitfield; remove the ':'");
  }
  if (is_word && term.args.empty() && term.parts.empty()) {
    plain_.emplace(written.text, type);
  }
  --depth_;
  return *type;
}

const Type& TypeBuilder::build_argument(const Term& term, unsigned size) {
  const Type& type = build(term, size, false);
  const auto in_register = [](const Type& option) {
    return (option.kind <= Kind::vma && option.kind != Kind::checksum &&
            option.format <= Format::big_endian);
  };
  if (type.kind == Kind::choice
          ? !std::ranges::all_of(type.fields, [&](auto& field) { return in_register(*field.type); })
          : !in_register(type)) {
    fail(term, "{} does not fit in a register; pass ptr[in, ...] to it", term.text);
  }
  return type;
}

void TypeBuilder::finish() {
  while (!open_pointers_.empty()) {
    const auto [pointer, term] = open_pointers_.back();
    open_pointers_.pop_back();
    pointer->element = &build(term);
    scope_.accept_guesses(0);
  }
}

}  // namespace sluice::prog
