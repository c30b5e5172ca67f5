#include "engine/cook/graph/infer.hpp"

#include <algorithm>

#include "engine/cook/graph/error.hpp"
#include "engine/cook/graph/infer_rules.hpp"
#include "kernels/kernel.hpp"

namespace jink::graph {
namespace rules {
namespace {

using rules::outputs_of;  // The products'.

Shape common_shape(Arguments inputs) {
  Shape shape = inputs[0]->shape;
  for (const ValueInfo* input : inputs.subspan(1)) {
    expect_rank(*inputs[0], *input);
    if (input->shape != shape) shape = broadcast_shapes(shape, input->shape);
  }
  return shape;
}

Outputs outputs_of(const Reshape& op, Arguments inputs) {
  const ValueInfo& x = only(inputs);
  if (never_equal(element_count(op.shape), element_count(x.shape))) {
    fail(invalid, "cannot reshape {} to {}", to_string(x.shape), to_string(op.shape));
  }
  return {{x.type, op.shape}};
}

Outputs outputs_of(const Transpose& op, Arguments inputs) {
  const ValueInfo& x = only(inputs);
  expect_entries(op.order, x.shape.size(), "axes");
  Shape shape;
  for (const std::int64_t axis : op.order) {
    expect_axis(x, axis);
    if (std::ranges::count(op.order, axis) > 1) fail(invalid, "the order {} repeats an axis", to_string(op.order));
    shape.push_back(x.shape[axis]);
  }
  return {{x.type, shape}};
}

Outputs outputs_of(const Slice& op, Arguments inputs) {
  const ValueInfo& x = only(inputs);
  expect_entries(op.starts, x.shape.size(), "starts");
  expect_entries(op.steps, x.shape.size(), "steps");
  expect_entries(op.shape, x.shape.size(), "extents");
  for (std::size_t axis = 0; axis < x.shape.size(); ++axis) {
    const Extent &start = op.starts[axis], &count = op.shape[axis];
    const std::int64_t step = op.steps[axis];
    check_range(count, 0, "a slice's length");
    check_range(step, -max_extent, "a slice's step");
    const auto inside = [&](const Extent& index) { return index.most() >= 0 && index.least() < x.shape[axis].most(); };
    if (step == 0 || (count.least() > 0 && !(inside(start) && inside(start + (count - 1) * step)))) {
      fail(invalid, "axis {} of {} has no slice of {} from {} in steps of {}", axis, to_string(x.shape), count, start,
           step);
    }
  }
  return {{x.type, op.shape}};
}

Outputs outputs_of(const Broadcast& op, Arguments inputs) {
  const ValueInfo& x = only(inputs);
  if (x.shape.size() != op.shape.size() || broadcast_shapes(x.shape, op.shape) != op.shape) {
    fail(invalid, "cannot broadcast {} to {}", to_string(x.shape), to_string(op.shape));
  }
  return {{x.type, op.shape}};
}

Outputs outputs_of(const Concat& op, Arguments inputs) {
  if (inputs.empty()) fail(invalid, "there is nothing to concatenate");
  const ValueInfo& first = *inputs[0];
  expect_axis(first, op.axis);
  Shape shape = first.shape;
  Extent total = 0;
  for (const ValueInfo* part : inputs) {
    expect_type(*part, first.type);
    expect_rank(first, *part);
    total += shape[op.axis] = part->shape[op.axis];
    if (part->shape != shape) {
      fail(invalid, "cannot concatenate {} and {} along axis {}", to_string(first.shape), to_string(part->shape),
           op.axis);
    }
  }
  shape[op.axis] = total;
  return {{first.type, shape}};
}

Outputs outputs_of(const Pad& op, Arguments inputs) {
  const ValueInfo& x = only(inputs);
  expect_entries(op.before, x.shape.size(), "amounts of padding");
  expect_entries(op.after, x.shape.size(), "amounts of padding");
  Shape shape = x.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    check_range(op.before[axis], 0, "the padding");
    check_range(op.after[axis], 0, "the padding");
    shape[axis] += op.before[axis] + op.after[axis];
  }
  return {{x.type, shape}};
}

Outputs outputs_of(const Elementwise& op, Arguments inputs) {
  expect_count(inputs, arity(op.function));
  const bool selects = op.function == Function::select;
  if (selects) expect_type(*inputs[0], Type::boolean);
  const Arguments operands = inputs.subspan(selects ? 1 : 0);
  const Type type = operands[0]->type;
  for (const ValueInfo* operand : operands) expect_type(*operand, type);
  if (is_transcendental(op.function)) expect_f32(*operands[0], name_of(op.function));
  if (is_bitwise(op.function) && !is_integer(type)) {
    fail(invalid, "{} takes integers, not {}", name_of(op.function), name_of(type));
  }
  return {{is_comparison(op.function) ? Type::boolean : type, common_shape(inputs)}};
}

Outputs outputs_of(const Cast& op, Arguments inputs) { return {{op.type, only(inputs).shape}}; }

Outputs outputs_of(const Reinterpret& op, Arguments inputs) {
  const ValueInfo& x = only(inputs);
  if (size_of(x.type) != size_of(op.type)) {
    fail(Fault::invalid_model, "{} and {} differ in size", name_of(x.type), name_of(op.type));
  }
  return {{op.type, x.shape}};
}

// For Quantize and Dequantize.
void expect_scale_and_zero(Arguments inputs) {
  expect_count(inputs, 3);
  expect_f32(*inputs[1], "a quantization scale");
  if (!is_integer(inputs[2]->type)) fail(Fault::unsupported, "cannot quantize to {}", name_of(inputs[2]->type));
  if (common_shape(inputs) != inputs[0]->shape) {
    fail(invalid, "a scale of {} and a zero point of {} do not fit {}", to_string(inputs[1]->shape),
         to_string(inputs[2]->shape), to_string(inputs[0]->shape));
  }
}

Outputs outputs_of(const Quantize&, Arguments inputs) {
  expect_scale_and_zero(inputs);
  expect_f32(*inputs[0], "quantization");
  return {{inputs[2]->type, inputs[0]->shape}};
}

Outputs outputs_of(const Dequantize&, Arguments inputs) {
  expect_scale_and_zero(inputs);
  expect_type(*inputs[2], inputs[0]->type);
  return {{Type::f32, inputs[0]->shape}};
}

Outputs outputs_of(const Expression& op, Arguments inputs) {
  const auto operands = std::ssize(op.results) + std::ranges::count_if(inputs, [&](const ValueInfo* input) {
                          return op.of_integers || !input->constant || input->constant->count() != 1;
                        });
  if (inputs.empty() || op.results.empty() || std::ssize(inputs) > Expression::max_inputs ||
      std::ssize(op.terms) > Expression::max_terms || operands > kernels::max_operands) {
    fail(invalid, "an expression cannot have {} inputs, {} terms and {} results", inputs.size(), op.terms.size(),
         op.results.size());
  }
  auto known = std::ssize(inputs);
  for (const Expression::Term& term : op.terms) {
    if ((is_bitwise(term.function) && !op.of_integers) || std::ranges::min(term.arguments) < 0 ||
        std::ranges::max(term.arguments) >= known) {
      fail(invalid, "an expression's {} is malformed", name_of(term.function));
    }
    ++known;
  }
  const Shape shape = common_shape(inputs);
  Outputs outputs;
  for (const Expression::Result& result : op.results) {
    if (result.term < 0 || result.term >= std::ssize(op.terms) ||
        std::ranges::count(op.results, result.term, &Expression::Result::term) > 1) {
      fail(invalid, "an expression's result cannot be term {}", result.term);
    }
    outputs.push_back({result.type, shape});
  }
  return outputs;
}

Outputs outputs_of(const Pool& op, Arguments inputs) {
  const ValueInfo& x = only(inputs);
  expect_entries(op.window, x.shape.size(), "window extents");
  expect_entries(op.strides, x.shape.size(), "strides");
  expect_entries(op.dilations, x.shape.size(), "dilations");
  if (2 * std::ssize(x.shape) - std::ranges::count(op.window, 1) > kernels::max_axes) {
    fail(Fault::unsupported, "the window {} has too many axes", to_string(op.window));
  }
  Shape shape = x.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && op.window[axis] == 1) continue;
    shape[axis] = window_positions(shape[axis], op.window[axis], op.strides[axis], op.dilations[axis]);
  }
  return {{x.type, shape}};
}

