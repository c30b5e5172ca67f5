// What a scheduler keeps for each of its crowds. It lies in the crowd, so a scheduler needs no capacity.
#pragma once

#include <cstdint>

#include "engine/runtime/agents/queue.hpp"
#include "jink/agents.h"

namespace jink::agents {

// A piece of a crowd's work: a new group that runs whole, the first slice of a new group, or a further slice.
struct Turn {
  std::uint32_t new_rows = 0;  // 0 for a further slice.
  bool sliced = false;
  std::uint64_t work = 0;
  std::uint64_t cost = 0;  // In the budget's unit, as expected.
};

struct Seat {
  jink_scheduler* scheduler = nullptr;
  jink_crowd* next = nullptr;

  // The paused group's claim to go on, and the work that it has yet to be given turns for.
  Stamp paused_since = 0;
  std::uint64_t work_left = 0;

  // In the current frame.
  std::uint64_t spent = 0;
  std::uint64_t spent_on_slices = 0;
  bool passed = false;  // Its next turn does not fit, so others may use what is left.

  // In the current wave.
  bool has_turn = false;
  Turn turn;

  double group_time = 0;  // Of the group's turns so far.
};

}  // namespace jink::agents
