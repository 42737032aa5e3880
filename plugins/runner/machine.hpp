// One boot of one slot: from the request to the backend to the account of how it ended.
#pragma once

#include <optional>

#include "console.hpp"
#include "session.hpp"
#include "sluice/crash.hpp"

namespace sluice::runner {

// How a machine failed, and the requests that it took with it.
struct Wreck {
  Incident incident;
  std::vector<Request> running;
  std::vector<Request> queued;
};

class Machine {
 public:
  Machine(Surroundings& around, uint32_t slot)
      : around_(around), slot_(slot), news_(around.context), jobs_(around.context) {}

  // Boots it, and waits for the agent's greeting or for a failure.
  Task<> start();

  // Whether it has started, and nothing is wrong with it.
  bool healthy() const;
  bool greeted() const { return session_ && session_->guest(); }
  bool reported() const { return console_ && console_->reported(); }
  bool diagnosed() const { return diagnosed_; }
  bool misconfigured() const { return fate_ == SLUICE_VM_MISCONFIGURED; }
  bool unavailable() const {
    return fate_ == SLUICE_VM_INFRASTRUCTURE || fate_ == SLUICE_VM_PREEMPTED;
  }
  std::string_view last_lines(size_t count) const;
  // Told whenever healthy() or the session's idle() may have changed.
  Event& news() { return news_; }
  // Both once it has greeted.
  Session& session() { return *session_; }
  Console& console() { return *console_; }

  // Finds out what is wrong with a machine that is not healthy, and lets its kernel finish.
  Task<> examine();
  // For when the loop has stopped: lets the kernel finish its report. Blocks.
  void examine_now();
  // Once, after either.
  Wreck wreck();

 private:
  Future<Result> ask(const char* kind, std::string payload, Duration limit);
  Task<> start_agent();
  Task<> watch_silence();
  Task<> learn_fate();
  bool suffers(Trouble::Symptom symptom) const;
  Duration report_wait() const;
  void classify(Incident& incident) const;

  Surroundings& around_;
  uint32_t slot_;
  Event news_;
  Data vm_;  // A sluice_vm_machine. It owns the descriptors that the members below watch.
  sluice_vm_fate fate_ = SLUICE_VM_RUNNING;
  std::string complaint_;   // The backend's.
  bool diagnosed_ = false;  // What the kernel prints from then on may be only its answer.
  std::optional<Console> console_;
  std::optional<Session> session_;
  Jobs jobs_;
};

}  // namespace sluice::runner
