// Products with so few outputs that a panel would stand almost empty. Lanes run along k instead, as in a reduction.
#pragma once

#include "linalg/generic/lines.hpp"
#include "linalg/generic/sums.hpp"
#include "linalg/isa.hpp"

namespace jink::linalg {

inline constexpr int dots_at_once = 4;

template <class V>
JINK_INLINE void dot_products(const TileJob& job, const float* const* inputs, const float* const* columns,
                              float* const* results) {
  constexpr int vectors = panel_width / V::width;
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
  JINK_UNROLL for (int i = 0; i < dots_at_once; ++i) across_panel<V, Reducer<V, Reduction::sum>>(sums.at[i])
      .store(results[i], 1);
}

template <class V>
JINK_FLATTEN void dots(const TileJob& shared_job) {
  const TileJob job = shared_job;  // A copy that no store can alias.
  for (int row = 0, column = 0; row < job.rows;) {
    const float* inputs[dots_at_once];
    const float* columns[dots_at_once];
    float* results[dots_at_once];
    JINK_UNROLL for (int i = 0; i < dots_at_once; ++i) {
      const bool exists = row < job.rows;  // Past the end, the first is done again.
      inputs[i] = exists ? job.inputs[row] : inputs[0];
      columns[i] = exists ? reinterpret_cast<const float*>(job.weights + column * job.panel_bytes) : columns[0];
      results[i] = exists ? job.outputs[row] + job.first_column + column : results[0];
      if (++column == job.columns) {
        column = 0;
        ++row;
      }
    }
    dot_products<V>(job, inputs, columns, results);
  }
  for (int row = 0; row < job.rows; ++row) {
    for (int first = 0; first < job.columns; first += V::width) {
      const int lanes = V::lanes_within(job.columns - first, 0);
      const int column = job.first_column + first;
      Sums<V, 1, 1> sums;
      sums.start(job.bias != nullptr ? job.bias + first : nullptr);
      sums.at[0][0] = sums.at[0][0] + V::load(job.outputs[row] + column, lanes);
      if (job.residuals != nullptr) sums.at[0][0] = sums.at[0][0] + V::load(job.residuals[row] + column, lanes);
      sums.activate(job.activation);
      sums.at[0][0].store(job.outputs[row] + column, lanes);
    }
  }
}

}  // namespace jink::linalg
