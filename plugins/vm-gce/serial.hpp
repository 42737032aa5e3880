// An instance's serial console, as a stream.
#pragma once

#include <atomic>
#include <thread>

#include "plugins/vm-gce/fleet.hpp"

namespace sluice::gce {

// Polls by offset on a thread of its own. The stream ends when the instance no longer runs.
class SerialFollower {
 public:
  // Reads on from `offset`, and sets `console` to the end that can be read.
  SerialFollower(Fleet& fleet, InstanceName instance, int64_t offset,
                 std::chrono::milliseconds interval, Descriptor& console);
  SerialFollower(const SerialFollower&) = delete;
  SerialFollower& operator=(const SerialFollower&) = delete;
  ~SerialFollower();

  // Waits, for a while, until all that the guest has printed so far is in the stream.
  void catch_up(const Cancellation& cancellation) const;

 private:
  void follow();
  bool poll();
  bool instance_lives() const;

  Cancellation stop_;
  Compute compute_;
  InstanceName instance_;
  int64_t offset_;
  std::chrono::milliseconds interval_;
  Descriptor stream_;
  std::atomic<uint64_t> polls_ = 0;
  std::atomic<bool> ended_ = false;
  std::thread thread_;
};

}  // namespace sluice::gce
