// The kind through which a runner shows its pool. The result is JSON (json.hpp).
#pragma once

#include <boost/describe/class.hpp>
#include <cstdint>
#include <string>
#include <vector>

// No payload. Result: a PoolStatus.
#define SLUICE_MACHINES_STATUS "machines.status/1"

namespace sluice {

struct MachineStatus {
  uint32_t slot = 0;
  // "booting", "serving", "leased", "draining" (before a reboot), "examining" (after a failure) or
  // "waiting" (before another try to boot).
  std::string state;
  double seconds = 0;  // In this state.
  double rate = 0;     // Requests answered per second.
  uint64_t boots = 0;
  std::string last_failure;
  std::string console;  // Its last lines, as the guest printed them.
};
BOOST_DESCRIBE_STRUCT(MachineStatus, (), (slot, state, seconds, rate, boots, last_failure, console))

struct PoolStatus {
  std::vector<MachineStatus> machines;
  uint64_t waiting_leases = 0;
};
BOOST_DESCRIBE_STRUCT(PoolStatus, (), (machines, waiting_leases))

}  // namespace sluice
