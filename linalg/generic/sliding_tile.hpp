// The sliding tiles of linalg/sliding.hpp, for floats and for whole numbers.
#pragma once

#include <cstring>

#include "linalg/generic/sums.hpp"
#include "linalg/isa.hpp"
#include "linalg/sliding.hpp"

namespace jink::linalg {

// Calls `add(row, tap, spread(stretch, index))` for all that one segment adds, where `PerTap` inputs make a tap.
template <int PerTap, class Spread, class Add>
JINK_INLINE void slide_segment(Spread spread, Add add) {
  constexpr int taps = sliding::window / PerTap, stride = sliding::stride / PerTap;
  static_assert(taps == 2 * stride);
  JINK_UNROLL for (int index = 0; index < stride * (sliding::pixels + 1); ++index) {
    JINK_UNROLL for (int stretch = 0; stretch < sliding::stretches; ++stretch) {
      const auto input = spread(stretch, index);
      const int pixel = index / stride, row = stretch * sliding::pixels + pixel;
      if (pixel > 0) add(row - 1, stride + index % stride, input);
      if (pixel < sliding::pixels) add(row, index % stride, input);
    }
  }
}

// It takes no residuals.
template <class V>
JINK_FLATTEN void sliding_float_tile(const TileJob& job) {
  Sums<V, sliding::rows, 1> sums;
  sums.start(job.bias);
  const auto* weights = reinterpret_cast<const float*>(job.weights);
  for (int segment = 0; segment < job.segment_count; ++segment, weights += sliding::window * panel_width) {
    V taps[sliding::window];
    JINK_UNROLL for (int tap = 0; tap < sliding::window; ++tap) taps[tap] = held(V::load(weights + tap * panel_width));
    slide_segment<1>([&](int stretch, int index) { return V((job.inputs[stretch] + job.segments[segment])[index]); },
                     [&](int row, int tap, V input) { sums.at[row][0] = fma(taps[tap], input, sums.at[row][0]); });
  }
  sums.activate(job.activation);
  JINK_UNROLL for (int row = 0; row < sliding::rows; ++row) sums.at[row][0].store(job.outputs[row], job.columns);
}

// `Arch` is as for IntegerLoop, and a tap is a word of `PerWord` inputs.
template <class Arch, int PerWord>
JINK_FLATTEN void sliding_integer_tile(const SumJob& job) {
  typename Arch::Sums sums[sliding::rows];
  JINK_UNROLL for (auto& sum : sums) sum = Arch::no_sums();
  const std::byte* weights = job.weights;
  for (int segment = 0; segment < job.segment_count; ++segment) {
    typename Arch::Weights taps[sliding::window / PerWord];
    JINK_UNROLL for (auto& tap : taps) {
      tap = Arch::load_weights(weights);
      weights += line_bytes;
    }
    const auto spread = [&](int stretch, int index) {
      std::uint32_t word = 0;
      std::memcpy(&word, job.inputs[stretch] + job.segments[segment] + index * word_bytes, sizeof word);
      return Arch::spread(word);
    };
    slide_segment<PerWord>(spread,
                           [&](int row, int tap, auto word) { sums[row] = Arch::dot(sums[row], word, taps[tap]); });
  }
  auto* const out = static_cast<std::int32_t*>(job.sums);
  JINK_UNROLL for (int row = 0; row < sliding::rows; ++row) Arch::store(out + row * sums_stride, sums[row]);
}

}  // namespace jink::linalg
