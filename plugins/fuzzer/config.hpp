// The fuzzer's manifest, and its options as read.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sluice/options.hpp"
#include "sluice/schemas.hpp"

namespace sluice::fuzzer {

inline constexpr const char* kManifest = R"({
  "name": "fuzzer",
  "summary": "Coverage-guided fuzzing",
  "source": ["exec.program/1"],
  "executor": ["corpus.add/1", "corpus.list/1", "corpus.calls/1"],
  "links": {
    "crashes": {"role": "executor", "kinds": ["crash.next/1"], "optional": true,
                "help": "Where to learn of crashes, so as to back off from their calls"}
  },
  "options": {
    "workdir": {"type": "string", "format": "path", "required": true,
                "help": "Where the corpus is kept; an existing one is resumed"},
    "kernel": {"type": "string", "format": "existing-path",
               "help": "The kernel's build folder, for focus and for later coverage reports"},
    "modules": {"type": "array", "items": {"type": "string", "format": "existing-path"},
                "help": "The modules (.ko) that the guest loads, for the same"},
    "descriptions": )" SLUICE_DESCRIPTIONS_SCHEMA R"(,
    "seeds": {"type": "array", "items": {"type": "string", "format": "existing-path"},
              "help": "Programs to start from: a corpus.db, a folder, a log or one program"},
    "focus": {"type": "array", "items": {"type": "string"},
              "help": "Code to favour: a source file or folder, a function, or a diff file"},
    "no_mutate": {"type": "array", "items": {"type": "string"},
                  "help": "Calls whose arguments are never changed"},
    "seed": {"type": "integer", "minimum": 0, "help": "Random seed"},
    "signal": {"type": "string", "enum": ["pcs", "edges", "blind"], "default": "pcs",
               "help": "What counts as new: PCs, pairs of them, or, without KCOV, errnos"},
    "length": {"type": "integer", "minimum": 1, "maximum": 30, "default": 12,
               "help": "Calls that a new program aims at"},
    "confirmations": {"type": "integer", "minimum": 1, "maximum": 10, "default": 1,
                      "help": "Runs in a clean process that new signal must survive"},
    "back_off": {"type": "boolean", "default": true,
                 "help": "Rest a call that keeps causing a known crash"}
  }
})";

struct Config {
  explicit Config(const Options& options);

  std::string workdir;
  std::string kernel;
  std::vector<std::string> modules;
  std::vector<std::string> descriptions;
  std::vector<std::string> seeds;
  std::vector<std::string> focus;
  std::vector<std::string> no_mutate;
  uint64_t seed;
  std::string signal;
  size_t length;
  size_t confirmations;
  bool back_off;

  bool blind() const { return signal == "blind"; }
};

}  // namespace sluice::fuzzer
