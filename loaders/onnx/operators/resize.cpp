#include "engine/cook/compose/resize.hpp"

#include <algorithm>
#include <cmath>

#include "engine/cook/compose/interpolate.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

using graph::Interpolation;
using graph::ResizedAxis;
using graph::ResizeMethod;
using Mapping = ResizeMethod::Mapping;
using Rounding = ResizeMethod::Rounding;
using Targets = std::vector<ResizedAxis>;

Interpolation read_interpolation(Call& call) {
  return call.choice<Interpolation>("mode", {{"nearest", Interpolation::nearest},
                                             {"linear", Interpolation::linear},
                                             {"bilinear", Interpolation::linear},
                                             {"cubic", Interpolation::cubic}});
}

ResizeMethod read_method(Call& call) {
  return {
      .interpolation = read_interpolation(call),
      .mapping = call.choice<Mapping>("coordinate_transformation_mode",
                                      {{"half_pixel", Mapping::half_pixel},
                                       {"half_pixel_symmetric", Mapping::half_pixel_symmetric},
                                       {"pytorch_half_pixel", Mapping::half_pixel_or_first},
                                       {"tf_half_pixel_for_nn", Mapping::half_pixel_unshifted},
                                       {"asymmetric", Mapping::asymmetric},
                                       {"align_corners", Mapping::align_corners},
                                       {"tf_crop_and_resize", Mapping::crop}}),
      .rounding = call.choice<Rounding>("nearest_mode", {{"round_prefer_floor", Rounding::half_down},
                                                         {"round_prefer_ceil", Rounding::half_up},
                                                         {"floor", Rounding::floor},
                                                         {"ceil", Rounding::ceil}}),
      .cubic_slope = call.number("cubic_coeff_a", -0.75F),
      .exclude_outside = call.flag("exclude_outside"),
      .antialias = call.flag("antialias"),
      .fill = call.number("extrapolation_value", 0),
  };
}

// An input that may be left out, or be empty to the same effect.
std::vector<double> optional_numbers(Call& call, std::size_t index, std::string_view what) {
  const std::optional<Operand> input = call.optional_input(index);
  return input && input->count() != 0 ? call.known_input(index, what).to_doubles() : std::vector<double>{};
}

std::int64_t whole_extent(double extent) {
  if (!(extent >= 0 && extent < 1e15)) invalid("an axis cannot be resized to {}", extent);
  return static_cast<std::int64_t>(extent);
}

// It is worked out in f32, as ONNX's shape inference does.
Extent scaled_extent(graph::Builder& builder, const Extent& extent, double scale) {
  if (extent.is_fixed()) return whole_extent(static_cast<float>(extent) * static_cast<float>(scale));
  const Operand scaled = as_operand(builder, extent, Type::f32) * scale;
  // A scale such as 1 / 300 is no exact fraction, but may still undo a factor of the extent at every length.
  const double parts = std::round(1 / scale);
  const std::optional<Extent> part =
      parts >= 1 && parts < 1e9 ? exact_quotient(extent, whole_extent(parts)) : std::nullopt;
  bool is_exact = part && part->most() <= 1 << 22;
  for (std::int64_t i = is_exact ? std::max<std::int64_t>(part->least(), 0) : 0; is_exact && i <= part->most(); ++i) {
    is_exact = whole_extent(static_cast<float>(static_cast<double>(i) * parts) * static_cast<float>(scale)) == i;
  }
  return is_exact ? *part
                  : builder.new_length(scaled, "the resized extent",
                                       whole_extent(std::ceil(scale * static_cast<double>(extent.most()))));
}

Targets scaled_targets(const Operand& x, const Ints& axes, const std::vector<double>& scales) {
  if (scales.size() != axes.size()) invalid("{} scales do not fit {} axes", scales.size(), axes.size());
  Targets targets;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    targets.push_back({axes[i], scaled_extent(x.builder(), x.extent(axes[i]), scales[i]), scales[i]});
  }
  return targets;
}

Targets sized_targets(Call& call, const Operand& x, const Ints& axes, const Extents& sizes) {
  enum class Policy { stretch, not_larger, not_smaller };
  const auto policy = call.choice<Policy>(
      "keep_aspect_ratio_policy",
      {{"stretch", Policy::stretch}, {"not_larger", Policy::not_larger}, {"not_smaller", Policy::not_smaller}});
  if (sizes.size() != axes.size()) invalid("{} sizes do not fit {} axes", sizes.size(), axes.size());
  Targets targets;
  std::vector<double> ratios;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (sizes[i].most() < 0) invalid("an axis cannot be resized to {}", sizes[i]);
    targets.push_back({axes[i], sizes[i]});
    if (policy != Policy::stretch)
      ratios.push_back(static_cast<double>(sizes[i]) / static_cast<double>(x.extent(axes[i])));
  }
  if (policy == Policy::stretch) return targets;
  const double scale = policy == Policy::not_larger ? std::ranges::min(ratios) : std::ranges::max(ratios);
  for (ResizedAxis& target : targets) {
    target = {target.axis, whole_extent(scale * static_cast<double>(x.extent(target.axis)) + 0.5), scale};
  }
  return targets;
}

