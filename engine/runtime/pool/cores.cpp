#include "engine/runtime/pool/cores.hpp"

#include <algorithm>

#include "engine/platform/status.hpp"
#include "engine/runtime/isa.hpp"
#include "linalg/cpu.hpp"
#include "linalg/features.hpp"

namespace jink::pool {
namespace {

// Models that fit a frame have too few units in a step for more.
constexpr std::uint32_t most_default_threads = 8;

}  // namespace

std::uint32_t within_quota(const platform::CpuSet& cores, const platform::Topology& topology) {
  const auto count = static_cast<double>(cores.count());
  return static_cast<std::uint32_t>(std::max(1.0, topology.quota > 0 ? std::min(count, topology.quota) : count));
}

std::uint32_t default_threads(const platform::Topology& topology) {
  if (within_quota(topology.cores, topology) < 2) return 1;
  return std::clamp(within_quota(topology.performance_cores, topology) / 2, 2U, most_default_threads);
}

platform::CpuSet default_affinity(const platform::Topology& topology, std::uint32_t threads) {
  const bool two_kinds = topology.performance_cores != topology.cores;
  return two_kinds && topology.performance_cores.count() >= threads ? topology.performance_cores : topology.allowed;
}

}  // namespace jink::pool

using namespace jink;

jink_status jink_cpu_describe(jink_cpu_info* info) {
  if (!info) return JINK_ERROR_ARGUMENT;
  const platform::Topology topology = platform::read_topology();
  const linalg::IsaChoice choice = linalg::choose_isa();
  *info = {.isa = runtime::to_public(choice.id),
           .isa_reason = choice.reason,
           .logical_cores = static_cast<std::uint32_t>(topology.allowed.count()),
           .physical_cores = static_cast<std::uint32_t>(topology.cores.count()),
           .performance_cores = static_cast<std::uint32_t>(topology.performance_cores.count()),
           .usable_cores = pool::within_quota(topology.cores, topology),
           .cache_bytes = {topology.l1_bytes, topology.l2_bytes, topology.l3_bytes}};
  compose(info->name, {linalg::cpu_name().data()});
  const linalg::Features features = linalg::read_features();
  const auto word = [](bool present, const char* name) { return present ? name : ""; };
  compose(info->features,
          {features.neon ? "neon" : "sse2", word(features.fma, " fma"), word(features.f16c, " f16c"),
           word(features.avx2, " avx2"), word(features.avx512, " avx512f"), word(features.vnni, " avx512vnni"),
           word(features.dot_products, features.neon ? " dotprod" : " avxvnni")});
  return JINK_OK;
}
