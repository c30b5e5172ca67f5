// Making a pool, and adjusting it.
#include <algorithm>
#include <array>
#include <new>

#include "engine/platform/status.hpp"
#include "engine/runtime/pool/cores.hpp"
#include "engine/runtime/pool/pool.hpp"

using namespace jink;
using namespace jink::pool;
using platform::Failure;

namespace {

constexpr std::uint32_t max_spin_us = 1'000'000;
constexpr std::uint32_t default_submitted = 256;
constexpr std::uint32_t max_submitted = 65'536;

jink_status check_wait(const jink_wait_options& wait, jink_error* error) {
  if (!jink_wait_policy_name(wait.policy)) return fail(error, JINK_ERROR_ARGUMENT, {"there is no such wait policy"});
  if (wait.spin_us > max_spin_us) {
    return fail(error, JINK_ERROR_ARGUMENT, {"spin_us is ", wait.spin_us, ", and must be at most ", max_spin_us});
  }
  if (!(wait.cpu_allowance >= 0 && wait.cpu_allowance <= 1)) {
    return fail(error, JINK_ERROR_ARGUMENT, {"cpu_allowance is a share of a core, and must be from 0 to 1"});
  }
  return check_reserved(wait.reserved, "jink_wait_options", error);
}

jink_status check_options(const jink_pool_options& options, jink_error* error) {
  if (const jink_status status = check_reserved(options.reserved, "jink_pool_options", error)) return status;
  if (const jink_status status = TaskBoard::check(options.threads, options.workspace_bytes, error)) return status;
  if (options.max_submitted > max_submitted) {
    return fail(error, JINK_ERROR_ARGUMENT,
                {"max_submitted is ", options.max_submitted, ", and must be at most ", max_submitted});
  }
  return check_wait(options.wait, error);
}

void apply_wait(jink_pool& pool, const jink_wait_options& wait) {
  const WaitSettings defaults;
  pool.spin = wait.spin_us != 0 ? wait.spin_us * platform::microsecond : defaults.spin;
  pool.allowance = wait.cpu_allowance != 0 ? wait.cpu_allowance : defaults.allowance;
  pool.policy = wait.policy;
  for (Worker& worker : pool.workers) worker.interrupt();
}

// Only a preference, so a system that refuses it is left to place the workers itself.
void unpin(jink_pool& pool) {
  for (Worker& worker : pool.workers) static_cast<void>(worker.set_affinity(pool.default_affinity));
}

jink_status start_workers(jink_pool& pool, Worker* room, const jink_pool_options& options, jink_error* error) {
  const std::uint32_t count = options.threads - 1;
  for (std::uint32_t index = 0; index < count; ++index) {
    new (room + index) Worker(pool, {index, count}, options.name ? options.name : "jink");
  }
  pool.workers = {room, count};
  for (Worker& worker : pool.workers) {
    if (const Failure failure = worker.start(); failure != Failure::none) {
      return fail(error, JINK_ERROR_SYSTEM, {"cannot start ", count, " threads: ", platform::describe(failure)});
    }
  }
  unpin(pool);
  return JINK_OK;
}

jink_status status_of(Failure failure) {
  return failure == Failure::unsupported ? JINK_ERROR_UNSUPPORTED : JINK_ERROR_SYSTEM;
}

// Gives one host thread at a time the use of the workers' threads.
class ThreadsLock {
 public:
  explicit ThreadsLock(const jink_pool& pool) : locked_(pool.threads_locked) {
    while (locked_.exchange(1, std::memory_order_acquire) != 0) platform::wait_while(locked_, 1);
  }
  ~ThreadsLock() {
    locked_.store(0, std::memory_order_release);
    platform::wake_all(&locked_);
  }
  ThreadsLock(const ThreadsLock&) = delete;
  ThreadsLock& operator=(const ThreadsLock&) = delete;

 private:
  std::atomic<std::uint32_t>& locked_;
};

jink_status fail_inherited(jink_error* error) {
  return fail(error, JINK_ERROR_ORDER, {"the pool's workers stayed in the parent of a fork: create another pool"});
}

}  // namespace

const char* jink_wait_policy_name(jink_wait_policy policy) {
  static constexpr std::array names = {"paced", "spin", "yield", "block", "hybrid"};
  return static_cast<std::size_t>(policy) < names.size() ? names[static_cast<std::size_t>(policy)] : nullptr;
}

