#include "linux_types.hpp"

#include <array>

#include "builder.hpp"
#include "integers.hpp"
#include "sluice/prog/walk.hpp"

namespace sluice::mutation {
namespace {

using prog::Arg;
using prog::Kind;

constexpr std::array<std::string_view, 8> kFileMakers = {"creat", "creat", "creat",   "creat",
                                                         "mkdir", "mkdir", "symlink", "mknod"};
// Calls that fail if their name is taken.
constexpr std::array<std::string_view, 7> kNameTakers = {"creat",   "mkdir",   "mkdirat",  "mknod",
                                                         "mknodat", "symlink", "symlinkat"};

// Makes a time relative to the present, by reading the clock first.
bool soon_from_now(Builder& builder, Arg& time, uint32_t nanoseconds_per_unit) {
  const prog::Syscall* clock = builder.knowledge().linux_calls.clock;
  if (clock == nullptr || !builder.knowledge().chooser.can_generate(*clock) ||
      !builder.has_room(1) || time.inner[0].kind() != Kind::resource ||
      time.inner[1].kind() != Kind::resource) {
    return false;
  }
  prog::Call call = prog::default_call(*clock, builder.memory());
  if (call.args.size() != 2 || call.args[1].special) {
    return false;
  }
  call.args[0].value = builder.random().below(2);  // CLOCK_REALTIME or CLOCK_MONOTONIC.
  builder.insert(std::move(call));
  const Arg* now = builder.program()[builder.position() - 1].args[1].pointee();
  if (now == nullptr || now->inner.size() != 2 || now->inner[1].defines == 0) {
    return false;
  }
  time.inner[0].uses = now->inner[0].defines;
  time.inner[1].uses = now->inner[1].defines;
  time.inner[1].divide = nanoseconds_per_unit == 1 ? 0 : nanoseconds_per_unit;
  time.inner[1].add = builder.random().between(1, 10) * 1'000'000 / nanoseconds_per_unit;
  return true;
}

std::string fresh_name(Random& random) { return "file" + std::to_string(random.skewed(4)); }

const Arg* known_file(Builder& builder) {
  return builder.scope().value(builder.random(), [](const Arg& arg) {
    return arg.kind() == Kind::buffer && arg.type->content == prog::Content::filename &&
           arg.data.starts_with('.');
  });
}

std::string unusual_name(Random& random, const std::string& known) {
  // The limits of a socket's path, of one component and of a whole path.
  static constexpr size_t kLimits[] = {108, 255, 4096};
  switch (random.below(6)) {
    case 0:
      return "";
    case 1:
      return known + "/";
    case 2:
      return known == "." ? known : known + "/../" + fresh_name(random);
    case 3:
      return "./" + std::string(random.pick(kLimits) - random.below(5) + 1, 'a');
    case 4:
      return "./A Long Name.with.dots~" + std::to_string(random.below(3));
    default:
      return "./" + std::string(random.between(1, 200), 'b');
  }
}

}  // namespace

LinuxCalls::LinuxCalls(const prog::Target& target) : clock(target.call("clock_gettime")) {
  for (const std::string_view name : kFileMakers) {
    if (const prog::Syscall* maker = target.call(name)) {
      file_makers.push_back(maker);
    }
  }
}

Arg time_value(Builder& builder, const prog::Type& type, prog::Dir dir) {
  constexpr uint64_t kNever = 4'000'000'000;
  Random& random = builder.random();
  const uint32_t nanoseconds_per_unit = type.name == "timeval" ? 1000 : 1;
  Arg time = prog::default_arg(type, dir);
  time.inner[0].value = time.inner[1].value = 0;
  const uint64_t roll = random.below(100);
  if (roll < 30 || (roll < 38 && soon_from_now(builder, time, nanoseconds_per_unit))) {
    return time;
  }
  if (roll < 86) {
    const uint64_t microseconds = roll < 80 ? 1 + random.skewed(300) : random.between(1000, 20000);
    time.inner[1].value = microseconds * 1000 / nanoseconds_per_unit;
  } else if (roll < 95) {
    time.inner[0].value = roll < 90 ? random.between(1, 100) : kNever;
  } else {
    time.inner[random.below(2)].value = wild_integer(random, 64);
  }
  return time;
}

std::string file_name(Builder& builder) {
  Random& random = builder.random();
  const prog::Syscall* syscall = builder.draft().syscall;
  const bool takes_name = syscall != nullptr && std::ranges::count(kNameTakers, syscall->base) != 0;
  const Arg* file = known_file(builder);
  const auto& makers = builder.knowledge().linux_calls.file_makers;
  if (file == nullptr && !takes_name && !makers.empty() && random.percent(75)) {
    const prog::Syscall& maker = *random.pick(makers);
    if (builder.knowledge().chooser.can_generate(maker) && builder.has_room(1)) {
      builder.add(maker);
      file = known_file(builder);
    }
  }
  const std::string known = file != nullptr ? file->data.substr(0, file->data.find('\0')) : ".";
  const uint64_t roll = random.below(100);
  std::string name;
  if (roll < 3) {
    name = unusual_name(random, known);
  } else if (roll < 8 && !takes_name) {
    name = ".";
  } else if (roll < (takes_name ? 35 : 22) && known.size() < 64) {
    name = known + "/" + fresh_name(random);
  } else if (roll < (takes_name ? 88 : 34) || file == nullptr) {
    name = "./" + fresh_name(random);
  } else {
    name = known;
  }
  return prog::escapes_sandbox(name) ? "." : name;
}

std::string short_text(Random& random) {
  static constexpr std::string_view kWords[] = {"a", "b", "syz", "0", "1", "-1", "", "%d", "a.b"};
  static constexpr std::string_view kLetters = "abcxyzABC0123456789 _-+=.,:;#@%*\\'\"()[]{}\n\xff";
  if (random.percent(60)) {
    return std::string(random.pick(kWords));
  }
  std::string text(1 + random.skewed(random.one_in(12) ? 300 : 15), '\0');
  std::ranges::generate(text, [&] { return random.pick(kLetters); });
  return text;
}

std::optional<uint64_t> ready_value(Random& random, const prog::Resource& kind) {
  if (kind.name == "pid" || kind.name == "uid" || kind.name == "gid") {
    return random.one_in(4) ? random.pick(kind.values) : 0;
  }
  // 0 and -1 stand for "none"; a description lists any other value because it means something.
  const size_t chosen = random.weighted(kind.values, [](uint64_t value) {
    return value != 0 && low_bits(value, 32) != low_bits(~uint64_t{0}, 32) ? 1.0 : 0.0;
  });
  return chosen < kind.values.size() ? std::optional(kind.values[chosen]) : std::nullopt;
}

prog::ResultId closed_by(const prog::Call& call) {
  return call.args.size() == 1 && call.syscall->base == "close" ? call.args[0].uses : 0;
}

}  // namespace sluice::mutation
