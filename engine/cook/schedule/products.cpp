// Matrix products: the matmul primitive, with its weights packed and its method chosen.
#include <algorithm>

#include "engine/cook/schedule/constants.hpp"
#include "engine/cook/schedule/scheduler.hpp"
#include "kernels/primitives.hpp"
#include "linalg/isa.hpp"

namespace jink::graph {
namespace {

using kernels::Method;
using kernels::WeightEncoding;
using linalg::panel_width;

// For constant weights. Costs are in cycles for one position: a tile of one panel waits for each multiply-add where
// it has a single row, and a dot product takes a panel of k at a time but ends in a sum across lanes.
Method choose_method(const Tensor& weights, const View& output, const View& input, std::size_t group_axes) {
  if (weights.type() != Type::f32) return Method::tiles;
  const std::int64_t columns = output.shape.back();
  const std::int64_t positions = most_elements(std::span(output.shape).subspan(group_axes)) / columns;
  const std::int64_t depth = element_count(std::span(input.shape).subspan(output.rank() - 1));
  std::int64_t run = 1;
  for (std::size_t axis = input.rank(); axis >= output.rank() && input.strides[axis - 1] == run; --axis)
    run *= input.shape[axis - 1];

  const std::int64_t ragged_store_cycles = positions < 32 ? 0 : 4;  // A few of them wait unnoticed in a queue.
  const std::int64_t tile_cycles = (positions < 4 ? depth : depth / 2) + ragged_store_cycles;
  const std::int64_t dot_cycles = columns * (linalg::divide_up<std::int64_t>(depth, panel_width) + 8);
  if (columns < panel_width && (run == depth || run % panel_width == 0) && dot_cycles < tile_cycles)
    return Method::dots;
  const bool is_worth_counting = positions == 1 && run == depth && depth >= 64 && depth * columns >= 16384;
  return is_worth_counting && is_finite(weights) ? Method::skipping_tiles : Method::tiles;
}

// Weights that the run computes or is given, such as attention's keys and values, are worth packing only if several
// positions read them. Otherwise they are read where they lie, if that is a form which the kernel takes.
struct InPlace {
  Method method;
  View weights;
};

// Where they vary, few positions are taken to be the rule if even the most are few beside the weights, as with a
// decoder's new tokens beside its cache.
bool has_few_positions(const Product& product) {
  constexpr std::int64_t few = 8;
  const Shape& result = product.output.shape;
  const Extent positions = element_count(std::span(result).first(result.size() - 1).subspan(product.group_axes));
  const std::int64_t longest =
      std::max(product.weights.shape.back().most(), product.weights.shape[product.group_axes].most());
  return positions.most() <= few || (positions.least() <= few && 4 * positions.most() <= longest);
}

std::optional<InPlace> read_in_place(const Product& product) {
  const View& matrix = product.weights;
  const auto k_axis = static_cast<std::int64_t>(product.group_axes), n_axis = k_axis + 1;
  if (matrix.rank() != product.group_axes + 2 || matrix.type != Type::f32 || !product.bands.empty() ||
      !has_few_positions(product)) {
    return std::nullopt;
  }
  const auto is_whole_panels = [&](std::int64_t axis) {
    return matrix.strides[axis] == 1 && matrix.extent(axis).is_fixed() && matrix.extent(axis) % panel_width == 0;
  };
  View weights = matrix.pick(natural_order(product.group_axes));
  const Extent &depth = matrix.extent(k_axis), &columns = matrix.extent(n_axis);
  if (is_whole_panels(n_axis) && matrix.strides[k_axis].least() >= 0) {
    weights.append(columns / panel_width, panel_width).append(depth, matrix.strides[k_axis]);
    return InPlace{.method = Method::tiles, .weights = weights.append(panel_width, 1)};
  }
  if (is_whole_panels(k_axis) && product.input.rank() == product.output.rank() && product.input.strides.back() == 1) {
    weights.append(columns, matrix.strides[n_axis]).append(depth / panel_width, panel_width);
    return InPlace{.method = Method::dots, .weights = weights.append(panel_width, 1)};
  }
  return std::nullopt;
}

// The operands of a product, for one of its bands.
std::vector<View> cut_to(const Band& band, std::vector<View> operands, const Product& product) {
  const auto groups = static_cast<std::int64_t>(product.group_axes);
  const auto first_k_axis = static_cast<std::int64_t>(product.output.rank()) - 1;
  const auto cut_lines = [&](View& view) { view = view.slice(groups + 1, band.first_line, band.lines); };
  cut_lines(operands[0]);
  cut_lines(operands[1]);
  if (product.residual) cut_lines(operands.back());
  const std::int64_t tap_depth = operands[2].extent(groups + 1) / operands[1].extent(first_k_axis);
  operands[1] = operands[1].slice(first_k_axis, band.first_tap, band.taps);
  operands[2] = operands[2].slice(groups + 1, band.first_tap * tap_depth, band.taps * tap_depth);
  return operands;
}

}  // namespace

// A view to pack from. That of a constant has no buffer, so that only the packed copy is stored.
View Scheduler::unpacked(Value value) {
  const ValueInfo& info = graph_[value];
  return info.constant ? View::dense(0, info.type, info.shape, natural_order(info.shape.size())) : view(value);
}

// `matrix`, which is [G..., K..., N], as [G..., panels, K, 16]: packed now if it is a constant, or else by copy steps.
View Scheduler::panels(Value value, const View& matrix, std::size_t group_axes) {
  const Extent columns = matrix.shape.back();
  const Extent count = divide_up(columns, panel_width);
  const Extent depth = element_count(std::span(matrix.shape).subspan(group_axes, matrix.rank() - 1 - group_axes));
  const auto finished = [&](const View& storage) {
    return storage.pick(natural_order(group_axes + 1)).append(depth, panel_width).append(panel_width, 1);
  };
  if (const std::optional<Tensor>& constant = graph_[value].constant) {
    Ints key = matrix.shape;
    key.insert(key.end(), matrix.strides.begin(), matrix.strides.end());
    key.push_back(static_cast<std::int64_t>(group_axes));
    const auto [entry, is_new] = packed_.try_emplace({constant->bytes().data(), std::move(key)});
    if (is_new)
      entry->second = finished(draft_.weights(packed_panels(*constant, matrix, group_axes), BlobLayout::panels));
    return entry->second;
  }
  // The lanes past the last column hold whatever the arena did, and no tile stores them.
  Shape shape = matrix.shape;
  shape.back() = panel_width;
  const auto panel_axis = static_cast<std::int64_t>(group_axes);
  shape.insert(shape.begin() + panel_axis, count);
  const View storage = draft_.allocate(matrix.type, shape, natural_order(shape.size()));
  const auto copy_panels = [&](const Extent& first, const Extent& panel_count, const Extent& width) {
    if (panel_count == 0 || width == 0) return;
    const auto last = static_cast<std::int64_t>(matrix.rank()) - 1;
    View from = matrix.slice(last, first * panel_width, width);
    from.shape.insert(from.shape.begin() + panel_axis, panel_count);
    from.strides.insert(from.strides.begin() + panel_axis,
                        panel_count != 1 ? matrix.strides.back() * panel_width : Extent(0));
    draft_.copy(storage.slice(panel_axis, first, panel_count).slice(last + 1, 0, width), from);
  };
  const Extent whole_panels = divide_down(columns, panel_width);
  copy_panels(0, whole_panels, panel_width);
  copy_panels(whole_panels, 1, columns - whole_panels * panel_width);
  return finished(storage);
}

void Scheduler::emit_product(Product product, const Epilogue& epilogue, const Node& node) {
  const std::size_t group_axes = product.group_axes;
  const std::optional<Tensor>& constant = graph_[node.inputs[1]].constant;
  Method method = constant ? choose_method(*constant, product.output, product.input, group_axes) : Method::tiles;
  if (method == Method::skipping_tiles && without_zeros_.contains(node.inputs[0])) method = Method::tiles;
  if (linalg::is_transcendental(epilogue.activation.function)) without_zeros_.insert(node.outputs[0]);
  if (const auto* conv = std::get_if<Conv>(&node.op); conv && conv->has_gaps) method = Method::tiles_with_gaps;
  std::vector<View> operands{product.output, product.input};
  if (method == Method::dots) {
    operands.push_back(draft_.weights(packed_columns(*constant, product.weights, group_axes), BlobLayout::panels));
  } else if (product.panels) {
    operands.push_back(*product.panels);
  } else if (const std::optional<InPlace> found =
                 constant || method != Method::tiles ? std::nullopt : read_in_place(product)) {
    method = found->method;
    operands.push_back(found->weights);
  } else {
    operands.push_back(panels(node.inputs[1], product.weights, group_axes));
  }
  bool shared = constant.has_value();
  for (std::size_t i = 2; i < 2U + epilogue.scale + epilogue.bias; ++i) {
    const Value value = node.inputs[i];
    Shape shape(group_axes + 1, 1);
    if (product.channels_by_group) shape[0] = product.output.shape[0];
    shape.back() = product.output.shape.back();
    const View packed = panels(value, unpacked(value).reshape(shape).value(), group_axes);
    View per_column = packed.pick(natural_order(group_axes));
    std::copy_n(product.output.shape.begin(), group_axes, per_column.shape.begin());
    operands.push_back(per_column.append(packed.shape[group_axes] * panel_width, 1));
    shared &= graph_[value].constant.has_value();
  }
  if (product.residual) operands.push_back(*product.residual);
  const kernels::MatMulParameters parameters{
      .group_axes = static_cast<std::uint8_t>(group_axes),
      .shared_weights = shared,
      .encoding = epilogue.scale ? WeightEncoding::scaled_bytes : WeightEncoding::floats,
      .has_bias = epilogue.bias,
      .has_residual = epilogue.residual,
      .method = method,
      .activation = epilogue.activation};
  if (method == Method::dots || product.bands.empty()) return draft_.emit(parameters, 1, operands);
  for (const Band& band : product.bands) draft_.emit(parameters, 1, cut_to(band, operands, product));
}

void Scheduler::emit(const MatMul& op, const Node& node) {
  const Shape& shape = graph_[node.outputs[0]].shape;
  const auto last = static_cast<std::int64_t>(shape.size()) - 1;
  View input = view(node.inputs[0]);
  constexpr std::int64_t most_to_read_across = 8192;
  if (!input.is_contiguous_along(last) && most_elements(input.shape) > most_to_read_across)
    input = draft_.rearrange(input, natural_order(shape.size()));
  Shape spread = shape;
  spread.back() = input.shape.back();
  input = input.broadcast(spread);
  const View weights = unpacked(node.inputs[1]);

  // Leading axes along which the weights change are groups. The others are just more rows.
  Order groups;
  Order rows;
  for (std::int64_t axis = 0; axis < last; ++axis) {
    if (input.extent(axis) != 1) (axis < last - 1 && weights.extent(axis) != 1 ? groups : rows).push_back(axis);
  }
  Order axes = groups;
  axes.insert(axes.end(), rows.begin(), rows.end());
  axes.push_back(last);
  Order weight_axes = groups;
  weight_axes.insert(weight_axes.end(), {op.transposed ? last : last - 1, op.transposed ? last - 1 : last});

  const View output = placement_.place(node.outputs[0], natural_order(shape.size()),
                                       [=](const View& place) { return place.is_contiguous_along(last); });
  Product product{.group_axes = groups.size(),
                  .output = output.pick(axes),
                  .input = input.pick(axes),
                  .weights = weights.pick(weight_axes),
                  .channels_by_group = false};
  if (const auto cache = cache_panels_.find(node.inputs[1]); cache != cache_panels_.end()) {
    groups.insert(groups.end(), {last - 1, last, last + 1});
    product.panels = cache->second.pick(groups);
  }
  if (op.epilogue.residual) {
    product.residual =
        contiguous(view(node.inputs.back()), last, natural_order(shape.size())).broadcast(shape).pick(axes);
  }
  emit_product(std::move(product), op.epilogue, node);
}

}  // namespace jink::graph
