// Tries candidates on leased machines, and says whether the crash that is sought came.
#pragma once

#include <functional>
#include <optional>

#include "candidate.hpp"
#include "sluice/lease.hpp"

namespace sluice::repro {

enum class Rigour {
  quick,  // On a machine that earlier trials have left alive, so a miss costs no boot.
  fresh,  // On a freshly booted one.
  proof,  // The same; and a program that hangs counts only once the kernel has reported it.
};

struct Outcome {
  bool hit = false;
  bool proven = false;         // The kernel reported it, on a machine that had run nothing else.
  std::optional<Crash> crash;  // Perhaps another one.
  std::optional<size_t> last;  // The program that was running then, or that hung.
  std::string spoilt;          // Why the trial says nothing about the kernel, if so.
};

// Thrown from a trial once the deadline has passed.
struct OutOfTime {};

class Bench {
 public:
  // With an empty title, the first bug that comes is the one that is sought. Until the first hit,
  // crashes with the title are filed too if `file_first`.
  Bench(Context& context, Executor& leases, std::string title, bool file_first)
      : context_(context), leases_(leases), title_(std::move(title)), filing_(file_first) {}

  const std::string& title() const { return title_; }
  size_t trials() const { return trials_; }
  size_t boots() const { return boots_; }
  // Why a trial had to be given up, which leaves a search incomplete; or nothing.
  const std::string& obstacle() const { return obstacle_; }
  void set_deadline(Duration deadline) { deadline_ = deadline; }
  bool seeks_hung_task() const;
  bool seeks_stall() const;

  // Several may run at once. A trial that its machine spoils is done again.
  Task<Outcome> run(Candidate candidate, Rigour rigour);
  Task<Outcome> run(std::string executable, Patience patience, Rigour rigour);

 private:
  using Requests = std::function<std::vector<Request>()>;

  // How the requests of a trial went.
  struct Course {
    bool ran = false;  // At least one was not refused.
    bool hung = false;
    std::string refusal;
    std::optional<size_t> last;
  };

  Task<Outcome> run_until_conclusive(Requests requests, Patience patience, Rigour rigour);
  Task<Outcome> trial(Requests requests, Patience patience, Rigour rigour);
  Task<Course> play(LeasedMachine& machine, std::vector<Request> requests);
  Future<Result> by_deadline(Future<Result> future);
  void judge(Outcome& outcome, bool fresh);

  Context& context_;
  Executor& leases_;
  std::string title_;
  bool filing_;
  Duration deadline_{};
  std::optional<LeasedMachine> survivor_;
  size_t trials_ = 0;
  size_t boots_ = 0;
  std::string obstacle_;
};

}  // namespace sluice::repro
