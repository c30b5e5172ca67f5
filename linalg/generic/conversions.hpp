// The loops between floats and whole numbers. `Arch` has `width` lanes in its Floats and in its Ints, which wrap.
#pragma once

#include <cstring>
#include <type_traits>

#include "linalg/generic/compiler.hpp"
#include "linalg/generic/integer_maps.hpp"
#include "linalg/integer_isa.hpp"

namespace jink::linalg {

template <class Arch>
class Finishing {
 public:
  template <class Element>
  JINK_FLATTEN static void fixed(const FinishJob& given) {
    const FinishJob job = given;  // A copy, which no store can change.
    const Floats low = Arch::splat(job.low), high = Arch::splat(job.high);
    const Ints zero = Arch::splat(static_cast<std::int32_t>(job.zero));
    each_vector(job, [&](int column, auto... lanes) {
      const Ints offset = Arch::load(job.offsets + column);
      const Floats scale = Arch::load(job.scale + column), bias = Arch::load(job.bias + column);
      for (int row = 0; row < job.rows; ++row) {
        const Floats sum = Arch::to_floats(Arch::add(sums_at<std::int32_t>(job, row, column), offset));
        const Floats y = Arch::clamp(Arch::add(Arch::multiply(sum, scale), bias), low, high);
        Element* const to = reinterpret_cast<Element*>(job.outputs[row]) + job.first_column + column;
        if constexpr (sizeof(Element) == 1) {
          store_bytes(to, Arch::add(Arch::round(y), zero), lanes...);
        } else {
          Arch::store(to, Arch::add(y, Arch::splat(0.0F)), lanes...);
        }
      }
    });
  }

  enum class Sums : std::uint8_t { of_shorts, of_bytes, of_blocks };

  template <Sums Kind>
  JINK_FLATTEN static void scaled(const FinishJob& given) {
    const FinishJob job = given;
    const Floats low = Arch::splat(job.low), high = Arch::splat(job.high);
    each_vector(job, [&](int column, auto... lanes) {
      const Floats bias = Arch::load(job.bias + column);
      const Floats scale = Kind == Sums::of_blocks ? bias : Arch::load(job.scale + column);
      const Ints offset = Kind == Sums::of_bytes ? Arch::load(job.offsets + column) : Arch::splat(std::int32_t{0});
      const int place = job.first_column + column;
      for (int row = 0; row < job.rows; ++row) {
        Floats y = sums_at<float>(job, row, column);
        if constexpr (Kind != Sums::of_blocks) {
          const Grid& grid = *reinterpret_cast<const Grid*>(job.grids[row]);
          Ints sum = sums_at<std::int32_t>(job, row, column);
          if constexpr (Kind == Sums::of_bytes) sum = Arch::add(sum, Arch::multiply(Arch::splat(grid.offset), offset));
          y = Arch::multiply(Arch::to_floats(sum), Arch::multiply(Arch::splat(grid.scale), scale));
        }
        y = Arch::add(y, bias);
        if (job.residuals != nullptr) {
          y = Arch::add(y, Arch::load(reinterpret_cast<const float*>(job.residuals[row]) + place, lanes...));
        }
        y = Arch::clamp(Arch::add(y, Arch::splat(0.0F)), low, high);  // Adding +0 turns -0 into +0.
        Arch::store(reinterpret_cast<float*>(job.outputs[row]) + place, y, lanes...);
      }
    });
  }

  static void widen(const ByteLines& job) {
    job.is_signed ? widen_from<std::int8_t>(job) : widen_from<std::uint8_t>(job);
  }

  static void narrow(const ByteLines& given) {
    const ByteLines job = given;
    const Floats low = Arch::splat(job.is_signed ? -128.0F : 0.0F), high = Arch::splat(job.is_signed ? 127.0F : 255.0F);
    for (std::ptrdiff_t line = 0; line < job.lines; ++line) {
      const float* const from = job.floats + line * job.floats_stride;
      auto* const to = reinterpret_cast<std::uint8_t*>(job.bytes + line * job.bytes_stride);
      const auto convert = [&](int first, auto... lanes) {
        const Floats x = Arch::clamp(Arch::without_nan(Arch::load(from + first, lanes...)), low, high);
        store_bytes(to + first, Arch::truncate(x), lanes...);
      };
      int i = 0;
      for (; i + width <= job.count; i += width) convert(i);
      if (i < job.count) convert(i, job.count - i);
    }
  }