void read_crop(Call& call, Targets& targets) {
  const std::vector<double> roi = optional_numbers(call, 1, "the roi");
  if (roi.size() != 2 * targets.size())
    invalid("an roi of {} numbers does not fit {} axes", roi.size(), targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    targets[i].crop_start = roi[i];
    targets[i].crop_end = roi[targets.size() + i];
  }
}

// Calls `resize_axis` with the tensor so far and each target. Integers are interpolated as floats, and rounded.
template <class ResizeAxis>
Operand resize_axes(const Operand& x, const Targets& targets, Interpolation interpolation, ResizeAxis resize_axis) {
  const bool rounds = interpolation != Interpolation::nearest && !is_float(x.type());
  Operand result = rounds ? x.cast(Type::f32) : x;
  for (const ResizedAxis& target : targets) result = resize_axis(result, target);
  return rounds ? apply(Function::round, result).cast(x.type()) : result;
}

// Resizes one axis of a region whose ends, as fractions of the axis, are known only in the run.
Operand crop_in_the_run(const Operand& x, const ResizedAxis& target, const Operand& start, const Operand& end,
                        const ResizeMethod& method) {
  if (x.extent(target.axis) == 1 && target.extent == 1) return x;
  const auto last = static_cast<double>(x.extent(target.axis) - 1);
  const std::int64_t count = target.extent;
  const Operand span = (end - start) * last;
  const Operand offsets = count == 1 ? span.reshape({1}) * 0.5
                                     : iota(x.builder(), count, Type::f32) * span / static_cast<double>(count - 1);
  const Operand positions = offsets + start * last;
  const Operand inside = equal(positions, clamp(positions, 0, last)).along(target.axis, x.rank());
  return select(inside, interpolate(x, target.axis, positions, method), method.fill);
}

Operand resize_region_of_the_run(Call& call, const Targets& targets, const ResizeMethod& method) {
  if (method.antialias) unsupported("antialias needs an roi that is known while cooking");
  const Operand ends = call.input(1).cast(Type::f32).reshape({2, std::ssize(targets)});
  std::int64_t index = 0;
  return resize_axes(call.input(0), targets, method.interpolation,
                     [&](const Operand& image, const ResizedAxis& target) {
                       const Operand region = ends.at(1, index++);
                       const Operand start = region.at(0, 0);
                       return crop_in_the_run(image, target, start, region.at(0, 1), method);
                     });
}

// Upsample, and Resize in opset 10.
Results upsample(Call& call) {
  const Operand x = call.input(0);
  const auto* listed = call.find<Floats>("scales");
  const std::vector<double> scales =
      listed ? std::vector<double>(listed->begin(), listed->end()) : optional_numbers(call, 1, "the scales");
  const Interpolation interpolation = read_interpolation(call);
  const auto resize_axis = [&](const Operand& image, const ResizedAxis& target) {
    const Rounding rounding = target.scale < 1.0 ? Rounding::ceil : Rounding::floor;
    return graph::resize(image, target, {interpolation, Mapping::asymmetric, rounding});
  };
  return resize_axes(x, scaled_targets(x, x.axes_from(0), scales), interpolation, resize_axis);
}

Results resize(Call& call) {
  if (call.opset() < 11) return upsample(call);
  const Operand x = call.input(0);
  const ResizeMethod method = read_method(call);
  const Ints axes = call.integers("axes", x.axes_from(0));
  const std::vector<double> scales = optional_numbers(call, 2, "the scales");
  const Extents sizes = call.optional_extents("sizes", 3).value_or(Extents{});
  if (scales.empty() == sizes.empty()) invalid("it needs either scales or sizes");
  call.ignore("keep_aspect_ratio_policy");  // Only sizes have one.
  call.ignore_input(1);                     // Only a crop has an roi.
  Targets targets = sizes.empty() ? scaled_targets(x, axes, scales) : sized_targets(call, x, axes, sizes);
  if (method.mapping == Mapping::crop) {
    if (!call.input(1).find_constant()) return resize_region_of_the_run(call, targets, method);
    read_crop(call, targets);
  }
  return resize_axes(x, targets, method.interpolation, [&](const Operand& image, const ResizedAxis& target) {
    return graph::resize(image, target, method);
  });
}

constexpr Operator resize_table[] = {
    {"Resize", 10, resize, "The scales must be known while cooking. The roi may come from the run."},
    {"Upsample", 7, upsample},
};

}  // namespace

Family resize_operators() { return resize_table; }

}  // namespace jink::onnx
