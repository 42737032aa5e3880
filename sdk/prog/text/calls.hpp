// Builds a program from the lines that hold its calls.
#pragma once

#include "text/arguments.hpp"

namespace sluice::prog {

class ProgramParser {
 public:
  explicit ProgramParser(const Target& target) : state_{Program(target)} {}

  // Whether the line starts as a call of the target does.
  bool starts_call(Line line) const;
  // Leaves `line` at its end, or at its comment. If it fails, the program stays as it was.
  void add_call(Line& line);
  // Places the pointers that said AUTO, now that all others are known.
  Program finish() &&;

 private:
  ParseState state_;
};

}  // namespace sluice::prog
