// What a guest sends, through the runner's end of the protocol.
#include <numeric>

#include "plugins/runner/wire.hpp"
#include "sluice/exec.hpp"

namespace {

using namespace sluice;

// Reads all that a result points to, for the sanitizers to check.
uint64_t touch(const sluice_call_result& call) {
  uint64_t sum = std::accumulate(call.cover, call.cover + call.cover_count, uint64_t{0});
  sum = std::accumulate(call.signal, call.signal + call.signal_count, sum);
  for (const sluice_comparison& comparison : comparisons_of(call)) {
    sum += comparison.first;
  }
  return sum;
}

void read_frame(const runner::Frame& frame, runner::Greeting& guest) {
  if (frame.type == SLUICE_WIRE_READY) {
    guest = runner::read_ready(frame);
  } else if (frame.type == SLUICE_WIRE_PROGRESS) {
    runner::read_progress(frame);
  } else if (frame.type == SLUICE_WIRE_FATAL) {
    runner::read_fatal(frame);
  } else {
    const Execution execution(Result::success(runner::read_result(frame, guest, 0).result));
    [[maybe_unused]] volatile uint64_t sum = touch(execution.raw().remote);
    for (const sluice_call_result& call : execution.calls()) {
      sum = touch(call);
    }
    sum = std::hash<std::string_view>()(execution.output());
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::string_view stream(reinterpret_cast<const char*>(data), size);
  runner::Greeting guest;
  guest.info.objects.push_back({.name = "vmlinux", .address = 0, .size = 1ULL << 63});
  try {
    while (const auto frame = runner::take_frame(stream)) {
      read_frame(*frame, guest);
    }
  } catch (const runner::ProtocolError&) {
    return 0;
  }
  return 0;
}
