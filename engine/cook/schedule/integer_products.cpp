// Products with whole-number weights: their primitives, the steps that quantize their inputs, and their packing.
#include <algorithm>

#include "engine/cook/schedule/constants.hpp"
#include "engine/cook/schedule/scheduler.hpp"
#include "kernels/integer_matmul_packing.hpp"

namespace jink::graph {
namespace {

using kernels::QuantizeParameters;
using linalg::panel_width;
using linalg::Rounding;
using Span = ScaledProduct::Span;

std::int64_t panels_of(std::int64_t outputs) { return (outputs + panel_width - 1) / panel_width; }

Tensor in_whole_panels(const Tensor& per_column) {
  const std::int64_t count = panels_of(per_column.count()) * panel_width;
  const auto data = allocate_bytes(static_cast<std::size_t>(count) * size_of(per_column.type()));
  std::ranges::copy(per_column.bytes(), data.get());
  return {per_column.type(), {count}, data};
}

// i8 [panels, bytes], which `pack` fills. Panels that would share their cache sets get a line between them.
template <class Pack>
View add_panels(Draft& draft, std::int64_t outputs, std::int64_t bytes, Pack pack) {
  constexpr std::int64_t half_of_the_sets = 32 * linalg::line_bytes;
  const std::int64_t stride = bytes + (bytes % half_of_the_sets == 0 ? linalg::line_bytes : 0);
  const auto data = allocate_bytes(static_cast<std::size_t>(panels_of(outputs) * stride));
  pack(data.get(), stride);
  return draft.weights({Type::i8, {panels_of(outputs), stride}, data}, BlobLayout::quads).slice(1, 0, bytes);
}

// What each output reads.
struct Windows {
  View input;          // [M..., S..., D], where D is the longest contiguous run, and may be one element.
  Order weight_order;  // The axes of weights [O, C, window...] that k runs through, after the O axis.
};

Order output_order(const Ints& strides, std::size_t rank) {
  return strides.empty() ? natural_order(rank) : channels_last(rank);
}

// k runs through the window in the order that the input lies in memory. A matrix product has no strides.
Windows windows_of(const View& x, const Ints& strides, const Ints& dilations, const Shape& weights, const Shape& y) {
  const Order order = output_order(strides, y.size());
  View input = x.pick({});
  View taps = x.pick({}).append(1, 0).append(x.extent(order.back()), x.stride(order.back()));
  for (const std::int64_t axis : std::span(order).first(order.size() - 1)) {
    const bool slides = !strides.empty() && axis >= 2;
    const auto index = static_cast<std::size_t>(axis);
    input.append(y[index], x.stride(axis) * (slides ? strides[index - 2] : 1));
    if (slides) taps.append(weights[index], x.stride(axis) * dilations[index - 2]);
  }
  Order weight_order = taps.order();
  std::erase(weight_order, 0);
  Order tap_axes = without_units(weight_order, taps.shape);
  std::int64_t run = 1;
  for (; !tap_axes.empty() && taps.stride(tap_axes.back()) == run; tap_axes.pop_back()) {
    run *= static_cast<std::int64_t>(taps.extent(tap_axes.back()));
  }
  for (const std::int64_t axis : tap_axes) input.append(taps.extent(axis), taps.stride(axis));
  weight_order.insert(weight_order.begin(), 0);
  return {.input = input.append(run, 1), .weight_order = weight_order};
}

// `count` rounded up to whole words.
std::int64_t in_whole_words(std::int64_t count, Type type) {
  const auto per_word = static_cast<std::int64_t>(linalg::word_bytes / size_of(type));
  return (count + per_word - 1) / per_word * per_word;
}

// The view with its last run extended to whole words, which tiles read fastest. The weights there are zeros.
View ending_in_words(View view) {
  view.shape.back() = in_whole_words(view.shape.back(), view.type);
  view.strides.back() = 1;
  return view;
}

// Whether a view is known to end within its buffer in the arena.
bool stays_within(const View& view, const Buffer& buffer) {
  Extent last = view.offset;
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis].least() < 0) return false;
    last += (view.shape[axis] - 1) * view.strides[axis];
  }
  return buffer.space == Space::arena && view.iteration_stride == 0 && always_less(last, buffer.count);
}

QuantizeParameters rounding_for(const ScaledProduct& op, Type weights) {
  if (weights == Type::i16) return {.rounding = Rounding::shorts, .levels = op.levels};
  return {.rounding = op.span == Span::tensor ? Rounding::bytes : Rounding::quick_bytes};
}

