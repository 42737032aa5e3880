// The streams of a process in a guest, driven by the loop.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "sluice/context.hpp"
#include "sluice/kinds/vm.h"

namespace sluice::runner {

class Channel {
 public:
  struct Listener {
    // Removes what it has used from the front of `bytes`; the rest is shown again, with more.
    std::function<void(std::string_view& bytes)> received;
    std::function<void()> ended;
  };

  // `process` is a sluice_vm_process.
  Channel(Context& context, Data process, Listener listener);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  // What is appended here goes out with the next flush(), in one write if it fits.
  std::string& outbox() { return outbox_; }
  void flush();
  // Positions in the outgoing stream: the end of the outbox, and of what has left it.
  uint64_t queued() const { return discarded_ + outbox_.size(); }
  uint64_t written() const { return discarded_ + written_; }
  // Delivers what has already arrived.
  void drain();
  // Nothing is read or written any more. May be called by the listener.
  void close();

  // The end of the process's standard error.
  std::string_view errors() const { return errors_; }

 private:
  void transmit();
  // Whether there may be more.
  bool receive();
  void receive_errors();

  Context& context_;
  Data process_;
  sluice_vm_process streams_;
  Listener listener_;
  std::string inbox_;
  std::string outbox_;
  size_t written_ = 0;      // Of the outbox.
  uint64_t discarded_ = 0;  // From its front.
  std::string errors_;
  Subscription reading_;
  Subscription writing_;
  Subscription reading_errors_;
};

}  // namespace sluice::runner
