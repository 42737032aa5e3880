#include "coverage.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "sluice/kinds/code.h"

namespace sluice::simulator {
namespace {

constexpr uint32_t kFaultPlaces = 3;

// Zeros stand in for what is missing.
template <class T>
T peek(std::string_view bytes, size_t offset = 0) {
  T value{};
  bytes.substr(std::min(offset, bytes.size())).copy(reinterpret_cast<char*>(&value), sizeof(T));
  return value;
}

uint64_t mix(uint64_t first, uint64_t second) {
  const uint64_t product = (first ^ std::rotl(second + 1, 23)) * 0x9e3779b97f4a7c15;
  return product ^ (product >> 29);
}

uint32_t point(uint64_t first, uint64_t second) { return mix(first, second) % kCoveragePoints; }

}  // namespace

uint32_t Coverage::run(std::string_view code, const sluice_exec_options& options,
                       std::string& frame) {
  const uint32_t calls = peek<sluice_code_header>(code).calls;
  const size_t table = frame.size();
  frame.resize(table + (calls + 1) * sizeof(sluice_wire_call));
  makers_.assign(std::min<uint32_t>(peek<sluice_code_header>(code).slots, SLUICE_MAX_SLOTS), 0);
  code.remove_prefix(sizeof(sluice_code_header));
  uint64_t prepared = 0;
  for (uint32_t index = 0; index < calls;) {
    const auto op = peek<sluice_op>(code);
    const std::string_view operation = code.substr(0, op.size);
    code.remove_prefix(operation.size());
    if (op.code != SLUICE_OP_CALL && !operation.empty()) {
      prepared += op.size;
      continue;
    }
    trace(operation, std::exchange(prepared, 0));
    const bool skipped = (options.skip_calls >> index & 1) != 0;
    const sluice_wire_call call =
        report(options.collect & (skipped ? uint32_t{SLUICE_COLLECT_NEW_SIGNAL} : ~0U), frame);
    std::memcpy(&frame[table + index++ * sizeof(call)], &call, sizeof(call));
  }
  return calls;
}

void Coverage::trace(std::string_view operation, uint64_t bytes_before) {
  const auto call = peek<sluice_op_call>(operation);
  const size_t name_at = sizeof(call) + call.argument_count * sizeof(sluice_code_value);
  const uint64_t self = mix(mix(call.number, peek<uint64_t>(operation, name_at)),
                            peek<uint64_t>(operation, name_at + sizeof(uint64_t)));
  trace_.points = {point(self, 0), point(self, 1), point(~self, std::bit_width(bytes_before))};
  trace_.comparisons.clear();
  trace_.faulted = call.fail_nth > 0 && call.fail_nth <= kFaultPlaces;
  if (trace_.faulted) {
    trace_.points.push_back(point(self, 1 + call.fail_nth));
  }
  for (size_t index = 0; index < call.argument_count; ++index) {
    const auto argument =
        peek<sluice_code_value>(operation, sizeof(call) + index * sizeof(sluice_code_value));
    const uint64_t place = mix(self, 100 + index);
    if (argument.kind == SLUICE_VALUE_SLOT && argument.slot < makers_.size()) {
      trace_.points.push_back(point(place, makers_[argument.slot] % 4));
      continue;
    }
    const uint64_t magic = static_cast<uint32_t>(place);
    trace_.points.push_back(
        point(~place, argument.value == magic ? 99 : std::bit_width(argument.value) / 16));
    trace_.comparisons.push_back({magic, argument.value,
                                  static_cast<uint32_t>(kTextStart + point(place, 0) * kPointSize),
                                  8, 1});
  }
  if (call.slot < makers_.size()) {
    makers_[call.slot] = self;
  }
}

sluice_wire_call Coverage::report(uint32_t collect, std::string& frame) {
  sluice_wire_call call{.flags = SLUICE_CALL_STARTED | SLUICE_CALL_FINISHED,
                        .traced = static_cast<uint32_t>(trace_.points.size())};
  call.flags |= trace_.faulted ? SLUICE_CALL_FAULT_INJECTED : 0;
  std::vector<uint32_t>& points = trace_.points;
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  if ((collect & SLUICE_COLLECT_COVER) != 0) {
    call.cover_count = points.size();
    for (const uint32_t covered : points) {
      append_bytes(frame, kTextStart + covered * kPointSize);
    }
  }
  if ((collect & SLUICE_COLLECT_COMPARISONS) != 0) {
    call.comparison_count = trace_.comparisons.size();
    for (const sluice_comparison& comparison : trace_.comparisons) {
      append_bytes(frame, comparison);
    }
  }
  for (const uint32_t covered : points) {
    const bool fresh = (collect & SLUICE_COLLECT_NEW_SIGNAL) != 0 && !sent_[covered];
    if (fresh || (collect & SLUICE_COLLECT_ALL_SIGNAL) != 0) {
      sent_[covered] = sent_[covered] || fresh;
      ++call.signal_count;
      append_bytes(frame, static_cast<uint32_t>(kTextStart + covered * kPointSize));
    }
  }
  frame.append(call.signal_count % 2 * sizeof(uint32_t), '\0');
  return call;
}

}  // namespace sluice::simulator
