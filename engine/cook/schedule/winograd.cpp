// A 3x3 convolution by Winograd's method: patches to points, one product per point, and points back to pixels.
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
  const std::int64_t patches = divide_up(output.shape[2], size) * divide_up(output.shape[3], size);
  const View inputs = allocate_points(draft_, {points, x.shape[0], patches, x.shape[1]});
  const View sums = allocate_points(draft_, {points, x.shape[0], patches, output.shape[1]});
  draft_.emit(Primitive::winograd_input, 1, {inputs, x.pick(order)});

  const Tensor weights =
      Tensor::from_floats({points, output.shape[1], x.shape[1]},
                          kernels::weights_at_points(graph_[node.inputs[1]].constant.value().floats(), op.winograd));
  const View matrix = View::dense(0, Type::f32, weights.shape(), {0, 1, 2}).pick({0, 2, 1});
  View packed = draft_.weights(packed_panels(weights, matrix, 1), BlobLayout::panels).pick({0, 1});
  draft_.emit(kernels::MatMulParameters{.group_axes = 1}, 1,
              {sums, inputs, packed.append(x.shape[1], panel_width).append(panel_width, 1)});

  std::vector<View> operands{output.pick(order), sums};
  if (op.epilogue.bias) operands.push_back(contiguous(view(node.inputs[2]), 0, {0}));
  if (residual) operands.push_back(residual->pick(order));
  draft_.emit(
      kernels::WinogradOutputParameters{
          .has_bias = op.epilogue.bias, .has_residual = op.epilogue.residual, .activation = op.epilogue.activation},
      1, operands);
}

}  // namespace jink::graph
