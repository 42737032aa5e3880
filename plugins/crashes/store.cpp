#include "store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdlib>

#include "sluice/digest.hpp"
#include "sluice/error.hpp"

namespace sluice::crashes {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kFormat = 1;
constexpr size_t kLargestFile = 16 << 20;
constexpr const char* kFormatFile = "crashes.format";
constexpr const char* kDraftFolder = ".crash.new";
constexpr const char* kOverflowTitle = "crashes beyond the limit on titles";

const char* name_of(Store::Shelf shelf) {
  return shelf == Store::Shelf::bugs ? "crashes" : "failures";
}

std::string content_or_nothing(const fs::path& path) {
  return fs::is_regular_file(path) ? read_text_file(path, kLargestFile) : "";
}

uint64_t number_in(const fs::path& path) {
  return std::strtoull(content_or_nothing(path).c_str(), nullptr, 10);
}

std::vector<fs::path> entries(const fs::path& folder) {
  std::error_code absent;
  return {fs::directory_iterator(folder, absent), {}};
}

fs::path numbered(const fs::path& folder, std::string_view name, size_t slot) {
  return folder / fmt::format("{}{}", name, slot);
}

// When each of log0, log1, ... was written.
std::vector<fs::file_time_type> log_times(const fs::path& folder) {
  std::vector<fs::file_time_type> times;
  while (fs::exists(numbered(folder, "log", times.size()))) {
    times.push_back(fs::last_write_time(numbered(folder, "log", times.size())));
  }
  return times;
}

// syzkaller's folders have no count.
uint64_t occurrences(const fs::path& folder, size_t logs) {
  return std::max<uint64_t>(number_in(folder / "count"), logs);
}

StoredCrash describe(const fs::path& folder, const CrashQuery& query) {
  StoredCrash crash{.id = folder.filename(), .dir = folder};
  crash.title = content_or_nothing(folder / "description");
  crash.title.erase(std::min(crash.title.find('\n'), crash.title.size()));
  const auto times = log_times(folder);
  const size_t latest = std::ranges::max_element(times) - times.begin();
  crash.count = occurrences(folder, times.size());
  if (!times.empty()) {
    const auto when = std::chrono::file_clock::to_sys(times[latest]).time_since_epoch();
    crash.last_seen = std::chrono::duration_cast<std::chrono::seconds>(when).count();
  }
  crash.has_program = fs::exists(folder / "repro.prog");
  crash.has_c_program = fs::exists(folder / "repro.cprog");
  if (!query.id.empty()) {
    crash.report = content_or_nothing(numbered(folder, "report", latest));
    crash.log = content_or_nothing(numbered(folder, "log", latest));
    crash.program = content_or_nothing(folder / "repro.prog");
    crash.c_program = content_or_nothing(folder / "repro.cprog");
  }
  return crash;
}

}  // namespace

Store::Store(fs::path workdir, Limits limits) : workdir_(std::move(workdir)), limits_(limits) {
  check_format();
  const fs::path bugs = workdir_ / name_of(Shelf::bugs);
  std::error_code error;
  fs::create_directories(bugs, error);
  lock_ = Descriptor(open(bugs.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock_) {
    throw UsageError(fmt::format("{}: {}; give --workdir a folder that you can write to",
                                 workdir_.string(), error ? error.message() : "cannot be opened"));
  }
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw UsageError(workdir_.string() +
                     ": another Sluice is using this workdir; stop it, or give another --workdir");
  }
  remove_drafts();
  if (!fs::exists(workdir_ / kFormatFile)) {
    write_file(workdir_ / kFormatFile, fmt::format("{}\n", kFormat));
  }
}

void Store::check_format() const {
  std::error_code unreadable;
  const fs::path path = workdir_ / kFormatFile;
  if (const uint64_t format = fs::exists(path, unreadable) ? number_in(path) : kFormat;
      format > kFormat) {
    throw UsageError(
        fmt::format("{}: the crashes have format {}, and this Sluice knows only up to {}; use a "
                    "newer Sluice, or another --workdir",
                    path.string(), format, kFormat));
  }
}

// What a kill in the middle of a write leaves.
void Store::remove_drafts() const {
  fs::remove_all(workdir_ / kDraftFolder);
  for (const Shelf shelf : {Shelf::bugs, Shelf::failures}) {
    for (const fs::path& folder : entries(workdir_ / name_of(shelf))) {
      for (const fs::path& file : entries(folder)) {
        if (file.filename().string().starts_with('.') && file.extension() == ".new") {
          fs::remove(file);
        }
      }
    }
  }
}

fs::path Store::folder(Shelf shelf, std::string_view title) const {
  return workdir_ / name_of(shelf) / sha1_hex(title);
}

fs::path Store::add(Shelf shelf, Occurrence occurrence) {
  fs::path target = folder(shelf, occurrence.title);
  if (!fs::exists(target) && entries(target.parent_path()).size() >= limits_.titles) {
    occurrence.title = kOverflowTitle;
    target = folder(shelf, occurrence.title);
  }
  if (fs::exists(target)) {
    return write(target, occurrence);
  }
  // A new folder appears whole or not at all.
  const fs::path draft = workdir_ / kDraftFolder;
  try {
    fs::create_directories(target.parent_path());
    fs::create_directory(draft);
    const fs::path log = write(draft, occurrence);
    fs::rename(draft, target);
    return target / log.filename();
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
    throw;
  }
}

fs::path Store::write(const fs::path& folder, const Occurrence& occurrence) const {
  const auto times = log_times(folder);
  const uint64_t count = occurrences(folder, times.size()) + 1;
  // The first log stays, as it may be being reproduced; the others take turns.
  const size_t slot =
      times.size() < limits_.logs ? times.size() : 1 + (count - 2) % (limits_.logs - 1);
  if (!fs::exists(folder / "description")) {
    write_file(folder / "description", occurrence.title + "\n");
  }
  write_file(numbered(folder, "log", slot), occurrence.log);
  for (const auto& [name, content] : {std::pair{"report", &occurrence.report},
                                      std::pair{"machineInfo", &occurrence.machine_info}}) {
    fs::remove(numbered(folder, name, slot));
    if (!content->empty()) {
      write_file(numbered(folder, name, slot), *content);
    }
  }
  write_file(folder / "count", fmt::format("{}\n", count));
  return numbered(folder, "log", slot);
}

std::vector<StoredCrash> Store::list(const CrashQuery& query) const {
  std::vector<StoredCrash> crashes;
  for (const fs::path& folder : entries(workdir_ / name_of(Shelf::bugs))) {
    if ((query.id.empty() || folder.filename() == query.id) && fs::is_directory(folder) &&
        fs::exists(folder / "description")) {
      crashes.push_back(describe(folder, query));
    }
  }
  std::ranges::sort(crashes, std::greater(), &StoredCrash::last_seen);
  return crashes;
}

}  // namespace sluice::crashes