Outputs outputs_of(const Reduce& op, Arguments inputs) {
  const ValueInfo& x = only(inputs);
  expect_axes(x, op.axes);
  Shape shape = x.shape;
  for (const std::int64_t axis : op.axes) shape[axis] = 1;
  return {{x.type, shape}};
}

Outputs outputs_of(const Softmax& op, Arguments inputs) {
  const ValueInfo& x = only(inputs);
  expect_f32(x, "softmax");
  expect_axis(x, op.axis);
  return {{x.type, x.shape}};
}

Outputs outputs_of(const Normalize& op, Arguments inputs) {
  const ValueInfo& x = only(inputs);
  expect_f32(x, "normalization");
  expect_axes(x, op.axes);
  return {{x.type, x.shape}};
}

Outputs outputs_of(const Accumulate& op, Arguments inputs) {
  const ValueInfo& x = only(inputs);
  expect_axis(x, op.axis);
  if (op.reduction != Reduction::sum && op.reduction != Reduction::product) {
    fail(Fault::unsupported, "only sums and products accumulate");
  }
  return {{x.type, x.shape}};
}

Outputs outputs_of(const Resample& op, Arguments inputs) {
  const ValueInfo& x = only(inputs);
  expect_f32(x, "interpolation");
  expect_axis(x, op.axis);
  if (op.taps < 1 || op.taps > Resample::max_taps || op.weights.size() != op.indices.size() ||
      std::ssize(op.indices) % op.taps != 0) {
    fail(Fault::invalid_model, "the taps do not fit axis {} of {}", op.axis, to_string(x.shape));
  }
  Shape shape = x.shape;
  shape[op.axis] = std::ssize(op.indices) / op.taps;
  return {{x.type, shape}};
}

