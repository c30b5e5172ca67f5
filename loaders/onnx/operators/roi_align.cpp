// RoiAlign cuts each region into bins, and pools a grid of bilinear samples in each bin.
#include <limits>

#include "engine/cook/compose/grid_sample.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

// One axis of all the regions.
struct RegionAxis {
  Operand start, length;  // [regions, 1], in pixels.
  std::int64_t bins;
  Extent pixels;  // Of the image.

  // A sample up to one pixel outside the image reads its edge, and one beyond that is zero.
  Operand counts(const Operand& position) const { return equal(position, clamp(position, -1, pixels)); }
};

// `images` has the image of each region, and every bin has `samples` samples along each axis.
Operand pool_fixed_grids(const Operand& images, const RegionAxis& rows, const RegionAxis& columns, std::int64_t samples,
                         bool takes_max) {
  const auto positions_along = [&](const RegionAxis& axis) {
    const std::int64_t count = axis.bins * samples;
    return axis.start + axis.length * ((iota(images.builder(), count, Type::f32) + 0.5) / static_cast<double>(count));
  };
  const Operand y = positions_along(rows).unsqueeze({2});
  const Operand x = positions_along(columns).unsqueeze({1});
  const Shape grid{images.extent(0), y.extent(1), x.extent(2)};
  const auto listed = [&](const Operand& values) {
    return values.broadcast(grid).reshape_axes(1, 3, {grid[1] * grid[2]});
  };
  const Operands terms =
      weighted_neighbours(images, {listed(y), listed(x)}, {.outside = graph::SampleMethod::Outside::border});
  const Operand values = stack(terms, 0).reduce(takes_max ? Reduction::max : Reduction::sum, {0}, false);
  const Operand row_counts = rows.counts(y);
  return select(listed(both(row_counts, columns.counts(x))).unsqueeze({1}), values, 0)
      .reshape_axes(2, 3, {rows.bins, samples, columns.bins, samples})
      .reduce(takes_max ? Reduction::max : Reduction::mean, {3, 5}, false);
}

// [regions, 1, bins, pixels]: each pixel's share in each bin's mean, where a bin that is w pixels wide has ceil(w)
// samples. Their number depends on the data, but they lie more than half a pixel apart, so only a few of them are near
// enough to one pixel to read it. Those are the candidates.
Operand shares_of_pixels(const RegionAxis& axis) {
  constexpr std::int64_t candidates = 6;
  graph::Builder& builder = axis.start.builder();
  // The axes are [regions, candidates, bins, pixels].
  const Operand width = axis.length.along(0, 4) / static_cast<double>(axis.bins);
  const Operand samples = apply(Function::ceil, width);
  const Operand divisor = maximum(samples, 1);
  const Operand spacing = width / divisor;
  const Operand offset = iota(builder, axis.bins, Type::f32).along(2, 4) * width;
  const Operand bin_start = axis.start.along(0, 4) + offset;
  const Operand pixel = iota(builder, axis.pixels, Type::f32);

  const Operand last = divisor - 1;
  const Operand first = clamp(apply(Function::floor, (pixel - 1 - bin_start) / spacing - 0.5), 0, last);
  const Operand sample = first + iota(builder, candidates, Type::f32).along(1, 4);
  const Operand position = bin_start + (sample + 0.5) * spacing;
  const Operand distance = apply(Function::abs, clamp(position, 0, axis.pixels - 1) - pixel);
  const Operand exists = less(sample, samples);
  const Operand counts = both(exists, axis.counts(position));
  return select(counts, maximum(1 - distance, 0), 0).reduce(Reduction::sum, {1}) / divisor;
}

// The mean over a grid is a mean along each axis in turn, so it is two matrix products. A pixel that is not finite
// would spoil them even where its share is 0, so it is left out, and makes a NaN of just the bins that it has a share
// in.
Operand average_adaptive_grids(const Operand& images, const RegionAxis& rows, const RegionAxis& columns) {
  const Operand row_shares = shares_of_pixels(rows);
  const Operand column_shares = shares_of_pixels(columns);
  const auto average = [&](const Operand& pixels) { return matmul(row_shares, matmul(pixels, column_shares, true)); };
  const Operand is_finite = less(apply(Function::abs, images), std::numeric_limits<double>::infinity());
  const Operand means = average(select(is_finite, images, 0));
  const Operand spoiled = average(select(is_finite, images.scalar(0), 1));
  return select(less(0, spoiled), std::numeric_limits<double>::quiet_NaN(), means);
}

Results roi_align(Call& call) {
  const Operand x = with_rank(call.input(0), 4, "the input");
  const bool half_pixel = call.opset() >= 16 && call.choice<bool>("coordinate_transformation_mode",
                                                                  {{"half_pixel", true}, {"output_half_pixel", false}});
  // Each region is (left, top, right, bottom).
  const Operand corners =
      with_rank(call.input(1), 2, "rois") * call.number("spatial_scale", 1) - (half_pixel ? 0.5 : 0);
  const auto read_axis = [&](std::string_view bins, std::int64_t corner, const Extent& pixels) {
    const Operand start = corners.slice(1, corner, 1);
    const Operand length = corners.slice(1, corner + 2, 1) - start;
    return RegionAxis{.start = start,
                      .length = half_pixel ? length : maximum(length, 1),
                      .bins = checked_size(call.integer(bins, 1), bins),
                      .pixels = pixels};
  };
  const RegionAxis rows = read_axis("output_height", 1, x.extent(2));
  const RegionAxis columns = read_axis("output_width", 0, x.extent(3));
  const std::int64_t samples = checked_size(call.integer("sampling_ratio", 0), "sampling_ratio", 0);
  const bool takes_max = call.choice<bool>("mode", {{"avg", false}, {"max", true}});
  const Operand images = call.checked_gather(x, call.input(2), 0);
  if (samples > 0) return pool_fixed_grids(images, rows, columns, samples, takes_max);
  if (takes_max) unsupported("mode 'max' needs a positive sampling_ratio");
  return average_adaptive_grids(x.extent(0) == 1 ? x : images, rows, columns);
}

constexpr Operator roi_align_table[] = {
    {"RoiAlign", 10, roi_align,
     "With `sampling_ratio` 0, only the mode `avg`, and each region costs a pass over the image."},
};

}  // namespace

Family roi_align_operators() { return roi_align_table; }

}  // namespace jink::onnx
