// Turns each kind of node into steps. The `emit` overloads are grouped into source files by kind.
#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "engine/cook/schedule/branches.hpp"
#include "engine/cook/schedule/draft.hpp"
#include "engine/cook/schedule/placement.hpp"
#include "kernels/convert.hpp"

namespace jink::graph {

// Some of a convolution's output lines, and the lines of their windows that count.
struct Band {
  std::int64_t first_line, lines;
  std::int64_t first_tap, taps;
};

// The views of a matmul step, before the weights are packed.
struct Product {
  std::size_t group_axes;
  View output;                   // [G..., M..., N]
  View input;                    // [G..., M..., K...]
  View weights;                  // [G..., K..., N]
  std::optional<View> residual;  // Like the output.
  bool channels_by_group;        // Whether each group has its own part of the bias and scale.
  std::vector<Band> bands;       // If any, a step for each. They cut the second M axis and the first K axis.
  std::optional<View> panels;    // The weights, if they lie packed already.
};

// What a quantize step writes. Empty views stand for none yet.
struct QuantizedViews {
  View values;
  View grids;
  std::size_t step = 0;  // Its index.
};

class Scheduler {
 public:
  explicit Scheduler(Graph graph);
  Program run() &&;

 private:
  // moves.cpp
  void emit(const Reshape& op, const Node& node);
  void emit(const Transpose& op, const Node& node);
  void emit(const Slice& op, const Node& node);
  void emit(const Broadcast& op, const Node& node);
  void emit(const Reinterpret& op, const Node& node);
  void emit(const Concat& op, const Node& node);
  void emit(const Pad& op, const Node& node);
  void emit(const Gather& op, const Node& node);
  void emit(const GatherElements& op, const Node& node);
  void emit(const Scatter& op, const Node& node);
  View join(const Node& node);

  // expressions.cpp
  void emit(const Elementwise& op, const Node& node);
  void emit(const Cast& op, const Node& node);
  void emit(const Quantize& op, const Node& node);
  void emit(const Dequantize& op, const Node& node);
  void emit(const Expression& op, const Node& node) {
    emit_expression(op, op.of_integers ? kernels::Domain::i64 : kernels::Domain::f32, node.inputs, node.outputs);
  }
  void emit(const Random& op, const Node& node);
  void emit_expression(const Expression& op, kernels::Domain domain, const Values& inputs, const Values& outputs);
  Order expression_order(const Values& inputs, const Shape& shape);
  View expression_input(Value value, const Order& order);

  // products.cpp
  void emit(const MatMul& op, const Node& node);
  void emit_product(Product product, const Epilogue& epilogue, const Node& node);
  View panels(Value value, const View& matrix, std::size_t group_axes);
  View unpacked(Value value);

  // convolutions.cpp
  void emit(const Conv& op, const Node& node);
  void emit_depthwise(const Conv& op, const Node& node, const View& x, const View& output,
                      const std::optional<View>& residual);
  bool is_depthwise(const Conv& op, const Node& node) const;
  bool wants_channels_last(const Node& reader) const;

  // tied_tables.cpp
  bool is_tied_table(const Gather& op, const Node& node) const;
  void gather_from_panels(const Node& node);

  // winograd.cpp
  void emit_winograd(const Conv& op, const Node& node, const View& x, const View& output,
                     const std::optional<View>& residual);

  // integer_products.cpp
  void emit(const IntegerProduct& op, const Node& node);
  void emit(const ScaledProduct& op, const Node& node);
  void emit(const BlockProduct& op, const Node& node);
  QuantizedViews quantized_windows(const ScaledProduct& op, const Node& node, Order& weight_order);
  QuantizedViews& known_quantized(Value value, Ints way);
  void quantize_for_reader(const Node& node, std::vector<View>& outputs, kernels::QuantizeParameters& parameters);
  View word_panels(Value value, const Order& order, std::int64_t depth);
  View by_column(Value value);
  View place_channels_last(Value value, const Order& order);
  View residual_of(const Node& node, const Order& order);

  // reductions.cpp
  void emit(const Pool& op, const Node& node);
  void emit(const Reduce& op, const Node& node);
  void emit(const Softmax& op, const Node& node);
  void emit(const Normalize& op, const Node& node);
  void emit(const Accumulate& op, const Node& node);
  void emit(const Resample& op, const Node& node);
  void emit(const TopK& op, const Node& node);
  void emit(const Sample& op, const Node& node);
  std::vector<View> line_operands(const Ints& axes, const Node& node);

  // trees.cpp
  void emit(const Trees& op, const Node& node);

  // recurrent.cpp
  void emit(const Recurrent& op, const Node& node);

  // repeats.cpp
  struct OpenRepeat {
    std::vector<std::pair<Value, View>> outer_views;  // Of the values that were copied for its sake.
    std::size_t step;
    std::vector<View> next;  // Where each of the RepeatEnd's inputs belongs.
  };
  void emit(const RepeatBegin& op, const Node& node);
  void emit(const RepeatEnd& op, const Node& node);

  // run_time_sizes.cpp
  void emit(const ValidIndices& op, const Node& node);
  void emit(const Measure& op, const Node& node);
  void emit(const Iota& op, const Node& node);
  void emit(const NewLength& op, const Node& node);
  void emit(const TruePositions& op, const Node& node);
  void emit(const Suppress& op, const Node& node);

  // kept_state.cpp
  void emit(const Append& op, const Node& node);
  void append_to_panels(const Append& op, const Node& node, bool are_columns);

  // branches.cpp
  void emit(const Choose& op, const Node& node);

  // Emits the nodes in order, and releases each constant after its last reader.
  void emit_nodes(const std::vector<const Node*>& nodes);

  View place_densely(Value value) {
    return placement_.place(value, natural_order(graph_[value].shape.size()), &View::is_dense);
  }

  View view(Value value) { return placement_.view(value); }

  // The view itself if it is contiguous along the axis, or else a copy in `order`.
  View contiguous(const View& view, std::int64_t axis, const Order& order) {
    return view.is_contiguous_along(axis) ? view : draft_.rearrange(view, order);
  }

  // Places a value so that its innermost axis is contiguous.
  View place(Value value, const Order& order) {
    return placement_.place(value, order, [&](const View& view) { return view.innermost_stride(order) == 1; });
  }

  Graph graph_;
  Draft draft_;
  Placement placement_;
  Branches branches_;
  std::vector<int> reads_left_;  // By value.
  std::vector<OpenRepeat> repeats_;
  std::map<Value, View> cache_panels_;  // By an Append's result, as [all leading axes..., panels, K, 16].
  std::map<Value, const Pad*> pads_;    // By their results.
  std::set<Value> without_zeros_;       // Results of a smooth activation, which is hardly ever 0.
  std::set<std::pair<const std::byte*, std::int64_t>> transposed_weights_;  // Their data, and the length of a line.

  // Packed constants, by their data and the extents and strides that it was read with.
  std::map<std::pair<const std::byte*, Ints>, View> packed_;
  std::map<std::pair<Value, Ints>, View> integer_panels_;       // By value, and the way that it was packed.
  std::map<std::pair<Value, Ints>, QuantizedViews> quantized_;  // By value, and the way that it was quantized.
};

}  // namespace jink::graph