// Room for the next step to write `lines` [M..., K] as whole numbers. The last word of a line may be read whole, as its
// weights are zeros.
QuantizedViews allocate_quantized(Draft& draft, const Shape& lines, Rounding rounding) {
  const Type type = kernels::quantized_type(rounding);
  const auto last = static_cast<std::int64_t>(lines.size()) - 1;
  Shape padded = lines, grids = lines;
  padded.back() = in_whole_words(lines.back(), type);
  grids.back() = 2;
  return {.values = draft.allocate(type, padded, natural_order(lines.size())).slice(last, 0, lines.back()),
          .grids = draft.allocate(Type::i32, grids, natural_order(lines.size())),
          .step = draft.steps.size()};
}

QuantizedViews quantize_lines(Draft& draft, const View& lines, const QuantizeParameters& parameters) {
  QuantizedViews result = allocate_quantized(draft, lines.shape, parameters.rounding);
  draft.emit(parameters, 2, {result.values, result.grids, lines});
  return result;
}

// Quantizes x as it lies, in `parts` of equal size along axis 0, or as a whole. The grids are [parts, 2].
QuantizedViews quantize_in_parts(Draft& draft, View x, bool has_parts, const QuantizeParameters& parameters) {
  Order order = x.order();
  std::erase(order, 0);
  order.insert(order.begin(), 0);
  Shape lines{1, element_count(x.shape)};
  if (has_parts) lines = {x.shape[0], element_count(std::span(x.shape).subspan(1))};
  std::optional<View> floats = x.pick(order).reshape(lines);
  if (!floats || !floats->is_contiguous_along(1)) floats = draft.rearrange(x, order).pick(order).reshape(lines);

  const Type type = kernels::quantized_type(parameters.rounding);
  const std::size_t buffer = draft.allocate(type, {element_count(x.shape) + linalg::word_bytes}, {0}).buffer;
  const View grids = draft.allocate(Type::i32, {lines[0], 2}, {0, 1});
  draft.emit(parameters, 2, {View::dense(buffer, type, lines, {0, 1}), grids, *floats});
  return {.values = View::dense(buffer, type, x.shape, order), .grids = grids, .step = draft.steps.size() - 1};
}

// Minus the sum of each output's weights.
Tensor offsets_of(const Tensor& weights) {
  const auto* next = reinterpret_cast<const std::int8_t*>(weights.bytes().data());
  const std::int64_t outputs = weights.shape()[0], depth = weights.count() / outputs;
  Ints offsets(static_cast<std::size_t>(outputs));
  for (std::int64_t& offset : offsets) {
    for (const auto* end = next + depth; next != end; ++next) offset -= *next;
  }
  return Tensor::from_ints({outputs}, offsets, Type::i32);
}

// u8 [O, blocks] as i8 [panels, blocks, 16]. Where all are equal, one panel's worth serves for all.
View add_zero_points(Draft& draft, const Tensor& zeros) {
  const std::int64_t outputs = zeros.shape()[0], blocks = zeros.shape()[1];
  const Shape shape{panels_of(outputs), blocks, panel_width};
  const std::span<const std::byte> bytes = zeros.bytes();
  if (std::ranges::count(bytes, bytes[0]) == std::ssize(bytes)) {
    const std::vector<std::byte> same(panel_width, bytes[0]);
    return draft.weights(Tensor::from_bytes(Type::i8, {1, 1, panel_width}, same)).broadcast(shape);
  }
  const auto data = allocate_bytes(static_cast<std::size_t>(panels_of(outputs) * blocks * panel_width));
  for (std::int64_t output = 0; output < outputs; ++output) {
    for (std::int64_t block = 0; block < blocks; ++block) {
      data.get()[(output / panel_width * blocks + block) * panel_width + output % panel_width] =
          bytes[static_cast<std::size_t>(output * blocks + block)];
    }
  }
  return draft.weights({Type::i8, shape, data});
}

}  // namespace

// Packs a product's weights, once for all the products that read them alike.
View Scheduler::word_panels(Value value, const Order& order, std::int64_t depth) {
  Ints key = order;
  key.push_back(depth);
  const auto [entry, is_new] = integer_panels_.try_emplace({value, std::move(key)});
  if (!is_new) return entry->second;
  const Tensor weights = rearranged(graph_[value].constant.value(), order);
  const std::int64_t outputs = weights.shape()[0];
  const kernels::WordWeights words = {.data = weights.bytes().data(),
                                      .outputs = outputs,
                                      .segments = weights.count() / outputs / depth,
                                      .depth = depth * static_cast<std::int64_t>(size_of(weights.type()))};
  entry->second = add_panels(draft_, outputs, kernels::word_panel_bytes(words.segments, words.depth),
                             [&](std::byte* to, std::int64_t stride) { pack_words(to, stride, words); });
  return entry->second;
}

