// The types that the language has built in.
#include <algorithm>
#include <array>

#include "compiler/type_builder.hpp"
#include "lexical.hpp"

namespace sluice::prog {
namespace {

constexpr uint64_t kMaxElements = 1'000'000;
constexpr uint64_t kMaxProcesses = 32;

bool is_bitmask(std::span<const uint64_t> values) {
  uint64_t seen = 0;
  return std::ranges::all_of(values, [&](uint64_t value) {
    return value != 0 && (std::exchange(seen, seen | value) & value) == 0;
  });
}

// As an unsigned or as a negative number.
bool fits(uint64_t value, unsigned bits) {
  return value <= low_bits(bits) || ~value <= low_bits(bits - 1);
}

void set_width(Type& type, unsigned bytes) { type.size = type.alignment = type.unit_size = bytes; }

std::string repeated_constant(const Type& element, uint64_t count) {
  std::string one;
  for (unsigned i = 0; i < element.size; ++i) {
    one += static_cast<char>(element.value >> (8 * i));
  }
  if (element.format == Format::big_endian) {
    std::ranges::reverse(one);
  }
  std::string all;
  while (count-- > 0) {
    all += one;
  }
  return all;
}

}  // namespace

struct TypeBuilder::Builtin {
  std::string_view name;
  Kind kind;
  void (TypeBuilder::*build)(const Use&);
  size_t min_args;
  size_t max_args;
  bool has_base;  // In memory, an integer type follows the arguments.
  std::string_view usage;
  unsigned detail = 0;  // Integers: bytes. Lengths: bits in a unit.
};

const TypeBuilder::Builtin* TypeBuilder::find_builtin(std::string_view name) {
  using B = TypeBuilder;
  constexpr std::string_view kInteger = "[value, flags or min:max, step]";
  static constexpr auto kBuiltins = std::to_array<Builtin>({
      {"const", Kind::constant, &B::constant, 1, 1, true, "[value, intN]"},
      {"ptr", Kind::pointer, &B::pointer, 2, 2, false, "[direction, type]"},
      {"int32", Kind::integer, &B::integer, 0, 2, false, kInteger, 4},
      {"int8", Kind::integer, &B::integer, 0, 2, false, kInteger, 1},
      {"int16", Kind::integer, &B::integer, 0, 2, false, kInteger, 2},
      {"int64", Kind::integer, &B::integer, 0, 2, false, kInteger, 8},
      {"intptr", Kind::integer, &B::integer, 0, 2, false, kInteger, 8},
      {"int16be", Kind::integer, &B::integer, 0, 2, false, kInteger, 2},
      {"int32be", Kind::integer, &B::integer, 0, 2, false, kInteger, 4},
      {"int64be", Kind::integer, &B::integer, 0, 2, false, kInteger, 8},
      {"flags", Kind::flags, &B::flags, 1, 1, true, "[name, intN]"},
      {"array", Kind::array, &B::array, 1, 2, false, "[type] or [type, count]"},
      {"len", Kind::length, &B::length, 1, 1, true, "[field, intN]"},
      {"bytesize", Kind::length, &B::length, 1, 1, true, "[field, intN]", 8},
      {"bytesize2", Kind::length, &B::length, 1, 1, true, "[field, intN]", 16},
      {"bytesize4", Kind::length, &B::length, 1, 1, true, "[field, intN]", 32},
      {"bytesize8", Kind::length, &B::length, 1, 1, true, "[field, intN]", 64},
      {"bitsize", Kind::length, &B::length, 1, 1, true, "[field, intN]", 1},
      {"offsetof", Kind::length, &B::length, 1, 1, true, "[field, intN]", 8},
      {"string", Kind::buffer, &B::string, 0, 2, false, "[values, size]"},
      {"stringnoz", Kind::buffer, &B::string, 0, 1, false, "[values]"},
      {"void", Kind::buffer, &B::nothing, 0, 0, false, " alone"},
      {"ptr64", Kind::pointer, &B::pointer, 2, 2, false, "[direction, type]"},
      {"vma", Kind::vma, &B::vma, 0, 1, false, "[pages]"},
      {"vma64", Kind::vma, &B::vma, 0, 1, false, "[pages]"},
      {"proc", Kind::process, &B::process, 2, 2, true, "[first, count, intN]"},
      {"csum", Kind::checksum, &B::checksum, 2, 3, true, "[struct, kind, protocol, int16be]"},
      {"fmt", Kind::integer, &B::formatted, 2, 2, false, "[dec, hex or oct, type]"},
      {"glob", Kind::buffer, &B::glob, 1, 1, false, "[\"pattern\"]"},
      {"text", Kind::buffer, &B::text, 1, 1, false, "[architecture]"},
      {"compressed_image", Kind::buffer, &B::image, 0, 0, false, " alone"},
  });
  const auto* found = std::ranges::find(kBuiltins, name, &Builtin::name);
  return found == kBuiltins.end() ? nullptr : found;
}

unsigned TypeBuilder::integer_size(const Term& term) {
  const Builtin* builtin = term.text.starts_with("int") ? find_builtin(term.text) : nullptr;
  return builtin != nullptr ? builtin->detail : 0;
}

Type& TypeBuilder::build_builtin(const Builtin& builtin, const Term& term, unsigned argument_size) {
  Type& type = contents_.add_type(builtin.kind);
  type.name = term.text;
  Terms args = term.args;
  if (!args.empty() && args.back().is("opt")) {
    type.optional = true;
    args = args.first(args.size() - 1);
  }
  const bool base_given = builtin.has_base && args.size() > builtin.min_args;
  if (base_given) {
    set_base(type, scope_.expand(args.back(), false));
    args = args.first(args.size() - 1);
  }
  if (args.size() < builtin.min_args || args.size() > builtin.max_args ||
      (builtin.has_base && !base_given && argument_size == 0) ||
      (!term.parts.empty() && builtin.build != &TypeBuilder::integer)) {
    fail(term, "wrong arguments for {0}; write {0}{1}", builtin.name, builtin.usage);
  }
  if (builtin.has_base && argument_size != 0) {
    set_width(type, argument_size);
    type.format = Format::native;
    type.bit_length = 0;
  }
  (this->*builtin.build)({term, args, type});
  return type;
}

void TypeBuilder::set_base(Type& type, const Term& base) {
  const unsigned bytes = integer_size(base);
  if (bytes == 0) {
    fail(base, "expected an integer type such as int32, but found {}", excerpt(base.text));
  }
  set_width(type, bytes);
  type.format = base.text.ends_with("be") ? Format::big_endian : Format::native;
  if (!base.parts.empty()) {
    const uint64_t bits = scope_.value(base.parts[0]);
    if (bits == 0 || bits > bytes * 8 || base.parts.size() > 1) {
      fail(base.parts[0], "a bitfield of {} has 1 to {} bits", base.text, bytes * 8);
    }
    type.bit_length = bits;
    type.size = 0;
  }
}

void TypeBuilder::set_flags(Type& type, const Term& name) {
  const std::span<const uint64_t> values = scope_.flag_values(name);
  type.name = name.text;
  if (values.empty() || (values.size() == 1 && values[0] == 0)) {
    type.kind = Kind::constant;
    return;
  }
  type.kind = Kind::flags;
  type.values = values;
  type.bitmask = is_bitmask(values);
}

Range TypeBuilder::size_range(const Term& term) {
  const uint64_t first = scope_.value(term);
  const uint64_t last = term.parts.empty() ? first : scope_.value(term.parts[0]);
  if (std::max(first, last) > kMaxElements || (first > last && !scope_.guessing())) {
    fail(term, "bad size {}:{}; write min:max, at most {}", first, last, kMaxElements);
  }
  return {first, std::max(first, last)};
}

Path TypeBuilder::path(const Term& term) {
  Path names{term.text};
  for (const Term& part : term.parts) {
    names.push_back(part.text);
  }
  return names;
}

size_t TypeBuilder::keyword(const Term& term, std::initializer_list<std::string_view> words) {
  const auto* found = std::ranges::find(words, term.text);
  if (found == words.end()) {
    std::string list;
    for (const std::string_view word : words) {
      list.append(list.empty() ? "" : ", ").append(word);
    }
    fail(term, "unexpected '{}'; write one of {}", excerpt(term.text), list);
  }
  return found - words.begin();
}

void TypeBuilder::integer(const Use& use) {
  Type& type = use.type;
  set_base(type, use.term);
  if (use.args.empty()) {
    return;
  }
  const Term& first = use.args[0];
  if (!first.parts.empty()) {
    Range range{scope_.value(first), scope_.value(first.parts[0])};
    type.step = use.args.size() > 1 ? scope_.value(use.args[1]) : 0;
    const bool backwards = range.max - range.min > ~0ULL << 32 && range.max != ~0ULL;
    if ((backwards || !fits(range.min, type.bits()) || !fits(range.max, type.bits())) &&
        !scope_.guessing()) {
      fail(first, "bad range; write min:max, within {} bits", type.bits());
    }
    type.range = range;
  } else if (use.args.size() > 1) {
    fail(use.args[1], "a step needs a range; write {}[min:max, step]", use.term.text);
  } else if (scope_.is_flags(first)) {
    set_flags(type, first);
  } else {
    type.kind = Kind::constant;
    type.value = scope_.value(first);
  }
}

void TypeBuilder::constant(const Use& use) {
  const uint64_t value = scope_.value(use.args[0]);
  if (!fits(value, use.type.bits())) {
    fail(use.args[0], "{:#x} does not fit in {} bits; use a wider type", value, use.type.bits());
  }
  use.type.value = value & low_bits(use.type.bits());
}

void TypeBuilder::flags(const Use& use) { set_flags(use.type, use.args[0]); }

void TypeBuilder::length(const Use& use) {
  use.type.value = find_builtin(use.term.text)->detail;
  use.type.offset_of = use.term.is("offsetof");
  use.type.path = path(use.args[0]);
}

void TypeBuilder::process(const Use& use) {
  Type& type = use.type;
  type.value = scope_.value(use.args[0]);
  type.step = scope_.value(use.args[1]);
  const uint64_t top = low_bits(type.unit_size * 8);
  if (type.step == 0 || type.value > top || type.step - 1 > (top - type.value) / kMaxProcesses) {
    fail(use.args[1], "the values of {} processes must fit in {} bits, at least one each",
         kMaxProcesses, type.unit_size * 8);
  }
}

void TypeBuilder::checksum(const Use& use) {
  use.type.path = path(use.args[0]);
  use.type.pseudo_header = keyword(use.args[1], {"inet", "pseudo"}) == 1;
  use.type.value = use.args.size() > 2 ? scope_.value(use.args[2]) : 0;
  if (use.type.size != 2 || use.type.path.size() != 1) {
    fail(use.term, "a checksum has 16 bits, and covers `parent` or a named enclosing struct");
  }
}

void TypeBuilder::pointer(const Use& use) {
  set_width(use.type, 8);
  use.type.element_dir = static_cast<Dir>(keyword(use.args[0], {"in", "out", "inout"}));
  if (open_records_.empty()) {
    use.type.element = &build(use.args[1]);
  } else {
    open_pointers_.emplace_back(&use.type, use.args[1]);
  }
}

void TypeBuilder::vma(const Use& use) {
  set_width(use.type, 8);
  if (!use.args.empty()) {
    use.type.range = size_range(use.args[0]);
  }
}

void TypeBuilder::array(const Use& use) {
  Type& type = use.type;
  if (use.args.size() > 1) {
    type.range = size_range(use.args[1]);
    if (type.range->max == 0) {
      fail(use.args[1], "an array of no elements; write void");
    }
  }
  const Type& element = build_element(use.args[0], !type.range || type.range->min == 0);
  const bool counted = type.range && type.range->min == type.range->max;
  type.varlen = element.varlen || (!counted && element.size != 0);
  type.size = type.varlen || !counted ? 0 : type.range->min * element.size;
  type.alignment = element.alignment;
  if (type.size > UINT32_MAX) {
    fail(use.term, "an array of {} bytes, past the limit of 4 GiB; make it shorter", type.size);
  }
  if (element.kind == Kind::integer && element.size == 1 && !element.range) {
    type.kind = Kind::buffer;
  } else if (element.kind == Kind::constant && counted && element.format <= Format::big_endian) {
    // syzkaller's program text shows such an array as a string.
    scope_.sources().charge(use.term.text, type.size);
    type.kind = Kind::buffer;
    type.content = Content::string;
    type.strings =
        contents_.string_lists.emplace_back(1, repeated_constant(element, type.range->min));
    type.range.reset();
  } else {
    type.element = &element;
  }
}

void TypeBuilder::string(const Use& use) {
  Type& type = use.type;
  type.content = Content::string;
  type.zero_ended = use.term.is("string");
  type.size = use.args.size() > 1 ? size_range(use.args[1]).min : 0;
  type.varlen = use.args.size() < 2;
  if (use.args.empty()) {
    return;
  }
  if (use.args[0].is("filename")) {
    type.content = Content::filename;
    type.name = use.args[0].text;
    return;
  }
  type.subkind = use.args[0].form == Term::Form::name ? use.args[0].text : "";
  auto& values = contents_.string_lists.emplace_back(scope_.string_values(use.args[0]));
  for (std::string& value : values) {
    value.append(type.zero_ended ? 1 : 0, '\0');
    if (!type.varlen && value.size() > type.size && !scope_.guessing()) {
      fail(use.args[0], "'{}' needs {} bytes, but the string has {}",
           excerpt(value.substr(0, value.find('\0'))), value.size(), type.size);
    }
    scope_.sources().charge(use.term.text, type.size);
    value.resize(type.varlen ? value.size() : type.size);
  }
  type.strings = values;
  type.varlen = std::ranges::any_of(
      values, [&](const std::string& value) { return value.size() != values[0].size(); });
  type.size = type.varlen ? 0 : values[0].size();
}

void TypeBuilder::glob(const Use& use) {
  if (use.args[0].form != Term::Form::string) {
    fail(use.args[0], "expected a pattern in quotes, but found {}", excerpt(use.args[0].text));
  }
  use.type.content = Content::glob;
  use.type.subkind = contents_.names.emplace_back(use.args[0].bytes());
  use.type.varlen = use.type.zero_ended = true;
}

void TypeBuilder::text(const Use& use) {
  keyword(use.args[0],
          {"target", "x86_real", "x86_16", "x86_32", "x86_64", "arm64", "ppc64", "riscv64"});
  use.type.content = Content::text;
  use.type.subkind = use.args[0].text;
  use.type.varlen = true;
}

void TypeBuilder::formatted(const Use& use) {
  constexpr std::array<std::pair<Format, unsigned>, 3> kFormats{
      {{Format::decimal, 20}, {Format::hex, 18}, {Format::octal, 23}}};
  const auto [format, width] = kFormats[keyword(use.args[0], {"dec", "hex", "oct"})];
  const Type& inner = build(use.args[1], 8, false);
  if (!inner.is_scalar() || inner.kind == Kind::checksum) {
    fail(use.args[1], "fmt prints an integer or a resource, not {}", use.args[1].text);
  }
  const uint32_t id = use.type.id;
  use.type = inner;
  use.type.id = id;
  use.type.format = format;
  use.type.size = use.type.unit_size = width;
  use.type.alignment = 1;
}

void TypeBuilder::image(const Use& use) {
  use.type.content = Content::compressed;
  use.type.varlen = true;
}

void TypeBuilder::nothing(const Use& use) { use.type.range = Range{}; }

}  // namespace sluice::prog
