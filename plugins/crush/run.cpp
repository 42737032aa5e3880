#include "run.hpp"

#include <algorithm>

#include "sluice/prog/encode.hpp"
#include "sluice/prog/walk.hpp"

namespace sluice::crush {
namespace {

using namespace std::chrono_literals;

constexpr size_t kProgramsInFlight = 4;
constexpr size_t kLogProgramsInFlight = 32;
constexpr Duration kAnswerTime = 30s;

}  // namespace

Task<bool> Run::perform() {
  if (!input_.programs.empty()) {
    co_await repeat_programs();
  }
  if (!input_.executable.empty() && !hung_) {
    co_await repeat_executable();
  }
  const std::chrono::milliseconds linger =
      hung_ || input_.stall ? kHangReportTime : conditions_.linger;
  Task<Result> waiting = answer_to(machine_.wait(linger), linger + kAnswerTime);
  const Execution end(co_await waiting);
  tally_.undecided -= hung_ ? 1 : 0;

  if (const std::optional<Crash> bug = bug_of(end)) {
    ++tally_.crashes[bug->title];
  } else if (!end.ok() || !ran_) {
    ++tally_.inconclusive;
    tally_.reason = end.ok() ? refusal_ : end.result().reason();
    co_return false;
  }
  ++tally_.runs;
  co_return true;
}

// A log is played to its end at least once, however long that takes.
Task<> Run::repeat_programs() {
  Context& context = conditions_.context;
  const Duration deadline = context.now() + conditions_.run_time;
  const size_t length = input_.programs.size();
  const size_t window = length == 1 ? kProgramsInFlight : kLogProgramsInFlight;
  std::deque<Future<Result>> in_flight;
  bool going = true;
  for (size_t sent = 0; going || !in_flight.empty();) {
    if (going && in_flight.size() < window) {
      const auto& program = input_.programs[sent++ % length];
      in_flight.push_back(
          machine_.submit(prog::program_request(context, program, options_for(*program))));
      continue;
    }
    Task<Result> answering = answer_to(std::move(in_flight.front()), kAnswerTime);
    const Execution execution(co_await answering);
    in_flight.pop_front();
    const bool sound = note(execution);
    going = going && sound && (sent < length || has_time(deadline)) && !conditions_.enough();
  }
}

Task<> Run::repeat_executable() {
  Context& context = conditions_.context;
  const Duration deadline = context.now() + conditions_.run_time;
  for (bool going = true; going;) {
    const Duration time = std::max<Duration>(deadline - context.now(), 5s);
    const ExecOptions options{.collect = SLUICE_COLLECT_OUTPUT,
                              .timeout_ms = static_cast<uint32_t>(time / 1ms)};
    Request request = exec_request(context, SLUICE_EXEC_BINARY, input_.executable, options);
    Task<Result> answering = answer_to(machine_.submit(std::move(request)), time + kAnswerTime);
    const Execution execution(co_await answering);
    refusal_.clear();
    const bool sound = note(execution);
    tally_.c_is_due = tally_.c_is_due && !(sound && refusal_.empty());
    tally_.reason = refusal_.empty() ? tally_.reason : refusal_;
    going = sound && has_time(deadline) && !conditions_.enough();
  }
}

// What has only ever been refused is not repeated.
bool Run::has_time(Duration deadline) const { return ran_ && conditions_.context.now() < deadline; }

// While an answer is overdue the kernel may have hung, so the end of the command is no pass.
Task<Result> Run::answer_to(Future<Result> request, Duration expected) {
  uint64_t overdue = 0;
  const Subscription alarm =
      conditions_.context.after(expected, [&] { tally_.undecided += ++overdue; });
  Result result = co_await request;
  tally_.undecided -= overdue;
  co_return result;
}

// A log runs as the fuzzer ran it; a single program, as a reproducer is verified.
ExecOptions Run::options_for(const prog::Program& program) const {
  const csource::Options checked = csource::options_from(conditions_.report);
  ExecOptions options = csource::to_exec_options(input_.options.value_or(checked));
  if (!input_.options && input_.programs.size() > 1) {
    options.mode = 0;
  }
  options.features |= prog::injects_faults(program) ? SLUICE_FEATURE_FAULT_INJECTION : 0;
  return options;
}

// Returns whether the machine can go on.
bool Run::note(const Execution& execution) {
  const Status status = execution.status();
  if (status == Status::failed) {
    refusal_ = execution.result().reason();
    return true;
  }
  if (const std::string_view failure = csource::set_up_failure(execution); !failure.empty()) {
    refusal_ = failure;
    return true;
  }
  if (status == Status::hung && !std::exchange(hung_, true)) {
    ++tally_.undecided;
  }
  if (status != Status::restarted) {
    ran_ = true;
    ++tally_.executions;
  }
  return execution.ok();
}

}  // namespace sluice::crush
