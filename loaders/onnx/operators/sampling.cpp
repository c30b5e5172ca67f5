// Operators that read an image at positions which the run computes.
#include "engine/cook/compose/grid_sample.hpp"
#include "loaders/onnx/operators/convolution.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

using graph::Interpolation;
using graph::SampleMethod;
using Outside = SampleMethod::Outside;

Results grid_sample(Call& call) {
  const SampleMethod method{call.choice<Interpolation>("mode", {{"linear", Interpolation::linear},
                                                                {"bilinear", Interpolation::linear},
                                                                {"nearest", Interpolation::nearest},
                                                                {"cubic", Interpolation::cubic},
                                                                {"bicubic", Interpolation::cubic}}),
                            call.choice<Outside>("padding_mode", {{"zeros", Outside::zeros},
                                                                  {"border", Outside::border},
                                                                  {"reflection", Outside::reflection}}),
                            call.flag("align_corners")};
  return graph::grid_sample(call.input(0), call.input(1), method);
}

Results affine_grid(Call& call) {
  const Operand theta = with_rank(call.input(0), 3, "theta");
  const Shape size = call.extents("size", 1);
  if (size.size() < 3) invalid("size {} has no spatial axis", graph::to_string(size));
  const Shape extents(size.begin() + 2, size.end());
  const std::int64_t points = graph::element_count(extents);
  const Ints strides = graph::dense_strides(extents);
  const std::int64_t width = std::ssize(extents) + 1;
  const bool align_corners = call.flag("align_corners");
  // Each point's coordinates, last axis first, and then a 1.
  const Operand base = tabulate(call.builder(), theta.type(), {points, width}, [&](std::int64_t i) {
    if (i % width == width - 1) return 1.0;
    const auto axis = static_cast<std::size_t>(width - 2 - i % width);
    const auto at = static_cast<double>(i / width / strides[axis] % extents[axis]);
    const auto extent = static_cast<double>(extents[axis]);
    if (!align_corners) return (2 * at + 1) / extent - 1;
    return extent > 1 ? 2 * at / (extent - 1) - 1 : -1.0;
  });
  return matmul(theta, base, true).move_axis(1, 2).reshape_axes(1, 2, extents);
}

// [taps, points]: where an ordinary convolution reads along one axis.
Operand tap_positions(Call& call, const Sliding& sliding, const Shape& outputs, std::size_t axis) {
  const Shape shape{graph::element_count(sliding.size), graph::element_count(outputs)};
  const std::int64_t tap_stride = graph::dense_strides(Shape(sliding.size))[axis];
  const std::int64_t point_stride = graph::dense_strides(outputs)[axis];
  return tabulate(call.builder(), Type::f32, shape, [&](std::int64_t i) -> double {
    const std::int64_t tap = i / shape[1] / tap_stride % sliding.size[axis];
    const std::int64_t point = i % shape[1] / point_stride % outputs[axis];
    const graph::Window& window = sliding.window;
    return static_cast<double>(point * window.strides[axis] + tap * window.dilations[axis] - window.before[axis]);
  });
}

// Samples every tap of every window, and then convolves the samples point by point.
Results deform_conv(Call& call) {
  const Operand x = call.input(0);
  const Operand weights = call.input(1);
  const Operand offsets = with_rank(call.input(2), x.rank(), "the offsets");
  const Sliding sliding = read_convolution(call, x, weights);
  const std::int64_t groups = checked_size(call.integer("offset_group", 1), "offset_group");
  const Shape outputs = offsets.extents(2, x.rank());
  const Extent images = graph::element_count(Shape{x.extent(0), groups});
  const std::int64_t points = graph::element_count(outputs);
  const Operand shifts = offsets.reshape({images, graph::element_count(sliding.size), std::ssize(outputs), points});
  Operands positions;
  for (std::size_t i = 0; i < sliding.axes(); ++i) {
    const Operand shift = shifts.at(2, static_cast<std::int64_t>(i));
    positions.push_back((shift + tap_positions(call, sliding, outputs, i)).reshape({images, -1}));
  }
  Operand samples = sample(x.reshape_axes(0, 2, {images, x.extent(1) / groups}), positions, {});
  if (const std::optional<Operand> mask = call.optional_input(4)) samples = samples * mask->reshape({images, 1, -1});
  const Operand columns = samples.reshape({x.extent(0), -1, points});
  const Operand flat_weights = weights.reshape({weights.extent(0), -1, 1});
  return call.operand(call.builder().conv(columns, flat_weights, call.optional_input(3), {}, read_groups(call)))
      .reshape_axes(2, 3, outputs);
}

constexpr Operator sampling_table[] = {
    {"AffineGrid", 20, affine_grid},
    {"DeformConv", 19, deform_conv},
    {"GridSample", 16, grid_sample},
    {"GridSample", 1, grid_sample, "", microsoft},
};

}  // namespace

Family sampling_operators() { return sampling_table; }

}  // namespace jink::onnx
