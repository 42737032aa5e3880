// Operators that work inside one call.
#include "bytes.hpp"
#include "operators.hpp"
#include "sluice/error.hpp"
#include "sluice/prog/walk.hpp"
#include "values.hpp"

namespace sluice::mutation {
namespace {

using prog::Arg;

// Tries `change(index)` on the call that is aimed at, and then on the others.
template <typename Change>
std::optional<Mutation> on_some_call(const Job& job, Change change) {
  const size_t first = job.some_call();
  const size_t count = job.program.size();
  for (size_t step = 0; step < count; ++step) {
    const size_t index = (first + count - step) % count;
    if (job.knowledge.settings.frozen[job.program[index].syscall->id]) {
      continue;
    }
    if (const std::optional<Mutation> done = change(index)) {
      return done;
    }
  }
  return std::nullopt;
}

template <typename Root, typename Test>
bool has_argument(const Root& root, Test test) {
  bool found = false;
  prog::each_arg(root, [&](const Arg& arg) {
    found = found || test(arg);
    return !found;
  });
  return found;
}

// One of the arguments that pass, of which there is at least one.
template <typename Root, typename Test>
Arg& pick_argument(Random& random, Root& root, Test test) {
  std::vector<Arg*> passed;
  prog::each_arg(root, [&](Arg& arg) {
    if (test(arg)) {
      passed.push_back(&arg);
    }
  });
  return *random.pick(passed);
}

std::optional<Mutation> change_site(const Job& job, size_t index, Sites::Appeal appeal) {
  if (!has_argument(job.program[index], [&](const Arg& arg) { return appeal(arg) > 0; })) {
    return std::nullopt;
  }
  prog::Call& call = job.program.edit(index);
  const Spot spot = job.knowledge.sites.choose(job.random, call, appeal);
  if (spot.arg == nullptr) {
    return std::nullopt;
  }
  Builder builder(job.knowledge, job.random, job.program, index);
  change_argument(builder, call, spot);
  return Mutation{.call = builder.position(), .site = spot.site};
}

bool is_image(const Arg& arg) {
  return arg.kind() == prog::Kind::buffer && arg.type->content == prog::Content::compressed &&
         arg.dir != prog::Dir::out;
}

// Nearly all of an image is filler. Its metadata is in the chunks whose bytes differ.
bool change_metadata(Random& random, std::string& image) {
  constexpr size_t kChunk = 64;
  std::vector<size_t> chunks;
  for (size_t start = 0; start + kChunk <= image.size(); start += kChunk) {
    const std::string_view chunk(&image[start], kChunk);
    if (chunk.substr(1) != chunk.substr(0, kChunk - 1)) {
      chunks.push_back(start);
    }
  }
  for (size_t left = chunks.empty() ? 0 : 1 + random.skewed(5); left > 0; --left) {
    overwrite_bytes(random, {&image[random.pick(chunks)], kChunk});
  }
  return !chunks.empty();
}

}  // namespace

bool has_image(const prog::Call& call) { return has_argument(call, is_image); }

std::optional<Mutation> mutate_argument(const Job& job) {
  return on_some_call(job, [&](size_t index) {
    std::optional<Mutation> done = change_site(job, index, appeal_of_argument);
    // Some paths need two values at once. The site that gets the credit is the first.
    while (done && job.random.one_in(4)) {
      done->call = change_site(job, done->call, appeal_of_argument).value_or(*done).call;
    }
    return done;
  });
}

std::optional<Mutation> mutate_blob(const Job& job) {
  return on_some_call(job, [&](size_t index) { return change_site(job, index, appeal_of_blob); });
}

std::optional<Mutation> squash_argument(const Job& job) {
  const prog::Target& target = job.knowledge.target;
  const auto squashable = [&](const Arg& arg) {
    return arg.kind() == prog::Kind::pointer && !arg.special && !prog::is_squashed(target, arg) &&
           prog::can_squash(arg);
  };
  return on_some_call(job, [&](size_t index) -> std::optional<Mutation> {
    const prog::Call& call = job.program[index];
    if (call.syscall->attributes.no_squash || !has_argument(call, squashable)) {
      return std::nullopt;
    }
    Arg& pointer = pick_argument(job.random, job.program.edit(index), squashable);
    prog::squash(target, pointer);
    if (auto& parts = pointer.pointee()->inner; !parts.empty()) {
      overwrite_bytes(job.random, job.random.pick(parts).inner[0].data);
    }
    prog::finish_call(job.program.edit(index));
    return Mutation{.call = index};
  });
}

std::optional<Mutation> mutate_image(const Job& job) {
  return on_some_call(job, [&](size_t index) -> std::optional<Mutation> {
    if (!has_image(job.program[index])) {
      return std::nullopt;
    }
    prog::Call& call = job.program.edit(index);
    Arg& pointer = pick_argument(job.random, call, [](const Arg& arg) {
      return arg.kind() == prog::Kind::pointer && has_argument(arg, is_image);
    });
    Arg& data = pick_argument(job.random, pointer, is_image);
    std::string image;
    try {
      image = prog::decompress_image(data.data);
    } catch (const UsageError&) {
      return std::nullopt;  // A seed's damaged image is still a program to run.
    }
    if (!change_metadata(job.random, image)) {
      return std::nullopt;
    }
    data.data = prog::compress_image(image);
    prog::Memory(job.program).place(pointer);
    prog::finish_call(call);
    return Mutation{.call = index};
  });
}

}  // namespace sluice::mutation
