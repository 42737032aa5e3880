// A machine lent to one workload: the Executor that exec.lease/1 gives.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "machine.hpp"

namespace sluice::runner {

// Its holder may keep it after the machine, and even the runner, has gone.
class Lease final : public Executor {
 public:
  // Answers `request` with a new lease on `machine`.
  static std::shared_ptr<Lease> grant(Context& context, Request request, Machine& machine);

  Lease(Context& context, Machine& machine, std::string expected_title);

  void submit(Request request) override;

  const std::string& expected_title() const { return expected_title_; }
  bool given_back() const { return given_back_; }
  void give_back();

  // Passes requests on in order, until the lease is given back or the machine fails.
  Task<> serve();
  // Lets go of the machine. Requests wait for end().
  void detach() { machine_ = nullptr; }
  // From now on, `ending` answers every exec.wait/1, and all else is RESTARTED.
  void end(Result ending);

 private:
  bool serving() const { return !given_back_ && machine_->healthy(); }
  Task<> wait_out();

  Context& context_;
  Machine* machine_;
  std::string expected_title_;
  std::deque<Request> backlog_;
  std::optional<Result> ending_;
  bool given_back_ = false;
};

// How many machines leases may hold while other work waits. A lone machine takes turns.
class Ration {
 public:
  explicit Ration(double share) : share_(share) {}

  size_t seats(size_t machines) const;
  // Records that for `time`, leases kept all machines from other work, or that they did not.
  void charge(Duration time);
  void credit(Duration time);

 private:
  double share_;
  std::chrono::duration<double> debt_{};
  bool repaying_ = false;
};

}  // namespace sluice::runner
