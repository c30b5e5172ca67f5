// Jink's own elementary functions. The polynomials are minimax fits; tests/linalg holds each function's error bound.
#pragma once

#include "linalg/generic/compiler.hpp"

namespace jink::linalg::maths {

// Adding this rounds a number below 2^22 to an integer, which then stands in the sum's low bits.
inline constexpr float rounder = 0x1.8p23F;
inline constexpr float exponent_rounder = rounder + 127;  // The same, and shifting the sum left by 23 then gives 2^n.
inline constexpr float log2_e = 0x1.715476p0F;
inline constexpr float ln2_high = 0x1.62e4p-1F;
inline constexpr float ln2_low = 0x1.7f7d1cp-20F;
inline constexpr float half_pi = 0x1.921fb6p0F;
inline constexpr unsigned infinity_bits = 0x7F800000;
inline constexpr unsigned nan_bits = 0x7FC00000;

// c0 + c1 x + c2 x^2 + ...
template <class V, class... Rest>
JINK_INLINE V polynomial(V x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else {
    return fma(polynomial(x, rest...), x, first);
  }
}

// The lanes that are not NaN.
template <class V>
JINK_INLINE auto is_number(V x) {
  return x == x;  // NOLINT(misc-redundant-expression)
}

// Turns -0 and denormals into +0, which are the cases where CPUs' own min and max disagree.
template <class V>
JINK_INLINE V canonical(V x) {
  return x + 0.0F;
}

template <class V>
JINK_INLINE V max(V a, V b) {
  return canonical(where(is_number(b), at_least(a, b), b));
}

template <class V>
JINK_INLINE V min(V a, V b) {
  return canonical(where(is_number(b), at_most(a, b), b));
}

template <class V>
JINK_INLINE V round(V x) {
  const V size = abs(x);
  return where(size < 0x1p23F, ((size + 0x1p23F) - 0x1p23F) | sign_bit(x), x);
}

template <class V>
JINK_INLINE V floor(V x) {
  const V nearest = round(x);
  return where(x < nearest, nearest - 1.0F, nearest);
}

// e^x = scale * (1 + rest), for x in [-88, 89]. `scale` is 2^(n + bias) for the n nearest to x / ln 2, or 0 below
// 2^-126.
template <class V>
struct Exponential {
  V scale, rest;

