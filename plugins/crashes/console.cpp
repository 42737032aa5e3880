#include "console.hpp"

#include <algorithm>

#include "pattern.hpp"

namespace sluice::crashes {
namespace {

// printk's records are shorter than this, and a prefix is well within the other.
constexpr size_t kLongestLine = 2048;
constexpr size_t kLongestPrefix = 256;
constexpr size_t kNowhere = std::string_view::npos;

bool is_number(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

bool is_caller(std::string_view field) {
  return (field.starts_with('T') || field.starts_with('C')) && is_number(field.substr(1));
}

// "3.758724", or dmesg's "Sat Jan  2 08:57:55 2027".
bool is_time(std::string_view field) {
  const size_t dot = field.find('.');
  if (dot != kNowhere) {
    return is_number(field.substr(0, dot)) && is_number(field.substr(dot + 1));
  }
  return field.size() == 24 && field[13] == ':' && field[16] == ':' && is_number(field.substr(20));
}

// Takes "[ field]" off the front of `text`, if `accept` likes the field.
std::string_view take_field(std::string_view& text, bool (*accept)(std::string_view)) {
  const size_t end = text.starts_with('[') ? text.substr(0, 32).find(']') : kNowhere;
  if (end == kNowhere || !accept(without_indent(text.substr(1, end - 1)))) {
    return {};
  }
  const std::string_view field = without_indent(text.substr(1, end - 1));
  text.remove_prefix(end + 1);
  return field;
}

// printk's stamp may follow anything: a syslog header, a level, a prompt, or a program's output.
bool strip_stamp(Line& line) {
  const std::string_view head = line.raw.substr(0, kLongestPrefix);
  for (size_t at = head.find('['); at != kNowhere; at = head.find('[', at + 1)) {
    std::string_view rest = line.raw.substr(at);
    const bool timed = !take_field(rest, is_time).empty();
    if (rest.starts_with(" [")) {
      rest.remove_prefix(1);
    }
    line.caller = take_field(rest, is_caller);
    if (timed || !line.caller.empty()) {
      line.mark = line.caller.empty() ? Mark::time : Mark::caller;
      line.message = rest.substr(rest.starts_with(' ') ? 1 : 0);
      return true;
    }
  }
  return false;
}

void strip_prefix(Line& line) {
  line.message = line.raw;
  if (strip_stamp(line)) {
    return;
  }
  constexpr std::string_view kSyslogTag = " kernel:";
  const std::string_view head = line.raw.substr(0, kLongestPrefix);
  const size_t tag = head.find(kSyslogTag);
  const size_t level = head.starts_with('<') ? head.find('>') : kNowhere;
  if (tag != kNowhere && head.substr(0, tag).find(": ") == kNowhere) {
    line.mark = Mark::time;
    line.message.remove_prefix(std::min(tag + kSyslogTag.size() + 1, line.raw.size()));
  } else if (head.starts_with("kernel: ")) {
    line.message.remove_prefix(kSyslogTag.size());
  } else if (level != kNowhere && is_number(head.substr(1, level - 1))) {
    line.message.remove_prefix(level + 1);
  }
}

}  // namespace

std::string_view Line::unindented() const { return without_indent(message); }

std::optional<Line> Lines::next() {
  if (offset_ >= text_.size()) {
    return std::nullopt;
  }
  const size_t end = std::min(text_.find('\n', offset_), text_.size());
  Line line{offset_, text_.substr(offset_, std::min(end - offset_, kLongestLine))};
  line.raw = line.raw.substr(0, line.raw.find_last_not_of(" \t\r") + 1);
  line.raw.remove_prefix(std::min(line.raw.find_first_not_of('\r'), line.raw.size()));
  offset_ = end + 1;
  strip_prefix(line);
  return line;
}

std::string as_printed(std::string log) {
  // Among lines that end in LF, a CR is only text that the kernel quotes.
  if (log.find('\n') == kNowhere) {
    std::ranges::replace(log, '\r', '\n');
  }
  RE2::GlobalReplace(&log, Pattern(R"(\x1b\[[0-9;]*m)").expression(), "");  // dmesg's colours.
  RE2::GlobalReplace(&log, Pattern(R"(\xc2\xa0)").expression(), " ");       // No-break spaces.
  return log;
}

Mark best_mark(std::string_view text) {
  Mark best = Mark::none;
  Lines lines(text);
  for (auto line = lines.next(); line && best != Mark::caller; line = lines.next()) {
    best = std::max(best, line->mark);
  }
  return best;
}

std::string_view tail(std::string_view text, size_t limit) {
  if (text.size() <= limit) {
    return text;
  }
  const size_t newline = text.find('\n', text.size() - limit - 1);
  return text.substr(newline == kNowhere ? text.size() - limit : newline + 1);
}

}  // namespace sluice::crashes
