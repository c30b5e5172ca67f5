// A crowd: an array for each thing that an agent has, indexed by the agent's slot, and a runner for its model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/platform/status.hpp"
#include "engine/runtime/agents/agent_index.hpp"
#include "engine/runtime/agents/budget.hpp"
#include "engine/runtime/agents/group.hpp"
#include "engine/runtime/agents/request_queue.hpp"
#include "engine/runtime/agents/row_layout.hpp"
#include "engine/runtime/agents/scheduler.hpp"
#include "engine/runtime/run/runner.hpp"
#include "jink/agents.h"

namespace jink::agents {

// The parts of a crowd that depend on its model. A reload replaces them all.
struct ModelParts {
  [[nodiscard]] jink_status create(const jink_model& model, std::size_t capacity, const jink_crowd_options& options,
                                   jink_error* error);

  const jink_model& model() const { return *runner->request.model; }

  InBlock<jink_runner> runner;
  RowLayout layout;
  MeasuredTimes times;
  Block model_block;  // Holds the arrays of the times and the group.
  Group group;
};

// The requests that have failed in the current run or frame.
struct Failures {
  std::size_t count = 0;
  jink_error first{};
};

}  // namespace jink::agents

struct jink_crowd : jink::agents::ModelParts {
  using Slot = jink::agents::Slot;

  ~jink_crowd();

  std::byte* input_row(Slot slot) const { return input_rows + slot * layout.input_row_bytes; }
  std::byte* action_row(Slot slot) const { return action_rows.data() + slot * layout.action_row_bytes; }
  bool has_actions(Slot slot) const { return action_row(slot)[layout.answered_flag] != std::byte{0}; }
  jink_status status(Slot slot) const { return static_cast<jink_status>(action_row(slot)[layout.status_byte]); }
  std::size_t waiting() const { return queue.size() + queue.unfinished_count() + group.members(); }

  jink::agents::FrameNumber frame = 0;
  jink::agents::SchedulerEntry entry;
  jink::agents::RequestQueue queue;
  jink::agents::AgentIndex index;

  std::byte* input_rows = nullptr;
  jink::Block action_rows;
  std::span<std::uint64_t> ticks;
  std::span<std::uint64_t> sorted_ids;  // Scratch space for saving.

  jink::agents::Noise noise;
  jink::agents::Failures failures;
  jink_crowd_options options{};
  jink::Block block;  // Holds this struct and its other arrays.
};

namespace jink::agents {

// Zeroing the rows also has the system commit their pages now, and not in the middle of a frame.
inline std::byte* take_rows(Carver& carver, std::size_t rows, std::size_t row_bytes) {
  carver.take_bytes(0, JINK_ALIGNMENT);
  return carver.take<std::byte>(rows * row_bytes).data();
}

[[nodiscard]] jink_status allocate_action_rows(const RowLayout& layout, std::size_t capacity,
                                               const jink_allocator& allocator, Block& rows, jink_error* error);

[[nodiscard]] jink_status fail_unknown(jink_error* error, std::uint64_t id);

// Fails for a null crowd and for an unknown id.
[[nodiscard]] inline jink_status find_agent(const jink_crowd* crowd, std::uint64_t id, Slot& slot, jink_error* error) {
  if (!crowd) return fail_null(error, "crowd");
  slot = crowd->index.find(id);
  return slot != no_slot ? JINK_OK : fail_unknown(error, id);
}

// Notes that the agent's request has failed. The request must have left the queue.
void note_failure(jink_crowd& crowd, Slot slot, jink_status status, const char* cause);

// Fails with the first of the crowd's failures. If there is none, it names an agent whose request is unfinished.
[[nodiscard]] jink_status fail_unanswered(const jink_crowd& crowd, jink_error* error);

// The id must be absent, and there must be room. The agent's state and tick are zero.
Slot add_agent(jink_crowd& crowd, std::uint64_t id);

// Zeroes the agent's state and forgets its actions. If it is in a paused run, it waits for a new one instead.
void reset_agent(jink_crowd& crowd, Slot slot);

}  // namespace jink::agents
