#include <algorithm>

#include "lexical.hpp"
#include "scalars.hpp"
#include "sluice/prog/edit.hpp"
#include "sluice/prog/walk.hpp"

namespace sluice::prog {
namespace {

// The options of ANYUNION, after the blob: the size of the resource that each holds.
size_t any_option(const Type& choice, const Type& resource) {
  const auto found = std::find_if(choice.fields.begin() + 1, choice.fields.end(),
                                  [&](auto& field) { return field.type->size == resource.size; });
  return found - choice.fields.begin();
}

void overlay_scalar(std::string& image, uint64_t offset, const Arg& arg) {
  const Type& type = *arg.type;
  const uint64_t value = (scalar_value(arg) & low_bits(type.bits())) << type.bit_offset;
  std::string bytes;
  append_scalar(bytes, value, type.format, type.unit_size);
  offset -= type.unit_offset;
  for (size_t i = 0; i < bytes.size() && offset + i < image.size(); ++i) {
    image[offset + i] |= bytes[i];
  }
}

}  // namespace

bool is_squashed(const Target& target, const Arg& pointer) {
  return pointer.type == target.any().pointer;
}

bool can_squash(const Arg& pointer) { return pointer.type->squashable && !pointer.inner.empty(); }

void squash(const Target& target, Arg& pointer) {
  std::string image(pointer.inner[0].size(), 0);
  std::vector<std::pair<uint64_t, const Arg*>> resources;
  auto draw = [&](const Place<const Arg>& place) {
    const Arg& arg = place.arg;
    if (arg.kind() == Kind::resource) {
      resources.emplace_back(place.offset, &arg);
    } else if (arg.kind() == Kind::buffer) {
      std::ranges::copy(arg.data, image.begin() + place.offset);
    } else if (arg.type->is_scalar() && !arg.type->padding) {
      overlay_scalar(image, place.offset, arg);
    }
  };
  detail::walk_from<const Arg>({pointer.inner[0]}, draw);

  const AnyTypes& any = target.any();
  Arg pieces = default_arg(*any.array, any.pointer->element_dir);
  const auto add_piece = [&](size_t option, Arg value) {
    value.type = any.choice->fields[option].type;
    value.dir = dir_of(any.choice->fields[option], pieces.dir);
    pieces.inner.push_back({.type = any.choice, .value = option, .dir = pieces.dir});
    pieces.inner.back().inner.push_back(std::move(value));
  };
  uint64_t done = 0;
  const auto add_bytes = [&](uint64_t end) {
    if (end > done) {
      add_piece(0, {.data = image.substr(done, end - done)});
    }
  };
  for (const auto& [offset, resource] : resources) {
    add_bytes(offset);
    add_piece(any_option(*any.choice, *resource->type), *resource);
    done = offset + resource->size();
  }
  add_bytes(image.size());
  pointer.type = any.pointer;
  pointer.inner[0] = std::move(pieces);
}

}  // namespace sluice::prog