View Scheduler::by_column(Value value) { return draft_.weights(in_whole_panels(graph_[value].constant.value())); }

View Scheduler::place_channels_last(Value value, const Order& order) {
  return placement_.place(value, order, [&](const View& place) { return place.is_contiguous_along(order.back()); });
}

View Scheduler::residual_of(const Node& node, const Order& order) {
  return contiguous(view(node.inputs.back()), order.back(), order).broadcast(graph_[node.outputs[0]].shape).pick(order);
}

// What a value was quantized to in the same way before, unless that was in a loop or a branch that has ended since.
// Otherwise empty views, to be filled.
QuantizedViews& Scheduler::known_quantized(Value value, Ints way) {
  QuantizedViews& known = quantized_[{value, std::move(way)}];
  for (std::size_t step = 0; known.values.rank() > 0 && step < known.step; ++step) {
    if (step + draft_.steps[step].region_steps() >= known.step) known = {};
  }
  return known;
}

void Scheduler::emit(const IntegerProduct& op, const Node& node) {
  const Shape& shape = graph_[node.outputs[0]].shape;
  const Order order = output_order(op.strides, shape.size());
  View x = view(node.inputs[0]);
  if (wants_channels_last(node)) x = contiguous(x, order.back(), order);
  const Windows windows = windows_of(x, op.strides, op.dilations, graph_[node.inputs[1]].shape, shape);
  const View weights = word_panels(node.inputs[1], windows.weight_order, windows.input.shape.back());
  const View words = ending_in_words(windows.input);
  std::vector<View> operands{place_channels_last(node.outputs[0], order).pick(order),
                             stays_within(words, draft_.buffers[words.buffer]) ? words : windows.input, weights};
  for (const Value per_column : std::span(node.inputs).subspan(2)) operands.push_back(by_column(per_column));
  kernels::IntegerMatMulParameters parameters{.low = op.low, .high = op.high, .zero = op.zero};
  if (kernels::are_paired(draft_.buffers[weights.buffer].blob.data.bytes())) parameters.paired.push_back(true);
  draft_.emit(parameters, 1, operands);
}

// The windows of the node's input as whole numbers, and a grid for each. Sets the order of the weights to match.
QuantizedViews Scheduler::quantized_windows(const ScaledProduct& op, const Node& node, Order& weight_order) {
  const Shape &shape = graph_[node.outputs[0]].shape, &weights = graph_[node.inputs[1]].shape;
  const Order order = output_order(op.strides, shape.size());
  const QuantizeParameters rounding = rounding_for(op, graph_[node.inputs[1]].type);
  const auto input = [&] {
    const View x = view(node.inputs[0]);
    return op.strides.empty() || wants_channels_last(node) ? contiguous(x, order.back(), order) : x;
  };
  const Ints way{static_cast<int>(op.span), op.levels};
  if (op.span == Span::position && op.strides.empty()) {
    QuantizedViews& known = known_quantized(node.inputs[0], way);
    if (known.values.rank() == 0) known = quantize_lines(draft_, input(), rounding);
    weight_order = {0, 1};
    return known;
  }
  if (op.span == Span::position) {
    Windows windows = windows_of(input(), op.strides, op.dilations, weights, shape);
    weight_order = windows.weight_order;
    if (windows.input.rank() > shape.size()) {
      Shape lines = windows.input.pick(natural_order(shape.size())).shape;
      lines.back() = element_count(std::span(weights).subspan(1));
      windows.input = draft_.rearrange(windows.input, natural_order(windows.input.rank())).reshape(lines).value();
    }
    return quantize_lines(draft_, windows.input, rounding);
  }

  QuantizedViews& known = known_quantized(node.inputs[0], way);
  if (known.values.rank() == 0) known = quantize_in_parts(draft_, input(), op.span == Span::image, rounding);
  const Windows windows = windows_of(known.values, op.strides, op.dilations, weights, shape);
  weight_order = windows.weight_order;
  View grids = known.grids.pick({});
  for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) {
    grids.append(windows.input.shape[axis], axis == 0 && op.span == Span::image ? 2 : 0);
  }
  return {.values = windows.input, .grids = grids.append(2, 1)};
}

