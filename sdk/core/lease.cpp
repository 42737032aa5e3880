#include "sluice/lease.hpp"

#include "sluice/json.hpp"

namespace sluice {

Future<Result> LeasedMachine::wait(std::chrono::milliseconds time) {
  const ExecOptions options{.timeout_ms = static_cast<uint32_t>(time.count())};
  return submit(exec_request(*context_, SLUICE_EXEC_WAIT, {}, options));
}

Task<LeasedMachine> lease_machine(Context& context, Executor& queue, std::string expected_title) {
  Future<Result> asking = submit(context, queue, lease_request(context, std::move(expected_title)));
  const Result granted = co_await asking;
  if (!granted.ok()) {
    throw std::runtime_error(fmt::format("no machine can be leased: {}", granted.reason()));
  }
  co_return LeasedMachine(context, granted.data);
}

std::optional<Crash> crash_of(const Execution& execution) {
  const std::string_view filed = view(execution.raw().crash);
  return filed.empty() ? std::nullopt : std::optional(from_json<Crash>(filed));
}

}  // namespace sluice
