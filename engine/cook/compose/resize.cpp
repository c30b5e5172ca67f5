#include "engine/cook/compose/resize.hpp"

#include <algorithm>
#include <cmath>

#include "engine/cook/compose/interpolate.hpp"
#include "engine/cook/compose/padding.hpp"
#include "engine/cook/compose/resample.hpp"

namespace jink::graph {
namespace {

using Mapping = ResizeMethod::Mapping;
using Rounding = ResizeMethod::Rounding;

struct Line {
  double from, to;  // The extents.
  double scale;
};

// Rounded to f32, as scales are: a position that is meant to be a whole or a half is then exactly that.
double source_position(double i, const Line& line, const ResizedAxis& target, Mapping mapping) {
  const auto rounded = [](double position) { return double{static_cast<float>(std::clamp(position, -1e12, 1e12))}; };
  const double centre = rounded((i + 0.5) / line.scale);
  const double progress = line.to > 1 ? i / (line.to - 1) : 0;
  switch (mapping) {
    case Mapping::half_pixel: return centre - 0.5;
    case Mapping::half_pixel_symmetric: return rounded(centre + (line.from - line.to / line.scale) / 2) - 0.5;
    case Mapping::half_pixel_or_first: return line.to > 1 ? centre - 0.5 : 0;
    case Mapping::half_pixel_unshifted: return centre;
    case Mapping::asymmetric: return rounded(i / line.scale);
    case Mapping::align_corners: return rounded(progress * (line.from - 1));
    default:
      return rounded(std::lerp(target.crop_start, target.crop_end, line.to > 1 ? progress : 0.5) * (line.from - 1));
  }
}

double round_position(double position, Rounding rounding) {
  switch (rounding) {
    case Rounding::half_down: return std::ceil(position - 0.5);
    case Rounding::half_up: return std::floor(position + 0.5);
    case Rounding::floor: return std::floor(position);
    default: return std::ceil(position);
  }
}

double filter_weight(double distance, const ResizeMethod& method) {
  if (method.interpolation == Interpolation::linear) return std::max(1 - distance, 0.0);
  const double a = method.cubic_slope;
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

std::int64_t nearest_element(double position, const Line& line) {
  return static_cast<std::int64_t>(std::clamp(position, 0.0, line.from - 1));
}

Taps nearest_taps(const std::vector<double>& positions, const Line& line, Rounding rounding) {
  Taps taps;
  for (const double position : positions)
    taps.indices.push_back(nearest_element(round_position(position, rounding), line));
  return taps;
}

Taps filter_taps(const Builder& builder, const std::vector<double>& positions, const Line& line,
                 const ResizeMethod& method) {
  const double squeeze = method.antialias ? std::clamp(line.scale, 1e-9, 1.0) : 1;
  const double reach = (method.interpolation == Interpolation::linear ? 1 : 2) / squeeze;
  Taps taps{.count = static_cast<std::int64_t>(std::ceil(2 * reach))};
  taps.indices.reserve(table_size(builder, {std::ssize(positions), taps.count}));
  std::vector<double> weights(static_cast<std::size_t>(taps.count));
  for (const double position : positions) {
    double at = std::floor(position - reach) + 1;
    double total = 0;
    for (double& weight : weights) {
      const bool excluded = method.exclude_outside && (at < 0 || at >= line.from);
      weight = excluded ? 0 : filter_weight(std::abs(at - position) * squeeze, method);
      total += weight;
      taps.indices.push_back(nearest_element(at++, line));
    }
    for (const double weight : weights) taps.weights.push_back(static_cast<float>(total == 0 ? 0 : weight / total));
  }
  return taps;
}

Taps taps_at(const Builder& builder, const std::vector<double>& positions, const Line& line,
             const ResizeMethod& method) {
  return method.interpolation == Interpolation::nearest ? nearest_taps(positions, line, method.rounding)
                                                        : filter_taps(builder, positions, line, method);
}

// Enlarges an axis of any length by a whole factor. Each element becomes `factor` outputs, whose taps are the same for
// all elements, so they are taken from the middle of a short line.
Operand enlarge(const Operand& x, const ResizedAxis& target, std::int64_t factor, const ResizeMethod& method) {
  constexpr std::int64_t middle = 4;
  const int axis = x.axis(target.axis);
  const Line line{
      .from = 2 * middle, .to = static_cast<double>(2 * middle * factor), .scale = static_cast<double>(factor)};
  std::vector<double> positions;
  for (std::int64_t phase = 0; phase < factor; ++phase) {
    positions.push_back(source_position(static_cast<double>(middle * factor + phase), line, target, method.mapping));
  }
  const Taps taps = taps_at(x.builder(), positions, line, method);
  Extents before(x.shape().size()), after(x.shape().size());
  before[axis] = middle - std::min(std::ranges::min(taps.indices), middle);
  after[axis] = std::max(std::ranges::max(taps.indices), middle) - middle;
  Shape spread = x.shape();
  spread.insert(spread.begin() + axis + 1, factor);
  if (before == after && before[axis] == 0) {
    return x.unsqueeze({axis + 1}).broadcast(spread).reshape_axes(axis, axis + 2, {target.extent});
  }

  const Operand padded = x.sibling(pad_border(x.builder(), x, before, after, Border::edge));
  Operands phases;
  for (std::int64_t phase = 0; phase < factor; ++phase) {
    std::optional<Operand> sum;
    for (std::int64_t tap = phase * taps.count; tap < (phase + 1) * taps.count; ++tap) {
      const double weight = taps.weights.empty() ? 1 : taps.weights[tap];
      if (weight == 0) continue;
      sum = biased(scaled(padded.slice(axis, before[axis] + taps.indices[tap] - middle, x.extent(axis)), weight), sum);
    }
    phases.push_back(*sum);
  }
  return stack(phases, axis + 1).reshape_axes(axis, axis + 2, {target.extent});
}

// As source_position, computed in the run.
Operand positions_in_the_run(const Operand& x, const ResizedAxis& target, Mapping mapping) {
  const Operand from = as_operand(x.builder(), x.extent(target.axis), Type::f32);
  const Operand to = as_operand(x.builder(), target.extent, Type::f32);
  const Operand scale = target.scale ? to.scalar(*target.scale) : to / from;
  const Operand i = iota(x.builder(), target.extent, Type::f32);
  const Operand centre = (i + 0.5) / scale;
  switch (mapping) {
    case Mapping::half_pixel: return centre - 0.5;
    case Mapping::half_pixel_symmetric: return centre + (from - to / scale) / 2 - 0.5;
    case Mapping::half_pixel_or_first: {
      const Operand position = centre - 0.5;
      return select(less(1, to), position, 0);
    }
    case Mapping::half_pixel_unshifted: return centre;
    case Mapping::asymmetric: return i / scale;
    default: {
      const Operand gaps = maximum(to - 1, 1);
      return i * (from - 1) / gaps;
    }
  }
}

Operand resize_varying(const Operand& x, const ResizedAxis& target, const ResizeMethod& method) {
  const std::optional<Extent> factor = exact_quotient(target.extent, x.extent(target.axis));
  const bool is_whole = factor && factor->is_fixed() && target.scale.value_or(*factor) == static_cast<double>(*factor);
  const bool is_cropped = method.mapping == Mapping::crop && (target.crop_start != 0 || target.crop_end != 1);
  if (is_whole && *factor == 1 && !is_cropped) return x;
  if (method.mapping == Mapping::crop || (method.antialias && !is_whole)) {
    (target.extent.is_fixed() ? x.extent(target.axis) : target.extent).refuse();
  }
  constexpr std::int64_t most_phases = 8;
  const bool repeats = method.interpolation == Interpolation::nearest && method.mapping == Mapping::asymmetric &&
                       method.rounding == Rounding::floor;
  if (is_whole && (repeats || *factor <= most_phases) && method.mapping != Mapping::align_corners &&
      !method.exclude_outside) {
    return enlarge(x, target, *factor, method);
  }
  return interpolate(x, target.axis, positions_in_the_run(x, target, method.mapping), method);
}

}  // namespace

Operand resize(const Operand& x, const ResizedAxis& target, const ResizeMethod& method) {
  if (!target.extent.is_fixed() || !x.extent(target.axis).is_fixed()) return resize_varying(x, target, method);
  Builder& builder = x.builder();
  std::vector<double> positions(table_size(builder, {target.extent}));
  if (positions.empty()) return x.slice(target.axis, 0, 0);
  const auto from = static_cast<double>(x.extent(target.axis));
  const auto to = static_cast<double>(target.extent);
  if (from == 0) fail(Fault::invalid_model, "an empty axis cannot be resized");
  const Line line{from, to, target.scale.value_or(to / from)};
  if (!std::isfinite(line.scale + target.crop_start + target.crop_end) || line.scale <= 0) {
    fail(Fault::invalid_model, "a resize needs a finite crop and a positive scale");
  }
  const bool cropped = method.mapping == Mapping::crop && (target.crop_start != 0 || target.crop_end != 1);
  if (line.scale == 1 && from == to && !cropped) return x;

  for (double i = 0; double& position : positions) position = source_position(i++, line, target, method.mapping);
  const Operand result = x.sibling(resample(builder, x, target.axis, taps_at(builder, positions, line, method)));
  if (!cropped) return result;
  const Operand inside = tabulate(builder, Type::boolean, {target.extent}, [&](std::int64_t i) {
    const double position = positions[static_cast<std::size_t>(i)];
    return position >= 0 && position <= from - 1;
  });
  return select(inside.along(target.axis, x.rank()), result, method.fill);
}

}  // namespace jink::graph
