// The agents whose requests the crowd's runner is working on.
//
// Neighbouring agents that run in one go run where they lie. Any others run on copies of their rows, and a run that may
// pause always does. So between calls every agent is whole: it can be observed, saved or removed, and the run's results
// arrive all at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/runtime/agents/queue.hpp"
#include "engine/runtime/model.hpp"
#include "jink/agents.h"

namespace jink::agents {

class Group {
 public:
  void lay_out(const jink_model& model, std::uint32_t capacity, std::size_t row_bytes, Carver& carver);

  // The most that `take` can take now. It is the same on every machine.
  std::uint32_t most_rows(const jink_crowd& crowd) const;

  // Takes requests from the front of the queue, to be run whole or to be begun.
  void take(jink_crowd& crowd, std::uint32_t rows);

  // If the executor refuses the run, the requests go back to the queue.
  [[nodiscard]] jink_status run_whole(jink_crowd& crowd, jink_executor* executor, jink_error* error);

  // The same from inside one of the executor's tasks, where the run stays on this thread and may only spread.
  void run_here(jink_crowd& crowd, jink_executor* executor);

  void begin(jink_crowd& crowd);
  void resume(jink_crowd& crowd, std::uint64_t work, jink_executor* executor);

  // Takes an agent out of the run if it is in it, and puts its request back into the queue.
  void recall(jink_crowd& crowd, Slot slot);
  void recall_all(jink_crowd& crowd);

  bool paused() const { return rows_ != 0; }
  std::uint32_t rows() const { return rows_; }
  std::uint32_t members() const { return members_; }  // The rows whose agents have not been recalled.
  bool holds(Slot slot) const { return position_of(slot) != rows_; }
  Stamp since() const { return since_; }  // Of its oldest request.

 private:
  std::uint32_t position_of(Slot slot) const;
  jink_run make_run(jink_crowd& crowd, bool may_pause, jink_executor* executor);
  void copy_in(const jink_crowd& crowd);
  void deliver(jink_crowd& crowd);

  std::span<Slot> slots_;  // `no_slot` for a row that was recalled.
  std::uint32_t rows_ = 0;
  std::uint32_t members_ = 0;
  Stamp since_ = 0;
  bool neighbours_ = false;
  bool copied_ = false;

  std::byte* copies_ = nullptr;
  std::span<std::uint64_t> keys_;
  std::span<std::uint64_t> ticks_;
  std::span<jink_input> inputs_;
  std::span<jink_output> outputs_;
};

}  // namespace jink::agents
