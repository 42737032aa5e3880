// The slots as a whole: which are lent, and when the run is over.
#pragma once

#include <deque>

#include "slot.hpp"

namespace sluice::runner {

class Pool {
 public:
  Pool(Context& context, Settings settings);

  PoolStatus status();
  // Last words: see Slot::file_unfinished.
  void stop();

 private:
  void review();
  void lend();
  Task<> supervise();
  void settle_ration();
  void watch_progress();
  Task<> finish_when_done();
  bool done() const;
  bool all_failing() const;
  void give_up(std::string_view reason);
  std::string describe_slots() const;
  size_t count(Slot::State state) const;

  Surroundings around_;
  Dispatcher dispatcher_;
  Ration ration_;
  std::deque<Slot> slots_;
  Event exhausted_;
  bool started_ = false;  // Whether any machine ever has.
  bool stopping_ = false;
  int64_t answers_seen_ = 0;
  Duration stalled_for_{};
  int64_t& running_ = around_.context.counter("vms", "Machines that are up",
                                              SLUICE_COUNTER_GAUGE | SLUICE_COUNTER_STATUS);
  Jobs jobs_;
};

}  // namespace sluice::runner
