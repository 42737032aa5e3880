// The programs that a machine ran last. Crashes that RCU or a timer delays come hundreds of
// programs late, so it holds a span of time. No text is made until a crash needs it.
#pragma once

#include <deque>
#include <string>

#include "sluice/context.hpp"

namespace sluice::runner {

class History {
 public:
  struct Entry {
    uint64_t id = 0;
    Duration started{};
    Data exec;  // A sluice_exec.
  };

  // `span` reaches back from the newest program, as long as they take about `memory` bytes.
  History(Duration span, size_t memory) : span_(span), memory_(memory) {}

  // Ids rise.
  void add(Entry entry);
  // Keeps a program that never ended, however old it gets: the kernel may report it much later.
  void pin(Entry entry);

  // As Incident::programs has it.
  std::string log(Duration now) const;
  // The program's text, if it is still known.
  std::string text_of(uint64_t id) const;

 private:
  Duration span_;
  size_t memory_;
  size_t used_ = 0;
  std::deque<Entry> recent_;
  std::deque<Entry> pinned_;
};

}  // namespace sluice::runner
