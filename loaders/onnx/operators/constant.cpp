// Operators whose results follow from constants and lengths.
#include <algorithm>
#include <cmath>

#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

Operand integer_list(Call& call, const Ints& values) {
  return call.constant(Tensor::from_ints({std::ssize(values)}, values));
}

Operand integer_scalar(Call& call, std::int64_t value) { return call.constant(Tensor::from_ints({}, Ints{value})); }

Results constant(Call& call) {
  for (const std::string_view name : {"value", "sparse_value"}) {
    if (const auto* weight = call.find<std::shared_ptr<Weight>>(name)) return item_of(call.builder(), **weight);
  }
  if (const auto* value = call.find<float>("value_float")) return call.constant(Tensor::from_floats({}, {*value}));
  if (const auto* value = call.find<std::int64_t>("value_int")) return integer_scalar(call, *value);
  if (const auto* values = call.find<Ints>("value_ints")) return integer_list(call, *values);
  if (const auto* values = call.find<Floats>("value_floats")) {
    return call.constant(Tensor::from_floats({std::ssize(*values)}, *values));
  }
  call.refuse_what_was_not_read();
  invalid("it has no value");
}

Results constant_of_shape(Call& call) {
  const auto* weight = call.find<std::shared_ptr<Weight>>("value");
  const Operand value = weight ? call.constant(**weight) : call.constant(Tensor::scalar(Type::f32, 0));
  return declared(value.reshape({}).broadcast(call.extents("shape", 0)), element_of(value));
}

Results shape(Call& call) {
  const Operand x = call.input(0);
  const std::int64_t rank = x.rank();
  const auto bound = [&](std::int64_t axis) {
    return static_cast<int>(std::clamp(axis < 0 ? axis + rank : axis, std::int64_t{0}, rank));
  };
  const int start = bound(call.integer("start", 0));
  const Shape extents = x.extents(start, std::max(start, bound(call.integer("end", rank))));
  return call.operand(call.builder().measure({std::ssize(extents)}, extents));
}

Results size(Call& call) { return as_operand(call.builder(), call.input(0).count()); }

Extent count_of_range(Call& call, const Operand& start, const Operand& limit, const Operand& step) {
  graph::Builder& builder = call.builder();
  if (start.find_constant() && limit.find_constant() && step.find_constant()) {
    const double first = call.number_input(0, "the start"), end = call.number_input(1, "the limit"),
                 by = call.number_input(2, "the step");
    const double count = std::max(std::ceil((end - first) / by), 0.0);
    if (by == 0 || !(count < 1e15)) invalid("there is no range from {} to {} by {}", first, end, by);
    return static_cast<std::int64_t>(count);
  }
  const std::optional<Extents> distance = builder.find_extents(limit - start), by = builder.find_extents(step);
  if (distance && by && by->is_fixed() && by->front() != 0) {
    const std::int64_t number = by->front();
    return maximum(divide_up(number > 0 ? distance->front() : -distance->front(), std::abs(number)), 0);
  }
  const Operand stride = step.cast(Type::f64), first = start.cast(Type::f64);
  const Operand steps = (limit.cast(Type::f64) - first) / stride;
  return builder.new_length(maximum(apply(Function::ceil, steps), 0), "the count");
}

Results range(Call& call) {
  call.ignore("stash_type");  // It chooses between 16 and 32 bits, and 16-bit floats are always computed in 32.
  const Operand start = call.input(0).reshape({}), limit = call.input(1).reshape({}), step = call.input(2).reshape({});
  const auto is_number = [&](const Operand& x, std::int64_t number) {
    return call.builder().find_extents(x) == Extents{number};
  };
  const Operand steps = iota(call.builder(), count_of_range(call, start, limit, step), start.type());
  const Operand distances = is_number(step, 1) ? steps : steps * step;
  return is_number(start, 0) ? distances : distances + start;
}

Results eye_like(Call& call) {
  const Operand x = with_rank(call.input(0), 2, "the input");
  const Element element = call.element("dtype", element_of(x));
  const Operand columns = iota(call.builder(), x.extent(1)), lines = iota(call.builder(), x.extent(0)).unsqueeze({1});
  const Operand on_diagonal = equal(columns - lines, static_cast<double>(call.integer("k", 0)));
  return declared(on_diagonal.cast(carrier_of(element)), element);
}

constexpr Operator constant_table[] = {
    {"Constant", 1, constant}, {"ConstantOfShape", 9, constant_of_shape},
    {"EyeLike", 9, eye_like},  {"Range", 11, range},
    {"Shape", 1, shape},       {"Size", 1, size},
};

}  // namespace

Family constant_operators() { return constant_table; }

}  // namespace jink::onnx
