// Gathers, scatters and masks.
#include "engine/cook/compose/indexing.hpp"

#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

// The indices, which a run checks unless they are certain to lie within that axis of the data.
Operand checked(const Operand& indices, const Operand& data, std::int64_t axis) {
  return indices.sibling(indices.builder().checked_indices(indices, data.extent(axis)));
}

// The step between evenly spaced positions, or 0.
std::int64_t common_step(const Ints& positions) {
  if (positions.size() < 2) return std::ssize(positions);
  const std::int64_t step = positions[1] - positions[0];
  for (std::size_t i = 2; i < positions.size(); ++i) {
    if (positions[i] - positions[i - 1] != step) return 0;
  }
  return step;
}

// Indices that are known, evenly spaced and all counted from the same end are a slice.
std::optional<Operand> gather_as_slice(const Operand& data, const Operand& indices, int axis) {
  // Indices of a higher rank may repeat for each row of the batch, and so be evenly spaced for one row only.
  const Tensor* constant = indices.find_constant();
  const std::optional<Extents> known =
      constant ? std::optional<Extents>(constant->to_ints()) : data.builder().find_extents(indices);
  if (indices.rank() > 1 || !known || known->empty() || (known->size() > 1 && !known->is_fixed())) return std::nullopt;
  const std::int64_t step = known->size() == 1 ? 1 : common_step(*known);
  const Extent low = minimum(known->front(), known->back()), high = maximum(known->front(), known->back());
  const bool from_end = high.most() < 0;
  if (step == 0 || (low.least() < 0 && !from_end)) return std::nullopt;
  const Extent extent = data.extent(axis), needed = from_end ? -low : high + 1;
  if (always_less(extent, needed)) invalid("index {} is out of range for extent {}", from_end ? low : high, extent);
  data.builder().require_at_most(needed, extent, "it reads that far along the axis");
  return data.slice(axis, from_end ? known->front() + extent : known->front(), known->size(), step)
      .reshape_axes(axis, axis + 1, indices.shape());
}

Results gather(Call& call) {
  const Operand data = call.input(0);
  Operand indices = call.input(1);
  const int axis = data.axis(call.integer("axis", 0));
  if (indices.find_constant() && data.extent(axis).is_fixed()) {
    indices = call.operand(call.builder().checked_indices(indices, data.extent(axis), /*from_front=*/true));
  }
  if (const std::optional<Operand> slice = gather_as_slice(data, indices, axis)) return *slice;
  return data.gather(checked(indices, data, axis), axis);
}

Results gather_elements(Call& call) {
  const std::int64_t axis = call.integer("axis", 0);
  return call.input(0).gather_elements(checked(call.input(1), call.input(0), axis), axis);
}

Results gather_nd(Call& call) { return graph::gather_nd(call.input(0), call.input(1), call.integer("batch_dims", 0)); }

// `scatter` takes the data, the updates and how they combine.
template <class Scatter>
Operand scatter_with_reduction(Call& call, const Scatter& scatter) {
  const Operand data = call.input(0);
  const Operand updates = call.input(2);
  const auto combine = call.choice<Function>("reduction", {{"none", Function::copy},
                                                           {"add", Function::add},
                                                           {"mul", Function::multiply},
                                                           {"min", Function::min},
                                                           {"max", Function::max},
                                                           {"mean", Function::divide}});
  if (combine != Function::divide) return scatter(data, updates, combine);
  if (!is_float(data.type())) unsupported("reduction 'mean' is supported for floats only");
  const Operand one = data.scalar(1);
  const Operand sums = scatter(data, updates, Function::add);
  const Operand increments = one.broadcast(updates.shape());
  return sums / scatter(one.broadcast(data.shape()), increments, Function::add);
}

Results scatter_elements(Call& call) {
  return scatter_with_reduction(call, [&](const Operand& data, const Operand& updates, Function combine) {
    const std::int64_t axis = call.integer("axis", 0);
    return call.operand(call.builder().scatter(data, checked(call.input(1), data, axis), updates, axis, combine));
  });
}

Results scatter_nd(Call& call) {
  return scatter_with_reduction(call, [&](const Operand& data, const Operand& updates, Function combine) {
    return graph::scatter_nd(data, call.input(1), updates, combine);
  });
}

Results tensor_scatter(Call& call) {
  const Operand cache = call.input(0);
  const Operand update = call.input(1);
  const int axis = cache.axis(call.integer("axis", -2));
  Operand positions = iota(call.builder(), update.extent(axis)).along(axis, cache.rank());
  if (const std::optional<Operand> starts = call.optional_input(2))
    positions = positions + starts->along(0, cache.rank());
  if (call.choice<bool>("mode", {{"linear", false}, {"circular", true}})) {
    positions = apply(Function::modulo, positions, cache.extent(axis));
  }
  return call.operand(
      call.builder().scatter(cache, checked(positions, cache, axis).broadcast(update.shape()), update, axis));
}

Results one_hot(Call& call) {
  Operand indices = call.input(0).cast(Type::i64);
  const Extent depth = call.builder().require_extents(call.input(1).reshape({}).cast(Type::i64), "the depth").front();
  if (depth.most() < 1) invalid("the depth cannot be {}", depth);
  if (call.opset() >= 11) indices = indices + less(indices, 0).cast(Type::i64) * depth;
  const Operand hot = graph::one_hot(indices, depth, call.integer("axis", -1));
  const Operand values = call.input(2).reshape({2});
  const Operand on = values.at(0, 1);
  return declared(select(hot, on, values.at(0, 0)), element_of(call.input(2)));
}

Results trilu(Call& call) {
  const std::optional<Operand> given = call.optional_input(1);
  const Operand diagonal = given ? given->reshape({}) : call.constant(Tensor::scalar(Type::i64, 0));
  return triangle(call.input(0), diagonal, call.flag("upper", true));
}

Results reverse_sequence(Call& call) {
  const Operand x = call.input(0);
  const int time_axis = x.axis(call.integer("time_axis", 0));
  const Operand lengths = call.input(1).along(call.integer("batch_axis", 1), x.rank());
  const Operand times = iota(call.builder(), x.extent(time_axis)).along(time_axis, x.rank());
  const Operand mirrored = lengths - 1 - times;
  return x.gather_elements(checked(select(less(times, lengths), mirrored, times), x, time_axis).broadcast(x.shape()),
                           time_axis);
}

constexpr Operator indexing_table[] = {
    {"Gather", 1, gather},
    {"GatherElements", 11, gather_elements},
    {"GatherND", 11, gather_nd},
    {"OneHot", 9, one_hot},
    {"ReverseSequence", 10, reverse_sequence},
    {"Scatter", 9, scatter_elements},
    {"ScatterElements", 11, scatter_elements},
    {"ScatterND", 11, scatter_nd},
    {"TensorScatter", 24, tensor_scatter},
    {"Trilu", 14, trilu},
    {"Trilu", 1, trilu, "", microsoft},
};

}  // namespace

Family indexing_operators() { return indexing_table; }

}  // namespace jink::onnx
