// Description files as they are written.
#pragma once

#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/sources.hpp"

namespace sluice::prog {

// Types, attributes, values and conditions share one form: head:part:part[argument, argument].
struct Term {
  enum class Form : uint8_t { name, number, string, operation };

  Form form = Form::name;
  std::string_view text;  // The head as written: a string has its quotes.
  uint64_t number = 0;
  std::span<const Term> parts;
  std::span<const Term> args;  // Or an operation's two operands.

  bool is(std::string_view name) const { return form == Form::name && text == name; }
  // The bytes of a string.
  std::string bytes() const;
};

using Terms = std::span<const Term>;

struct FieldSyntax {
  std::string_view name;
  Term type;
  Terms attributes;
};

struct Declaration {
  enum class Form : uint8_t { call, resource, flags, alias, structure, choice };

  Form form = Form::call;
  bool automatic = false;  // It is in a file of `meta automatic`.
  std::string_view name;
  Terms parameters;                     // Of a template.
  const Term* type = nullptr;           // A call's result, a resource's base, an alias's meaning.
  std::span<const FieldSyntax> fields;  // Or a call's arguments.
  Terms values;                         // Of flags and resources.
  Terms attributes;
};

struct FileSyntax {
  const DescriptionFile* file = nullptr;
  bool for_target = true;
  bool extract = true;
  std::vector<Declaration> declarations;
  std::vector<std::string_view> includes;
  std::vector<std::string_view> include_folders;
  std::vector<std::pair<std::string_view, std::string_view>> defines;
};

// Holds the lists that syntax points to.
class SyntaxArena {
 public:
  template <class T>
  std::span<T> copy(std::span<const T> items) {
    if (items.empty()) {
      return {};
    }
    auto* start = static_cast<T*>(memory_.allocate(items.size_bytes(), alignof(T)));
    return {start, std::uninitialized_copy(items.begin(), items.end(), start)};
  }

 private:
  std::pmr::monotonic_buffer_resource memory_;
};

FileSyntax parse_description(Sources& sources, const DescriptionFile& file, SyntaxArena& arena);

}  // namespace sluice::prog
