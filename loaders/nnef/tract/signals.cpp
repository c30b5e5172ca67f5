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

Item resize(Call& call) {
  Operand x = call.tensor("input");
  const bool by_scale = call.find("scales") && !call.item("scales").find<bool>();
  const std::vector<double> targets =
      call.builder.require_constant(call.tensor(by_scale ? "scales" : "sizes"), "the size").to_doubles();
  if (std::ssize(targets) != x.rank()) fail(Fault::invalid_model, "every axis needs a scale or a size");
  const graph::ResizeMethod method = read_resize_method(call);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto old = static_cast<double>(x.extent(axis));
    if (targets[axis] == (by_scale ? 1 : old)) continue;
    // In f32, as tract does: a scale may be a ratio of extents that was rounded down.
    const double extent = by_scale ? std::floor(static_cast<float>(old * targets[axis])) : targets[axis];
    if (!(extent >= 1 && extent <= static_cast<double>(graph::max_extent))) {
      fail(Fault::invalid_model, "cannot resize axis {} to {}", axis, extent);
    }
    const std::optional<double> scale = by_scale ? std::optional(targets[axis]) : std::nullopt;
    x = graph::resize(x, {axis, static_cast<std::int64_t>(extent), scale}, method);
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
  Operand frames = graph::split_frames(x.move_axis(axis, -2), length, call.integer("stride"));
  if (call.find("window") && !call.item("window").find<bool>()) {
    const Operand window = call.real("window").reshape({-1, 1});
    const std::int64_t slack = length - window.extent(0);
    frames = frames * window.pad_axis(0, slack / 2, slack - slack / 2);
  }
  return graph::dft(frames, length).move_axis(-3, axis).move_axis(-2, axis + 1);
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
