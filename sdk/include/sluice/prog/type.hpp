// The types of compiled descriptions, with their final layout. A Target owns them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/kinds/code.h"

namespace sluice::prog {

struct Syscall;
struct Type;

enum class Dir : uint8_t { in, out, inout };

enum class Kind : uint8_t {
  integer,
  flags,
  constant,  // Padding too.
  length,    // len, bytesize, bitsize and offsetof.
  process,
  checksum,
  resource,
  pointer,
  vma,
  buffer,  // Strings, array[int8] and void too.
  array,
  structure,
  choice,  // A union; optional[T] and a conditional field too.
};

enum class Format : uint8_t {
  native = SLUICE_FORMAT_NATIVE,
  big_endian = SLUICE_FORMAT_BIG_ENDIAN,
  decimal = SLUICE_FORMAT_DECIMAL,
  hex = SLUICE_FORMAT_HEX,
  octal = SLUICE_FORMAT_OCTAL,
};

// What a buffer holds.
enum class Content : uint8_t { blob, string, filename, glob, text, compressed };

struct Resource {
  uint32_t id = 0;  // Its index in Target::resources().
  std::string_view name;
  std::vector<const Resource*> chain;  // The most general kind first, and itself last.
  std::vector<uint64_t> values;        // Special values, never none. The first is the default.
  std::vector<const Syscall*> constructors;  // Calls that give this kind, or a more specific one.

  // Whether this is `kind` or derives from it: a sock is an fd.
  bool is_a(const Resource& kind) const {
    return kind.chain.size() <= chain.size() && chain[kind.chain.size() - 1] == &kind;
  }
  bool related_to(const Resource& other) const { return is_a(other) || other.is_a(*this); }
};

// Names a field from another one: "parent", "syscall", or names of fields and enclosing structs.
using Path = std::vector<std::string_view>;

struct Condition {
  enum class Op : uint8_t { number, field, equal, unequal, bit_and, either };

  Op op = Op::number;
  uint64_t number = 0;
  Path path;
  std::vector<Condition> operands;
};

struct Field {
  std::string_view name;  // Empty for padding.
  const Type* type = nullptr;
  std::optional<Dir> dir;                // Overrides the direction of what holds it.
  const Condition* condition = nullptr;  // Only on the options of a union.
};

struct Range {
  uint64_t min = 0;
  uint64_t max = 0;
};

// Which members count depends on `kind`.
struct Type {
  static constexpr uint32_t kNoOverlay = ~0U;

  Kind kind = Kind::integer;
  Format format = Format::native;
  Content content = Content::blob;
  Dir element_dir = Dir::in;  // pointer
  bool varlen = false;
  bool optional = false;
  bool padding = false;        // constant
  bool bitmask = false;        // flags: no two values share a bit.
  bool offset_of = false;      // length
  bool zero_ended = false;     // buffer: a string or file name that ends in NUL.
  bool pseudo_header = false;  // checksum: covers the addresses of the enclosing IP header too.
  bool conditional = false;    // choice: conditions say which options are allowed.
  bool squashable = false;     // pointer: what it points to may be turned into ANY.
  bool wrapper = false;     // choice: a conditional field of a struct, with options value and void.
  uint8_t bit_offset = 0;   // Bitfields: within the unit.
  uint8_t bit_length = 0;   // 0: not a bitfield.
  uint8_t unit_size = 0;    // Kinds up to `resource`: the bytes that are stored.
  uint8_t unit_offset = 0;  // A bitfield's unit starts this many bytes before the field.
  uint32_t id = 0;          // Dense, and below Target::type_count().
  uint32_t alignment = 1;
  uint32_t overlay = kNoOverlay;  // structure: the first output field, which is at offset 0 again.
  // Bytes that it takes in its struct, unless `varlen`. Of bitfields that share a unit, all but
  // the last take none.
  uint64_t size = 0;
  // constant: the value. process: the first value. checksum: the protocol. length: the bits in a
  // unit, or 0 for len[], which counts the elements of an array and the bytes of anything else.
  uint64_t value = 0;
  // integer: between values, or 0. process: values for each process. structure: what a varlen
  // size is rounded up to, or 0.
  uint64_t step = 0;
  std::optional<Range> range;  // integer: values. buffer: bytes. array: elements. vma: pages.
  std::string_view name;       // With template arguments: "nlattr[IFLA_MTU, int32]".
  // buffer: the name of its set of strings, its glob pattern, or its kind of machine code.
  std::string_view subkind;
  std::span<const uint64_t> values;      // flags: ascending.
  std::span<const std::string> strings;  // buffer: its values, with NUL and padding.
  Path path;                             // length, checksum
  const Resource* resource = nullptr;
  const Type* element = nullptr;  // pointer, array
  std::vector<Field> fields;      // structure, choice

  bool is_scalar() const { return kind <= Kind::resource; }
  // The width of a scalar's value.
  unsigned bits() const {
    if (bit_length != 0) {
      return bit_length;
    }
    return format > Format::big_endian ? 64 : unit_size * 8;
  }
  std::string_view template_name() const { return name.substr(0, name.find('[')); }
};

}  // namespace sluice::prog
