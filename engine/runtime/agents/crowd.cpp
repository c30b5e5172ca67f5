// Making a crowd, and its agents' comings and goings.
#include "engine/runtime/agents/crowd.hpp"

#include <algorithm>
#include <cstring>

namespace jink::agents {
namespace {

constexpr std::size_t max_capacity = std::size_t{1} << 24;
constexpr std::size_t max_row_bytes = std::size_t{1} << 31;

void lay_out(const jink_model& model, std::uint32_t capacity, jink_crowd& crowd, Carver& carver) {
  crowd.layout.lay_out(model, carver);
  crowd.snapshots.lay_out(model, capacity, carver);
  crowd.group.lay_out(model, capacity, crowd.layout.row_bytes, carver);
  crowd.roster.lay_out(capacity, carver);
  crowd.queue.lay_out(capacity, crowd.layout.observation_count, carver);
  crowd.ticks = carver.take<std::uint64_t>(capacity);
  crowd.has_actions = carver.take<bool>(capacity);

  // Zeroing also has the system commit the pages now, and not in the middle of a frame.
  carver.take_bytes(0, JINK_ALIGNMENT);
  crowd.rows = carver.take<std::byte>(capacity * crowd.layout.row_bytes).data();
}

}  // namespace

jink_status fail_unknown(jink_error* error, std::uint64_t id) {
  return fail(error, JINK_ERROR_UNKNOWN_AGENT, {"the crowd has no agent ", id});
}

Slot admit(jink_crowd& crowd, std::uint64_t id) {
  const Slot slot = crowd.roster.add(id);
  crowd.ticks[slot] = 0;
  crowd.has_actions[slot] = false;
  std::memset(crowd.row(slot), 0, crowd.layout.row_bytes);
  return slot;
}

void reset(jink_crowd& crowd, Slot slot) {
  crowd.group.recall(crowd, slot);
  crowd.has_actions[slot] = false;
  std::memset(crowd.row(slot) + crowd.layout.state_begin, 0, crowd.layout.row_bytes - crowd.layout.state_begin);
}

}  // namespace jink::agents

using namespace jink;
using namespace jink::agents;

jink_crowd::~jink_crowd() {
  if (seat.scheduler) jink_scheduler_remove(seat.scheduler, this, nullptr);
}

jink_status jink_crowd_create(const jink_model* model, size_t capacity, const jink_crowd_options* given,
                              jink_crowd** crowd, jink_error* error) {
  const jink_crowd_options options = given ? *given : jink_crowd_options{};
  if (!crowd) return fail_null(error, "crowd");
  *crowd = nullptr;
  if (!model) return fail_null(error, "model");
  if (const jink_status status = check_reserved(options.reserved, "jink_crowd_options", error)) return status;
  if (capacity < 1 || capacity > max_capacity) {
    return fail(error, JINK_ERROR_ARGUMENT, {"a crowd's capacity is from 1 to ", max_capacity});
  }
  if (model->spare_row_bytes > std::min(max_row_bytes, PTRDIFF_MAX / 2 / capacity)) {
    return fail(error, JINK_ERROR_LIMIT,
                {"an agent's inputs and outputs are too large, at ", model->spare_row_bytes, " bytes"});
  }

  Driver driver;
  if (const jink_status status = driver.create(*model, options, error)) return status;
  const auto lay_out_all = [&](jink_crowd& made, Carver& carver) {
    lay_out(*model, static_cast<std::uint32_t>(capacity), made, carver);
  };
  InBlock<jink_crowd> made;
  if (const jink_status status = create_in_block(options.allocator, "a crowd", lay_out_all, made, error)) return status;

  made->options = options;
  made->driver = std::move(driver);
  made->roster.clear();
  made->snapshots.build(*model, made->layout);
  *crowd = made.release();
  return JINK_OK;
}

void jink_crowd_destroy(jink_crowd* crowd) { DestroyInBlock()(crowd); }

jink_status jink_crowd_describe(const jink_crowd* crowd, jink_crowd_info* info) {
  if (!crowd || !info) return JINK_ERROR_ARGUMENT;
  *info = {.model = &crowd->model(),
           .capacity = crowd->roster.capacity(),
           .agents = crowd->roster.size(),
           .waiting = crowd->waiting(),
           .heap_bytes =
               crowd->block.bytes().size() + crowd->runner().block.bytes().size() + crowd->driver.block.bytes().size()};
  return JINK_OK;
}

jink_status jink_crowd_set_noise(jink_crowd* crowd, uint64_t seed, bool noise_off) {
  if (!crowd) return JINK_ERROR_ARGUMENT;
  crowd->options.seed = seed;
  crowd->options.noise_off = noise_off;
  return JINK_OK;
}

jink_status jink_crowd_reload(jink_crowd* crowd, const jink_model* model, jink_error* error) {
  if (!crowd || !model) return fail_null(error, crowd ? "model" : "crowd");
  if (const jink_status status = check_same_signature(crowd->model(), *model, error)) return status;
  Driver driver;
  if (const jink_status status = driver.create(*model, crowd->options, error)) return status;

  crowd->group.recall_all(*crowd);
  crowd->driver = std::move(driver);
  return JINK_OK;
}

jink_status jink_crowd_add(jink_crowd* crowd, uint64_t id, jink_error* error) {
  if (!crowd) return fail_null(error, "crowd");
  if (crowd->roster.find(id) != no_slot) {
    return fail(error, JINK_ERROR_DUPLICATE_AGENT, {"the crowd already has an agent ", id});
  }
  if (crowd->roster.size() == crowd->roster.capacity()) {
    return fail(error, JINK_ERROR_FULL, {"the crowd is full, at its capacity of ", crowd->roster.capacity()});
  }
  admit(*crowd, id);
  return JINK_OK;
}

jink_status jink_crowd_remove(jink_crowd* crowd, uint64_t id, jink_error* error) {
  if (const jink_status status = jink_crowd_withdraw(crowd, id, error)) return status;
  crowd->roster.remove(id);
  return JINK_OK;
}

jink_status jink_crowd_reset(jink_crowd* crowd, uint64_t id, jink_error* error) {
  Slot slot = no_slot;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  reset(*crowd, slot);
  return JINK_OK;
}

jink_status jink_crowd_reset_all(jink_crowd* crowd) {
  if (!crowd) return JINK_ERROR_ARGUMENT;
  crowd->group.recall_all(*crowd);
  crowd->roster.for_each([crowd](std::uint64_t, Slot slot) { reset(*crowd, slot); });
  return JINK_OK;
}

size_t jink_crowd_list(const jink_crowd* crowd, uint64_t* ids, size_t capacity) {
  if (!crowd) return 0;
  if (ids && capacity >= crowd->roster.size()) {
    std::uint64_t* end = ids;
    crowd->roster.for_each([&end](std::uint64_t id, Slot) { *end++ = id; });
    std::sort(ids, end);
  }
  return crowd->roster.size();
}

jink_status jink_crowd_describe_agent(const jink_crowd* crowd, uint64_t id, jink_agent_info* info, jink_error* error) {
  Slot slot = no_slot;
  if (!info) return fail_null(error, "info");
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  *info = {.tick = crowd->ticks[slot],
           .waiting = crowd->queue.holds(slot) || crowd->group.holds(slot),
           .has_actions = crowd->has_actions[slot]};
  return JINK_OK;
}