Outputs outputs_of(const TopK& op, Arguments inputs) {
  const ValueInfo& x = only(inputs);
  expect_axis(x, op.axis);
  if (op.k.most() < 0 || always_less(x.shape[op.axis], op.k)) {
    fail(invalid, "cannot take the top {} along axis {} of {}", op.k, op.axis, to_string(x.shape));
  }
  Shape shape = x.shape;
  shape[op.axis] = op.k;
  return {{x.type, shape}, {Type::i64, shape}};
}

void expect_indices(const ValueInfo& data, const ValueInfo& indices, int axis) {
  expect_axis(data, axis);
  if (indices.type != Type::i32 && indices.type != Type::i64) {
    fail(invalid, "indices are i32 or i64, not {}", name_of(indices.type));
  }
  if (data.shape[axis] == 0 && element_count(indices.shape).least() > 0) fail(invalid, "cannot index an empty axis");
}

void expect_element_indices(const ValueInfo& data, const ValueInfo& indices, int axis) {
  expect_indices(data, indices, axis);
  expect_rank(data, indices);
  for (int other = 0; other < std::ssize(data.shape); ++other) {
    if (other != axis && always_less(data.shape[other], indices.shape[other])) {
      fail(invalid, "indices of {} do not fit {}", to_string(indices.shape), to_string(data.shape));
    }
  }
}

Outputs outputs_of(const Gather& op, Arguments inputs) {
  expect_count(inputs, 2);
  const ValueInfo &data = *inputs[0], &indices = *inputs[1];
  expect_indices(data, indices, op.axis);
  Shape shape = data.shape;
  shape.insert(shape.erase(shape.begin() + op.axis), indices.shape.begin(), indices.shape.end());
  return {{data.type, shape}};
}

Outputs outputs_of(const GatherElements& op, Arguments inputs) {
  expect_count(inputs, 2);
  expect_element_indices(*inputs[0], *inputs[1], op.axis);
  return {{inputs[0]->type, inputs[1]->shape}};
}

Outputs outputs_of(const Scatter& op, Arguments inputs) {
  expect_count(inputs, 3);
  const ValueInfo &data = *inputs[0], &indices = *inputs[1], &updates = *inputs[2];
  expect_element_indices(data, indices, op.axis);
  expect_type(updates, data.type);
  if (updates.shape != indices.shape) {
    fail(invalid, "updates of {} do not fit indices of {}", to_string(updates.shape), to_string(indices.shape));
  }
  constexpr Function known[] = {Function::copy, Function::add, Function::multiply, Function::min, Function::max};
  if (std::ranges::count(known, op.combine) == 0) fail(invalid, "a scatter cannot {}", name_of(op.combine));
  return {{data.type, data.shape}};
}

