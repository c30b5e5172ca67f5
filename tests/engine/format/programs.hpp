// A cooked file made by hand, so that a test can break any one thing in it.
#pragma once

#include <string>

#include "engine/cook/schedule/write.hpp"
#include "tests/support/samples/samples.hpp"

namespace jink::test {

// Copies x[3][4] to the arena, and then a line at a time to y[3][4], last line first. Copies the weights to z[4].
struct HandMade {
  enum StepIndex : std::uint8_t { stage, loop, line, constant };

  graph::Program program{
      .steps = {copy("stage", floats(graph::Space::arena, 0, 12), floats(graph::Space::input, 0, 12)),
                graph::control_step(graph::Repeat{.steps = 1, .count = 3}, {}, "loop"),
                copy("line", floats(graph::Space::output, 0, 4, 0, 16), floats(graph::Space::arena, 0, 4, 32, -16)),
                copy("constant", floats(graph::Space::output, 1, 4), floats(graph::Space::weights, 0, 4))},
      .blobs = {{graph::Tensor::from_floats({4}, {5, 6, 7, 8})}},
      .arena_bytes = 64};

  cook::Signature signature{.inputs = {{.name = "x", .shape = {3, 4}}},
                            .outputs = {{.name = "y", .shape = {3, 4}}, {.name = "z", .shape = {4}}},
                            .metadata = {{"author", "a test"}}};

  cook::Bytes write() const { return cook::write(program, signature); }

  static graph::StepOperand floats(graph::Space space, std::uint32_t index, std::int32_t count, std::int64_t offset = 0,
                                   std::int64_t iteration_stride = 0) {
    return {space, index, offset, iteration_stride, graph::Type::f32, {{count, 1}}};
  }

  static graph::Step copy(std::string name, const graph::StepOperand& to, const graph::StepOperand& from) {
    return {.primitive = kernels::Primitive::copy, .operands = {to, from}, .name = std::move(name)};
  }
};

}  // namespace jink::test
