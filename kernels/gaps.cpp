#include "kernels/gaps.hpp"

#include <algorithm>
#include <bit>

namespace jink::kernels {
namespace {

bool holds_nan(const float* numbers, int count) {
  std::uint32_t carries = 0;  // Past infinity, a magnitude carries into the sign.
  for (int i = 0; i < count; ++i) carries |= (std::bit_cast<std::uint32_t>(numbers[i]) & 0x7FFFFFFF) + 0x007FFFFF;
  return carries >= 0x80000000;
}

// A quick look at the evenly spaced rows [first, last): a NaN survives in their sum.
bool may_hold_nan(const linalg::Isa& isa, const linalg::TileJob& job, int first, int last) {
  const float* numbers = job.outputs[first] + job.first_column;
  const std::ptrdiff_t stride = last - first > 1 ? job.outputs[first + 1] - job.outputs[first] : 0;
  constexpr int most_columns = 4 * linalg::panel_width;
  float sums[most_columns];
  constexpr std::int32_t no_offset = 0;
  for (int column = 0; column < job.columns; column += most_columns) {
    const int count = std::min(most_columns, job.columns - column);
    isa.pool[static_cast<int>(linalg::Reduction::sum)]({.output = sums,
                                                        .input = numbers + column,
                                                        .pixels = 1,
                                                        .channels = count,
                                                        .offsets = &no_offset,
                                                        .offset_count = 1,
                                                        .run = last - first,
                                                        .run_stride = stride});
    if (holds_nan(sums, count)) return true;
  }
  return false;
}

// Each product is rounded here, and not fused with its sum. That is the same on every CPU too.
void sum_without_gaps(const linalg::Isa& isa, const linalg::TileJob& job, int row, int column) {
  constexpr int width = linalg::panel_width;
  constexpr std::uint32_t gap = 0x80000000;
  float sums[width] = {};
  if (job.bias != nullptr) std::copy_n(job.bias + column, width, sums);
  const auto* weights = reinterpret_cast<const float*>(job.weights + column / width * job.panel_bytes);
  for (int segment = 0; segment < job.segment_count; ++segment) {
    const float* inputs = job.inputs[row] + job.segments[segment];
    for (int k = 0; k < job.depth; ++k, weights += width) {
      for (int lane = 0; lane < width; ++lane) {
        const std::uint32_t kept = std::bit_cast<std::uint32_t>(weights[lane]) == gap ? 0 : ~0U;
        sums[lane] += std::bit_cast<float>(std::bit_cast<std::uint32_t>(weights[lane] * inputs[k]) & kept);
      }
    }
  }

  const int count = std::min(width, job.columns - column);
  for (int lane = 0; job.residuals != nullptr && lane < count; ++lane) {
    sums[lane] += job.residuals[row][job.first_column + column + lane];
  }
  if (is_inline(job.activation.function)) {
    float first[width], second[width];
    std::fill_n(first, width, job.activation.first);
    std::fill_n(second, width, job.activation.second);
    const linalg::Lines line{sums, 0, 1};
    isa.maps[static_cast<int>(job.activation.function)](line, line, {first, 0, 0}, {second, 0, 0}, 1, width);
  }
  std::copy_n(sums, count, job.outputs[row] + job.first_column + column);
}

}  // namespace

void mend_gaps(const linalg::Isa& isa, const linalg::TileJob& job) {
  for (int first = 0, last = 1; first < job.rows; first = last++) {
    const std::ptrdiff_t stride = last < job.rows ? job.outputs[last] - job.outputs[first] : 0;
    while (last < job.rows && job.outputs[last] - job.outputs[last - 1] == stride) ++last;
    if (!may_hold_nan(isa, job, first, last)) continue;
    for (int row = first; row < last; ++row) {
      for (int column = 0; column < job.columns; column += linalg::panel_width) {
        const int count = std::min(linalg::panel_width, job.columns - column);
        if (holds_nan(job.outputs[row] + job.first_column + column, count)) sum_without_gaps(isa, job, row, column);
      }
    }
  }
}

}  // namespace jink::kernels
