// tract's operations on images and sound.
#include <cmath>

#include "engine/cook/compose/fourier.hpp"
#include "engine/cook/compose/grid_sample.hpp"
#include "engine/cook/compose/resize.hpp"
#include "engine/cook/graph/infer.hpp"
#include "loaders/nnef/operations/operation.hpp"

namespace jink::nnef {
namespace {

using graph::Interpolation;

Interpolation read_interpolation(const Call& call, std::string_view name, const char* fallback) {
  return call.choice<Interpolation>(name, fallback,
                                    {{"nearest", Interpolation::nearest},
                                     {"linear", Interpolation::linear},
                                     {"bilinear", Interpolation::linear},
                                     {"cubic", Interpolation::cubic},
                                     {"bicubic", Interpolation::cubic}});
}

graph::ResizeMethod read_resize_method(const Call& call) {
  using Mapping = graph::ResizeMethod::Mapping;
  using Rounding = graph::ResizeMethod::Rounding;
  return {read_interpolation(call, "interpolator", "nearest"),
          call.choice<Mapping>("coord_transformer", "half_pixel",
                               {{"half_pixel", Mapping::half_pixel},
                                {"half_pixel_symmetric", Mapping::half_pixel_symmetric},
                                {"pytorch_half_pixel", Mapping::half_pixel_or_first},
                                {"tf_half_pixel_for_nn", Mapping::half_pixel_unshifted},
                                {"asymmetric", Mapping::asymmetric},
                                {"align_corners", Mapping::align_corners}}),
          call.choice<Rounding>("nearest_mode", "floor",
                                {{"floor", Rounding::floor},
                                 {"ceil", Rounding::ceil},
                                 {"round_prefer_floor", Rounding::half_down},
                                 {"round_prefer_ceil", Rounding::half_up}}),
          static_cast<float>(call.scalar("cubic_coeff_a", -0.75)),
          call.logical("exclude_outside", false),
          call.logical("antialias", false)};
}

// Rounded down in f32, as tract does, since a scale may be a ratio of extents that was itself rounded down.
Extent scaled_extent(const Extent& extent, double scale) {
  // Eighths are exact in f32, so for them this is the same, and it also works where the extent varies.
  const double eighths = scale * 8;
  if (eighths >= 1 && eighths <= 1024 && eighths == std::floor(eighths))
    return extent * static_cast<std::int64_t>(eighths) / 8;
  const double scaled = std::floor(static_cast<float>(static_cast<double>(extent) * scale));
  if (!(scaled >= 1 && scaled <= static_cast<double>(graph::max_extent))) {
    fail(Fault::invalid_model, "cannot resize an axis to {}", scaled);
  }
  return static_cast<std::int64_t>(scaled);
}

Item resize(Call& call) {
  Operand x = call.tensor("input");
  const bool by_scale = call.find("scales") && !call.item("scales").find<bool>();
  const graph::ResizeMethod method = read_resize_method(call);
  const Shape sizes = by_scale ? x.shape() : call.extents("sizes");
  const std::vector<double> scales =
      by_scale ? call.builder.require_constant(call.tensor("scales"), "the scales").to_doubles()
               : std::vector<double>(sizes.size());
  if (std::ssize(scales) != x.rank()) fail(Fault::invalid_model, "every axis needs a scale or a size");
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (by_scale && scales[axis] != 1) {
      x = graph::resize(x, {axis, scaled_extent(x.extent(axis), scales[axis]), scales[axis]}, method);
    } else if (sizes[axis] != x.extent(axis)) {
      graph::check_range(sizes[axis], 1, "a size");
      x = graph::resize(x, {axis, sizes[axis]}, method);
    }
  }
  return x;
}

Item grid_sample(Call& call) {
  using Outside = graph::SampleMethod::Outside;
  const Operand x = call.real("input"), grid = call.real("grid");
  const auto outside = call.choice<Outside>(
      "padding_mode", "zeros",
      {{"zeros", Outside::zeros}, {"border", Outside::border}, {"reflection", Outside::reflection}});
  return graph::grid_sample(
      x, grid, {read_interpolation(call, "mode", "bilinear"), outside, call.logical("align_corners", false)});
}

// In both transforms, the last axis holds the real and imaginary parts.
Item fft(Call& call) {
  const Operand x = call.real("input");
  const int axis = call.axis(x);
  return graph::dft(x.move_axis(axis, -2), x.extent(axis), call.logical("inverse", false)).move_axis(-2, axis);
}

// The axis becomes two: the frames, then their frequencies. A short window lies in the middle of its frame.
Item stft(Call& call) {
  const Operand x = call.real("input");
  const int axis = call.axis(x);
  const std::int64_t length = call.integer("frame");
  graph::Framing framing{.length = length, .step = call.integer("stride")};
  if (call.find("window") && !call.item("window").find<bool>()) {
    const Operand window = call.real("window").reshape({-1});
    const std::int64_t slack = length - window.extent(0);
    framing.window = window.pad_axis(0, slack / 2, slack - slack / 2);
  }
  return short_time_dft(x.move_axis(axis, -2), framing, length).move_axis(-3, axis).move_axis(-2, axis + 1);
}

constexpr std::string_view resize_parameters =
    "input scales sizes coord_transformer interpolator nearest_mode cubic_coeff_a exclude_outside antialias "
    "extrapolation_value";

constexpr Operation tract_signal_table[] = {
    {"tract_core_resize", resize_parameters, resize},
    {"tract_onnx_resize", resize_parameters, resize},
    {"tract_core_grid_sample", "input grid mode padding_mode align_corners", grid_sample},
    {"tract_onnx_grid_sample", "input grid mode padding_mode align_corners", grid_sample},
    {"tract_core_fft", "input axis inverse", fft},
    {"tract_core_stft", "input axis frame stride window", stft},
};

}  // namespace

Operations tract_signal_operations() { return tract_signal_table; }

}  // namespace jink::nnef
