// Winograd's transforms for 3x3 convolution, F(2x2, 3x3) and F(4x4, 3x3), with lanes across channels.
#pragma once

#include "linalg/generic/sums.hpp"
#include "linalg/isa.hpp"

namespace jink::linalg {

// One dimension, from a patch's `Size + 2` pixels to as many points, and from the points back to `Size` pixels.
template <class V, int Size>
struct Winograd;

// At the points 0, 1, -1 and infinity.
template <class V>
struct Winograd<V, 2> {
  static JINK_INLINE void to_points(const V* d, V* points) {
    points[0] = d[0] - d[2];
    points[1] = d[1] + d[2];
    points[2] = d[2] - d[1];
    points[3] = d[3] - d[1];
  }
  static JINK_INLINE void to_pixels(const V* m, V* pixels) {
    pixels[0] = m[0] + m[1] + m[2];
    pixels[1] = m[1] - m[2] + m[3];
  }
};

// At the points 0, a, -a, b, -b and infinity.
template <class V>
struct Winograd<V, 4> {
  static constexpr float a = winograd_near_point;
  static constexpr float b = winograd_far_point;

  static JINK_INLINE void to_points(const V* d, V* points) {
    const V even_a = fma(d[2], -b * b, d[4]), odd_a = fma(d[1], -b * b, d[3]);
    const V even_b = fma(d[2], -a * a, d[4]), odd_b = fma(d[1], -a * a, d[3]);
    points[0] = fma(d[0], a * a * b * b, fma(d[2], -(a * a + b * b), d[4]));
    points[1] = fma(odd_a, a, even_a);
    points[2] = fma(odd_a, -a, even_a);
    points[3] = fma(odd_b, b, even_b);
    points[4] = fma(odd_b, -b, even_b);
    points[5] = fma(d[1], a * a * b * b, fma(d[3], -(a * a + b * b), d[5]));
  }
  static JINK_INLINE void to_pixels(const V* m, V* pixels) {
    const V even_a = m[1] + m[2], odd_a = m[1] - m[2];
    const V even_b = m[3] + m[4], odd_b = m[3] - m[4];
    pixels[0] = m[0] + even_a + even_b;
    pixels[1] = fma(odd_b, b, odd_a * a);
    pixels[2] = fma(even_b, b * b, even_a * (a * a));
    pixels[3] = fma(odd_b, b * b * b, fma(odd_a, a * a * a, m[5]));
  }
};

// Unrolled where that keeps a whole patch in registers.
template <class V, int Span, class Visitor>
JINK_INLINE void for_each_patch_line(Visitor visit) {
  if constexpr (V::is_tuned && Span == 4) {
    JINK_UNROLL for (int line = 0; line < Span; ++line) visit(line);
  } else {
    for (int line = 0; line < Span; ++line) visit(line);
  }
}

template <class V, int Size>
JINK_FLATTEN void patch_to_points(const PatchJob& shared_job) {
  constexpr int span = Size + 2;
  const PatchJob job = shared_job;  // A copy that no store can alias.
  for (int channel = 0; channel < job.channels; channel += V::width) {
    V across[span][span];
    for_each_patch_line<V, span>([&](int y) {
      V line[span];
      JINK_UNROLL for (int x = 0; x < span; ++x) {
        const bool exists = y < job.height && x < job.width;
        line[x] =
            exists ? V::load(job.pixels.data + y * job.pixels.y_stride + x * job.pixels.x_stride + channel) : V(0.0F);
      }
      Winograd<V, Size>::to_points(line, across[y]);
    });
    for_each_patch_line<V, span>([&](int x) {
      V column[span], points[span];
      JINK_UNROLL for (int y = 0; y < span; ++y) column[y] = across[y][x];
      Winograd<V, Size>::to_points(column, points);
      JINK_UNROLL for (int y = 0; y < span; ++y) points[y].store(job.points + (y * span + x) * job.point_stride +
                                                                 channel);
    });
  }
}

// For each pixel of a patch, the largest magnitude among the sums of its channels. A maximum is exact, so the verdict
// does not depend on the vector's width.
template <class V, int Size>
class PatchPeaks {
 public:
  JINK_INLINE PatchPeaks() { JINK_UNROLL for (V& peak : peaks_) peak = 0.0F; }

