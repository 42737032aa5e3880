// Sources and Executors, and their passage through the ABI in both directions.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "sluice/abi/flow.h"
#include "sluice/request.hpp"

namespace sluice {

class Executor {
 public:
  virtual ~Executor() = default;
  virtual void submit(Request request) = 0;
};

class Source {
 public:
  struct Listener {
    std::function<void()> wake;
    std::function<void(std::string_view report)> end;
  };

  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  // A request, or an empty one. After an empty one the Source owes a wake() when it has work.
  virtual Request next() = 0;

  // Sets the one consumer, which is told at once of an end that came before. Within a plugin the
  // listener is called inline, perhaps from next() itself.
  void listen(Listener listener);

 protected:
  void wake();
  // Only the first call counts.
  void end(std::string_view report = {});
  // Passes on the wake-ups and the end of a Source that this one wraps.
  void follow(Source& inner);

 private:
  Listener listener_;
  std::optional<std::string> report_;
};

// The table through which another plugin submits to `executor`: how a machine or a lease is
// handed out. An exception from submit() is dropped along with the request.
sluice_executor expose(Executor& executor);

// An Executor of another plugin. `owner`, if given, keeps it alive: a machine or a lease.
class ForeignExecutor final : public Executor {
 public:
  explicit ForeignExecutor(sluice_executor table, Data owner = {})
      : table_(table), owner_(std::move(owner)) {}
  void submit(Request request) override { table_.submit(table_.self, request.release()); }

 private:
  sluice_executor table_;
  Data owner_;
};

}  // namespace sluice
