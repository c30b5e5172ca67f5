// Operators whose results are known while cooking.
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
  return declared(value.reshape({}).broadcast(call.list("shape", 0)), element_of(value));
}

Results shape(Call& call) {
  const Operand x = call.input(0);
  const std::int64_t rank = x.rank();
  const auto bound = [&](std::int64_t axis) {
    return static_cast<int>(std::clamp(axis < 0 ? axis + rank : axis, std::int64_t{0}, rank));
  };
  const int start = bound(call.integer("start", 0));
  return integer_list(call, x.extents(start, std::max(start, bound(call.integer("end", rank)))));
}

Results size(Call& call) { return integer_scalar(call, call.input(0).count()); }

Results range(Call& call) {
  call.ignore("stash_type");  // It chooses between 16 and 32 bits, and 16-bit floats are always computed in 32.
  const double start = call.number_input(0, "the start");
  const double limit = call.number_input(1, "the limit");
  const double step = call.number_input(2, "the step");
  const double count = std::max(std::ceil((limit - start) / step), 0.0);
  if (step == 0 || !(count < 1e15)) invalid("there is no range from {} to {} by {}", start, limit, step);
  const Operand offsets = iota(call.builder(), static_cast<std::int64_t>(count), call.input(0).type());
  const Operand distances = offsets * call.input(2).reshape({});
  return distances + call.input(0).reshape({});
}

Results eye_like(Call& call) {
  const Operand x = with_rank(call.input(0), 2, "the input");
  const Element element = call.element("dtype", element_of(x));
  const std::int64_t columns = x.extent(1);
  const std::int64_t diagonal = call.integer("k", 0);
  const auto on_diagonal = [&](std::int64_t i) { return i % columns - i / columns == diagonal; };
  return declared(tabulate(call.builder(), carrier_of(element), x.shape(), on_diagonal), element);
}

// The positions of the nonzero elements of an input, which decide the shape of the result.
Ints nonzero_positions(Call& call, std::size_t input) {
  const std::vector<double> values =
      call.known_input(input, "an output shape that depends on the data is out of scope, so the condition")
          .to_doubles();
  Ints positions;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] != 0) positions.push_back(static_cast<std::int64_t>(i));
  }
  return positions;
}

Results non_zero(Call& call) {
  const Ints positions = nonzero_positions(call, 0);
  const Shape extents = call.input(0).shape();
  const Ints strides = graph::dense_strides(extents);
  return tabulate(call.builder(), Type::i64, {std::ssize(extents), std::ssize(positions)}, [&](std::int64_t i) {
    const std::size_t axis = static_cast<std::size_t>(i) / positions.size();
    return static_cast<double>(positions[static_cast<std::size_t>(i) % positions.size()] / strides[axis] %
                               extents[axis]);
  });
}

Results compress(Call& call) {
  const auto* axis = call.find<std::int64_t>("axis");
  const Operand x = axis ? call.input(0) : call.input(0).reshape({call.input(0).count()});
  const Ints positions = nonzero_positions(call, 1);
  if (!positions.empty() && positions.back() >= x.extent(axis ? *axis : 0)) invalid("the condition is too long");
  return x.gather(integer_list(call, positions), axis ? *axis : 0);
}

constexpr std::string_view known_condition = "The condition must be known while cooking.";

constexpr Operator constant_table[] = {
    {"Compress", 9, compress, known_condition},
    {"Constant", 1, constant},
    {"ConstantOfShape", 9, constant_of_shape},
    {"EyeLike", 9, eye_like},
    {"NonZero", 9, non_zero, known_condition},
    {"Range", 11, range},
    {"Shape", 1, shape},
    {"Size", 1, size},
};

}  // namespace

Family constant_operators() { return constant_table; }

}  // namespace jink::onnx
