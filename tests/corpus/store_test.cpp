// The store, and the commands that move programs in and out of it.
#include "sluice/corpus/store.hpp"

#include <gmock/gmock.h>
#include <sqlite3.h>

#include "sluice/error.hpp"
#include "sluice/prog/corpus_db.hpp"
#include "tests/support/places.hpp"
#include "tests/support/process.hpp"

namespace sluice::corpus {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;
using ::testing::UnorderedElementsAreArray;

constexpr uint64_t kPc = 0xffffffff81000010;
constexpr size_t kAnySize = 1 << 20;

Entry confirmed(const std::string& text, const std::string& basis, uint32_t signal = 7) {
  return {.text = text,
          .basis = basis,
          .signal = {signal, 0xfffffff0 + signal},
          .reaches = {{.position = 1, .call = "read", .error = 9, .cover = {kPc, kPc + 5000}}},
          .micros = 321};
}

std::vector<Entry> all_of(const Reader& reader) {
  std::vector<Entry> entries;
  reader.each([&](Entry& entry) { entries.push_back(entry); });
  return entries;
}

std::vector<std::string> confirmed_texts(const Reader& reader, int64_t after = 0, int limit = -1) {
  std::vector<std::string> texts;
  reader.each_confirmed([&](Entry& entry) { texts.push_back(entry.text); }, after, limit);
  return texts;
}

void expect_sample(const Reader& reader) {
  const std::vector<Entry> entries = all_of(reader);
  ASSERT_EQ(entries.size(), 1);
  EXPECT_EQ(entries[0].text, "read()\n");
  EXPECT_EQ(entries[0].micros, 321);
  EXPECT_THAT(entries[0].signal, ElementsAre(7, 0xfffffff7));
  ASSERT_EQ(entries[0].reaches.size(), 1);
  EXPECT_EQ(entries[0].reaches[0].call, "read");
  EXPECT_EQ(entries[0].reaches[0].error, 9);
  EXPECT_THAT(entries[0].reaches[0].cover, ElementsAre(kPc, kPc + 5000));
  EXPECT_THAT(reader.campaign()->report.enabled_calls, ElementsAre("read"));
  EXPECT_EQ(reader.calls().at("read").results.at(9), 3);
}

class CorpusStore : public ::testing::Test {
 protected:
  void write_sample(Store& store) {
    store.begin({.basis = "a", .report = {.enabled_calls = {"read"}}});
    store.write({{confirmed("read()\n", "a")}, {{"read", {.executions = 3, .results = {{9, 3}}}}}});
  }

