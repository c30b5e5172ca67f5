// A 3x3 convolution by Winograd's method: patches to points, one product per point, and points back to pixels.
#include <algorithm>

#include "engine/cook/schedule/constants.hpp"
#include "engine/cook/schedule/scheduler.hpp"
#include "kernels/winograd_packing.hpp"
#include "linalg/isa.hpp"

namespace jink::graph {
namespace {

using kernels::Primitive;
using linalg::panel_width;

// [points, images, patches, channels], with an odd number of cache lines from point to point.
View allocate_points(Draft& draft, const Shape& shape) {
  const Extent stride = divide_down(shape[1] * shape[2] * shape[3], 2 * panel_width) * 2 * panel_width + panel_width;
  View points =
      View::dense(draft.allocate(Type::f32, {shape[0], stride}, {0, 1}).buffer, Type::f32, shape, {0, 1, 2, 3});
  points.strides[0] = stride;
  return points;
}

// The points are over twice the size of the input and the output together. So a large image goes through in bands of
// this many lines of patches, which share their memory.
std::int64_t lines_per_band(std::int64_t lines, std::int64_t bytes_per_line) {
  constexpr std::int64_t small_bytes = 4 << 20;
  constexpr std::int64_t most_bands = 64;
  const std::int64_t bands = std::min(linalg::divide_up(lines * bytes_per_line, small_bytes), most_bands);
  return linalg::divide_up(lines, bands);
}

// `matrix` is a view [G..., K..., N] of the weights, and the result is [G..., panels, K, 16].
View store_panels(Draft& draft, const Tensor& weights, const View& matrix, std::size_t group_axes, std::int64_t depth) {
  const View stored = draft.weights(packed_panels(weights, matrix, group_axes), BlobLayout::panels);
  return stored.pick(natural_order(group_axes + 1)).append(depth, panel_width).append(panel_width, 1);
}

}  // namespace

void Scheduler::emit_winograd(const Conv& op, const Node& node, const View& x, const View& output,
                              const std::optional<View>& residual) {
  const Order order = channels_last(4);
  const std::int64_t size = op.winograd;
  const std::int64_t points = (size + 2) * (size + 2);
  const std::int64_t inputs = x.shape[1], outputs = output.shape[1];

  const Tensor& taps = graph_[node.inputs[1]].constant.value();
  const Tensor at_points =
      Tensor::from_floats({points, outputs, inputs}, kernels::weights_at_points(taps.floats(), op.winograd));
  const View weights = store_panels(draft_, at_points,
                                    View::dense(0, Type::f32, at_points.shape(), {0, 1, 2}).pick({0, 2, 1}), 1, inputs);
  const View direct_weights = store_panels(draft_, taps, unpacked(node.inputs[1]).pick({2, 3, 1, 0}), 0, 9 * inputs);
  const auto bias = op.epilogue.bias ? std::optional(contiguous(view(node.inputs[2]), 0, {0})) : std::nullopt;

  const Extent images = x.shape[0], height = output.shape[2], across = divide_up(output.shape[3], size);
  const std::int64_t bytes_per_line =
      images.most() * across.most() * points * (inputs + outputs) * std::int64_t{sizeof(float)};
  const std::int64_t band = size * lines_per_band(linalg::divide_up(height.most(), size), bytes_per_line);
  for (std::int64_t start = 0; start < height.most(); start += band) {
    // Where the height varies, the last bands may be empty.
    const Extent first = minimum(height, start), lines = minimum(maximum(height - start, 0), band);
    const Extent patches = divide_up(lines, size) * across;
    const View pixels = x.slice(2, first, lines + 2).pick(order);
    const View factors = allocate_points(draft_, {points, images, patches, inputs});
    const View sums = allocate_points(draft_, {points, images, patches, outputs});
    draft_.emit(Primitive::winograd_input, 1, {factors, pixels});
    draft_.emit(kernels::MatMulParameters{.group_axes = 1}, 1, {sums, factors, weights});

    std::vector<View> operands{output.slice(2, first, lines).pick(order), sums};
    if (bias) operands.push_back(*bias);
    if (residual) operands.push_back(residual->slice(2, first, lines).pick(order));
    operands.insert(operands.end(), {pixels, direct_weights});
    draft_.emit(
        kernels::WinogradOutputParameters{
            .has_bias = op.epilogue.bias, .has_residual = op.epilogue.residual, .activation = op.epilogue.activation},
        1, operands);
  }
}

}  // namespace jink::graph
