// Products of quantized tensors that give exact i32 sums, or floats.
#include <algorithm>

#include "loaders/onnx/operators/convolution.hpp"
#include "loaders/onnx/operators/quantization.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

// An 8-bit input at `index`, and its zero point two places on.
Quantized unscaled_input(Call& call, std::size_t index, std::int64_t axis) {
  const Operand values = call.input(index);
  if (values.type() != Type::i8 && values.type() != Type::u8) invalid("input {} must be int8 or uint8", index);
  return with_parameters(values, call.constant(Tensor::scalar(Type::f32, 1)), call.optional_input(index + 2), axis);
}

// The largest that |value - zero| can be.
std::int64_t largest_distance(const Quantized& x) {
  const Tensor* zeros = x.zero.find_constant();
  if (!zeros) return 255;
  const std::int64_t low = x.values.type() == Type::i8 ? -128 : 0;
  std::int64_t largest = 1;
  for (const std::int64_t zero : zeros->to_ints()) largest = std::max({largest, zero - low, low + 255 - zero});
  return largest;
}

// How many products can be summed in f32, in any order, with no rounding.
std::int64_t exact_terms(const Quantized& a, const Quantized& b) {
  return (std::int64_t{1} << 24) / (largest_distance(a) * largest_distance(b));
}

// Whether f32 holds every sum of a convolution, as it does for most real weights, which are far from their extremes.
bool sums_exactly(const Quantized& x, const Quantized& weights) {
  const Tensor *values = weights.values.find_constant(), *zeros = weights.zero.find_constant();
  if (!values || !zeros || values->count() == 0 || zeros->count() == 0) return false;
  const Ints numbers = values->to_ints(), points = zeros->to_ints();
  const std::size_t depth = numbers.size() / static_cast<std::size_t>(values->shape()[0]);
  for (std::size_t output = 0; output * depth < numbers.size(); ++output) {
    std::int64_t total = 0;
    for (std::size_t k = 0; k < depth; ++k)
      total += std::abs(numbers[output * depth + k] - points[output % points.size()]);
    if (total * largest_distance(x) > std::int64_t{1} << 24) return false;
  }
  return true;
}

// Adds up, in i32, the f32 sums that `partial` gives for runs of at most `longest` out of `total`.
template <class Partial>
Operand sum_runs(std::int64_t total, std::int64_t longest, const Partial& partial) {
  Operand sum = partial(0, std::min(longest, total)).cast(Type::i32);
  for (std::int64_t start = longest; start < total; start += longest) {
    sum = sum + partial(start, std::min(longest, total - start)).cast(Type::i32);
  }
  return sum;
}

Operand real_part(const Quantized& whole, const Operand& part) {
  return Quantized{part, whole.scale, whole.zero}.dequantized();
}

Results mat_mul_integer(Call& call) {
  const Quantized a = unscaled_input(call, 0, -2);
  const Quantized b = unscaled_input(call, 1, -1);
  const std::int64_t inner_axis = b.values.rank() > 1 ? -2 : -1;
  const std::int64_t depth = a.values.extent(-1);
  if (b.values.extent(inner_axis) != depth) {
    invalid("{} and {} cannot be multiplied", graph::to_string(a.values.shape()), graph::to_string(b.values.shape()));
  }
  return sum_runs(depth, exact_terms(a, b), [&](std::int64_t start, std::int64_t count) {
    const Operand left = real_part(a, a.values.slice(-1, start, count));
    return matmul(left, real_part(b, b.values.slice(inner_axis, start, count)));
  });
}

Results conv_integer(Call& call) {
  const Quantized x = unscaled_input(call, 0, 1);
  const Quantized weights = unscaled_input(call, 1, 0);
  const std::int64_t taps = checked_size(weights.values.count(2, weights.values.rank()), "the size of the kernel");
  if (taps > exact_terms(x, weights)) unsupported("a kernel of {} elements is too large to be summed exactly", taps);
  const std::int64_t groups = read_groups(call);
  const std::int64_t channels = weights.values.extent(1);
  const Operand grouped = x.values.reshape_axes(1, 2, {groups, channels});
  const std::int64_t longest = sums_exactly(x, weights) ? channels : exact_terms(x, weights) / taps;
  return sum_runs(channels, longest, [&](std::int64_t start, std::int64_t count) {
    const Operand image = real_part(x, grouped.slice(2, start, count).reshape_axes(1, 3, {groups * count}));
    return convolve(call, image, real_part(weights, weights.values.slice(1, start, count)), std::nullopt);
  });
}

Results dynamic_quantize_mat_mul(Call& call) {
  const Operand a = quantize_dynamically(call.input(0)).dequantized();
  return biased(matmul(a, quantized_input(call, 1).dequantized()), call.optional_input(4));
}

// The result is the integer product times both scales. ONNX Runtime's fusion takes them from a Mul in either order, so
// their shapes say which factor each belongs to.
Results mat_mul_integer_to_float(Call& call) {
  const auto fits_rows = [](const Operand& scale) { return scale.rank() == 0 || scale.extent(-1) == 1; };
  const auto fits_columns = [](const Operand& scale) { return scale.rank() < 2 || scale.extent(-2) == 1; };
  const auto product_with = [&](const Operand& a_scale, const Operand& b_scale) {
    const Operand a = with_parameters(call.input(0), a_scale, call.optional_input(4), -2).dequantized();
    return matmul(a, with_parameters(call.input(1), b_scale, call.optional_input(5)).dequantized());
  };
  const Operand first = call.input(2), second = call.input(3);
  const bool fits_as_given = fits_rows(first) && fits_columns(second);
  const bool fits_swapped = fits_rows(second) && fits_columns(first);
  // Where both fit, the constant one goes with the weights, which can then stay 8-bit.
  const bool swaps = fits_swapped && (!fits_as_given || (first.find_constant() && !second.find_constant()));
  if (swaps) return biased(product_with(second, first), call.optional_input(6));
  if (fits_as_given) return biased(product_with(first, second), call.optional_input(6));
  const Operand unit = first.scalar(1);
  const Operand sums = product_with(unit, unit);
  return biased(sums * (first * second), call.optional_input(6));
}

constexpr Operator integer_product_table[] = {
    {"ConvInteger", 10, conv_integer},
    {"MatMulInteger", 10, mat_mul_integer},
    {"DynamicQuantizeMatMul", 1, dynamic_quantize_mat_mul, "As for DynamicQuantizeLinear.", microsoft},
    {"MatMulIntegerToFloat", 1, mat_mul_integer_to_float, "", microsoft},
};

}  // namespace

Family integer_product_operators() { return integer_product_table; }

}  // namespace jink::onnx
