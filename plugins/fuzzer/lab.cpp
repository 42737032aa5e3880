#include "lab.hpp"

#include "sluice/prog/text.hpp"

namespace sluice::fuzzer {
namespace {

constexpr size_t kMaxAwaitingSeeds = 1 << 16;
constexpr size_t kMaxAwaitingPrograms = 16;
constexpr double kMaxBlame = 100;  // Usual runs.
// A reboot costs far more, but all the programs that were under way share the blame.
constexpr double kCrashBlame = 10;
// At this pace, breeding takes a fifth of the loop's time.
constexpr std::chrono::microseconds kBusyPace{150};

template <class T>
void push_bounded(std::deque<T>& queue, T item, size_t limit) {
  queue.push_back(std::move(item));
  if (queue.size() > limit) {
    queue.pop_front();
  }
}

}  // namespace

Lab::Lab(Context& host, const Config& options, Knowledge& known, Archive& store)
    : context(host),
      config(options),
      knowledge(known),
      archive(store),
      random(config.seed),
      scheduler(context, knowledge),
      findings(knowledge),
      nursery({knowledge.mutator, knowledge.seeds.pool(), knowledge.ledger.enabled(),
               knowledge.ledger.lottery(), scheduler.operator_lottery(), config.length},
              random, kBusyPace),
      blind_(config.blind()),
      mode_(config.signal == "pcs" ? SLUICE_MODE_NO_EDGES : 0) {}

template <class F>
Request Lab::request(Trial trial, const F& finished) {
  Terms& terms = trial.terms;
  terms.options.mode |= mode_;
  terms.options.collect = blind_ ? 0 : terms.options.collect;
  Request request =
      exec_request(context, SLUICE_EXEC_PROGRAM, std::move(trial.code), terms.options,
                   [program = trial.program] { return prog::to_text(program->unpack()); });
  if (terms.avoid) {
    avoid_machine(request, *terms.avoid);
  }
  if (terms.important) {
    request.mark_important();
  }
  context.on_finish(request, [this, trial = std::move(trial), finished](Request& done) mutable {
    Outcome outcome(std::move(trial.program), trial.terms.options, done.result(), blind_);
    account(outcome, trial.terms);
    finished(std::move(outcome), trial.terms);
  });
  return request;
}

Request Lab::launch(Trial trial) {
  return request(std::move(trial), [this](const Outcome& outcome, const Terms& done) {
    const bool paid = examine(outcome, done.origin);
    for (const mutation::Mutation& mutation : done.mutations) {
      knowledge.mutator.credit(mutation, paid);
    }
    if (outcome.unfinished() != 0 && (done.options.mode & SLUICE_MODE_PATIENT) == 0) {
      push_bounded(awaiting_patience, outcome.program(), kMaxAwaitingPrograms);
    }
  });
}

Future<Outcome> Lab::run(Executor& lane, Trial trial) {
  Future<Outcome> future;
  lane.submit(request(std::move(trial), [promise = future.promise()](Outcome outcome, Terms&) {
    promise.fulfil(std::move(outcome));
  }));
  return future;
}

void Lab::account(const Outcome& outcome, const Terms& terms) {
  knowledge.novelty.tick();
  // A guest's own stall, or a busy host, must not bury an innocent seed or call for good.
  const double most = kMaxBlame * scheduler.usual_micros();
  // These two come without a time.
  const bool hung = outcome.execution().status() == Status::hung;
  const bool crashed = outcome.execution().status() == Status::crashed;
  const double micros = hung      ? most
                        : crashed ? kCrashBlame * scheduler.usual_micros()
                                  : std::min<double>(outcome.micros(), most);
  scheduler.charge(terms.stage, terms.origin, micros + std::min(terms.host_micros, most));
  if ((outcome.ok() || hung || crashed) && terms.stage != Stage::faults) {
    knowledge.ledger.record(outcome, micros);
    knowledge.mutator.observe(outcome.syscalls(), outcome.calls());
  }
}

bool Lab::examine(const Outcome& outcome, const Origin& origin) {
  // What follows a fault cannot join the corpus, which holds no faults.
  const size_t faulted = std::countr_zero(outcome.flagged(SLUICE_CALL_FAULT_INJECTED));
  std::vector<Lead> leads;
  size_t error_paths = 0;
  for (size_t position = 0; position < outcome.positions(); ++position) {
    const std::span<const uint32_t> signal = outcome.signal(position);
    if (signal.empty()) {
      continue;
    }
    if (position >= faulted) {
      error_paths += knowledge.novelty.notice(signal);
    } else if (Signal claimed = knowledge.novelty.claim(signal); !claimed.empty()) {
      leads.push_back({position, std::move(claimed)});
    }
  }
  if (leads.empty()) {
    return error_paths > 0;
  }
  Finding finding = finding_of(outcome, std::move(leads), origin);
  finding.program = plain(std::move(finding.program));
  // Patience is dear, and has brought something only if a call blocked and then came back.
  const bool waited = (finding.blocked & ~outcome.unfinished()) != 0;
  finding.mode &= ~(waited ? 0 : SLUICE_MODE_PATIENT);
  findings.push(std::move(finding), scheduler.usual_micros());
  return true;
}

void Lab::admit(const prog::Program& program, corpus::Entry entry, const Origin& origin) {
  const auto [seed, gain] = knowledge.learn(program, entry);
  scheduler.reward(origin, gain);
  for (const corpus::Reach& reach : entry.reaches) {
    if (reach.position < program.size()) {
      knowledge.ledger[*program[reach.position].syscall].yield.gain +=
          gain / static_cast<double>(entry.reaches.size());
    }
  }
  push_bounded(awaiting_hints, seed, kMaxAwaitingSeeds);
  archive.save(std::move(entry), {knowledge.seeds.size(), knowledge.coverage()});
}

}  // namespace sluice::fuzzer
