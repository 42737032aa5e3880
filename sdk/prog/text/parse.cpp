// Programs and execution logs, line by line.
#include "lexical.hpp"
#include "relations.hpp"
#include "sluice/error.hpp"
#include "sluice/prog/edit.hpp"
#include "text/arguments.hpp"

namespace sluice::prog {
namespace {

struct CallHead {
  std::string_view variable;
  std::string_view name;
};

CallHead read_head(Line& line) {
  const std::string_view first = line.word();
  return line.accept("=") ? CallHead{first, line.word()} : CallHead{{}, first};
}

// Builds one program. A line that fails leaves it as it was.
class ProgramParser {
 public:
  explicit ProgramParser(const Target& target) : state_{Program(target)} {}

  // Leaves `line` at its end, or at its comment.
  void add_call(Line& line) {
    const CallHead head = read_head(line);
    Call call{&find_syscall(line, head.name)};
    line.expect("(");
    ArgumentParser arguments(state_, line);
    call.args = arguments.fields(call.syscall->arguments, Dir::in, ")", head.name);
    if (line.accept("(")) {
      line.each_item(")", [&] { read_property(line, arguments, call.properties); });
    }
    if (!line.rest().empty() && line.peek() != '#') {
      line.unexpected("the end of the line");
    }
    complete(call, arguments, head.name);
    state_.program.append(std::move(call));

    for (const auto& [name, id] : arguments.defined()) {
      state_.variables[name] = id;
    }
    const ResultId result = state_.program[state_.program.size() - 1].result;
    if (!head.variable.empty() && result != 0) {
      state_.variables[head.variable] = result;
    }
  }

  // Places the pointers that said AUTO, now that all others are known.
  Program finish() && {
    Program& program = state_.program;
    std::optional<Memory> memory;
    for (size_t i = 0; i < program.size(); ++i) {
      each_arg(program.edit(i), [&](Arg& arg) {
        if (std::exchange(arg.automatic, false) && arg.kind() == Kind::pointer) {
          if (!memory) {
            memory.emplace(program);
          }
          arg.value = memory->allocate(arg.inner[0].size(), arg.inner[0].type->alignment);
        }
      });
    }
    return std::move(program);
  }

 private:
  const Syscall& find_syscall(const Line& line, std::string_view name) const {
    const Target& target = state_.program.target();
    if (name.empty()) {
      line.unexpected("a call");
    }
    const Syscall* syscall = target.call(name);
    if (syscall != nullptr && !syscall->attributes.disabled) {
      return *syscall;
    }
    if (syscall != nullptr) {
      line.fail(name, fmt::format("the descriptions mark {} as disabled; remove this call", name));
    }
    const auto dropped = std::ranges::find(target.dropped_calls(), name, &DroppedCall::name);
    if (dropped != target.dropped_calls().end()) {
      line.fail(name, fmt::format("unknown call {}: its constant {} is missing; extract it", name,
                                  dropped->constant));
    }
    // The search is too slow for each stale program of a large corpus.
    std::vector<std::string> names;
    for (const Syscall& each : line.strict() ? target.calls() : std::span<Syscall>()) {
      names.emplace_back(each.name);
    }
    const std::string hint = did_you_mean(name, names);
    line.fail(name, fmt::format("unknown call {}{}", excerpt(name),
                                hint.empty() ? "; give the --descriptions that have it" : hint));
  }

  static void read_property(Line& line, const ArgumentParser& arguments, CallProperties& out) {
    const std::string_view name = line.word();
    if (name == "async") {
      out.async = true;
    } else if (name == "fail_nth" || name == "rerun") {
      line.expect(":");
      (name == "rerun" ? out.rerun : out.fail_nth) = std::min<uint64_t>(line.number(), INT32_MAX);
    } else {
      arguments.misfit(name, "unknown property '{}'; write fail_nth, async or rerun",
                       excerpt(name));
      line.skip_value();
    }
    if (out.rerun != 0 && out.fail_nth != 0) {
      line.fail(name, "a call has either fail_nth or rerun; remove one");
    }
  }

