// Sliding windows whose lanes run across channels: depthwise convolution and pooling.
#pragma once

#include "linalg/generic/reducer.hpp"
#include "linalg/generic/sums.hpp"
#include "linalg/isa.hpp"

namespace jink::linalg {

// One vector of channels of `Pixels` neighbouring pixels. `Whole` says that all its lanes exist.
template <class V, int Pixels, bool Whole>
struct WindowBlock {
  const WindowJob& job;
  int first_pixel;
  int channel;
  Sums<V, Pixels, 1> sums;

  JINK_INLINE const float* input() const { return job.input + first_pixel * job.input_stride + channel; }

  JINK_INLINE V load(const float* tap, int pixel) const {
    const float* from = tap + pixel * job.input_stride;
    return Whole ? V::load(from) : V::load(from, job.channels - channel);
  }

  JINK_INLINE void store() const {
    const std::ptrdiff_t stride = job.output_stride;
    const int lanes = job.channels - channel;
    float* to = job.output + first_pixel * stride + channel;
    JINK_UNROLL for (int pixel = 0; pixel < Pixels; ++pixel) {
      Whole ? sums.at[pixel][0].store(to + pixel * stride) : sums.at[pixel][0].store(to + pixel * stride, lanes);
    }
  }
};

// The taps come in runs of `Run` neighbouring pixels, so each input that is loaded serves up to that many outputs.
template <class V, int Run>
struct Depthwise {
  template <int Pixels, bool Whole>
  static JINK_INLINE void compute(WindowBlock<V, Pixels, Whole>& block) {
    const WindowJob& job = block.job;
    const float* next = job.weights + block.channel / panel_width * job.panel_stride + block.channel % panel_width;
    block.sums.start(job.bias != nullptr ? job.bias + block.channel : nullptr);
    for (int tap = 0; tap < job.offset_count; tap += Run) {
      const float* input = block.input() + job.offsets[tap];
      V weights[Run];
      JINK_UNROLL for (int i = 0; i < Run; ++i, next += panel_width) weights[i] = held(V::load(next));
      JINK_UNROLL for (int at = 0; at < Pixels + Run - 1; ++at) {
        const V x = Run > 1 ? held(block.load(input, at)) : block.load(input, at);
        JINK_UNROLL for (int i = 0; i < Run; ++i) {
          if (at >= i && at - i < Pixels) block.sums.at[at - i][0] = fma(x, weights[i], block.sums.at[at - i][0]);
        }
      }
    }
    block.sums.activate(job.activation);
  }
};

template <class V, Reduction Kind>
struct Pooling {
  template <class Block>
  static JINK_INLINE void compute(Block& block) {
    using Rule = Reducer<V, Kind>;
    const WindowJob& job = block.job;
    block.sums.update([](V, int, int) { return Rule::identity(); });
    for (int offset = 0; offset < job.offset_count; ++offset) {
      for (int step = 0; step < job.run; ++step) {
        const float* input = block.input() + job.offsets[offset] + step * job.run_stride;
        block.sums.update([&](V total, int pixel, int) { return Rule::combine(total, block.load(input, pixel)); });
      }
    }
    const float taps = static_cast<float>(job.offset_count) * static_cast<float>(job.run);
    block.sums.update([taps](V total, int, int) { return Rule::finish(total, taps); });
  }
};

template <class V, class Window, int Pixels>
JINK_FLATTEN void slide_blocks(const WindowJob& shared_job) {
  const WindowJob job = shared_job;  // A copy that no store can alias.
  const auto run = [](auto block) {
    Window::compute(block);
    block.store();
  };
  for (int next = 0; next < job.pixels; next += Pixels) {
    const int pixel = next + Pixels <= job.pixels ? next : job.pixels - Pixels;  // The last block overlaps.
    int channel = 0;
    for (; channel + V::width <= job.channels; channel += V::width) {
      run(WindowBlock<V, Pixels, true>{job, pixel, channel, {}});
    }
    if (channel < job.channels) run(WindowBlock<V, Pixels, false>{job, pixel, channel, {}});
  }
}

// Takes the widest of the block sizes that fits the line. The last size is 1.
template <class V, class Window, int Pixels, int... Narrower>
void slide(const WindowJob& job) {
  if constexpr (sizeof...(Narrower) > 0) {
    if (job.pixels < Pixels) return slide<V, Window, Narrower...>(job);
  }
  slide_blocks<V, Window, Pixels>(job);
}

template <class V>
void depthwise(const WindowJob& job) {
  constexpr int pixels = 7;
  if constexpr (V::width > 4) {  // Cores with narrow vectors can load as many as they can multiply.
    if (job.pixels >= pixels && job.run == 3) return slide_blocks<V, Depthwise<V, 3>, pixels>(job);
    if (job.pixels >= pixels && job.run == 5) return slide_blocks<V, Depthwise<V, 5>, pixels>(job);
  }
  if constexpr (V::is_tuned) {
    if (job.pixels >= pixels) return slide_blocks<V, Depthwise<V, 1>, pixels>(job);
  }
  slide<V, Depthwise<V, 1>, 4, 1>(job);
}

}  // namespace jink::linalg
