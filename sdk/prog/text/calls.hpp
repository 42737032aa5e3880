// Builds a program from the lines that hold its calls.
#pragma once

#include "text/arguments.hpp"

namespace sluice::prog {

// A message with the remedy. To `suggest` a name is too slow for each stale program of a corpus.
std::string why_unknown(const Target& target, std::string_view name, bool suggest);

// The name, if the line starts as a call does; or nothing.
std::string_view called_name(Line line);

class ProgramParser {
 public:
  explicit ProgramParser(const Target& target) : state_{Program(target)} {}

  // Leaves `line` at its end, or at its comment. If it fails, the program stays as it was.
  void add_call(Line& line);
  // Places the pointers that said AUTO, now that all others are known.
  Program finish() &&;

 private:
  ParseState state_;
};

}  // namespace sluice::prog