jink_status jink_pool_create(const jink_pool_options* given, jink_pool** pool, jink_error* error) {
  if (!pool) return fail_null(error, "pool");
  *pool = nullptr;
  const platform::Topology topology = platform::read_topology();
  jink_pool_options options = given ? *given : jink_pool_options{};
  if (options.threads == 0) options.threads = default_threads(topology);
  if (options.max_submitted == 0) options.max_submitted = default_submitted;
  if (const jink_status status = check_options(options, error)) return status;

  std::byte* worker_room = nullptr;
  const auto lay_out = [&](jink_pool& object, Carver& carver) {
    worker_room = carver.take_bytes((options.threads - 1) * sizeof(Worker), alignof(Worker));
    object.submissions.lay_out(carver, options.max_submitted);
    object.board.lay_out(carver, object, options.threads, options.workspace_bytes);
  };
  InBlock<jink_pool> made;
  if (const jink_status status = create_in_block(options.allocator, "a pool", lay_out, made, error)) return status;
  made->oversubscribed = options.threads > topology.allowed.count();
  made->default_affinity = default_affinity(topology, options.threads);
  apply_wait(*made, options.wait);
  if (const jink_status status = start_workers(*made, reinterpret_cast<Worker*>(worker_room), options, error)) {
    return status;
  }
  *pool = made.release();
  return JINK_OK;
}

void jink_pool_destroy(jink_pool* pool) { DestroyInBlock()(pool); }

jink_executor* jink_pool_executor(jink_pool* pool) { return pool; }

jink_status jink_pool_set_wait(jink_pool* pool, const jink_wait_options* given, jink_error* error) {
  if (!pool) return fail_null(error, "pool");
  const jink_wait_options wait = given ? *given : jink_wait_options{};
  if (const jink_status status = check_wait(wait, error)) return status;
  apply_wait(*pool, wait);
  return JINK_OK;
}

jink_status jink_pool_expect(jink_pool* pool, const jink_model* model, size_t rows, uint32_t delay_us,
                             jink_error* error) {
  if (!pool || !model) return fail_null(error, pool ? "model" : "pool");
  const std::size_t slot = pool->slot_for(*model);
  if (slot == no_slot) return JINK_OK;
  const Nanoseconds now = platform::now();
  pool->warm_models.history(slot).announce(now + delay_us * platform::microsecond, cost_of(*model, rows));
  for (Worker& worker : pool->workers) worker.notify(slot, HistoryChange::announcement, now);
  return JINK_OK;
}

jink_status jink_pool_set_priority(jink_pool* pool, jink_priority priority, jink_error* error) {
  if (!pool) return fail_null(error, "pool");
  if (priority < JINK_PRIORITY_NORMAL || priority > JINK_PRIORITY_REALTIME) {
    return fail(error, JINK_ERROR_ARGUMENT, {"there is no such priority"});
  }
  if (pool->is_inherited()) return fail_inherited(error);
  const ThreadsLock lock(*pool);
  for (Worker& worker : pool->workers) {
    const Failure failure = worker.set_priority(static_cast<platform::Priority>(priority));
    if (failure == Failure::none) continue;
    return fail(error, status_of(failure), {"cannot set the workers' priority: ", platform::describe(failure)});
  }
  return JINK_OK;
}

jink_status jink_pool_pin(jink_pool* pool, const uint32_t* cpus, size_t count, jink_error* error) {
  if (!pool || (!cpus && count != 0)) return fail_null(error, pool ? "cpus" : "pool");
  if (pool->is_inherited()) return fail_inherited(error);
  const ThreadsLock lock(*pool);
  if (count == 0) unpin(*pool);
  for (std::size_t index = 0; count != 0 && index < pool->workers.size(); ++index) {
    const std::uint32_t cpu = cpus[index % count];
    const Failure failure = pool->workers[index].set_affinity(platform::CpuSet(1) << cpu);
    if (failure == Failure::none) continue;
    unpin(*pool);
    const char* cause =
        failure == Failure::refused ? "there is none, or this process may not use it" : platform::describe(failure);
    return fail(error, status_of(failure), {"cannot pin a worker to processor ", cpu, ": ", cause});
  }
  return JINK_OK;
}

jink_status jink_pool_describe(const jink_pool* pool, jink_pool_stats* stats) {
  if (!pool || !stats) return JINK_ERROR_ARGUMENT;
  *stats = {.threads = 1};
  if (pool->is_inherited()) return JINK_OK;
  const ThreadsLock lock(*pool);
  stats->threads += static_cast<std::uint32_t>(pool->workers.size());
  for (const Worker& worker : pool->workers) worker.add_totals(*stats);
  return JINK_OK;
}
