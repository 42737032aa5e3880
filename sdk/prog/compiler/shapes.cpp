#include <algorithm>

#include "compiler/analysis.hpp"

namespace sluice::prog {
namespace {

constexpr uint64_t kMaxSmallestValue = 64 << 20;  // Bytes of host memory.
constexpr uint64_t kBytesPerArgument = 96;
constexpr unsigned kMaxChain = 1024;

// Measures the least that a value of each type must hold, whichever options its unions take.
class ShapeChecker {
 public:
  ShapeChecker(const Sources& sources, size_t count) : sources_(sources), shapes_(count) {}

  // `at` is the name of the nearest field or call.
  uint64_t weigh(const Type& type, std::string_view at, unsigned depth) {
    Shape& shape = shapes_[type.id];
    if (shape.open || depth + shape.height > kMaxChain) {
      sources_.fail(at,
                    "'{}' leads back to itself, or through more than {} types; mark a pointer on "
                    "the way opt",
                    at, kMaxChain);
    }
    if (shape.weight != 0) {
      return shape.weight;
    }
    shape.open = true;
    const auto inner = [&](const Type& part, std::string_view name) {
      const uint64_t weight = weigh(part, name, depth + 1);
      shape.height = std::max(shape.height, shapes_[part.id].height + 1);
      return weight;
    };
    uint64_t weight = type.kind == Kind::buffer ? type.size : 0;
    if (type.kind == Kind::pointer && !type.optional) {
      weight = inner(*type.element, at);
    } else if (type.kind == Kind::array && type.range && type.range->min != 0) {
      weight = type.range->min * inner(*type.element, at);
    }
    for (const Field& field : type.fields) {
      const uint64_t part =
          inner(*field.type, type.wrapper || field.name.empty() ? at : field.name);
      weight = type.kind == Kind::choice ? std::max(weight, part) : weight + part;
    }
    if (weight > kMaxSmallestValue) {
      sources_.fail(at, "a value of '{}' takes more than the limit of {} MiB; shorten its arrays",
                    at, kMaxSmallestValue >> 20);
    }
    shape.open = false;
    return shape.weight = weight + kBytesPerArgument;
  }

 private:
  struct Shape {
    uint64_t weight = 0;
    unsigned height = 0;
    bool open = false;
  };

  const Sources& sources_;
  std::vector<Shape> shapes_;
};

// Marks the types that `has_trait`, and those that hold one of them in their own bytes.
template <class F>
std::vector<bool> spread_outward(const std::vector<std::vector<uint32_t>>& holders,
                                 const Target::Contents& contents, F has_trait) {
  std::vector<bool> marked(holders.size());
  std::vector<uint32_t> pending;
  for (const Type& type : contents.types) {
    if (has_trait(type)) {
      pending.push_back(type.id);
    }
  }
  while (!pending.empty()) {
    const uint32_t id = pending.back();
    pending.pop_back();
    if (!marked[id]) {
      marked[id] = true;
      pending.insert(pending.end(), holders[id].begin(), holders[id].end());
    }
  }
  return marked;
}

// Raw bytes are worth having for an intricate type, and cannot stand for a rigid one.
bool is_intricate(const Type& type) {
  return type.varlen && (type.kind == Kind::structure || type.fields.size() > 5);
}

bool is_rigid(const Type& type) {
  return type.kind == Kind::pointer || type.overlay != Type::kNoOverlay ||
         type.content == Content::filename || type.content == Content::glob ||
         type.content == Content::compressed;
}

}  // namespace

void check_shapes(const Sources& sources, const Target::Contents& contents) {
  ShapeChecker checker(sources, contents.types.size());
  // Past pointers and arrays that may be empty too.
  const auto weigh_through = [&](const Field& field, std::string_view at) {
    for (const Type* type = field.type; type != nullptr; type = type->element) {
      checker.weigh(*type, at, 0);
    }
  };
  for (const Syscall& call : contents.calls) {
    for (const Field& argument : call.arguments) {
      weigh_through(argument, argument.name);
    }
  }
  for (const Type& type : contents.types) {
    for (const Field& field : type.fields) {
      weigh_through(field, type.wrapper ? type.name : field.name);
    }
  }
}

void mark_squashable(Target::Contents& contents) {
  std::vector<std::vector<uint32_t>> holders(contents.types.size());
  for (const Type& type : contents.types) {
    if (type.kind == Kind::array) {
      holders[type.element->id].push_back(type.id);
    }
    for (const Field& field : type.fields) {
      if (!field.type->is_scalar()) {
        holders[field.type->id].push_back(type.id);
      }
    }
  }
  const std::vector<bool> intricate = spread_outward(holders, contents, is_intricate);
  const std::vector<bool> rigid = spread_outward(holders, contents, is_rigid);
  for (Type& type : contents.types) {
    type.squashable = type.kind == Kind::pointer && type.element_dir == Dir::in &&
                      intricate[type.element->id] && !rigid[type.element->id];
  }
}

}  // namespace sluice::prog
