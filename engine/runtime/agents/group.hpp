// A group: the agents whose requests a crowd's runner is working on, as one run.
//
// Agents in neighbouring slots that run in one go run where they lie. Any others run on copies of their rows, and so
// does every run that may pause. The results are copied back when the run ends. So between two calls no agent is ever
// half updated: it can be observed, saved or removed, even while its run is paused.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/runtime/agents/request_queue.hpp"
#include "engine/runtime/agents/row_layout.hpp"
#include "jink/agents.h"

namespace jink::agents {

// A snapshot has room for a paused run of this many rows.
inline constexpr std::uint32_t most_paused_rows = 16;

// What a run draws its random numbers from, besides each agent's id and tick.
struct Noise {
  std::uint64_t seed = 0;
  bool off = false;
};

class Group {
 public:
  void lay_out(const jink_model& model, std::uint32_t capacity, const RowLayout& layout, Carver& carver);

  // The most requests that `take` can take now. It is the same on every machine.
  std::uint32_t most_rows(const jink_crowd& crowd) const;

  // Takes requests from the front of the queue. One of the next three functions must follow.
  void take(jink_crowd& crowd, std::uint32_t rows);

  // Runs the group and answers its requests.
  void run_whole(jink_crowd& crowd, jink_executor* executor);

  // The same from inside one of the executor's tasks: the run stays on this thread, and other threads may only help.
  void run_on_this_thread(jink_crowd& crowd, jink_executor* executor);

  // Starts a run in slices, and does none of it yet.
  void begin(jink_crowd& crowd, Noise noise);

  // Takes `work` off `work_left`, and does that share of the run. When none is left, it answers the requests.
  void resume(jink_crowd& crowd, std::uint64_t work, jink_executor* executor);

  // Takes an agent out of the run if it is in it, and puts its request back at the front of the queue.
  void recall(jink_crowd& crowd, Slot slot);
  void recall_all(jink_crowd& crowd);

  bool active() const { return rows_ != 0; }  // Between two calls of the API, this means that its run is paused.
  std::uint32_t rows() const { return rows_; }
  std::uint32_t members() const { return members_; }  // The rows whose agents have not been recalled.
  bool holds(Slot slot) const { return row_of(slot) != rows_; }
  std::span<const Slot> slots() const { return slots_.first(rows_); }  // `no_slot` for a row that was recalled.
  FrameNumber asked_in() const { return asked_in_; }                   // Of its oldest request.

  // What a paused run started with.
  Noise noise() const { return noise_; }
  const std::byte* copied_inputs(std::uint32_t row, const RowLayout& layout) const {
    return input_copies_ + row * layout.input_row_bytes;
  }

  // The work that budgets must still pay before the requests are answered. Normally it equals the work that the runner
  // has left. But a snapshot holds no inner tensors, so a restored run starts again, with its saved `work_left`. Its
  // slices then do more than they are charged, and it ends in the same frame as the run that was saved.
  std::uint64_t work_left() const { return work_left_; }
  void set_work_left(std::uint64_t work) { work_left_ = work; }

 private:
  std::uint32_t row_of(Slot slot) const;
  jink_run make_run(jink_crowd& crowd, bool may_pause, Noise noise, jink_executor* executor);
  void copy_in(const jink_crowd& crowd);
  void answer(jink_crowd& crowd);

  std::uint32_t rows_ = 0;
  std::uint32_t members_ = 0;
  std::uint64_t work_left_ = 0;
  FrameNumber asked_in_ = 0;
  bool neighbours_ = false;  // The slots follow each other.
  bool copied_ = false;      // The run works on the copies.
  Noise noise_;

  std::span<Slot> slots_;
  std::byte* input_copies_ = nullptr;
  std::byte* action_copies_ = nullptr;
  std::span<std::uint64_t> keys_;
  std::span<std::uint64_t> ticks_;
  std::span<jink_input> inputs_;
  std::span<jink_output> outputs_;
};

}  // namespace jink::agents
