// Kinds that a running campaign serves. Payloads and results are these structs as JSON (json.hpp).
#pragma once

#include <boost/describe/class.hpp>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

// Payload: an Offer, which is triaged like a seed. Result: its Fate, once that is settled.
#define SLUICE_CORPUS_ADD "corpus.add/1"
// Payload: a Cursor. Result: a Page, at once; an empty one is the end.
#define SLUICE_CORPUS_LIST "corpus.list/1"
// No payload. Result: a CallTable.
#define SLUICE_CORPUS_CALLS "corpus.calls/1"

namespace sluice::corpus {

struct Offer {
  std::string text;
  std::string origin;  // What messages call it.
};
BOOST_DESCRIBE_STRUCT(Offer, (), (text, origin))

struct Fate {
  bool kept = false;   // It, or a part of it, joined the corpus.
  std::string reason;  // Why not.
};
BOOST_DESCRIBE_STRUCT(Fate, (), (kept, reason))

// A cursor stays valid when the campaign is resumed.
struct Cursor {
  int64_t after = 0;     // The id of the last program seen.
  uint32_t limit = 100;  // At most 1000.
};
BOOST_DESCRIBE_STRUCT(Cursor, (), (after, limit))

// A confirmed program that is on disk.
struct Listed {
  int64_t id = 0;
  std::string text;
  std::vector<std::string> calls;  // Those for whose sake it is kept.
  uint64_t signal = 0;             // How much it added.
  uint32_t micros = 0;
};
BOOST_DESCRIBE_STRUCT(Listed, (), (id, text, calls, signal, micros))

struct Page {
  std::vector<Listed> programs;  // By rising id.
};
BOOST_DESCRIBE_STRUCT(Page, (), (programs))

struct CallRow {
  std::string name;
  uint64_t executions = 0;
  uint64_t unfinished = 0;
  std::map<std::string, uint64_t> results;  // By error_name().
  uint64_t programs = 0;                    // Kept for its sake.
  uint64_t coverage = 0;                    // PCs that it was the first to reach.
  std::string held_back;                    // Why it is used less, if it is.
};
BOOST_DESCRIBE_STRUCT(CallRow, (),
                      (name, executions, unfinished, results, programs, coverage, held_back))

struct CallTable {
  std::vector<CallRow> calls;  // Every enabled call, by name.
};
BOOST_DESCRIBE_STRUCT(CallTable, (), (calls))

}  // namespace sluice::corpus
