// One batch on its way through a plan: the cursor that whole runs, slices and other threads all use.
#pragma once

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
};

// A workspace is all that a batch writes besides the host's outputs:
//
//     the table of places | an arena for each row | a spare row for each row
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
  std::uint32_t units_left() const { return step().binding.units - unit_; }
  std::uint32_t rows() const { return call_.rows; }
  std::size_t end_row() const { return first_row_ + call_.rows; }

  // Runs more units of the current step, and moves on after its last.
  void run_units(std::uint32_t count, linalg::FloatMode& mode);

  // Runs all that is left.
  void finish(linalg::FloatMode& mode);

  // Runs only the first units of the current step, and moves on as if every repeat had a count of 1.
  void rehearse_step(std::uint32_t count);

 private:
  void draw_inputs();
  void aim();
  void spread_units(std::uint32_t count, linalg::FloatMode& mode);
  void notify(bool done, linalg::FloatMode& mode) const;
  void deliver_shared_outputs() const;

  const Request* request_;
  const plan::Plan* plan_;
  Place* places_;
  std::size_t first_row_;
  std::uint32_t unit_;
  kernels::Draws draws_;
  kernels::Call call_;
  plan::Walk walk_;
};

// What a jink_step_event is the front of.
struct StepEvent : jink_step_event {
  const jink_model* model;
  const kernels::Call* call;
};

}  // namespace jink::runtime