  JINK_INLINE explicit Exponential(V x, V bias = 0.0F) {
    const V offset = bias + exponent_rounder;
    const V shifted = fma(x, log2_e, offset);
    const V n = shifted - offset;
    const V r = fma(n, -ln2_low, fma(n, -ln2_high, x));
    const V square = r * r;
    const V low = polynomial(r, 4.9999997e-01F, 1.6666546e-01F);
    const V high = fma(square, 1.3870646e-03F, polynomial(r, 4.1667435e-02F, 8.366259e-03F));
    scale = shifted.template shifted_left<23>();
    rest = fma(square, fma(square, high, low), r);
  }
  JINK_INLINE V value() const { return fma(scale, rest, scale); }
  JINK_INLINE V minus_one() const { return fma(scale, rest, scale - 1.0F); }
};

// For x <= 0.
template <class V>
JINK_INLINE V exp_negative(V x) {
  return Exponential<V>(at_least(x, -88.0F)).value();
}

template <class V>
JINK_INLINE V exp(V x) {
  // 2^128 is no float, so large results are made at half their size.
  const auto large = 1.0F < x;
  const Exponential<V> e(at_most(at_least(x, -88.0F), 89.0F), where(large, V(-1.0F), 0.0F));
  return e.value() * where(large, V(2.0F), 1.0F);
}

template <class V>
JINK_INLINE V expm1(V x) {
  return where(x < 20.0F, Exponential<V>(at_most(at_least(x, -20.0F), 20.0F)).minus_one(), exp(x));
}

template <class V>
JINK_INLINE V log(V x) {
  // x = 2^n * (1 + f), with 1 + f in [sqrt(1/2), sqrt(2)).
  constexpr unsigned root_half = 0x3F3504F3;
  const V moved = add_bits(x, V::from_bits(0x3F800000 - root_half));
  const V n = (moved.template shifted_right<23>() | 0x1p23F) - (0x1p23F + 127);
  const V f = add_bits(moved & V::from_bits(0x007FFFFF), V::from_bits(root_half)) - 1.0F;
  const V p = polynomial(f, -4.9999988e-01F, 3.3333325e-01F, -2.50016e-01F, 2.0002002e-01F, -1.6608764e-01F,
                         1.4181177e-01F, -1.3244629e-01F, 1.290879e-01F, -7.6233946e-02F);
  const V ordinary = fma(n, ln2_high, fma(f * f, p, fma(n, ln2_low, f)));
  const V infinity = V::from_bits(infinity_bits);
  constexpr float least_normal = 0x1p-126F;  // A denormal counts as zero, also where the target does not flush it.
  return where(least_normal <= x, where(x < infinity, ordinary, x),
               where(abs(x) < least_normal, -infinity, V::from_bits(nan_bits)));
}

template <class V>
JINK_INLINE V log1p(V x) {
  const V sum = x + 1.0F;
  const V lost = (x - (sum - 1.0F)) / sum;
  return log(sum) + where(is_number(lost), lost, 0.0F);
}

// By the addition formula, for x = n ln 2 / 2 + r. The first term's tanh is (2^n - 1) / (2^n + 1), and r is so small
// that three terms give its own.
template <class V>
JINK_INLINE V tanh(V x) {
  const V bounded = at_most(at_least(x, -10.0F), 10.0F);
  const V shifted = fma(bounded, 2 * log2_e, exponent_rounder);
  const V r = fma(shifted - exponent_rounder, -(ln2_high + ln2_low) / 2, bounded);
  const V square = r * r;
  const V of_r = fma(r * square, polynomial(square, -3.3331266e-01F, 1.3110222e-01F), r);
  const V power = shifted.template shifted_left<23>();
  const V below = power - 1.0F, above = power + 1.0F;
  return (fma(above, of_r, below) / fma(below, of_r, above)) | sign_bit(x);
}

// 1 + e^-x, for x = r - n ln 2. Below about -88.4 it is infinite.
template <class V>
JINK_INLINE V sigmoid_divisor(V x) {
  const V bounded = at_most(at_least(x, -89.0F), 20.0F);
  const V shifted = fma(bounded, -log2_e, exponent_rounder);
  const V n = shifted - exponent_rounder;
  const V r = fma(n, ln2_low, fma(n, ln2_high, bounded));
  const V of_r =
      polynomial(r, 1.0F, -1.0F, 4.9999997e-01F, -1.6666546e-01F, 4.1667435e-02F, -8.366259e-03F, 1.3870646e-03F);
  return fma(shifted.template shifted_left<23>(), of_r, 1.0F);
}

template <class V>
JINK_INLINE V sigmoid(V x) {
  return 1.0F / sigmoid_divisor(x);
}

template <class V>
JINK_INLINE V swish(V x) {
  return x / sigmoid_divisor(x);
}

template <class V>
struct Fraction {
  V top, bottom;
};

// tanh(scale * x), within 3e-7 of its size. It has less latency than `tanh`, and two of them can share a division.
// `scale` is a power of two.
template <class V>
JINK_INLINE Fraction<V> tanh_as_fraction(V x, float scale = 1) {
  x = at_most(at_least(x, -8.9F / scale), 8.9F / scale);
  const V square = x * x, fourth = square * square;
  const auto in_squares = [&](float c0, float c1, float c2, float c3, float c4) {
    const float s = scale * scale;
    const V high = fma(fourth, c4 * s * s * s * s, polynomial(square, c2 * s * s, c3 * s * s * s));
    return fma(fourth, high, polynomial(square, c0, c1 * s));
  };
  return {.top = x * scale * in_squares(1, 1.338398e-01F, 3.4989964e-03F, 2.0661266e-05F, 1.3419828e-08F),
          .bottom = in_squares(1, 4.67173e-01F, 2.5890207e-02F, 3.2910387e-04F, 7.8047316e-07F)};
}

// sigmoid(gate) * tanh(x), within 5e-7.
template <class V>
JINK_INLINE V gated_tanh(V gate, V x) {
  const Fraction<V> half = tanh_as_fraction(gate, 0.5F), value = tanh_as_fraction(x);
  return (half.top + half.bottom) * value.top / ((half.bottom + half.bottom) * value.bottom);
}

// For t >= 0, with a small absolute error.
template <class V>
JINK_INLINE V erfc(V t) {
  return exp_negative(t * polynomial(at_most(t, 4.2F), -1.1283808e+00F, -6.365931e-01F, -1.0292102e-01F, 1.9522022e-02F,
                                     -3.5483835e-04F, -1.2560643e-03F, 4.4642677e-04F, -7.306912e-05F, 4.9106293e-06F));
}

template <class V>
JINK_INLINE V erf(V x) {
  const V t = abs(x);
  const V near_zero = t * polynomial(t * t, 1.1283791e+00F, -3.7612224e-01F, 1.1279039e-01F, -2.6664106e-02F,
                                     4.8285355e-03F, -4.8537547e-04F, -2.556603e-05F);
  return where(t < 1.0F, near_zero, 1.0F - erfc(t)) | sign_bit(x);
}

template <class V>
JINK_INLINE V gelu(V x) {
  const V tail = erfc(abs(x) * 0x1.6a09e6p-1F) * 0.5F;
  return x * where(x < 0.0F, tail, 1.0F - tail);
}

template <class V>
JINK_INLINE V softplus(V x) {
  return at_least(x, 0.0F) + log1p(exp_negative(-abs(x)));
}

template <class V>
JINK_INLINE V hard_swish(V x) {
  return x * at_most(at_least(fma(x, 1.0F / 6, 0.5F), 0.0F), 1.0F);
}

// Without `canonical`, a denormal would survive or not as the compiler keeps `x` or multiplies it by 1.
template <class V>
JINK_INLINE V leaky_relu(V x, V slope) {
  return where(x < 0.0F, x * slope, canonical(x));
}

template <class V>
JINK_INLINE V elu(V x, V scale) {
  return where(x < 0.0F, scale * Exponential<V>(at_least(x, -20.0F)).minus_one(), x);
}

// x - quarters * pi / 2
template <class V>
JINK_INLINE V without_quarter_turns(V x, V quarters) {
  return fma(quarters, 0x1.ee59dap-50F, fma(quarters, 0x1.777a5cp-25F, fma(quarters, -half_pi, x)));
}

// sin(x + phase * pi / 2). Beyond 10^8, where neighbouring floats are more than a turn apart, it is merely bounded.
template <class V>
JINK_INLINE V sine(V x, float phase) {
  constexpr float per_quarter = 0x1.45f306p-1F;
  x = where(abs(x) < 0x1p20F, x, without_quarter_turns(x, round(x * (per_quarter / 4)) * 4.0F));
  const V shifted = fma(x, per_quarter, rounder + phase);
  const V r = at_most(at_least(without_quarter_turns(x, shifted - (rounder + phase)), -1.0F), 1.0F);
  const V square = r * r;
  const V odd = fma(r * square, polynomial(square, -1.6666654e-01F, 8.3321035e-03F, -1.9507186e-04F), r);
  const V even = polynomial(square, 1.0F, -0.5F, 4.1666646e-02F, -1.3887301e-03F, 2.4430665e-05F);
  const auto takes_even = (shifted.template shifted_left<31>() | 1.0F) < 0.0F;
  return where(takes_even, even, odd) ^ sign_bit(shifted.template shifted_left<30>());
}

template <class V>
JINK_INLINE V atan(V x) {
  const auto inverted = 1.0F < abs(x);
  const V t = where(inverted, 1.0F / abs(x), abs(x));
  const V p = polynomial(t * t, -3.3333167e-01F, 1.9994147e-01F, -1.4214285e-01F, 1.0679223e-01F, -7.581154e-02F,
                         4.356009e-02F, -1.6585084e-02F, 2.975537e-03F);
  const V angle = fma(t * t * t, p, t);
  return where(inverted, half_pi - angle, angle) | sign_bit(x);
}

}  // namespace jink::linalg::maths
