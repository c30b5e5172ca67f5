// A graph as the runtime sees it: steps over an arena, weights and the caller's buffers.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/cook/graph/graph.hpp"
#include "kernels/kernel.hpp"

namespace jink::graph {

enum class Space : std::uint8_t { arena, weights, input, output };

// Row r of an operand starts at  base + r * row stride + offset + i * iteration_stride,  where i counts the innermost
// repeat around the step. Each row has an arena of its own, and all rows share the weights.
struct StepOperand {
  Space space = Space::arena;
  std::uint32_t index = 0;            // Which blob, input or output.
  std::int64_t offset = 0;            // In bytes.
  std::int64_t iteration_stride = 0;  // In bytes.
  Type type = Type::f32;
  std::vector<kernels::Axis> axes;
};

struct Step {
  kernels::Primitive primitive;
  int outputs = 1;
  std::vector<StepOperand> operands;
  std::vector<std::int32_t> parameters;
  std::string name;
};

enum class BlobLayout : std::uint8_t { dense, panels, quads };

struct Blob {
  Tensor data;
  BlobLayout layout = BlobLayout::dense;
};

// Inputs and outputs are dense, and numbered as in the graph. An output may share its memory with an input of the same
// size in bytes.
struct Program {
  std::vector<Step> steps;
  std::vector<Blob> blobs;       // In the order of first use.
  std::int64_t arena_bytes = 0;  // For one row, and the stride between rows: a multiple of 64.
};

// Chooses each value's layout, packs the weights, and lays out the arena from liveness. Takes any consistent graph,
// optimized or not. A constant is released as soon as it is packed.
Program schedule(Graph graph);

// Runs one row of a graph on the runtime's own kernels. This is how constants are folded.
std::vector<Tensor> evaluate(const Graph& graph, std::span<const Tensor> inputs, const kernels::Draws& draws = {});

}  // namespace jink::graph
