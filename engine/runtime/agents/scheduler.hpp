// The scheduler shares a frame's budget between crowds.
//
// It hands the budget out in *turns*. In one turn a crowd runs a group of requests whole, or one slice of a run that is
// too large for what is left. The next turn always goes to the crowd whose request has waited for the most frames.
// Between equals it goes to the crowd that has had least of this frame, and then to the one that was added first.
//
// Turns are collected into a *wave* until some crowd would get its second. Then the wave is run, side by side if there
// are threads. Every choice is made before the wave starts, so threads never change one. Where the data decide a
// model's work, nobody knows beforehand what its turn will use, so that turn is the last of its wave.
//
// An example. A fish costs 10 units of work, a boss costs 250, and the budget is 100. Three fish ask in every frame
// unless they still wait, and the boss asks once. The fish were added first.
//
//     frame 1   3 fish (30), then a slice of the boss (70). Its run pauses with 180 left.
//     frame 2   The boss has waited longest. But it had most of frame 1, so it lets this frame's requests go first:
//               3 fish (30), then the boss (70), which has 110 left.
//     frame 3   The same again, and the boss has 40 left.
//     frame 4   3 fish (30), and the boss is answered (40).
//
// Had the fish used all of frame 2, the boss would have gone first in frame 3. So neither can starve the other.
#pragma once

#include <cstdint>

#include "engine/runtime/agents/budget.hpp"
#include "engine/runtime/agents/request_queue.hpp"
#include "jink/agents.h"

namespace jink::agents {

// Where a paused run stands among the waiting requests.
struct PausedRank {
  FrameNumber waits_since = 0;  // It counts as a request of this frame,
  bool goes_last = false;       // and comes after the real requests of that frame if this is set.
};

// What a scheduler keeps for each of its crowds. It lies in the crowd, so a scheduler needs no memory for them.
struct SchedulerEntry {
  jink_scheduler* scheduler = nullptr;
  jink_crowd* previous = nullptr;  // These two list the crowds in the order in which they were added.
  jink_crowd* next = nullptr;
  PausedRank paused;

  // The rest has a meaning only during a frame.
  SchedulerEntry* first_child = nullptr;  // These two link the heap of the crowds that want a turn.
  SchedulerEntry* next_sibling = nullptr;
  std::uint64_t priority = 0;  // It grows with the frames that the crowd has waited. The highest goes first.
  std::uint64_t spent = 0;     // In the budget's unit.
  std::uint32_t position = 0;  // In the scheduler's list.
  bool in_wave = false;
  jink_crowd* crowd = nullptr;
  std::uint64_t spent_on_slices = 0;
  std::size_t counted_waiting = 0;  // These two are what the frame's report has from this crowd so far.
  std::size_t counted_failures = 0;
  Turn turn;                      // Its turn in the current wave.
  std::uint64_t unused_work = 0;  // Of that turn, once it has run.
};

}  // namespace jink::agents
