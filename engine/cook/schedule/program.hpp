// A graph as the runtime sees it: steps over an arena, weights and the caller's buffers.
//
// Sizes are extents, so they may depend on lengths. A *given* length comes with the run, and is the same for all rows.
// A *computed* one is set by a step, for each row, and is at its minimum until then. A step that depends on a computed
// length runs a row at a time. A step with an empty operand is skipped.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "engine/cook/graph/extent.hpp"
#include "engine/cook/graph/graph.hpp"
#include "kernels/kernel.hpp"

namespace jink::graph {

enum class Space : std::uint8_t { arena, weights, input, output };

struct StepAxis {
  Extent extent;
  Extent stride;  // In elements.

  bool operator==(const StepAxis&) const = default;
};

// Row r of an operand starts at  base + r * row stride + offset + i * iteration_stride,  where i counts the innermost
// repeat around the step. Each row has an arena of its own, and all rows share the weights.
struct StepOperand {
  Space space = Space::arena;
  std::uint32_t index = 0;      // Which blob, input or output.
  Extent offset = 0;            // In bytes.
  Extent iteration_stride = 0;  // In bytes.
  Type type = Type::f32;
  std::vector<StepAxis> axes;

  bool operator==(const StepOperand&) const = default;
};

// ---- Steps that need no kernel. They act on each row by itself. A row that fails one stops there, and the other rows
// go on. ----

// A region: the next `steps` steps run `count` times.
//
// It may have one operand, a bool that says whether the row goes on. That is read before each pass, the first included,
// and moves with this repeat's own iteration. Nothing runs for a row that has left, so its values stay as they are.
struct Repeat {
  std::uint32_t steps = 0;
  Extent count = 1;
  std::optional<std::uint32_t> passes;  // A computed length, from 0, that always holds the passes finished so far.
  bool count_is_bound = false;          // The bool is read once more after the last pass, and fails the row if true.
};

// A region: the next `steps` steps run only for the rows whose one operand, a bool, is true. In other rows, what they
// would have written holds any bytes. Their operands go on moving with the repeat around the guard.
struct Guard {
  std::uint32_t steps = 0;
};

// Reads its one operand, an integer, into a computed length. A value outside the length's bounds fails the row.
struct SetLength {
  std::uint32_t length = 0;
  bool is_capacity = false;  // Passing the maximum gives JINK_ERROR_FULL, in place of JINK_ERROR_LENGTH.
  std::string text;          // Begins the error's message, if there is any: "the cache is full".
};

// Fails the row unless each integer of its first operand lies in [low, high). A second operand, if there is one, is a
// bool that turns the check off for a row where it is false.
struct CheckIndex {
  Extent low = 0;
  Extent high = 0;
  std::string text;  // Where the index came from: "input 'ids'".
};

// Stores an extent's value in its one operand, an i64.
struct WriteExtent {
  Extent value;
};

using Control = std::variant<std::monostate, Repeat, Guard, SetLength, CheckIndex, WriteExtent>;

struct Step {
  kernels::Primitive primitive = kernels::Primitive::control;
  int outputs = 1;
  std::vector<StepOperand> operands;
  std::vector<std::int32_t> parameters;
  std::string name;
  Control control;  // Set exactly where the primitive is `control`.

  // How many of the following steps are in its region. 0 for a step that is no region.
  std::uint32_t region_steps() const {
    if (const auto* repeat = std::get_if<Repeat>(&control)) return repeat->steps;
    const auto* guard = std::get_if<Guard>(&control);
    return guard ? guard->steps : 0;
  }

  // Does nothing to a step that is no region.
  void set_region_steps(std::uint32_t count) {
    if (auto* repeat = std::get_if<Repeat>(&control)) repeat->steps = count;
    if (auto* guard = std::get_if<Guard>(&control)) guard->steps = count;
  }
};

inline Step control_step(Control control, std::vector<StepOperand> operands = {}, std::string name = {}) {
  const int outputs = std::holds_alternative<WriteExtent>(control) ? 1 : 0;
  return {.outputs = outputs, .operands = std::move(operands), .name = std::move(name), .control = std::move(control)};
}

// ---- The program ----

enum class BlobLayout : std::uint8_t { dense, panels, quads };

struct Blob {
  Tensor data;
  BlobLayout layout = BlobLayout::dense;
};

// Inputs and outputs are numbered as in the graph, and dense at their actual size. The two ends of a state may share
// their memory.
struct Program {
  std::vector<Step> steps;
  std::vector<Blob> blobs;       // In the order of first use.
  std::int64_t arena_bytes = 0;  // For one row at its longest, and the stride between rows: a multiple of 64.
  std::vector<Length> lengths;

  // Of the kept state, if there is any: the last input and the last output. Its first `undo_bytes` hold all but what
  // Append keeps, which a run changes only where those bytes as they were do not look.
  std::int64_t kept_bytes = 0, undo_bytes = 0;

  // Each is checked before the run or, if it has computed lengths, right after the last step that sets one of them.
  std::vector<Condition> conditions;
};

// Chooses each value's layout, packs the weights, and lays out the arena from liveness. Takes any consistent graph,
// optimized or not. A constant is released as soon as it is packed.
Program schedule(Graph graph);

// Cooks a graph and runs one row of it, with the lengths that the inputs have. This is how constants are folded.
std::vector<Tensor> evaluate(const Graph& graph, std::span<const Tensor> inputs, const kernels::Draws& draws = {});

}  // namespace jink::graph
