// Commands on the corpus of a workdir. They boot nothing.
#include "sluice/plugin.hpp"

#include "explain.hpp"
#include "sluice/corpus/store.hpp"
#include "sluice/file.hpp"
#include "sluice/prog/corpus_db.hpp"

namespace sluice::corpus {
namespace {

class Import {
 public:
  static constexpr const char* manifest = R"({
    "name": "import",
    "summary": "Adds the programs of syzkaller's corpus.db to a workdir",
    "options": {
      "file": {"type": "string", "format": "existing-path", "required": true,
               "help": "The corpus.db; it is only read"},
      "workdir": {"type": "string", "format": "path", "required": true,
                  "help": "Where the corpus is kept"}
    }
  })";

  Import(Context& context, const Options& options) {
    const std::string file = options.text("file");
    prog::CorpusDb db = prog::read_corpus_db(read_file(file, prog::kMaxCorpusFileSize), file);
    if (!db.damage.empty()) {
      context.warn("{}", db.damage);
    }
    Batch batch;
    for (prog::CorpusRecord& record : db.records) {
      if (!record.text.empty()) {
        batch.entries.push_back({.text = std::move(record.text)});
      }
    }
    const size_t found = batch.entries.size();
    const size_t added = Store(options.text("workdir")).write(std::move(batch));
    context.print(fmt::format(
        "Imported {} programs into {}; {} more were there already. 'sluice fuzz' triages them.\n",
        added, options.text("workdir"), found - added));
    context.summarise("corpus", std::to_string(found));
    context.stop();
  }
};

class Export {
 public:
  static constexpr const char* manifest = R"({
    "name": "export",
    "summary": "Writes all programs of a workdir as syzkaller's corpus.db",
    "options": {
      "file": {"type": "string", "format": "path", "required": true,
               "help": "The corpus.db to write"},
      "workdir": {"type": "string", "format": "path", "required": true,
                  "help": "Where the corpus is kept"}
    }
  })";

  Export(Context& context, const Options& options) {
    const std::string file = options.text("file");
    refuse_to_destroy(file);
    std::vector<std::string> texts;
    Reader(options.text("workdir")).each([&](Entry& entry) {
      texts.push_back(std::move(entry.text));
    });
    write_output(file, prog::write_corpus_db(texts));
    context.print(fmt::format("Exported {} programs to {}\n", texts.size(), file));
    context.summarise("corpus", std::to_string(texts.size()));
    context.stop();
  }

 private:
  // An earlier export may be replaced, but not, by a slip, the store itself.
  static void refuse_to_destroy(const std::string& file) {
    if (std::filesystem::is_regular_file(file) &&
        !prog::is_corpus_db(read_file(file, prog::kMaxCorpusFileSize)) &&
        !std::filesystem::is_empty(file)) {
      throw UsageError(file + ": it exists, and is not a corpus.db; name another file");
    }
  }
};

}  // namespace
}  // namespace sluice::corpus

SLUICE_PLUGIN(sluice::factory<sluice::corpus::Import>(), sluice::factory<sluice::corpus::Export>(),
              sluice::factory<sluice::corpus::Explain>())
