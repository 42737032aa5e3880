#include "defaults.hpp"

#include <algorithm>

#include "sluice/prog/edit.hpp"

namespace sluice::prog {
namespace {

bool is_default_buffer(const Arg& arg) {
  const Type& type = *arg.type;
  if (arg.size() != type.size) {
    return false;
  }
  if (arg.dir != Dir::out && type.strings.size() == 1 && !type.varlen) {
    return arg.data == type.strings[0];
  }
  return arg.data.find_first_not_of('\0') == std::string::npos;
}

}  // namespace

Arg default_arg(const Type& type, Dir dir) {
  Arg arg{.type = &type, .value = default_value(type), .dir = dir};
  switch (type.kind) {
    case Kind::pointer:
      arg.dir = Dir::in;
      arg.special = type.optional;
      if (!arg.special) {
        arg.inner.push_back(default_arg(*type.element, type.element_dir));
      }
      break;
    case Kind::vma:
      arg.special = true;
      break;
    case Kind::buffer:
      if (dir == Dir::out) {
        arg.value = type.size;
      } else if (type.strings.size() == 1 && !type.varlen) {
        arg.data = type.strings[0];
      } else {
        arg.data.resize(type.size);
      }
      break;
    case Kind::array:
      if (has_fixed_count(type)) {
        arg.inner.assign(type.range->min, default_arg(*type.element, dir));
      }
      break;
    case Kind::structure:
      arg.inner.reserve(type.fields.size());
      for (const Field& field : type.fields) {
        arg.inner.push_back(default_arg(*field.type, dir_of(field, dir)));
      }
      break;
    case Kind::choice: {
      const Field& option = type.fields[arg.value];
      arg.inner.push_back(default_arg(*option.type, dir_of(option, dir)));
      break;
    }
    default:
      break;
  }
  return arg;
}

bool is_default_itself(const Arg& arg) {
  const Type& type = *arg.type;
  switch (type.kind) {
    case Kind::pointer:
    case Kind::vma:
      return arg.value == 0 && arg.special == (type.optional || type.kind == Kind::vma);
    case Kind::buffer:
      return is_default_buffer(arg);
    case Kind::array:
      return arg.inner.empty() || has_fixed_count(type);
    default:
      return arg.uses == 0 && arg.value == default_value(type);
  }
}

bool is_default(const Arg& arg) {
  return is_default_itself(arg) && std::ranges::all_of(arg.inner, is_default);
}

Call default_call(const Syscall& syscall, Memory& memory) {
  Call call{&syscall};
  call.args.reserve(syscall.arguments.size());
  for (const Field& argument : syscall.arguments) {
    call.args.push_back(default_arg(*argument.type, Dir::in));
  }
  patch_conditions(call);
  for (Arg& arg : call.args) {
    memory.place(arg);
  }
  assign_lengths(call);
  sanitize(call);
  return call;
}

Program default_program(const Target& target, const Syscall& syscall) {
  Memory memory;
  Program program(target);
  program.append(default_call(syscall, memory));
  return program;
}

}  // namespace sluice::prog
