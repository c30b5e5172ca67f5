// A group: the agents whose requests a crowd's runner is working on, as one run.
//
// All agents of a group have observations of the same shapes. Agents in neighbouring slots run where they lie, unless
// the run may pause or fail. Any others run on copies of their rows, and the results are copied back when the run ends.
// So between two calls no agent is ever half updated: it can be observed, saved or removed, even while its run is
// paused, and a request that fails changes nothing.
//
// Kept state may be many megabytes, so it is never copied. The run updates it where it lies, and the group backs up
// only the few bytes at its start that take a run back.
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

// How far budgets have paid for a run.
struct Progress {
  std::uint64_t work_paid = 0;
  std::uint64_t work_left = 0;  // Where the data decide the work, this is only the most that may be left.
};

class Group {
 public:
  void lay_out(const jink_model& model, std::uint32_t capacity, const RowLayout& layout, Carver& carver);

  // Chooses the next group: the oldest request, and those of the same frame that have its shapes. Returns how many,
  // which is the same on every machine, and readies the runner for their lengths. Requests whose shapes the model
  // refuses fail here, so the result is 0 only if the queue has become empty. The group must not be active.
  std::uint32_t choose(jink_crowd& crowd);

  // Takes the first `rows` of those from the queue. One of the next four functions must follow.
  void take(jink_crowd& crowd, std::uint32_t rows);

  // Runs the group and answers its requests.
  void run_whole(jink_crowd& crowd, jink_executor* executor);

  // The same from inside one of the executor's tasks: the run stays on this thread, and other threads may only help.
  void run_on_this_thread(jink_crowd& crowd, jink_executor* executor);

  // The same where the data decide the work. Returns how much less than `work_left` the run needed.
  std::uint64_t run_and_count(jink_crowd& crowd, jink_executor* executor);

  // Starts a run in slices, and does none of it yet.
  void begin(jink_crowd& crowd, Noise noise);

  // Pays `work` more, and does that share of the run. If that ends the run, it answers the requests. Where the data
  // decide the work, it then returns the part of `work` that was not needed. Otherwise it returns 0.
  std::uint64_t resume(jink_crowd& crowd, std::uint64_t work, jink_executor* executor);

  // Takes an agent out of the run if it is in it, and puts its request back at the front of the queue. With kept state
  // it recalls all the agents, since the run would go on writing to that one's.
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
    return input_copies_ + row * layout.kept_begin;
  }

  // Copies a state field of an agent as it was before the paused run, if the agent is in one.
  void copy_settled_state(const jink_crowd& crowd, Slot slot, const Field& field, std::byte* to) const;

  // A snapshot holds no inner tensors, so a restored run starts again. But it must end in the same frame as the run
  // that was saved, so it keeps that run's progress, and its slices do more than they are paid for until it has caught
  // up.
  Progress progress() const { return progress_; }
  std::uint64_t work_left() const { return progress_.work_left; }
  void catch_up_to(Progress saved);
  void stop_catching_up(const jink_crowd& crowd);

 private:
  std::uint32_t row_of(Slot slot) const;
  jink_status set_lengths(jink_crowd& crowd, Slot slot, jink_error* error);
  jink_run make_run(jink_crowd& crowd, bool may_pause, Noise noise, jink_executor* executor);
  void begin_run(jink_crowd& crowd, const jink_run& run) const;
  void copy_in(const jink_crowd& crowd);
  void back_up_kept_state(const jink_crowd& crowd, std::uint32_t row);
  void undo_kept_state(const jink_crowd& crowd, std::uint32_t row) const;
  void answer(jink_crowd& crowd);
  void answer_row(jink_crowd& crowd, std::uint32_t row) const;
  void recall_row(jink_crowd& crowd, std::uint32_t row);

  std::uint32_t rows_ = 0;
  std::uint32_t members_ = 0;
  Progress progress_;
  std::uint64_t work_behind_ = 0;  // Paid before a restore, and not yet given to the runner.
  FrameNumber asked_in_ = 0;
  bool neighbours_ = false;  // The slots follow each other.
  bool copied_ = false;      // The run works on the copies.
  Noise noise_;

  std::span<Slot> slots_;
  std::byte* input_copies_ = nullptr;
  std::byte* action_copies_ = nullptr;
  std::byte* undo_rows_ = nullptr;
  std::span<std::byte*> kept_places_;      // For each row, the address of each kept state.
  std::span<const std::int64_t*> shapes_;  // For each input.
  std::span<std::int64_t> lengths_;
  std::span<std::int64_t> row_lengths_;
  std::span<jink_status> row_statuses_;
  std::span<std::uint64_t> keys_;
  std::span<std::uint64_t> ticks_;
  std::span<jink_input> inputs_;
  std::span<jink_output> outputs_;
};

}  // namespace jink::agents