  static void complete(Call& call, const ArgumentParser& arguments, std::string_view at) {
    if (call.syscall->has_conditions) {
      walk(call, [&](const Place<Arg>& place) {
        const Arg& arg = place.arg;
        if (arg.type->conditional && !is_default(arg) && !is_allowed(call, place, arg.value)) {
          arguments.misfit(at, "the condition of @{} in {} is false; choose another option",
                           arg.type->fields[arg.value].name, arg.type->name);
        }
      });
      patch_conditions(call);
    }
    walk(call, [&](const Place<Arg>& place) {
      if (place.arg.automatic && place.arg.kind() == Kind::length) {
        assign_length(call, place);
      }
    });
    sanitize(call);
  }

  ParseState state_;
};

std::optional<int> number_after(std::string_view line, std::string_view label) {
  const size_t start = line.find(label);
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  int number = 0;
  std::from_chars(line.begin() + start + label.size(), line.end(), number);
  return number;
}

// Most lines of a log are the kernel's, so they are told apart without an exception.
void add_if_call(const Target& target, ProgramParser& parser, std::string_view text) {
  Line line(text, "log", 0, Strictness::lenient);
  if (Line ahead = line; target.call(read_head(ahead).name) == nullptr || ahead.peek() != '(') {
    return;
  }
  try {
    parser.add_call(line);
  } catch (const UsageError&) {
    return;  // The console cut the line short, or wrote into it.
  }
}

LogEntry read_log_entry(const Target& target, std::string_view log, size_t start, size_t end) {
  std::string_view text = without_bom(log.substr(start, end - start));
  const std::string_view header = text.substr(0, text.find('\n'));
  ProgramParser parser(target);
  while (!text.empty()) {
    add_if_call(target, parser, take_until(text, '\n'));
  }
  LogEntry entry{std::move(parser).finish(), number_after(header, kLogMarker).value_or(0),
                 number_after(header, "id=").value_or(-1), start, end};
  // Before calls had properties, the header named the fault.
  const size_t faulty = number_after(header, "fault-call:").value_or(-1);
  if (faulty < entry.program.size()) {
    const uint32_t nth = number_after(header, "fault-nth:").value_or(0);
    entry.program.edit(faulty).properties = {.fail_nth = nth + 1};
  }
  return entry;
}

}  // namespace

ParsedProgram parse_program(const Target& target, std::string_view text, Strictness strictness,
                            std::string_view name) {
  if (text.size() > kMaxProgramTextSize) {
    throw UsageError(fmt::format("{}:1:1: larger than the limit of {} MiB for a program", name,
                                 kMaxProgramTextSize >> 20));
  }
  ParsedProgram out;
  ProgramParser parser(target);
  std::string_view above;  // The comment on the line before.
  const auto keep_apart = [&](std::string_view next) {
    if (const std::string_view comment = std::exchange(above, next); !comment.empty()) {
      out.comments.emplace_back(comment);
    }
  };
  text = without_bom(text);
  for (size_t number = 1; !text.empty(); ++number) {
    Line line(take_line(text), name, number, strictness);
    const bool is_call = !line.rest().empty() && line.peek() != '#';
    if (is_call) {
      parser.add_call(line);
    }
    if (line.accept("#") || !is_call) {
      keep_apart(line.rest());
    }
    if (is_call) {
      out.call_comments.emplace_back(std::exchange(above, {}));
    }
  }
  keep_apart({});
  out.program = std::move(parser).finish();
  return out;
}

// A program may have the marker in a comment or a string; a log has it on a line that is neither.
bool is_log(std::string_view text) {
  for (text = without_bom(text); !text.empty();) {
    const std::string_view line = take_until(text, '\n');
    const size_t marker = line.find(kLogMarker);
    if (marker != std::string_view::npos && marker < line.find_first_of("#'")) {
      return true;
    }
  }
  return false;
}

std::vector<LogEntry> parse_log(const Target& target, std::string_view log) {
  std::vector<LogEntry> entries;
  for (size_t start = 0, end = 0; start < log.size(); start = end) {
    const size_t marker = log.find(kLogMarker, log.find('\n', start));
    end = marker == std::string_view::npos ? log.size() : log.rfind('\n', marker) + 1;
    if (LogEntry entry = read_log_entry(target, log, start, end); !entry.program.empty()) {
      entries.push_back(std::move(entry));
    }
  }
  return entries;
}

}  // namespace sluice::prog
