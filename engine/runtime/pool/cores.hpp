// How much of the machine a pool takes by default.
#pragma once

#include <cstdint>

#include "engine/platform/topology.hpp"

namespace jink::pool {

// How many of `cores` can be busy at once within a container's CPU quota. At least 1.
std::uint32_t within_quota(const platform::CpuSet& cores, const platform::Topology& topology);

// Counts the caller. Half of the fast cores are left to the host, but a second core always gets a worker.
std::uint32_t default_threads(const platform::Topology& topology);

// Where workers run: on the performance cores if the CPU has two kinds and those are enough, and otherwise anywhere.
platform::CpuSet default_affinity(const platform::Topology& topology, std::uint32_t threads);

}  // namespace jink::pool
