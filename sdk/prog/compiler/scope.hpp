// What names mean: declarations, templates, flags and constants.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "compiler/syntax.hpp"
#include "contents.hpp"

namespace sluice::prog {

// Flags of this name only list constants to extract, and any number may exist.
inline constexpr std::string_view kUnnamedFlags = "_";

class Scope {
 public:
  // While `collecting`, no constant has a value, and wanted() gathers their names.
  Scope(Target::Contents& contents, bool collecting);

  Sources& sources() { return sources_; }
  const std::vector<FileSyntax>& files() const { return files_; }
  std::vector<const Declaration*> declarations(Declaration::Form form) const;
  // A resource, alias, struct or union; or null.
  const Declaration* find_type(std::string_view name) const;
  [[noreturn]] void fail_unknown_type(const Term& term) const;

  // Replaces an alias by its meaning, until the head is no alias.
  Term expand(Term term, bool is_argument);
  // A struct or union template with its parameters filled in.
  Declaration instantiate(const Declaration& pattern, const Term& use);
  // The name of that instance.
  std::string spell(const Term& term);

  bool is_flags(const Term& term) const { return integer_flags_.contains(term.text); }
  // Ascending, without the constants that the target lacks.
  std::span<const uint64_t> flag_values(const Term& name);
  std::vector<std::string> string_values(const Term& name);

  // `at` is where the name is used.
  std::optional<uint64_t> constant(std::string_view name, std::string_view at);
  // A number or a constant. 1 stands in for one that the target lacks: see missing().
  uint64_t value(const Term& term);
  // The constants that value() lacked, for the caller to take.
  std::vector<std::string_view>& missing() { return missing_; }
  // Takes those after the first `kept` as guessed. Fails for one that no .const file mentions.
  void accept_guesses(size_t kept);
  // Whether a value may be wrong, so that checking it would only mislead.
  bool guessing() const { return collecting_ || !missing_.empty(); }
  const std::set<std::string>& wanted(const DescriptionFile& file) { return wanted_[&file]; }

 private:
  using Table = std::unordered_map<std::string_view, const Declaration*>;

  void declare(const Declaration& declaration);
  void check_arity(const Declaration& pattern, const Term& use) const;
  Term substitute(const Term& term, Terms parameters, Terms args);
  Terms substitute(Terms terms, Terms parameters, Terms args);
  void spell(const Term& term, std::string& out, unsigned depth) const;
  void flatten(const Table& table, const Term& name, std::vector<const Term*>& out, unsigned depth);

  Target::Contents& contents_;
  bool collecting_;
  Sources sources_;
  SyntaxArena arena_;
  std::vector<FileSyntax> files_;
  Table calls_;
  Table types_;
  Table integer_flags_;
  Table string_flags_;
  std::unordered_map<std::string_view, std::span<const uint64_t>> flag_values_;
  std::vector<std::string_view> missing_;
  std::set<std::string_view> guessed_;
  std::map<const DescriptionFile*, std::set<std::string>> wanted_;
};

}  // namespace sluice::prog
