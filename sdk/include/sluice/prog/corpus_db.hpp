// syzkaller's corpus.db.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::prog {

inline constexpr size_t kMaxCorpusFileSize = size_t{2} << 30;

struct CorpusRecord {
  std::string key;
  std::string text;
};

struct CorpusDb {
  std::vector<CorpusRecord> records;  // Those still in force, in the file's order.
  std::string damage;                 // Why the end of the file was not read, or nothing.
};

bool is_corpus_db(std::string_view bytes);

// Throws UsageError only for a bad header. `name` goes into messages.
CorpusDb read_corpus_db(std::string_view bytes, std::string_view name);

// The bytes of a file that holds these program texts, each once.
std::string write_corpus_db(std::span<const std::string> texts);

}  // namespace sluice::prog
