#include "nursery.hpp"

#include <algorithm>
#include <utility>

namespace sluice::fuzzer {
namespace {

constexpr size_t kReviewPeriod = 1024;  // Programs.
// More than the loop can hand out and take back.
constexpr size_t kMaxThreads = 6;
constexpr size_t kShelfSize = 256;
constexpr size_t kLitter = 16;
// Copying the stock takes one part in this many of the loop's time.
constexpr int kTimePerCopy = 50;

}  // namespace

struct Nursery::Snapshot {
  explicit Snapshot(const Stock& live)
      : mutator(live.mutator),
        seeds(live.seeds),
        call_lottery(live.call_lottery),
        operator_lottery(live.operator_lottery),
        stock{mutator, seeds, live.calls, call_lottery, operator_lottery, live.length} {}

  const mutation::Mutator mutator;
  const SeedPool seeds;
  const mutation::Lottery call_lottery;
  const mutation::Lottery operator_lottery;
  const Stock stock;
};

Trial Nursery::take(Stage stage) {
  if (++taken_ == kReviewPeriod) {
    review_demand();
  }
  if (std::optional<Trial> trial = take_ready(stage)) {
    return std::move(*trial);
  }
  return Breeder(stock_, random_).breed(stage);
}

std::optional<Trial> Nursery::take_ready(Stage stage) {
  auto* shelf = std::ranges::find(shelves_, stage, &Shelf::stage);
  const std::scoped_lock lock(mutex_);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  if (shelf->ready.empty()) {
    ++bred_on_the_spot_;
    return std::nullopt;
  }
  Trial trial = std::move(shelf->ready.front());
  shelf->ready.pop_front();
  if (shelf->ready.size() == kShelfSize / 2) {
    wanted_.notify_all();
  }
  return trial;
}

void Nursery::review_demand() {
  const Clock::time_point now = Clock::now();
  const bool busy = (now - std::exchange(reviewed_, now)) / int64_t{kReviewPeriod} < busy_pace_;
  const bool short_of_programs = std::exchange(bred_on_the_spot_, 0) > std::exchange(taken_, 0) / 4;
  const bool spare_core =
      threads_.size() < kMaxThreads && threads_.size() + 1 < std::thread::hardware_concurrency();
  const bool hire = busy && short_of_programs && spare_core && !stock_.seeds.empty();
  if ((hire || !threads_.empty()) && now >= snapshot_due_) {
    renew_snapshot();
  }
  if (hire) {
    threads_.emplace_back(std::bind_front(&Nursery::work, this), random_.next());
  }
}

void Nursery::renew_snapshot() {
  const Clock::time_point start = Clock::now();
  auto other = std::make_shared<const Snapshot>(stock_);
  {
    const std::scoped_lock lock(mutex_);
    snapshot_.swap(other);
  }
  other.reset();
  snapshot_due_ = start + kTimePerCopy * (Clock::now() - start);
}

Nursery::Shelf& Nursery::emptiest() {
  return *std::ranges::min_element(shelves_, {}, [](auto& shelf) { return shelf.ready.size(); });
}

void Nursery::work(const std::stop_token& stop, uint64_t seed) {
  mutation::Random random(seed);
  std::unique_lock lock(mutex_);
  try {
    while (wanted_.wait(lock, stop, [this] { return emptiest().ready.size() < kShelfSize; }) &&
           !stop.stop_requested()) {
      Shelf& shelf = emptiest();
      std::shared_ptr<const Snapshot> snapshot = snapshot_;
      lock.unlock();
      std::vector<Trial> litter;
      litter.reserve(kLitter);
      while (litter.size() < kLitter) {
        litter.push_back(Breeder(snapshot->stock, random).breed(shelf.stage));
      }
      snapshot.reset();
      lock.lock();
      std::ranges::move(litter, std::back_inserter(shelf.ready));
    }
  } catch (const std::exception&) {
    if (!lock.owns_lock()) {
      lock.lock();
    }
    failure_ = std::current_exception();
  }
}

}  // namespace sluice::fuzzer
