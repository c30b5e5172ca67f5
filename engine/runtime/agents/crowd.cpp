// Making a crowd, and adding, resetting and removing its agents.
#include "engine/runtime/agents/crowd.hpp"

#include <algorithm>
#include <cstring>

#include "engine/runtime/run/executor.hpp"

namespace jink::agents {
namespace {

constexpr std::size_t max_capacity = std::size_t{1} << 24;
constexpr std::size_t max_row_bytes = std::size_t{1} << 31;

}  // namespace

jink_status ModelParts::create(const jink_model& model, std::size_t capacity, const jink_crowd_options& options,
                               jink_error* error) {
  std::uint64_t row_bytes = 0;
  for (std::size_t port = 0; port < model.tensors.size(); ++port) {
    const jink_tensor_info& tensor = model.tensors[port];
    if (port < model.input_count || tensor.state_partner == JINK_NONE) row_bytes += round_up(tensor.row_bytes + 1, 256);
  }
  if (row_bytes > std::min(max_row_bytes, PTRDIFF_MAX / 4 / capacity)) {
    return fail(error, JINK_ERROR_LIMIT, {"an agent's inputs and outputs are too large, at ", row_bytes, " bytes"});
  }
  if (const jink_status status = layout.create(model, options.allocator, error)) return status;

  // A batch never has more rows than the crowd has agents. The runner refuses a count that is past its limit.
  std::size_t batch_rows = options.max_batch_rows != 0 ? options.max_batch_rows : runtime::default_batch_rows(model);
  if (batch_rows <= JINK_MAX_PLAN_ROWS) batch_rows = std::min(batch_rows, capacity);
  const jink_runner_options runner_options{.allocator = options.allocator,
                                           .strategy = options.strategy,
                                           .max_batch_rows = static_cast<std::uint32_t>(batch_rows)};
  jink_runner* made = nullptr;
  if (const jink_status status = jink_runner_create(&model, &runner_options, &made, error)) return status;
  runner.reset(made);

  const auto lay_out = [&](Carver carver) {
    times.per_step_work = carver.take<MeasuredTimes::PerStepWork>(std::max<std::size_t>(model.info.step_count, 1));
    group.lay_out(model, static_cast<std::uint32_t>(capacity), layout, carver);
    return carver.size();
  };
  if (const jink_status status = model_block.allocate(options.allocator, lay_out(Carver()), "a crowd", error)) {
    return status;
  }
  lay_out(Carver(model_block.data()));
  return JINK_OK;
}

jink_status allocate_action_rows(const RowLayout& layout, std::size_t capacity, const jink_allocator& allocator,
                                 Block& rows, jink_error* error) {
  if (const jink_status status = rows.allocate(allocator, capacity * layout.action_row_bytes, "a crowd", error)) {
    return status;
  }
  std::ranges::fill(rows.bytes(), std::byte{0});
  return JINK_OK;
}

jink_status fail_unknown(jink_error* error, std::uint64_t id) {
  return fail(error, JINK_ERROR_UNKNOWN_AGENT, {"the crowd has no agent ", id});
}

Slot add_agent(jink_crowd& crowd, std::uint64_t id) {
  const Slot slot = crowd.index.add(id);
  crowd.ticks[slot] = 0;
  std::memset(crowd.input_row(slot), 0, crowd.layout.state_begin);
  reset_agent(crowd, slot);
  return slot;
}

void reset_agent(jink_crowd& crowd, Slot slot) {
  const RowLayout& layout = crowd.layout;
  crowd.group.recall(crowd, slot);
  std::memset(crowd.input_row(slot) + layout.state_begin, 0, layout.input_row_bytes - layout.state_begin);
  std::memset(crowd.action_row(slot) + layout.flags_begin, 0, layout.action_row_bytes - layout.flags_begin);
}

}  // namespace jink::agents

using namespace jink;
using namespace jink::agents;

