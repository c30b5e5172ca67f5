// One batch on its way through a plan: the cursor that whole runs, slices and other threads all use.
//
// A batch runs a step as one or more *pieces*, each a kernel call on neighbouring rows. Usually one piece has all the
// rows. A step that depends on a computed length has a piece for each row. Rows that have failed, or that sit out a
// region, are in no piece: if row 2 of 5 has left a loop, the loop's steps have the pieces 0-1 and 3-4.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/runtime/model.hpp"
#include "engine/runtime/plan/walk.hpp"
#include "linalg/float_mode.hpp"

namespace jink::runtime {

// Row r lies at `base + r * row_stride`.
struct Place {
  std::byte* base;
  std::ptrdiff_t row_stride;
};

// The first row of a run that failed. Batches on several threads may report to it.
struct Outcome {
  static constexpr std::size_t no_row = SIZE_MAX;

  void report(std::size_t row, const jink_error& cause);

  std::size_t failed_row = no_row;
  std::atomic<bool> busy = false;
  jink_error error;
};

// A run that has been checked.
struct Request {
  const jink_model* model = nullptr;
  std::size_t rows = 0;

  // For each port. One with no base lives in the workspace. So does an output with no stride, which is the single row
  // that serves all, until it is copied out at the end.
  const Place* buffers = nullptr;
  bool draws_inputs = false;
  bool shares_outputs = false;

  kernels::Draws draws;
  jink_executor* executor = nullptr;
  jink_step_callback on_step = nullptr;
  void* on_step_context = nullptr;

  // The rest is read only where the model tracks its rows.
  format::Sizes sizes;
  const std::int64_t* lengths = nullptr;  // What each row starts with.
  std::byte* const* kept_rows = nullptr;  // As `begin` takes them.
  std::int64_t* row_lengths = nullptr;    // These two are the host's, or null.
  jink_status* row_statuses = nullptr;
  Outcome* outcome = nullptr;

  std::size_t port_bytes(std::size_t port) const {
    return sizes.port_bytes ? sizes.port_bytes[port] : model->ports[port].row_bytes;
  }
};

// A workspace is all that a batch writes besides the host's outputs:
//
//     the table of places | an arena for each row | a spare row for each row | what tracks the rows, if anything does
std::uint64_t workspace_bytes(const jink_model& model, std::uint32_t rows);

// Where the spare rows start, in the workspace of a batch with this many rows.
std::byte* spare_rows(const jink_model& model, std::uint32_t rows, std::byte* workspace);

// The thread must be in Jink's floating-point mode, which it leaves for an executor or a step callback.
class Batch {
 public:
  void open(const Request& request, plan::Choice choice, std::size_t first_row, std::byte* workspace);

  bool done() const { return walk_.done(); }
  const plan::BoundStep& step() const { return walk_.step(); }
  std::size_t step_index() const { return static_cast<std::size_t>(&step() - plan_->steps.data()); }
  std::uint32_t rows() const { return rows_; }
  std::size_t end_row() const { return first_row_ + rows_; }

  // Runs all that is left.
  void finish(linalg::FloatMode& mode);

  // Goes on to the next piece, unless one is under way. False if the batch is done.
  bool find_piece();

  // Of the piece under way. Its units are charged so that they add up to exactly its work.
  std::uint32_t units_left() const { return piece_.binding.units - piece_.next_unit; }
  std::uint64_t work_left() const { return piece_.work_left; }
  std::uint64_t unit_work() const { return (piece_.work_left - 1) / std::max(units_left(), 1U) + 1; }

  // Runs more of its units, and returns their work.
  std::uint64_t run_units(std::uint32_t count, linalg::FloatMode& mode);

  // Runs only the first units of the current step, and only if it is batched. Moves on without entering any region.
  void rehearse_step(std::uint32_t count);

 private:
  friend plan::Walk;

  struct Row {
    static constexpr std::uint32_t active = 0, failed = UINT32_MAX;

    std::uint32_t waits_at;  // One of those two, or the depth of the region that the row sits out.
    std::uint64_t work;      // Of the steps whose work no load could check.
  };

  struct Piece {
    std::uint32_t first_row = 0;  // Between pieces, where to look for the next.
    std::uint32_t rows = 0;       // 0 between pieces.
    std::uint32_t next_unit = 0;
    std::uint64_t work_left = 0;
    kernels::Binding binding{};
    const void* prepared = nullptr;  // Null if no kernel runs.
  };

  friend std::uint64_t workspace_bytes(const jink_model& model, std::uint32_t rows);

  // batch.cpp: opening, and running kernels.
  void draw_inputs();
  void aim(std::span<const plan::Operand> operands, std::uint32_t first_row);
  void select_rows(std::uint32_t first, std::uint32_t count);
  void run_plain_steps();
  void open_piece();
  void end_step();
  void spread_units(std::uint32_t count, linalg::FloatMode& mode);
  void notify(bool done, linalg::FloatMode& mode) const;
  void deliver_shared_outputs() const;

  // rows.cpp: all that treats a row by itself.
  void track_rows(std::byte* memory);
  void take_in_kept_state();
  void locate_kept_state(std::uint32_t row);
  bool is_active(std::uint32_t row) const { return active_ == rows_ || tracked_[row].waits_at == Row::active; }
  std::int64_t* lengths_of(std::uint32_t row) const { return lengths_ + row * request_->model->lengths.size(); }
  format::Sizes sizes_of(std::uint32_t row) const;
  const schema::Step& source_of(const plan::BoundStep& bound) const;
  bool aim_by_reaches(const plan::BoundStep& bound, std::uint32_t row);
  bool aim_by_view(const plan::BoundStep& bound, const format::StepView& view, std::uint32_t row);
  bool aim_at_row(const plan::BoundStep& bound, std::uint32_t row);
  bool charge(std::uint32_t row, std::uint64_t work);
  void open_row_piece();
  void prepare_row_piece();
  void fail_row(std::uint32_t row, const jink_error& cause);
  void fail_step(std::uint32_t row, const plan::BoundStep& bound, const char* fault);

  // control.cpp: the steps that need no kernel.
  void run_control();
  void run_control_for(std::uint32_t row);
  void check_index(std::uint32_t row);
  bool set_length(std::uint32_t row, const format::Control& control, std::int64_t value);
  void check_conditions(std::uint32_t row, const format::Control& control);
  bool makes_pass(std::uint32_t row, const plan::BoundStep& head);
  bool admit_each(const plan::BoundStep& head);
  void recall_rows();

  // For the walk.
  bool admit(const plan::BoundStep& head) {
    const format::Control& control = head.step->control();
    return control.is_plain_repeat ? walk_.iteration() < control.max_count && active_ != 0 : admit_each(head);
  }
  void leave() {
    if (active_ != rows_) recall_rows();
  }

  const Request* request_;
  const plan::Plan* plan_;
  Place* places_;
  std::size_t first_row_;
  std::uint32_t rows_;
  std::uint32_t active_;  // How many of them.
  Piece piece_;
  kernels::Draws draws_;
  kernels::Call call_;

  // In the workspace, where the model tracks its rows.
  Row* tracked_;
  std::int64_t* lengths_;
  std::byte* row_room_;  // For the prepared block of a piece whose shapes are its row's own.

  plan::Walk walk_;
};

// What a jink_step_event is the front of.
struct StepEvent : jink_step_event {
  const schema::Step* source;
  format::Sizes sizes;
  const kernels::Call* call;
};

}  // namespace jink::runtime
