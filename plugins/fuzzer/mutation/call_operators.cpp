// Operators that add, remove and arrange whole calls.
#include "builder.hpp"
#include "operators.hpp"
#include "sluice/prog/walk.hpp"

namespace sluice::mutation {
namespace {

using prog::Arg;
using prog::Call;

// Each asynchronous call takes a thread in the guest.
constexpr size_t kMaxAsyncCalls = 6;

// Where a new call goes, and the earlier call that it builds on.
struct Opening {
  size_t position;
  size_t anchor;
};

// After the call aimed at, a new one meets the state that it left; before, it changes its path.
Opening find_opening(const Job& job) {
  const size_t aimed = job.some_call();
  if (aimed > 0 && job.random.percent(35)) {
    return {aimed, job.random.below(aimed)};
  }
  const size_t anchor = job.random.percent(75) ? aimed : job.random.between(0, aimed);
  return {job.random.one_in(3) ? aimed + 1 : job.program.size(), anchor};
}

// A call that runs in the background has not given its results when the next ones start.
bool feeds_later_calls(const prog::Program& program, size_t index) {
  std::vector<bool> defined(program.last_result() + 1);
  defined[program[index].result] = true;
  prog::each_arg(program[index], [&](const Arg& arg) { defined[arg.defines] = true; });
  bool used = false;
  for (size_t later = index + 1; later < program.size(); ++later) {
    prog::each_arg(program[later],
                   [&](const Arg& arg) { used = used || (arg.uses != 0 && defined[arg.uses]); });
  }
  return used;
}

size_t async_calls(const prog::Program& program) {
  size_t count = 0;
  for (size_t i = 0; i < program.size(); ++i) {
    count += program[i].properties.async ? 1 : 0;
  }
  return count;
}

std::vector<prog::ResultId> resources_used(const Call& call) {
  std::vector<prog::ResultId> used;
  prog::each_arg(call,
                 [&](const Arg& arg) { used.insert(used.end(), arg.uses != 0 ? 1 : 0, arg.uses); });
  return used;
}

// Calls race for what they share, so it is mostly one that uses a resource of `aimed`.
size_t rival_of(const Job& job, size_t aimed) {
  std::vector<prog::ResultId> own = resources_used(job.program[aimed]);
  own.push_back(job.program[aimed].result);
  std::vector<double> weights;
  for (size_t i = 0; i < job.program.size(); ++i) {
    const std::vector<prog::ResultId> used = resources_used(job.program[i]);
    const bool shares = std::ranges::find_first_of(used, own) != used.end();
    weights.push_back(i == aimed ? 0.5 : shares ? 1 : 0.1);
  }
  return job.random.weighted(weights, std::identity());
}

// Appends a call that works on a resource of `aimed`, and returns its place.
std::optional<size_t> add_rival(const Job& job, size_t aimed) {
  Builder builder(job.knowledge, job.random, job.program, job.program.size());
  const prog::Resource* kind = builder.favour_resource_of(aimed);
  const prog::Syscall* rival =
      kind != nullptr ? job.knowledge.chooser.closest_consumer(job.random, *kind) : nullptr;
  if (rival == nullptr) {
    return std::nullopt;
  }
  builder.add_or_copy(*rival);
  return builder.position() - 1;
}

// Runs two calls against each other at the end, when all that they need exists.
size_t append_race(const Job& job, size_t first, size_t second) {
  const uint32_t rerun = job.random.one_in(4) ? 0 : 8U << job.random.below(4);
  for (const bool background : {true, false}) {
    Call call = copy_of(job.program[background ? first : second]);
    call.properties = {.rerun = rerun, .async = background};
    job.program.append(std::move(call));
  }
  return job.program.size() - 1;
}

// Joins two programs through a resource: a call from `border` on that makes one gives way to an
// earlier result of the same kind.
void share_resources(const Job& job, size_t border) {
  Scope ours;
  for (size_t i = 0; i < border; ++i) {
    ours.add(job.program[i]);
  }
  for (size_t i = border; i < job.program.size(); ++i) {
    const Call& maker = job.program[i];
    if (maker.result == 0 || job.random.one_in(3)) {
      continue;
    }
    const prog::ResultId theirs = maker.result;
    const prog::ResultId same = ours.result(job.random, [&](const Given& given) {
      return given.kind->is_a(*maker.syscall->result->resource);
    });
    if (same == 0) {
      continue;
    }
    for (size_t user = i + 1; user < job.program.size(); ++user) {
      prog::each_arg(job.program.edit(user),
                     [&](Arg& arg) { arg.uses = arg.uses == theirs ? same : arg.uses; });
    }
    job.program.remove(i);
    return;
  }
}

}  // namespace

Call copy_of(const Call& original) {
  Call call = original;
  call.result = 0;
  call.properties = {};
  prog::each_arg(call, [](Arg& arg) { arg.defines = 0; });
  return call;
}

std::optional<Mutation> insert_call(const Job& job) {
  const auto [position, anchor] = find_opening(job);
  Builder builder(job.knowledge, job.random, job.program, position);
  const prog::Syscall* syscall = builder.related_call(anchor);
  if (!job.has_room(1) || syscall == nullptr || !job.knowledge.chooser.can_generate(*syscall)) {
    return std::nullopt;
  }
  builder.add(*syscall);
  return Mutation{.call = builder.position() - 1};
}

std::optional<Mutation> graft_call(const Job& job) {
  const Examples& examples = job.knowledge.examples;
  // What sets the scene, such as mounting an image, goes first, so that the rest works on it.
  if (const prog::Syscall* seeded = examples.any_seeded_call(job.random);
      seeded != nullptr && job.random.one_in(4) &&
      job.knowledge.chooser.affords(job.random, *seeded)) {
    Builder builder(job.knowledge, job.random, job.program, 0);
    if (builder.graft(*examples.of(job.random, *seeded))) {
      return Mutation{.call = builder.position() - 1};
    }
  }
  const auto [position, anchor] = find_opening(job);
  Builder builder(job.knowledge, job.random, job.program, position);
  for (int attempt = 0; attempt < 4; ++attempt) {
    const prog::Syscall* syscall =
        attempt < 3 ? builder.related_call(anchor) : examples.any_call(job.random);
    auto example = syscall != nullptr ? examples.of(job.random, *syscall) : std::nullopt;
    if (example && builder.graft(std::move(*example))) {
      return Mutation{.call = builder.position() - 1};
    }
  }
  return std::nullopt;
}

std::optional<Mutation> splice_program(const Job& job) {
  if (job.aim.other == nullptr || job.aim.other->empty() || !job.has_room(1)) {
    return std::nullopt;
  }
  prog::Program other = *job.aim.other;
  other.truncate(std::min(other.size(), job.knowledge.settings.max_calls - job.program.size()));
  for (size_t i = other.size(); i-- > 0;) {
    if (!job.knowledge.chooser.allowed(*other[i].syscall)) {
      other.remove(i);
    }
  }
  if (other.empty()) {
    return std::nullopt;
  }
  const size_t size = job.program.size();
  const size_t position = job.random.one_in(2) ? size : job.random.below(size);
  job.program.splice(position, other);
  share_resources(job, position != 0 ? position : other.size());
  return Mutation{.call = std::min(position + other.size(), job.program.size()) - 1};
}

std::optional<Mutation> remove_call(const Job& job) {
  if (job.program.size() < 2) {
    return std::nullopt;
  }
  // Any but the call aimed at; and seldom one without which others would fail at once.
  const size_t spared = job.some_call();
  size_t index = 0;
  for (int attempt = 0; attempt < 3; ++attempt) {
    index = (spared + 1 + job.random.below(job.program.size() - 1)) % job.program.size();
    if (!feeds_later_calls(job.program, index)) {
      break;
    }
  }
  job.program.remove(index);
  return Mutation{.call = spared - (index < spared ? 1 : 0)};
}

std::optional<Mutation> duplicate_call(const Job& job) {
  const size_t index = job.some_call();
  if (!job.has_room(1) || !job.knowledge.chooser.allowed(*job.program[index].syscall)) {
    return std::nullopt;
  }
  const size_t position = job.random.between(index + 1, job.program.size());
  for (size_t left = 1 + job.random.skewed(3); left > 0 && job.has_room(1); --left) {
    job.program.insert(position, copy_of(job.program[index]));
  }
  return Mutation{.call = position};
}

std::optional<Mutation> mount_image(const Job& job) {
  bool names_files = false;
  for (size_t i = 0; i < job.program.size(); ++i) {
    if (has_image(job.program[i])) {
      return std::nullopt;
    }
    prog::each_arg(job.program[i], [&](const Arg& arg) {
      names_files = names_files || arg.type->content == prog::Content::filename;
    });
  }
  Builder builder(job.knowledge, job.random, job.program, 0);
  if (!names_files || !enter_an_image(builder)) {
    return std::nullopt;
  }
  return Mutation{.call = builder.position() - 1};
}

std::optional<Mutation> make_concurrent(const Job& job) {
  size_t running = async_calls(job.program);
  if (running >= kMaxAsyncCalls) {
    return std::nullopt;
  }
  const size_t aimed = job.some_call();
  if (job.has_room(2) && (job.program.size() == 1 || job.random.percent(80))) {
    const auto added = job.random.percent(60) ? add_rival(job, aimed) : std::nullopt;
    const size_t rival = added ? *added : rival_of(job, aimed);
    if (!job.has_room(2)) {
      return Mutation{.call = rival};
    }
    const bool swap = job.random.one_in(2);
    return Mutation{.call = append_race(job, swap ? rival : aimed, swap ? aimed : rival)};
  }
  std::optional<Mutation> done;
  for (size_t i = 0; i + 1 < job.program.size() && running < kMaxAsyncCalls; ++i) {
    const prog::CallProperties& properties = job.program[i].properties;
    if (!properties.async && properties.fail_nth == 0 && job.random.one_in(2) &&
        !feeds_later_calls(job.program, i)) {
      job.program.edit(i).properties.async = true;
      done = Mutation{.call = i};
      ++running;
    }
  }
  return done;
}

}  // namespace sluice::mutation
