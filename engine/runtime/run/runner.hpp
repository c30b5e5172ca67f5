// The state of one run at a time. It is one block: this struct, the planner's tables, the buffers, then the workspace.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/runtime/run/batch.hpp"
#include "engine/runtime/run/run_lengths.hpp"

namespace jink::runtime {

enum class Phase : std::uint8_t {
  idle,
  begun,    // Checked, with nothing done yet.
  paused,   // `batch` is open.
  running,  // Inside a call, as a step callback or another thread would find it.
};

}  // namespace jink::runtime

struct jink_runner {
  jink::runtime::Phase phase = jink::runtime::Phase::idle;
  jink::runtime::Request request;
  std::span<jink::runtime::Place> buffers;
  bool buffers_are_apart = false;  // Whether that is known of these very addresses, from the last run.
  std::byte* workspace = nullptr;
  std::uint64_t runs = 0;  // The default tick.
  jink::plan::Planner planner;

  jink::runtime::RunLengths lengths;

  // For a run in slices.
  std::uint64_t work_left = 0;  // Not yet granted.
  std::uint64_t credit = 0;     // Granted, but less than the next unit's work. It outlasts a run that ends early.
  jink::runtime::Batch batch;

  jink::runtime::Outcome outcome;

  // Room for the arguments of the run that warms.
  std::span<jink_input> made_up_inputs;
  std::span<jink_output> made_up_outputs;

  jink::Block block;
};

namespace jink::runtime {

// Fails unless the runner is there, and has no run.
[[nodiscard]] jink_status check_idle(const jink_runner* runner, jink_error* error);

// The work of one row of the run that was begun last. It is an estimate where the data decide the work.
inline std::uint64_t row_work(const jink_runner& runner) {
  const jink_model& model = *runner.request.model;
  return model.has_lengths ? std::max<std::uint64_t>(runner.lengths.row_work(), 1) : model.info.work;
}

// Where a paused run stands.
struct Position {
  std::size_t step = 0;
  std::uint64_t unit_work = 0;  // The credit that it needs to move at all.
  std::uint32_t units_left = 0;
};

Position position_of(const jink_runner& runner);

}  // namespace jink::runtime