jink_crowd::~jink_crowd() {
  if (entry.scheduler) jink_scheduler_remove(entry.scheduler, this, nullptr);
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

  ModelParts parts;
  if (const jink_status status = parts.create(*model, capacity, options, error)) return status;
  const auto lay_out = [&](jink_crowd& made, Carver& carver) {
    const auto slots = static_cast<std::uint32_t>(capacity);
    made.index.lay_out(slots, carver);
    made.queue.lay_out(slots, static_cast<std::uint32_t>(parts.layout.observations.fields.size()), carver);
    made.ticks = carver.take<std::uint64_t>(slots);
    made.sorted_ids = carver.take<std::uint64_t>(slots);
    made.input_rows = take_rows(carver, slots, parts.layout.input_row_bytes);
  };
  InBlock<jink_crowd> made;
  if (const jink_status status = create_in_block(options.allocator, "a crowd", lay_out, made, error)) return status;
  if (const jink_status status =
          allocate_action_rows(parts.layout, capacity, options.allocator, made->action_rows, error)) {
    return status;
  }

  static_cast<ModelParts&>(*made) = std::move(parts);
  made->options = options;
  made->noise = {.seed = options.seed, .off = options.noise_off};
  made->index.clear();
  *crowd = made.release();
  return JINK_OK;
}

void jink_crowd_destroy(jink_crowd* crowd) { DestroyInBlock()(crowd); }

jink_status jink_crowd_describe(const jink_crowd* crowd, jink_crowd_info* info) {
  if (!crowd || !info) return JINK_ERROR_ARGUMENT;
  *info = {.model = &crowd->model(),
           .capacity = crowd->index.capacity(),
           .agents = crowd->index.size(),
           .waiting = crowd->waiting(),
           .heap_bytes = crowd->block.bytes().size() + crowd->action_rows.bytes().size() +
                         crowd->model_block.bytes().size() + crowd->layout.block.bytes().size() +
                         crowd->runner->block.bytes().size()};
  return JINK_OK;
}

jink_status jink_crowd_set_noise(jink_crowd* crowd, uint64_t seed, bool noise_off) {
  if (!crowd) return JINK_ERROR_ARGUMENT;
  crowd->noise = {.seed = seed, .off = noise_off};
  return JINK_OK;
}

jink_status jink_crowd_add(jink_crowd* crowd, uint64_t id, jink_error* error) {
  if (!crowd) return fail_null(error, "crowd");
  if (crowd->index.find(id) != no_slot) {
    return fail(error, JINK_ERROR_DUPLICATE_AGENT, {"the crowd already has an agent ", id});
  }
  if (crowd->index.size() == crowd->index.capacity()) {
    return fail(error, JINK_ERROR_FULL, {"the crowd is full, at its capacity of ", crowd->index.capacity()});
  }
  add_agent(*crowd, id);
  return JINK_OK;
}

jink_status jink_crowd_remove(jink_crowd* crowd, uint64_t id, jink_error* error) {
  if (const jink_status status = jink_crowd_withdraw(crowd, id, error)) return status;
  crowd->index.remove(id);
  return JINK_OK;
}

jink_status jink_crowd_reset(jink_crowd* crowd, uint64_t id, jink_error* error) {
  Slot slot = no_slot;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  reset_agent(*crowd, slot);
  return JINK_OK;
}

jink_status jink_crowd_reset_all(jink_crowd* crowd) {
  if (!crowd) return JINK_ERROR_ARGUMENT;
  crowd->group.recall_all(*crowd);
  crowd->index.for_each([crowd](std::uint64_t, Slot slot) { reset_agent(*crowd, slot); });
  return JINK_OK;
}

size_t jink_crowd_list(const jink_crowd* crowd, uint64_t* ids, size_t capacity) {
  if (!crowd) return 0;
  if (ids && capacity >= crowd->index.size()) {
    std::uint64_t* end = ids;
    crowd->index.for_each([&end](std::uint64_t id, Slot) { *end++ = id; });
    std::sort(ids, end);
  }
  return crowd->index.size();
}

jink_status jink_crowd_describe_agent(const jink_crowd* crowd, uint64_t id, jink_agent_info* info, jink_error* error) {
  Slot slot = no_slot;
  if (!info) return fail_null(error, "info");
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  *info = {.tick = crowd->ticks[slot],
           .waiting = crowd->queue.has_request(slot) || crowd->group.holds(slot),
           .has_actions = crowd->has_actions(slot),
           .status = crowd->queue.is_unfinished(slot) ? JINK_ERROR_UNWRITTEN : crowd->status(slot)};
  return JINK_OK;
}
