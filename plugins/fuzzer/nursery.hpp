// Threads that breed beside the loop. They start once machines take thousands of programs a second.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "breeder.hpp"

namespace sluice::fuzzer {

class Nursery {
 public:
  // Both belong to the loop. Threads get copies of the stock, which are renewed as it changes.
  // `busy_pace` is the time between programs below which the loop needs help.
  Nursery(const Stock& stock, mutation::Random& random, std::chrono::microseconds busy_pace)
      : stock_(stock), random_(random), busy_pace_(busy_pace) {}

  // As Breeder::breed(): one that a thread has ready, or else one that is bred on the spot.
  Trial take(Stage stage);
  size_t threads() const { return threads_.size(); }

 private:
  struct Snapshot;

  struct Shelf {
    Stage stage;
    std::deque<Trial> ready;
  };

  std::optional<Trial> take_ready(Stage stage);
  void review_demand();
  void renew_snapshot();
  void work(const std::stop_token& stop, uint64_t seed);
  Shelf& emptiest();

  const Stock stock_;
  mutation::Random& random_;
  const std::chrono::microseconds busy_pace_;
  size_t taken_ = 0;  // Since the last review,
  size_t bred_on_the_spot_ = 0;
  Clock::time_point reviewed_ = Clock::now();
  Clock::time_point snapshot_due_;

  std::mutex mutex_;  // Guards the next three.
  std::array<Shelf, 4> shelves_{
      {{Stage::generate}, {Stage::mutate}, {Stage::races}, {Stage::patient}}};
  std::shared_ptr<const Snapshot> snapshot_;
  std::exception_ptr failure_;
  std::condition_variable_any wanted_;
  std::vector<std::jthread> threads_;
};

}  // namespace sluice::fuzzer
