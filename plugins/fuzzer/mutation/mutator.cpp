#include "mutator.hpp"

#include "builder.hpp"
#include "operators.hpp"
#include "sluice/error.hpp"

namespace sluice::mutation {
namespace {

// In the order of Operator.
constexpr std::array<std::optional<Mutation> (*)(const Job&), kOperators.size()> kImplementations{
    mutate_argument, insert_call,     graft_call,   splice_program, remove_call,    duplicate_call,
    mutate_blob,     squash_argument, mutate_image, mount_image,    make_concurrent};

}  // namespace

bool is_generated(const prog::Syscall& syscall) {
  return !syscall.attributes.no_generate || can_format_for(syscall.name);
}

Mutator::Mutator(const prog::Target& target, Settings settings)
    : knowledge_(std::make_unique<Knowledge>(target, std::move(settings))) {
  const auto can_generate = [&](const prog::Syscall& syscall) {
    return knowledge_->chooser.can_generate(syscall);
  };
  if (std::ranges::none_of(target.calls(), can_generate)) {
    throw UsageError(
        "enabled calls: none can be generated, as each is marked no_generate or disabled; "
        "enable others too");
  }
}

Mutator::Mutator(const Mutator& other)
    : knowledge_(std::make_unique<Knowledge>(*other.knowledge_)) {}

Mutator::~Mutator() = default;

prog::Program Mutator::generate(Random& random, size_t calls, const prog::Syscall* first) const {
  const CallChooser& chooser = knowledge_->chooser;
  prog::Program program(knowledge_->target);
  Builder builder(*knowledge_, random, program, 0);
  const prog::Syscall* next =
      first != nullptr && chooser.can_generate(*first) ? first : chooser.any(random);
  while (next != nullptr) {
    auto example = !program.empty() && random.one_in(4) ? knowledge_->examples.of(random, *next)
                                                        : std::nullopt;
    if (!example || !builder.graft(std::move(*example))) {
      builder.add(*next);
    }
    if (program.size() >= calls || !builder.has_room(1)) {
      break;
    }
    const size_t last = program.size() - 1;
    next = builder.related_call(random.one_in(2) ? last : random.between(0, last));
  }
  return program;
}

std::optional<Mutation> Mutator::mutate(Random& random, prog::Program& program, Operator op,
                                        const Aim& aim) const {
  if (program.empty()) {
    return std::nullopt;
  }
  auto mutation = kImplementations.at(static_cast<size_t>(op))({*knowledge_, random, program, aim});
  if (mutation) {
    mutation->op = op;
  }
  return mutation;
}

void Mutator::observe(std::span<const prog::Syscall* const> calls,
                      std::span<const sluice_call_result> results) {
  for (size_t i = 0; i < std::min(calls.size(), results.size()); ++i) {
    const sluice_call_result& result = results[i];
    if ((result.flags & SLUICE_CALL_STARTED) != 0) {
      const bool finished = (result.flags & SLUICE_CALL_FINISHED) != 0;
      knowledge_->chooser.note_outcome(*calls[i], finished && result.error == 0);
    }
  }
}

void Mutator::credit(const Mutation& mutation, bool found_new_signal) {
  if (mutation.site != Mutation::kNoSite) {
    knowledge_->sites.credit(mutation.site, found_new_signal);
  }
}

void Mutator::learn(const prog::Program& program, size_t call, bool succeeded) {
  // In a long program, minimisation has not shown that each call matters.
  constexpr size_t kMaxRelatedCalls = 8;
  if (call >= program.size()) {
    return;
  }
  for (size_t earlier = 0; earlier < call && call < kMaxRelatedCalls; ++earlier) {
    knowledge_->chooser.note_relation(*program[earlier].syscall, *program[call].syscall);
  }
  if (succeeded) {
    knowledge_->examples.keep(program, call);
  }
}

void Mutator::set_weight(const prog::Syscall& syscall, double weight, double expense) {
  knowledge_->chooser.set_weight(syscall, weight, expense);
}

}  // namespace sluice::mutation
