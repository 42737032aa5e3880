#include "archive.hpp"

#include <future>

#include "sluice/file.hpp"

namespace sluice::fuzzer {
namespace {

constexpr std::chrono::milliseconds kBatchTime{250};

}  // namespace

Archive::Archive(Context& context, std::string workdir)
    : context_(context), workdir_(std::move(workdir)), worker_(context), jobs_(context) {}

corpus::Store& Archive::store() { return store_ ? *store_ : store_.emplace(workdir_); }

void Archive::resume(Totals totals) {
  constexpr uint32_t kShown = SLUICE_COUNTER_STATUS | SLUICE_COUNTER_SUMMARY;
  coverage_ = &context_.counter("coverage", "Distinct PCs of the confirmed corpus", kShown);
  programs_ = &context_.counter("corpus", "Confirmed programs that are on disk", kShown);
  totals_ = totals;
  show(totals);
}

void Archive::save(corpus::Entry entry, Totals totals) {
  batch_.entries.push_back(std::move(entry));
  totals_ = totals;
  jobs_.spawn(write_soon());
}

void Archive::save(std::map<std::string, corpus::CallStats> calls) {
  batch_.calls = std::move(calls);
  jobs_.spawn(write_soon());
}

void Archive::save_file(std::string path, std::string text) {
  worker_.enqueue([path = std::move(path), text = std::move(text)] { write_file(path, text); });
}

// Once a batch is lost, the totals are wrong for every later one.
void Archive::write(corpus::Batch batch) {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  try {
    store().write(std::move(batch));
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    throw;
  }
}

Future<> Archive::write_batch() {
  return worker_.run(
      [this, batch = std::exchange(batch_, {})]() mutable { write(std::move(batch)); });
}

Task<> Archive::write_soon() {
  if (std::exchange(scheduled_, true)) {
    co_return;
  }
  co_await sleep(context_, kBatchTime);
  scheduled_ = false;
  const Totals totals = totals_;
  co_await write_batch();
  show(totals);
}

void Archive::close() {
  std::packaged_task<void()> last([this] { write(std::exchange(batch_, {})); });
  std::future<void> done = last.get_future();
  worker_.enqueue([last = std::make_shared<decltype(last)>(std::move(last))] { (*last)(); });
  done.get();
  show(totals_);
}

void Archive::show(Totals totals) {
  *programs_ = static_cast<int64_t>(totals.programs);
  *coverage_ = static_cast<int64_t>(totals.coverage);
}

}  // namespace sluice::fuzzer