// Adds the outputs with which a small layer quantizes its rows for the next. A large one is better split by columns.
void Scheduler::quantize_for_reader(const Node& node, std::vector<View>& outputs, QuantizeParameters& parameters) {
  constexpr std::int64_t most_weights = 1 << 17;
  if (most_elements(graph_[node.inputs[1]].shape) > most_weights) return;
  for (const Placement::Read& read : placement_.readers(node.outputs[0])) {
    const auto* next = std::get_if<ScaledProduct>(&read.node->op);
    if (next == nullptr || read.input != 0 || next->span != Span::position || !next->strides.empty()) continue;
    parameters = rounding_for(*next, graph_[read.node->inputs[1]].type);
    QuantizedViews& known = known_quantized(node.outputs[0], {static_cast<int>(next->span), next->levels});
    known = allocate_quantized(draft_, outputs[0].shape, parameters.rounding);
    outputs.insert(outputs.end(), {known.values, known.grids});
    return;
  }
}

void Scheduler::emit(const ScaledProduct& op, const Node& node) {
  const Order order = output_order(op.strides, graph_[node.outputs[0]].shape.size());
  const Tensor& stored = graph_[node.inputs[1]].constant.value();
  Order weight_order;
  QuantizedViews x = quantized_windows(op, node, weight_order);
  const View weights = word_panels(node.inputs[1], weight_order, x.values.shape.back());
  x.values = ending_in_words(x.values);

  kernels::ScaledMatMulParameters parameters{
      .factors = linalg::Factors::shorts, .has_residual = op.residual, .activation = op.activation};
  std::vector<View> inputs{x.values, x.grids, weights, by_column(node.inputs[2]), by_column(node.inputs[3])};
  if (stored.type() == Type::i8) {
    const bool is_paired = kernels::are_paired(draft_.buffers[weights.buffer].blob.data.bytes());
    parameters.factors = is_paired ? linalg::Factors::paired_bytes : linalg::Factors::bytes;
    inputs.push_back(draft_.weights(in_whole_panels(offsets_of(stored))));
  }
  if (op.residual) inputs.push_back(residual_of(node, order));

  std::vector<View> operands{place_channels_last(node.outputs[0], order).pick(order)};
  if (op.strides.empty()) quantize_for_reader(node, operands, parameters.next);
  const auto outputs = static_cast<int>(operands.size());
  operands.insert(operands.end(), inputs.begin(), inputs.end());
  draft_.emit(parameters, outputs, operands);
}

void Scheduler::emit(const BlockProduct& op, const Node& node) {
  const Tensor& stored = graph_[node.inputs[1]].constant.value();
  const kernels::BlockWeights blocks = {.values = reinterpret_cast<const std::uint8_t*>(stored.bytes().data()),
                                        .scales = graph_[node.inputs[2]].constant.value().floats().data(),
                                        .outputs = stored.shape()[0],
                                        .blocks = stored.shape()[1],
                                        .block_size = stored.shape()[2]};
  const auto [weights, is_new] = integer_panels_.try_emplace({node.inputs[1], Ints{static_cast<int>(node.inputs[2])}});
  if (is_new) {
    weights->second = add_panels(draft_, blocks.outputs, kernels::block_panel_bytes(blocks.blocks, blocks.block_size),
                                 [&](std::byte* to, std::int64_t stride) { pack_blocks(to, stride, blocks); });
  }

  const Order order = natural_order(graph_[node.outputs[0]].shape.size());
  QuantizedViews x{.values = contiguous(view(node.inputs[0]), order.back(), order)};
  if (op.rounds_inputs) {
    const Shape shape = x.values.shape;
    Shape split = shape, grids = shape;
    split.back() = blocks.blocks;
    split.push_back(blocks.block_size);
    grids.back() = 2 * blocks.blocks;
    QuantizedViews& known = known_quantized(node.inputs[0], {blocks.block_size});
    if (known.values.rank() == 0) {
      known = quantize_lines(draft_, x.values.reshape(split).value(),
                             {.rounding = Rounding::signed_bytes, .levels = INT8_MAX});
    }
    x = {.values = known.values.reshape(shape).value(), .grids = known.grids.reshape(grids).value()};
  }
  std::vector<View> operands{place_channels_last(node.outputs[0], order), x.values, weights->second,
                             add_zero_points(draft_, graph_[node.inputs[3]].constant.value()),
                             by_column(node.inputs[4])};
  if (op.rounds_inputs) operands.push_back(x.grids);
  if (op.residual) operands.push_back(residual_of(node, order));
  draft_.emit(
      kernels::BlockMatMulParameters{
          .has_grids = op.rounds_inputs, .has_residual = op.residual, .activation = op.activation},
      1, operands);
}

}  // namespace jink::graph
