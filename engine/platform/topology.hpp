// The processors that this process may use.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>

namespace jink::platform {

inline constexpr std::uint32_t max_cpus = 1024;
using CpuSet = std::bitset<max_cpus>;

struct Topology {
  CpuSet allowed;            // The logical processors that threads may run on. Never empty.
  CpuSet cores;              // One of those for each physical core.
  CpuSet performance_cores;  // The cores that are not efficiency cores. Never empty.
  double quota = 0;          // The cores' worth of time that a container grants, or 0 where there is no limit.

  // The data caches of a performance core, or 0 where unknown.
  std::size_t l1_bytes = 0;
  std::size_t l2_bytes = 0;
  std::size_t l3_bytes = 0;
};

// Asks the system each time, which may read files: not for a real-time thread.
Topology read_topology();

}  // namespace jink::platform
