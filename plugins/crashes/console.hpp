// Console text as lines, without what printk, dmesg and syslog put in front of them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace sluice::crashes {

// How surely a line is the kernel's. What a program writes to the console has no mark.
enum class Mark { none, time, caller };

struct Line {
  size_t offset = 0;
  std::string_view raw;
  std::string_view message;  // Keeps its indentation.
  std::string_view caller;   // "T32" for a task, "C0" for an interrupt, or empty.
  Mark mark = Mark::none;

  std::string_view unindented() const;
};

class Lines {
 public:
  explicit Lines(std::string_view text, size_t offset = 0) : text_(text), offset_(offset) {}

  std::optional<Line> next();

 private:
  std::string_view text_;
  size_t offset_;
};

// Undoes what terminals, mail and web pages do to a log on its way into a file.
std::string as_printed(std::string log);

// The best mark that any line of `text` has.
Mark best_mark(std::string_view text);

// The whole lines in the last `limit` bytes.
std::string_view tail(std::string_view text, size_t limit);

}  // namespace sluice::crashes
