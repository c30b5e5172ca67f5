// Gathers, scatters and masks.
#include "engine/cook/compose/indexing.hpp"

#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

// Constant indices, checked and counted from the front.
Ints checked_indices(const Tensor& indices, std::int64_t extent) {
  Ints positions = indices.to_ints();
  for (std::int64_t& position : positions) {
    if (position < -extent || position >= extent) invalid("index {} is out of range for extent {}", position, extent);
    if (position < 0) position += extent;
  }
  return positions;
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

Results gather(Call& call) {
  const Operand data = call.input(0);
  const Operand indices = call.input(1);
  const int axis = data.axis(call.integer("axis", 0));
  if (const Tensor* known = indices.find_constant()) {
    const Ints positions = checked_indices(*known, data.extent(axis));
    // Indices of a higher rank may repeat for each row of the batch, and so be evenly spaced for one row only.
    const std::int64_t step = indices.rank() <= 1 ? common_step(positions) : 0;
    if (step != 0) {
      return data.slice(axis, positions[0], std::ssize(positions), step).reshape_axes(axis, axis + 1, indices.shape());
    }
  }
  return data.gather(indices, axis);
}

Results gather_elements(Call& call) { return call.input(0).gather_elements(call.input(1), call.integer("axis", 0)); }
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
  return sums / scatter(one.broadcast(data.shape()), one.broadcast(updates.shape()), Function::add);
}

Results scatter_elements(Call& call) {
  return scatter_with_reduction(call, [&](const Operand& data, const Operand& updates, Function combine) {
    return call.operand(call.builder().scatter(data, call.input(1), updates, call.integer("axis", 0), combine));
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
    positions = apply(Function::modulo, positions, static_cast<double>(cache.extent(axis)));
  }
  return call.operand(call.builder().scatter(cache, positions.broadcast(update.shape()), update, axis));
}

Results one_hot(Call& call) {
  Operand indices = call.input(0).cast(Type::i64);
  const std::int64_t depth = checked_size(call.integer_input(1, "the depth"), "the depth");
  if (call.opset() >= 11) indices = indices + less(indices, 0).cast(Type::i64) * static_cast<double>(depth);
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
  return x.gather_elements(select(less(times, lengths), mirrored, times).broadcast(x.shape()), time_axis);
}

constexpr std::string_view nearest = "In a run, an index out of range reads the nearest element.";
constexpr std::string_view skipped = "In a run, an index out of range writes nothing.";
constexpr std::string_view contained = "In a run, an index out of range stays within the tensor.";

constexpr Operator indexing_table[] = {
    {"Gather", 1, gather, nearest},
    {"GatherElements", 11, gather_elements, nearest},
    {"GatherND", 11, gather_nd, contained},
    {"OneHot", 9, one_hot},
    {"ReverseSequence", 10, reverse_sequence},
    {"Scatter", 9, scatter_elements, skipped},
    {"ScatterElements", 11, scatter_elements, skipped},
    {"ScatterND", 11, scatter_nd, contained},
    {"TensorScatter", 24, tensor_scatter, skipped},
    {"Trilu", 14, trilu},
    {"Trilu", 1, trilu, "", microsoft},
};

}  // namespace

Family indexing_operators() { return indexing_table; }

}  // namespace jink::onnx