Outputs outputs_of(const Random& op, Arguments inputs) {
  expect_count(inputs, 0);
  return {{Type::f32, op.shape}};
}

Outputs outputs_of(const Sample& op, Arguments inputs) {
  expect_count(inputs, std::clamp<std::size_t>(inputs.size(), 1, 2));
  for (const ValueInfo* input : inputs) {
    expect_type(*input, Type::f32);
    if (input->shape.size() != 1 || input->shape != inputs[0]->shape) fail(invalid, "a draw takes lines of one length");
  }
  return Outputs(op.gives_likeliest ? 2 : 1, {Type::i64, {}});
}

void expect_scalar(const ValueInfo& x, Type type) {
  expect_type(x, type);
  if (!x.shape.empty()) fail(invalid, "expected a scalar, and got {}", to_string(x.shape));
}

Outputs outputs_of(const ValidIndices& op, Arguments inputs) {
  expect_count(inputs, std::clamp<std::size_t>(inputs.size(), 1, 2));
  expect_indices({Type::f32, {op.extent}}, *inputs[0], 0);
  if (inputs.size() > 1) expect_scalar(*inputs[1], Type::boolean);
  return {{inputs[0]->type, inputs[0]->shape}};
}

Outputs outputs_of(const Measure& op, Arguments inputs) {
  expect_count(inputs, 0);
  if (element_count(op.shape) != op.values.size()) fail(invalid, "{} has other elements", to_string(op.shape));
  return {{Type::i64, op.shape}};
}

Outputs outputs_of(const Iota& op, Arguments inputs) {
  expect_count(inputs, 0);
  return {{Type::i64, {op.count}}};
}

Outputs outputs_of(const NewLength&, Arguments inputs) {
  expect_scalar(only(inputs), Type::i64);
  return {{Type::i64, {}}};
}

Outputs outputs_of(const TruePositions&, Arguments inputs) {
  expect_type(only(inputs), Type::boolean);
  return {{Type::i64, {element_count(inputs[0]->shape)}}, {Type::i64, {}}};
}

Outputs outputs_of(const Suppress& op, Arguments inputs) {
  expect_count(inputs, 5);
  const Shape &boxes = inputs[0]->shape, &scores = inputs[1]->shape;
  if (scores.size() != 3 || boxes != Shape{scores[0], scores[2], 4}) {
    fail(invalid, "boxes of {} do not fit scores of {}", to_string(boxes), to_string(scores));
  }
  for (const ValueInfo* input : inputs.first(2)) expect_f32(*input, "non-maximum suppression");
  expect_scalar(*inputs[2], Type::i64);
  for (const ValueInfo* threshold : inputs.last(2)) expect_scalar(*threshold, Type::f32);
  return {{Type::i64, {op.most, 3}}, {Type::i64, {}}};
}

Outputs outputs_of(const Append& op, Arguments inputs) {
  const ValueInfo& x = only(inputs);
  expect_axis(x, op.axis);
  Shape shape = x.shape;
  shape[op.axis] += op.kept;
  return {{x.type, shape}};
}

Outputs outputs_of(const Trees& op, Arguments inputs) {
  expect_count(inputs, 3);
  const ValueInfo& x = *inputs[0];
  for (const ValueInfo* input : inputs) expect_entries(input->shape, 2, "axes");
  if (x.type != Type::f64) expect_f32(x, "a forest");
  expect_type(*inputs[2], x.type);
  return {{x.type, {x.shape[0], op.targets}}};
}

Outputs outputs_of(const Recurrent& op, Arguments inputs) {
  expect_count(inputs, 3);
  for (const ValueInfo* input : inputs) expect_f32(*input, "a recurrent cell");
  const Shape &sequences = inputs[0]->shape, &state = inputs[1]->shape;
  expect_entries(sequences, 3, "axes");
  expect_entries(state, 2, "axes");
  expect_entries(op.gate_columns, static_cast<std::size_t>(gate_count(op.cell)), "gates");
  return {{Type::f32, {sequences[0], state[0], state[1]}}};
}

