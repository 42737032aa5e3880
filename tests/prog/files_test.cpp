#include "sample.hpp"
#include "sluice/file.hpp"
#include "sluice/prog/corpus_db.hpp"
#include "sluice/prog/edit.hpp"
#include "sluice/prog/load.hpp"
#include "tests/support/places.hpp"

namespace sluice::prog::testing {
namespace {

using sluice::testing::shared_dir;

constexpr std::string_view kLog = R"(booting
1.5s ago: executing program 3 (id=12):
r0 = socket(0x1)
[   12.3] the kernel speaks
close(r0
close(r0)
executing program 4 (fault-call:0 fault-nth:6):
close(0x2)
)";

TEST(CorpusDb, ACutOffFileYieldsEveryWholeRecord) {
  const std::vector<std::string> texts{"close(0x1)\n", "close(0x2)\n", "close(0x1)\n"};
  const std::string whole = write_corpus_db(texts);
  const size_t header = write_corpus_db({}).size();
  const size_t first = write_corpus_db({texts.data(), 1}).size();
  for (size_t size = 4; size <= whole.size(); ++size) {
    const CorpusDb db = read_corpus_db(whole.substr(0, size), "db");
    EXPECT_EQ(db.records.size(), (size >= first) + (size == whole.size())) << size;
    EXPECT_EQ(db.damage.empty(), size == header || size == first || size == whole.size()) << size;
  }
}

TEST(CorpusDb, ALaterRecordDeletesAnEarlierOne) {
  const std::vector<std::string> texts{"a", "b"};
  const std::string file = write_corpus_db(texts);
  const std::string deletion = file.substr(16, 48) + std::string(8, '\xff');
  const CorpusDb db = read_corpus_db(file + deletion, "db");
  ASSERT_EQ(db.records.size(), 1);
  EXPECT_EQ(db.records[0].text, "b");
  EXPECT_EQ(db.records[0].key, "e9d71f5ee7c92d6dc9e92ffdad17b8bd49418f98");
}

TEST(CorpusDb, RefusesANewerFormat) {
  std::string file = write_corpus_db({});
  file[4] = 3;
  EXPECT_THAT([&] { read_corpus_db(file, "db"); }, fails_with("db: format version 3"));
}

TEST(Log, ProgramsAreFoundBetweenConsoleLines) {
  const auto target = compile(sample("sample.txt"));
  const std::vector<LogEntry> entries = parse_log(*target, kLog);
  ASSERT_EQ(entries.size(), 2);
  EXPECT_EQ(to_text(entries[0].program), "r0 = socket(0x1)\nclose(r0)\n");
  EXPECT_EQ(std::tuple(entries[0].process, entries[0].id, entries[0].start), std::tuple(3, 12, 8));
  EXPECT_EQ(to_text(entries[1].program), "close(0x2) (fail_nth: 7)\n");
}

TEST(Log, LinesMayEndInCarriageReturns) {
  const auto target = compile(sample("sample.txt"));
  std::string log(kLog);
  std::ranges::replace(log, '\n', '\r');
  const std::vector<LogEntry> entries = parse_log(*target, log);
  ASSERT_EQ(entries.size(), 2);
  EXPECT_EQ(to_text(entries[0].program), "r0 = socket(0x1)\nclose(r0)\n");
}

TEST(Loading, NamesTheUnknownCallsOfALog) {
  const auto target = compile(sample("sample.txt"));
  const LoadedPrograms loaded = programs_in(*target, "log",
                                            "executing program 0:\nr0 = open$gone(0x1)\nclose(r0)\n"
                                            "executing program 0:\nclose$lost(0x1)\n"
                                            "executing program 0:\nWARN_ON(x)\n\nprintk(text)\n");
  EXPECT_EQ(loaded.programs.size(), 1);
  ASSERT_EQ(loaded.rejected.size(), 2);
  EXPECT_THAT(loaded.rejected[0].reason, ::testing::StartsWith("log:1: unknown call open$gone;"));
  EXPECT_TRUE(loaded.rejected[0].partial);
  EXPECT_THAT(loaded.rejected[1].reason, ::testing::HasSubstr("its constant ABSENT is missing"));
  EXPECT_FALSE(loaded.rejected[1].partial);
}

TEST(Loading, AFolderOfAnythingSaysWhatItRejected) {
  const sluice::testing::TempDir folder;
  const std::vector<std::string> texts{"close(0x1)\n", "gone()\n"};
  folder.write("corpus.db", write_corpus_db(texts) + "junk");
  folder.write("empty", "# executing program 1\n");
  folder.write("log", kLog);
  folder.write("program", "close(7)");
  const auto target = compile(sample("sample.txt"));
  const LoadedPrograms loaded = load_programs(*target, folder.path());
  ASSERT_EQ(loaded.programs.size(), 4);
  EXPECT_EQ(loaded.programs[2].origin, (folder / "log:7").string());
  ASSERT_EQ(loaded.rejected.size(), 3);
  EXPECT_THAT(loaded.rejected[0].reason, ::testing::HasSubstr(":1:1: unknown call gone"));
  EXPECT_THAT(loaded.rejected[1].reason, ::testing::HasSubstr("the 2 whole records"));
  EXPECT_THAT(loaded.rejected[2].reason, ::testing::HasSubstr("empty: holds no call"));
}

TEST(Loading, SyzkallersProgramsComeBackByteForByte) {
  SLUICE_NEEDS_SHARED();
  const std::string folder = shared_dir() / "syzkaller/descriptions-2025-01";
  const auto target = load_target({&folder, 1}, "");
  // syzkaller counts 7791: these, and six disabled syz_builtin calls of its compiler's own.
  EXPECT_EQ(target->calls().size(), 7785);
  auto records =
      read_corpus_db(read_file(shared_dir() / "reference/peer-corpus.db", 1 << 30), "db").records;
  EXPECT_GT(records.size(), 900);
  for (const auto& file :
       std::filesystem::directory_iterator(shared_dir() / "reference/peer-programs")) {
    records.push_back({file.path(), read_file(file, 1 << 30)});
  }
  for (const CorpusRecord& record : records) {
    const Program program = parse(*target, record.text);
    ASSERT_EQ(to_text(unpack(*target, pack(program))), record.text) << record.key;
    ASSERT_EQ(find_flaw(program), "") << record.key;
  }
}

}  // namespace
}  // namespace sluice::prog::testing
