// A 3x3 convolution by Winograd's method: patches to points, one product per point, and points back to pixels.
#include <array>

#include "engine/cook/schedule/constants.hpp"
#include "engine/cook/schedule/scheduler.hpp"
#include "kernels/primitives.hpp"
#include "linalg/isa.hpp"

namespace jink::graph {
namespace {

using kernels::Primitive;
using linalg::panel_width;
using Taps = std::array<double, 3>;

// What each point takes from three taps. These go with the transforms in linalg/generic/winograd.hpp.
std::vector<Taps> tap_factors(int size) {
  if (size == 2) return {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
  constexpr double a = linalg::winograd_near_point;
  constexpr double b = linalg::winograd_far_point;
  const auto at = [](double point, double other) {
    const double scale = 1 / (2 * point * point * (point * point - other * other));
    return Taps{scale, scale * point, scale * point * point};
  };
  return {{1 / (a * a * b * b), 0, 0}, at(a, b), at(-a, b), at(b, a), at(-b, a), {0, 0, 1}};
}

// [O, C, 3, 3] -> [points, O, C]
Tensor weights_at_points(const Tensor& weights, int size) {
  const std::vector<Taps> factors = tap_factors(size);
  const auto combine = [](const Taps& by, const auto* taps) {
    return by[0] * taps[0] + by[1] * taps[1] + by[2] * taps[2];
  };
  const std::span<const float> taps = weights.floats();
  const std::size_t windows = taps.size() / 9;
  std::vector<float> points(windows * factors.size() * factors.size());
  std::vector<Taps> rows(windows);
  for (std::size_t x = 0; x < factors.size(); ++x) {
    for (std::size_t window = 0; window < windows; ++window) {
      for (std::size_t y = 0; y < 3; ++y) rows[window][y] = combine(factors[x], &taps[window * 9 + y * 3]);
    }
    for (std::size_t y = 0; y < factors.size(); ++y) {
      float* plane = &points[(y * factors.size() + x) * windows];
      for (std::size_t window = 0; window < windows; ++window)
        plane[window] = static_cast<float>(combine(factors[y], rows[window].data()));
    }
  }
  return Tensor::from_floats({std::ssize(factors) * std::ssize(factors), weights.shape()[0], weights.shape()[1]},
                             std::move(points));
}

// [points, images, patches, channels], with an odd number of cache lines from point to point.
View allocate_points(Draft& draft, const Shape& shape) {
  const std::int64_t stride = shape[1] * shape[2] * shape[3] | panel_width;
  View points =
      View::dense(draft.allocate(Type::f32, {shape[0], stride}, {0, 1}).buffer, Type::f32, shape, {0, 1, 2, 3});
  points.strides[0] = stride;
  return points;
}

}  // namespace

void Scheduler::emit_winograd(const Conv& op, const Node& node, const View& x, const View& output,
                              const std::optional<View>& residual) {
  const Order order = channels_last(4);
  const std::int64_t size = op.winograd;
  const std::int64_t points = (size + 2) * (size + 2);
  const std::int64_t patches = linalg::divide_up(output.shape[2], size) * linalg::divide_up(output.shape[3], size);
  const View inputs = allocate_points(draft_, {points, x.shape[0], patches, x.shape[1]});
  const View sums = allocate_points(draft_, {points, x.shape[0], patches, output.shape[1]});
  draft_.emit(Primitive::winograd_input, 1, {inputs, x.pick(order)});

  const Tensor weights = weights_at_points(graph_[node.inputs[1]].constant.value(), op.winograd);
  const View matrix = View::dense(0, Type::f32, weights.shape(), {0, 1, 2}).pick({0, 2, 1});
  View packed = draft_.weights(packed_panels(weights, matrix, 1), BlobLayout::panels).pick({0, 1});
  draft_.emit(Primitive::matmul, 1, {sums, inputs, packed.append(x.shape[1], panel_width).append(panel_width, 1)},
              with_activation({1, true, false, false, false, static_cast<std::int32_t>(kernels::Method::tiles)}, {}));

  std::vector<View> operands{output.pick(order), sums};
  if (op.epilogue.bias) operands.push_back(contiguous(view(node.inputs[2]), 0, {0}));
  if (residual) operands.push_back(residual->pick(order));
  draft_.emit(Primitive::winograd_output, 1, operands,
              with_activation({op.epilogue.bias, op.epilogue.residual}, op.epilogue.activation));
}

}  // namespace jink::graph
