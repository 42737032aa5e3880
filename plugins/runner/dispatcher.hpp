// Deals a Source's requests to the machines that serve it, one to each in turn.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "session.hpp"

namespace sluice::runner {

class Dispatcher {
 public:
  // `dealt` is called after each round.
  Dispatcher(Context& context, Source& source, size_t slots, std::function<void()> dealt);

  void add(Session& session);
  // Harmless if it is not among them.
  void remove(Session& session);
  size_t serving() const { return serving_; }

  // Requests for leases, oldest first. They are for the caller to answer.
  std::deque<Request>& leases() { return leases_; }
  // Whether other work waits for a machine.
  bool busy() const { return !dry_ || !parked_.empty(); }
  bool exhausted() const { return ended_ && !busy() && leases_.empty(); }

  // Deals a round, soon.
  void schedule();

 private:
  struct Parked {
    Request request;
    Duration since;
  };

  void deal();
  void look_ahead();
  void enlist(Session& session);
  Request take_for(uint32_t slot);
  Request pull();
  void park(Request request);
  bool suits(const Request& request, uint32_t slot) const;

  Context& context_;
  Source& source_;
  std::function<void()> dealt_;
  std::vector<Session*> sessions_;  // By slot.
  size_t serving_ = 0;
  std::deque<Session*> hungry_;
  std::vector<bool> enlisted_;  // By slot: whether it is in `hungry_`.
  std::vector<Session*> fed_;   // In this round, once for each request.
  std::deque<Parked> parked_;
  std::deque<Request> leases_;
  size_t pulls_left_ = 0;
  bool dry_ = false;
  bool ended_ = false;
  bool scheduled_ = false;
};

}  // namespace sluice::runner
