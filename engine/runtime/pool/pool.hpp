// A pool is one block: this struct, its workers, then the tables and the workspaces.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/platform/allocator.hpp"
#include "engine/platform/topology.hpp"
#include "engine/runtime/pool/queue.hpp"
#include "engine/runtime/pool/roster.hpp"
#include "engine/runtime/pool/team.hpp"
#include "engine/runtime/pool/worker.hpp"

// What a cold caller reads comes first, so that it lies in few lines and pages.
struct jink_pool : jink_executor {
  jink_pool();
  ~jink_pool();

  jink::pool::WaitSettings wait_settings() const;

  // Records a request for the model at `place`, which ends now, and tells the workers if that changes their plans.
  void record(std::size_t place, jink::pool::Nanoseconds start, const jink::pool::Load& load);

  // The model's place in the roster, or `absent` where the pool will not warm it.
  std::size_t admit(const jink_model& model);

  // Does a submitted request on this thread.
  void carry_out(jink::pool::Submission& submission, std::span<std::byte> workspace);

  std::span<jink::pool::Worker> workers;  // Those that have been constructed.
  std::atomic<jink_wait_policy> policy{JINK_WAIT_PACED};
  jink::pool::Roster roster;

  alignas(jink::pool::cache_line) std::atomic<jink::pool::Nanoseconds> spin{0};
  std::atomic<float> allowance{0};
  std::atomic<bool> stopping{false};
  bool crowded = false;  // There are more threads than processors.

  // Work that sleeping workers could have shared, since the last pause in it.
  alignas(jink::pool::cache_line) std::atomic<float> unshared_cycles{0};
  std::atomic<jink::pool::Nanoseconds> last_unshared{0};

  jink::pool::Team team;
  jink::pool::Queue queue;
  jink::platform::CpuSet unpinned;  // Where workers run unless the host pins them.
  jink::Block block;
};

namespace jink::pool {

Load load_of(const jink_model& model, std::size_t rows);

}  // namespace jink::pool
