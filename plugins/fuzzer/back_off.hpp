// Rests a call that keeps causing a known crash: each costs a boot, and tells nothing new.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "ledger.hpp"
#include "sluice/crash.hpp"
#include "sluice/task.hpp"

namespace sluice::fuzzer {

class BackOff {
 public:
  BackOff(Context& context, const prog::Target& target, Ledger& ledger);

  // Follows a crash store from now on.
  void watch(Executor& crashes) { jobs_.spawn(follow(crashes)); }
  void consider(const Crash& crash);

 private:
  using Present = std::set<uint32_t>;  // The ids of a program's calls.

  // What is known of one title.
  struct Case {
    explicit Case(Context& context) : recurred(context) {}

    std::deque<Present> programs;  // Those that were running, the last few times.
    Present cleared;               // Calls without which it came all the same.
    Event recurred;
  };

  struct Offender {
    Duration rest{};  // Its last one.
    Duration ended{};
  };

  Task<> follow(Executor& crashes);
  const prog::Syscall* culprit(const std::deque<Present>& programs) const;
  const prog::Syscall* namesake(std::string_view title, const Present& cleared) const;
  Task<> rest(const prog::Syscall& syscall, std::string title);

  Context& context_;
  const prog::Target& target_;
  Ledger& ledger_;
  std::map<std::string, Case> cases_;
  std::map<uint32_t, Offender> offenders_;
  int64_t& resting_;
  Jobs jobs_;
};

}  // namespace sluice::fuzzer