 private:
  using Floats = typename Arch::Floats;
  using Ints = typename Arch::Ints;
  static constexpr int width = Arch::width;

  // Calls `visit(column)`, and for a last vector that is not whole, `visit(column, lanes)`.
  template <class Visitor>
  static JINK_INLINE void each_vector(const FinishJob& job, Visitor visit) {
    int column = 0;
    for (; column + width <= job.columns; column += width) visit(column);
    if (width > 1 && column < job.columns) visit(column, job.columns - column);
  }

  template <class Sum>
  static JINK_INLINE auto sums_at(const FinishJob& job, int row, int column) {
    return Arch::load(static_cast<const Sum*>(job.sums) + row * sums_stride + column);
  }

  static JINK_INLINE void store_bytes(std::uint8_t* to, Ints x) { Arch::store(to, x); }
  static JINK_INLINE void store_bytes(std::uint8_t* to, Ints x, int count) {
    std::uint8_t lanes[width];
    Arch::store(lanes, x);
    std::memcpy(to, lanes, static_cast<std::size_t>(count));
  }

  template <class Byte>
  static JINK_INLINE void widen_from(const ByteLines job) {
    for (std::ptrdiff_t line = 0; line < job.lines; ++line) {
      float* const to = job.floats + line * job.floats_stride;
      const auto* const from = reinterpret_cast<const Byte*>(job.bytes + line * job.bytes_stride);
      int i = 0;
      for (; i + width <= job.count; i += width) Arch::store(to + i, Arch::to_floats(Arch::widen(from + i)));
      for (; i < job.count; ++i) to[i] = from[i];
    }
  }
};

template <class Arch, Rounding Kind>
class Quantizing {
 public:
  JINK_FLATTEN static void run(const QuantizeJob& given) {
    const QuantizeJob job = given;  // A copy, which no store can change.
    for (std::ptrdiff_t line = 0; line < job.lines; ++line) {
      const auto* from = reinterpret_cast<const float*>(job.floats + line * job.floats_stride);
      auto* to = reinterpret_cast<Element*>(job.values + line * job.values_stride);
      const Grid grid = is_unsigned ? with_zero(to, from, job.count) : around_zero(to, from, job);
      std::memcpy(job.grids + line * job.grids_stride, &grid, sizeof grid);
    }
  }

 private:
  using Floats = typename Arch::Floats;
  using Ints = typename Arch::Ints;
  using Element = std::conditional_t<Kind == Rounding::shorts, std::int16_t, std::uint8_t>;
  static constexpr int width = Arch::width;
  static constexpr bool is_unsigned = Kind == Rounding::bytes || Kind == Rounding::quick_bytes;
  static constexpr std::int32_t all_but_sign = 0x7FFFFFFF;
  static constexpr float least_size = 0x1p-100F;  // So that a factor is finite, and a scale is not flushed.

  static JINK_INLINE float number(std::int32_t bits) { return __builtin_bit_cast(float, bits); }

  // The largest of 0 and `key` of each float's bits. As integers, sizes keep their order, and NaN is the largest.
  template <class Key>
  static JINK_INLINE float largest(const float* from, int count, Key key) {
    const auto at = [&](int i, auto... lanes) { return key(Arch::bits(Arch::load(from + i, lanes...))); };
    Ints even = Arch::splat(std::int32_t{0}), odd = even;
    int i = 0;
    for (; i + 2 * width <= count; i += 2 * width) {
      even = Arch::max(even, at(i));
      odd = Arch::max(odd, at(i + width));
    }
    if (i + width <= count) even = Arch::max(even, at(i));
    if (const int rest = count % width; rest != 0) odd = Arch::max(odd, at(count - rest, rest));
    return number(Arch::largest(Arch::max(even, odd)));
  }

