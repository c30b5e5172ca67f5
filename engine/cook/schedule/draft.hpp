// A program whose steps still refer to buffers that have no address.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/cook/schedule/program.hpp"
#include "engine/cook/schedule/view.hpp"
#include "kernels/primitives.hpp"

namespace jink::graph {

using Words = std::vector<std::int32_t>;

struct Buffer {
  Space space;
  std::uint32_t index;  // Which input or output.
  Type type;
  Extent count;          // Of its elements.
  std::int64_t bytes;    // At the longest.
  std::size_t depth;     // How many repeats are around its whole life.
  bool is_kept = false;  // It is a part of the kept state, in the output's space.
  Blob blob;             // For weights.
};

class Draft {
 public:
  std::vector<Buffer> buffers;
  std::vector<Step> steps;  // An operand's index is that of its buffer.
  std::string name;         // For the steps that follow.
  std::size_t depth = 0;    // How many repeats are open.

  View allocate(Type type, const Shape& shape, const Order& order);
  View port(Space space, std::size_t index, Type type, const Shape& shape);
  View keep(Type type, const Shape& shape, const Order& order);  // A buffer in the kept state.
  View weights(Tensor tensor, BlobLayout layout = BlobLayout::dense);

  void emit(kernels::Primitive primitive, int outputs, const std::vector<View>& operands, Words parameters = {});

  // The same, for a primitive that has a struct of parameters.
  template <class Parameters, kernels::Primitive Kind = Parameters::primitive>
  void emit(const Parameters& parameters, int outputs, const std::vector<View>& operands) {
    emit(Kind, outputs, operands, kernels::words_of(parameters));
  }

  // A step that needs no kernel.
  void emit(Control control, const std::vector<View>& operands);

  // Gives the repeat or guard at that index all the steps after it, or removes it if there are none.
  void end_region(std::size_t step);

  // Does nothing where the two are the same.
  void copy(const View& to, const View& from);

  // A dense copy in the given order.
  View rearrange(const View& from, const Order& order);

 private:
  std::vector<StepOperand> operands_of(const std::vector<View>& views) const;
};

// Binds the outputs to the caller's buffers, drops unused weights, and lays out the arena and the kept state.
Program finish(Draft draft, const Graph& graph);

}  // namespace jink::graph
