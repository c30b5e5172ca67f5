// A crowd is one block: this struct, then an array for each thing that an agent has, indexed by slot.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/platform/status.hpp"
#include "engine/runtime/agents/driver.hpp"
#include "engine/runtime/agents/group.hpp"
#include "engine/runtime/agents/layout.hpp"
#include "engine/runtime/agents/queue.hpp"
#include "engine/runtime/agents/roster.hpp"
#include "engine/runtime/agents/seat.hpp"
#include "engine/runtime/agents/snapshot.hpp"
#include "engine/runtime/run/runner.hpp"
#include "jink/agents.h"

struct jink_crowd {
  ~jink_crowd();

  jink_runner& runner() const { return *driver.runner; }
  const jink_model& model() const { return *runner().request.model; }
  std::byte* row(jink::agents::Slot slot) const { return rows + slot * layout.row_bytes; }
  std::size_t waiting() const { return queue.size() + group.members(); }

  jink::agents::Roster roster;
  jink::agents::Layout layout;
  jink::agents::Queue queue;
  jink::agents::Stamp now = 0;  // What a new request is stamped with. The scheduler moves it on.

  std::byte* rows = nullptr;
  std::span<std::uint64_t> ticks;
  std::span<bool> has_actions;

  jink::agents::Group group;
  jink::agents::Seat seat;
  jink::agents::SnapshotLayout snapshots;
  jink_crowd_options options{};
  jink::agents::Driver driver;
  jink::Block block;
};

namespace jink::agents {

[[nodiscard]] jink_status fail_unknown(jink_error* error, std::uint64_t id);

// Fails for a null crowd and for an unknown id.
[[nodiscard]] inline jink_status find_agent(const jink_crowd* crowd, std::uint64_t id, Slot& slot, jink_error* error) {
  if (!crowd) return fail_null(error, "crowd");
  slot = crowd->roster.find(id);
  return slot != no_slot ? JINK_OK : fail_unknown(error, id);
}

// Fails if an agent that has asked has left an observation unwritten.
[[nodiscard]] jink_status check_written(const jink_crowd& crowd, jink_error* error);

// For an id that is absent, where there is room. The agent's state and tick are zero.
Slot admit(jink_crowd& crowd, std::uint64_t id);

// Zeroes the agent's state and forgets its actions. If it is in a paused run, it waits for a new one instead.
void reset(jink_crowd& crowd, Slot slot);

}  // namespace jink::agents
