#pragma once

#include <vector>

#include "engine/cook/graph/builder.hpp"

namespace jink::graph {

// Output element i is the sum over t < count of  weights[i * count + t] * x[indices[i * count + t]].
struct Taps {
  std::int64_t count = 1;
  Ints indices;                // Each within the axis.
  std::vector<float> weights;  // Empty with one tap that is taken as it is, which works for every type.
};

// Resamples one axis to `taps.indices.size() / taps.count` elements. Regular patterns become views, not gathers.
Value resample(Builder& builder, Value x, std::int64_t along, const Taps& taps);

}  // namespace jink::graph