  JINK_INLINE void add_line(int y, const V* sums) {
    V total = sums[0];
    JINK_UNROLL for (int x = 1; x < Size; ++x) total = total + sums[x];
    nan_unless_finite_ = fma(total, 0.0F, nan_unless_finite_);
    JINK_UNROLL for (int x = 0; x < Size; ++x) peaks_[y * Size + x] = at_least(peaks_[y * Size + x], abs(sums[x]));
  }

  // Whether all the sums are finite, and no pixel of the first `height` lines and `width` columns dwarfs another.
  JINK_INLINE bool are_even(int height, int width) {
    for (int pixel = 0; (height < Size || width < Size) && pixel < pixels; ++pixel) {
      if (pixel / Size >= height || pixel % Size >= width) peaks_[pixel] = peaks_[0];
    }
    // Each round halves the lanes that a pixel takes, until it has one.
    int vectors = pixels;
    JINK_UNROLL for (int lanes = V::width; lanes > 1; lanes /= 2) {
      const int half = vectors / 2;
      vectors -= half;
      JINK_UNROLL for (int i = 0; i < vectors; ++i) {
        V low, high;
        interleave(peaks_[i], peaks_[i + half], low, high);
        peaks_[i] = at_least(low, high);
      }
    }
    V least = peaks_[0], most = peaks_[0];
    for (int i = 1; i < vectors; ++i) {
      least = at_most(least, peaks_[i]);
      most = at_least(most, peaks_[i]);
    }
    return margin<V::width / 2>(least, most, nan_unless_finite_) >= 0;
  }

 private:
  static constexpr int pixels = Size * Size;

  template <int Distance>
  static JINK_INLINE float margin(V least, V most, V nan) {
    if constexpr (Distance > 0) {
      return margin<Distance / 2>(at_most(least, least.template swapped<Distance>()),
                                  at_least(most, most.template swapped<Distance>()),
                                  nan + nan.template swapped<Distance>());
    } else {
      float lanes[V::width];
      (least * winograd_max_contrast - most + nan).store(lanes);
      return lanes[0];
    }
  }

  V peaks_[pixels];
  V nan_unless_finite_ = 0.0F;
};

template <class V, int Size>
JINK_FLATTEN bool points_to_patch(const PatchJob& shared_job) {
  constexpr int span = Size + 2;
  const PatchJob job = shared_job;  // A copy that no store can alias.
  PatchPeaks<V, Size> peaks;
  for (int channel = 0; channel < job.channels; channel += V::width) {
    V down[span][Size];
    for_each_patch_line<V, span>([&](int x) {
      V column[span];
      JINK_UNROLL for (int y = 0; y < span; ++y) column[y] =
          V::load(job.points + (y * span + x) * job.point_stride + channel);
      Winograd<V, Size>::to_pixels(column, down[x]);
    });
    const V bias = job.bias != nullptr ? V::load(job.bias + channel) : V(0.0F);
    for (int y = 0; y < job.height; ++y) {
      const auto at = [&](const PatchJob::Image& image, int x) {
        return image.data + y * image.y_stride + x * image.x_stride + channel;
      };
      V line[span];
      Sums<V, 1, Size> sums;
      JINK_UNROLL for (int x = 0; x < span; ++x) line[x] = down[x][y];
      Winograd<V, Size>::to_pixels(line, sums.at[0]);
      peaks.add_line(y, sums.at[0]);
      sums.update([&](V sum, int, int x) {
        return job.residual.data != nullptr && x < job.width ? sum + bias + V::load(at(job.residual, x)) : sum + bias;
      });
      sums.activate(job.activation);
      JINK_UNROLL for (int x = 0; x < Size; ++x) {
        if (x < job.width) sums.at[0][x].store(at(job.pixels, x));
      }
    }
  }
  return peaks.are_even(job.height, job.width);
}

}  // namespace jink::linalg