  testing::TempDir folder;
  std::filesystem::path file = folder / "corpus.sqlite";
};

TEST_F(CorpusStore, IsReadBesideItsWriterWhichIsTheOnlyOne) {
  Store store(folder.path());
  write_sample(store);
  expect_sample(Reader(folder.path()));
  EXPECT_THAT([&] { Store second(folder.path()); },
              ThrowsMessage<UsageError>(HasSubstr("another Sluice is using")));
}

TEST_F(CorpusStore, OpensASampleOfFormat1) {
  std::filesystem::copy(testing::source_dir() / "tests/corpus/format-1.sqlite", file);
  expect_sample(Store(folder.path()));
}

TEST_F(CorpusStore, RefusesANewerFormatAndOtherFilesUntouched) {
  std::string bytes = read_file(testing::source_dir() / "tests/corpus/format-1.sqlite", kAnySize);
  bytes[63] = kFormatVersion + 1;  // The last byte of SQLite's user_version.
  for (const auto& [content, message] :
       {std::pair(bytes, "use a newer Sluice"), std::pair(std::string(999, 'x'), "not a corpus")}) {
    write_file(file, content);
    EXPECT_THAT([&] { Store store(folder.path()); }, ThrowsMessage<UsageError>(HasSubstr(message)));
    EXPECT_THAT([&] { Reader store(folder.path()); },
                ThrowsMessage<UsageError>(HasSubstr(message)));
    EXPECT_EQ(read_file(file, kAnySize), content);
  }
}

TEST_F(CorpusStore, LeavesTheLogOfANewerSluiceThatWasKilled) {
  std::filesystem::copy(testing::source_dir() / "tests/corpus/format-1.sqlite", file);
  sqlite3* newer = nullptr;
  sqlite3_open(file.c_str(), &newer);
  sqlite3_db_config(newer, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  sqlite3_exec(newer, "PRAGMA user_version = 99", nullptr, nullptr, nullptr);
  sqlite3_close(newer);
  const auto both = [&] {
    return read_file(file, kAnySize) + read_file(file.string() + "-wal", kAnySize);
  };
  const std::string before = both();
  EXPECT_THROW(Store{folder.path()}, UsageError);
  EXPECT_THROW(Reader{folder.path()}, UsageError);
  EXPECT_TRUE(both() == before);
}

TEST_F(CorpusStore, IsLeftAsItWasByAReader) {
  std::filesystem::copy(testing::source_dir() / "tests/corpus/format-1.sqlite", file);
  expect_sample(Reader(folder.path()));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST_F(CorpusStore, KeepsATextOnceAndItsCoverageOnOneBasis) {
  Store store(folder.path());
  write_sample(store);
  EXPECT_EQ(store.write({{{.text = "read()\n"}, confirmed("read()\n", "a", 8), {.text = "b"}}}), 1);
  EXPECT_THAT(all_of(store)[0].signal, ElementsAre(7, 8, 0xfffffff7, 0xfffffff8));
  EXPECT_THAT(confirmed_texts(store), ElementsAre("read()\n"));

  store.begin({.basis = "b"});
  EXPECT_THAT(confirmed_texts(store), IsEmpty());
  EXPECT_THAT(store.calls(), IsEmpty());
  const int64_t cursor = all_of(store).back().id;
  store.write({{confirmed("read()\n", "b", 9), confirmed("b", "b")}});
  EXPECT_THAT(all_of(store)[0].signal, ElementsAre(9, 0xfffffff9));
  EXPECT_THAT(confirmed_texts(store, cursor, 1), ElementsAre("read()\n"));
}

TEST_F(CorpusStore, ImportsWhatIsWholeAndExportsItAgain) {
  std::vector<std::string> texts{"getpid()\n", "unknown$call(0x1)\n", "sync()\n"};
  const std::string db = prog::write_corpus_db(texts);
  const std::string cut = db.substr(0, db.size() - 3);
  folder.write("cut.db", cut);
  folder.write("whole.db", db);
  const auto corpus = [&](const std::string& verb, const std::string& name) {
    return testing::run_sluice({"corpus", verb, name}, folder.path());
  };
  EXPECT_EQ(corpus("export", "out.db").exit_code, 2);

  const testing::Finished first = corpus("import", "cut.db");
  EXPECT_THAT(first.out, HasSubstr("Imported 2 programs")) << first;
  EXPECT_THAT(first.err, HasSubstr("cut.db"));
  EXPECT_EQ(read_file(folder / "cut.db", kAnySize), cut);
  EXPECT_THAT(corpus("import", "whole.db").out, HasSubstr("Imported 1 programs"));

  EXPECT_EQ(corpus("export", "sluice-work/corpus.sqlite").exit_code, 2);
  EXPECT_EQ(corpus("export", "cut.db").exit_code, 2);
  texts.emplace_back("theirs()\n");
  folder.write("out.db", prog::write_corpus_db(std::span(texts).last(2)));
  EXPECT_THAT(corpus("export", "out.db").out, HasSubstr("3 programs to"));
  std::vector<std::string> exported;
  for (auto& record : prog::read_corpus_db(read_file(folder / "out.db", kAnySize), "").records) {
    exported.push_back(record.text);
  }
  EXPECT_THAT(exported, UnorderedElementsAreArray(texts));
}

}  // namespace
}  // namespace sluice::corpus