  // Stores `convert` of each float, and returns the sum. `convert` gives 0 for 0 wherever the sum counts.
  template <class Convert>
  static JINK_INLINE Ints store_all(Element* to, const float* from, int count, Convert convert) {
    Ints sum = Arch::splat(std::int32_t{0});
    int i = 0;
    for (; i + width <= count; i += width) {
      const Ints whole = convert(Arch::load(from + i));
      Arch::store(to + i, whole);
      sum = Arch::add(sum, whole);
    }
    if (i == count) return sum;
    const Ints rest = convert(Arch::load(from + i, count - i));
    if (i > 0) {
      Arch::store(to + count - width, convert(Arch::load(from + count - width)));
    } else {
      Element lanes[width];
      Arch::store(lanes, rest);
      std::memcpy(to, lanes, static_cast<unsigned>(count) % width * sizeof(Element));
    }
    return Arch::add(sum, rest);
  }

  static JINK_INLINE Grid not_finite(Element* to, int count) {
    std::memset(to, 0, static_cast<std::size_t>(count) * sizeof(Element));
    return {.scale = number(0x7FC00000), .offset = 0};
  }

  static JINK_INLINE Grid around_zero(Element* to, const float* from, const QuantizeJob& job) {
    float most = largest(from, job.count, [](Ints bits) { return Arch::bit_and(bits, Arch::splat(all_but_sign)); });
    if (!(most <= 0x1.FFFFFEp127F)) return not_finite(to, job.count);
    if (most < least_size) most = least_size;
    const Floats factor = Arch::splat(job.levels / most);
    const Ints sum = store_all(to, from, job.count, [&](Floats x) { return Arch::round(Arch::multiply(x, factor)); });
    const Ints offsets = Arch::multiply(sum, Arch::splat(std::int32_t{-1}));
    return {.scale = most / job.levels, .offset = Kind == Rounding::signed_bytes ? Arch::total(offsets) : 0};
  }

  static JINK_INLINE Grid with_zero(Element* to, const float* from, int count) {
    const float above = largest(from, count, [](Ints bits) { return bits; });
    const float below = largest(from, count, [](Ints bits) { return Arch::add(bits, Arch::splat(~all_but_sign)); });
    float scale = (above + below) / 255;
    if (!(scale <= 0x1.FFFFFEp127F)) return not_finite(to, count);
    if (scale == 0) scale = 1;
    if (Kind == Rounding::quick_bytes && scale < least_size) scale = least_size;
    constexpr float rounder = 0x1.8p23F;  // Adding this rounds to a whole number.
    const float steps_below = below / scale;
    const float zero = ((steps_below < 255 ? steps_below : 255) + rounder) - rounder;
    const Floats step = Arch::splat(scale), factor = Arch::splat(1 / scale), low = Arch::splat(-zero),
                 high = Arch::splat(255 - zero);
    const Ints offset = Arch::splat(static_cast<std::int32_t>(zero));
    store_all(to, from, count, [&](Floats x) {
      const Floats steps = Kind == Rounding::bytes ? Arch::divide(x, step) : Arch::multiply(x, factor);
      return Arch::add(Arch::round(Arch::clamp(steps, low, high)), offset);
    });
    return {.scale = scale, .offset = static_cast<std::int32_t>(zero)};
  }
};

template <class Arch>
constexpr Conversions make_conversions() {
  using Finish = Finishing<Arch>;
  return {.fixed_to_floats = Finish::template fixed<float>,
          .fixed_to_bytes = Finish::template fixed<std::uint8_t>,
          .from_shorts = Finish::template scaled<Finish::Sums::of_shorts>,
          .from_bytes = Finish::template scaled<Finish::Sums::of_bytes>,
          .from_blocks = Finish::template scaled<Finish::Sums::of_blocks>,
          .quantize = {Quantizing<Arch, Rounding::shorts>::run, Quantizing<Arch, Rounding::bytes>::run,
                       Quantizing<Arch, Rounding::signed_bytes>::run, Quantizing<Arch, Rounding::quick_bytes>::run},
          .widen = Finish::widen,
          .narrow = Finish::narrow,
          .compute_i64 = compute_i64<Arch>};
}

}  // namespace jink::linalg