Outputs outputs_of(const Choose& op, Arguments inputs) {
  expect_count(inputs, 1 + 2 * op.shapes.size());
  expect_scalar(*inputs[0], Type::boolean);
  Outputs outputs;
  for (const Shape& shape : op.shapes) {
    const ValueInfo &first = *inputs[1 + outputs.size()], &second = *inputs[1 + op.shapes.size() + outputs.size()];
    expect_type(second, first.type);
    expect_rank(first, second);
    outputs.push_back({first.type, shape});
    expect_rank(first, outputs.back());
  }
  return outputs;
}

// The inputs' types and shapes, for RepeatBegin and RepeatEnd to adjust.
Outputs passed_through(Arguments inputs, const Extent& count, int carried) {
  check_range(count, 1, "a repeat's count");
  if (carried < 0 || carried > std::ssize(inputs)) fail(invalid, "a repeat cannot carry {} values", carried);
  Outputs outputs;
  for (const ValueInfo* input : inputs) outputs.push_back({input->type, input->shape});
  return outputs;
}

Outputs outputs_of(const RepeatBegin& op, Arguments inputs) {
  Outputs outputs = passed_through(inputs, op.count, op.carried);
  for (ValueInfo& slice : std::span(outputs).subspan(op.carried)) {
    if (slice.shape.empty() || slice.shape[0] != op.count) {
      fail(invalid, "cannot scan {} in {} iterations", to_string(slice.shape), op.count);
    }
    slice.shape.erase(slice.shape.begin());
  }
  return outputs;
}

Outputs outputs_of(const RepeatEnd& op, Arguments inputs) {
  Outputs outputs = passed_through(inputs, op.count, op.carried);
  const Extent passes = op.exit ? Extent(op.exit->passes) : op.count;
  for (ValueInfo& stack : std::span(outputs).subspan(op.carried)) stack.shape.insert(stack.shape.begin(), passes);
  return outputs;
}

Outputs outputs_of_any(const Op& op, Arguments inputs) {
  return std::visit([&](const auto& kind) { return outputs_of(kind, inputs); }, op);
}

}  // namespace
}  // namespace rules

std::vector<ValueInfo> infer(const Op& op, Arguments inputs) { return rules::outputs_of_any(op, inputs); }

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape shape = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    Extent& extent = shape[shape.size() - shorter.size() + axis];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != extent) {
      fail(Fault::invalid_model, "the shapes {} and {} do not broadcast", to_string(a), to_string(b));
    }
  }
  return shape;
}

Extent window_positions(const Extent& extent, std::int64_t window, std::int64_t stride, std::int64_t dilation) {
  check_range(window, 1, "a window's extent");
  check_range(stride, 1, "a stride");
  check_range(dilation, 1, "a dilation");
  const std::int64_t span = (window - 1) * dilation + 1;
  if (span > extent.most())
    fail(Fault::invalid_model, "a window that spans {} does not fit an extent of {}", span, extent);
  return maximum(divide_down(extent - span, stride) + 1, 0);
}

void check_range(const Extent& number, std::int64_t least, const char* what) {
  if (number.most() < least) fail(Fault::invalid_model, "{} cannot be {}", what, number);
  if (number.least() > max_extent) fail(Fault::limit, "{} is {}, past the limit of {}", what, number, max_extent);
}

void check_size(Type type, const Shape& shape, const Limits& limits) {
  if (shape.size() > std::size_t{kernels::max_axes}) {
    fail(Fault::limit, "a tensor has rank {}, and Jink runs none above {}", shape.size(), kernels::max_axes);
  }
  if (std::ssize(shape) > limits.rank) {
    fail(Limit::rank, "a tensor has rank {}, past the limit of {}", shape.size(), limits.rank);
  }
  if (!shape.is_fixed()) return;
  const std::int64_t count = element_count(shape);
  const std::int64_t bytes = count * static_cast<std::int64_t>(size_of(type));
  if (bytes > limits.tensor_bytes) {
    fail(Limit::tensor_bytes, "a tensor of {} {} takes {} bytes, past the limit of {}", name_of(type), to_string(shape),
         bytes, limits.tensor_bytes);
  }
  check_range(count, 0, "a tensor's number of elements");
  for (const std::int64_t extent : shape) check_range(extent, 0, "an extent");
}

}  // namespace jink::graph
