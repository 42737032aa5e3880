// What a Target owns. Names are views of the description files, which it therefore keeps.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "sluice/prog/target.hpp"

namespace sluice::prog {

struct Constant {
  std::optional<uint64_t> value;  // Nothing: it is known not to exist on the target.
  const DescriptionFile* file = nullptr;
};

using ConstantTable = std::unordered_map<std::string_view, Constant>;

struct Target::Contents {
  std::vector<DescriptionFile> files;
  ConstantTable constants;
  std::vector<Syscall> calls;
  std::vector<Resource> resources;
  std::vector<DroppedCall> dropped_calls;
  std::vector<GuessedConstant> guessed_constants;
  std::deque<Type> types;
  std::unordered_map<std::string_view, const Syscall*> calls_by_name;
  std::unordered_map<std::string_view, Type*> structures;
  AnyTypes any;

  // What types point into.
  std::deque<std::string> names;
  std::deque<std::vector<uint64_t>> value_lists;
  std::deque<std::vector<std::string>> string_lists;
  std::deque<Condition> conditions;

  Type& add_type(Kind kind) {
    Type& type = types.emplace_back();
    type.kind = kind;
    type.id = types.size() - 1;
    return type;
  }
};

}  // namespace sluice::prog
