#include "compiler/layout.hpp"

#include <algorithm>

#include "lexical.hpp"

namespace sluice::prog {
namespace {

// Lays fields one after another, from offset 0. A struct with an overlay has two such rows.
class FieldRow {
 public:
  FieldRow(Target::Contents& contents, std::vector<Field>& out, bool packed)
      : contents_(contents), out_(out), packed_(packed) {}

  void add(const Field& field) {
    const uint64_t alignment = packed_ ? 1 : field.type->alignment;
    alignment_ = std::max(alignment_, alignment);
    if (field.type->bit_length != 0) {
      place_bits(contents_.types[field.type->id], alignment);
    } else {
      advance_to(round_up(used_bytes(), alignment));
      offset_ += field.type->varlen ? 0 : field.type->size;
      used_bits_ = offset_ * 8;
    }
    out_.push_back(field);
  }

  // Pads the row to a multiple of `alignment`, and to at least `size`. Returns its size.
  uint64_t finish(uint64_t alignment, uint64_t size) {
    advance_to(used_bytes());
    advance_to(std::max(round_up(offset_, alignment), size));
    return offset_;
  }

  uint64_t alignment() const { return alignment_; }

 private:
  uint64_t used_bytes() const { return round_up(used_bits_, 8) / 8; }

  void place_bits(Type& type, uint64_t alignment) {
    uint64_t unit = used_bits_ / 8 / alignment * alignment;
    if (used_bits_ + type.bit_length > (unit + type.unit_size) * 8) {
      unit = round_up(used_bytes(), alignment);
      used_bits_ = unit * 8;
    }
    advance_to(unit);
    type.unit_offset = offset_ - unit;
    type.bit_offset = used_bits_ - unit * 8;
    used_bits_ += type.bit_length;
    open_bitfield_ = &type;
  }

  // The bytes on the way go to the bitfield before, or else become padding.
  void advance_to(uint64_t offset) {
    Type* filler = std::exchange(open_bitfield_, nullptr);
    if (offset <= offset_) {
      return;
    }
    if (filler == nullptr) {
      filler = &contents_.add_type(Kind::constant);
      filler->name = "pad";
      filler->padding = true;
      out_.push_back({.type = filler});
    }
    filler->size = offset - std::exchange(offset_, offset);
  }

  Target::Contents& contents_;
  std::vector<Field>& out_;
  bool packed_;
  uint64_t offset_ = 0;  // The sum of the sizes so far.
  uint64_t used_bits_ = 0;
  uint64_t alignment_ = 1;
  Type* open_bitfield_ = nullptr;
};

bool has_varlen_field(const Type& type) {
  return std::ranges::any_of(type.fields, [](const Field& field) { return field.type->varlen; });
}

}  // namespace

void lay_out_struct(Target::Contents& contents, Type& type, const LayoutAttributes& attributes) {
  type.varlen = has_varlen_field(type);
  type.step = attributes.alignment;
  const std::vector<Field> declared = std::exchange(type.fields, {});
  type.fields.reserve(declared.size());
  const auto lay_row = [&](std::span<const Field> fields, uint64_t size) {
    FieldRow row(contents, type.fields, attributes.packed);
    for (const Field& field : fields) {
      row.add(field);
    }
    const uint64_t alignment = attributes.alignment != 0 ? attributes.alignment : row.alignment();
    type.alignment = std::max<uint64_t>(type.alignment, alignment);
    type.size = std::max(type.size, row.finish(type.varlen ? 1 : alignment, size));
  };
  const size_t split = std::min<size_t>(type.overlay, declared.size());
  lay_row(std::span(declared).first(split), attributes.size);
  if (split < declared.size()) {
    type.overlay = type.fields.size();
    lay_row(std::span(declared).subspan(split), 0);
  }
  type.size = type.varlen ? 0 : type.size;
}

void lay_out_union(Type& type, const LayoutAttributes& attributes) {
  type.varlen = attributes.varlen || type.conditional || has_varlen_field(type);
  for (const Field& field : type.fields) {
    type.alignment = std::max(type.alignment, field.type->alignment);
    type.size = std::max(type.size, field.type->size);
  }
  type.size = type.varlen ? 0 : std::max(type.size, attributes.size);
}

}  // namespace sluice::prog
