// Products with so few outputs that a panel would stand almost empty. Lanes run along k instead, as in a reduction.
#pragma once

#include "linalg/generic/lines.hpp"
#include "linalg/generic/sums.hpp"
#include "linalg/isa.hpp"

namespace jink::linalg {

inline constexpr int dots_at_once = 4;

// Which output a dot product is for.
struct DotPlace {
  int row, column;
};

// The sums are in the first lanes.
template <class V>
JINK_INLINE Sums<V, dots_at_once, 1> dot_products(const TileJob& job, const DotPlace* places) {
  constexpr int vectors = panel_width / V::width;
  const float *inputs[dots_at_once], *columns[dots_at_once];
  JINK_UNROLL for (int i = 0; i < dots_at_once; ++i) {
    inputs[i] = job.inputs[places[i].row];
    columns[i] = reinterpret_cast<const float*>(job.weights + places[i].column * job.panel_bytes);
  }
  Sums<V, dots_at_once, vectors> sums;
  sums.start(nullptr);
  std::ptrdiff_t done = 0;
  for (int segment = 0; segment < job.segment_count; ++segment) {
    std::ptrdiff_t k = job.segments[segment];
    int left = job.depth;
    for (; left >= panel_width; left -= panel_width, k += panel_width, done += panel_width) {
      sums.update([&](V sum, int i, int v) {
        return fma(V::load(inputs[i] + k + v * V::width), V::load(columns[i] + done + v * V::width), sum);
      });
    }
    if (left == 0) continue;
    sums.update([&](V sum, int i, int v) {
      return fma(V::load(inputs[i] + k + v * V::width, V::lanes_within(left, v)),
                 V::load(columns[i] + done + v * V::width), sum);
    });
    done += panel_width;
  }
  Sums<V, dots_at_once, 1> totals;
  JINK_UNROLL for (int i = 0; i < dots_at_once; ++i) totals.at[i][0] =
      across_panel<V, Reducer<V, Reduction::sum>>(sums.at[i]);
  return totals;
}

template <class V>
JINK_FLATTEN void dots(const TileJob& shared_job) {
  const TileJob job = shared_job;  // A copy that no store can alias.
  for (DotPlace next{}; next.row < job.rows;) {
    DotPlace places[dots_at_once];
    JINK_UNROLL for (DotPlace& place : places) {
      place = next.row < job.rows ? next : places[0];  // Past the end, the first is done again.
      if (++next.column == job.columns) next = {.row = next.row + 1, .column = 0};
    }
    Sums<V, dots_at_once, 1> sums = dot_products<V>(job, places);
    sums.update([&](V sum, int i, int) {
      const auto [row, column] = places[i];
      sum = V(job.bias != nullptr ? job.bias[column] : 0.0F) + sum;
      return job.residuals != nullptr ? sum + V(job.residuals[row][job.first_column + column]) : sum;
    });
    sums.activate(job.activation);
    JINK_UNROLL for (int i = 0; i < dots_at_once; ++i) {
      float lanes[V::width];  // A masked store of one lane would stall whoever reads it next.
      sums.at[i][0].store(lanes);
      job.outputs[places[i].row][job.first_column + places[i].column] = lanes[0];
    }
  }
}

}  // namespace jink::linalg
