// The portable path: plain C++ over four lanes, which compilers turn into whatever vectors the target has. Each source
// file that includes this gets its own copy, compiled with its own flags.
#pragma once

#include <cmath>
#include <cstring>

#include "linalg/generic/table.hpp"

namespace jink::linalg {
namespace {

constexpr int lane_count = 4;

JINK_INLINE std::uint32_t bits(float x) { return __builtin_bit_cast(std::uint32_t, x); }
JINK_INLINE float number(std::uint32_t x) { return __builtin_bit_cast(float, x); }

// A mask has all bits of a lane set, or none.
JINK_INLINE float mask(bool set) { return number(set ? ~0U : 0U); }

// GCC and Clang have vector types for every target. From a plain array they make several times as much code.
#if defined(__GNUC__) || defined(__clang__)
#define JINK_HAS_VECTOR_TYPES
using Floats = float __attribute__((vector_size(16)));
using Words = std::uint32_t __attribute__((vector_size(16)));
JINK_INLINE Words bits(Floats x) { return __builtin_bit_cast(Words, x); }
JINK_INLINE Floats number(Words x) { return __builtin_bit_cast(Floats, x); }
JINK_INLINE Floats mask(decltype(Floats{} < Floats{}) set) { return __builtin_bit_cast(Floats, set); }
#else
using Floats = float[lane_count];
#endif

struct Lanes {
  Floats at;

  Lanes() = default;
  JINK_INLINE explicit Lanes(float x) : at{x, x, x, x} {}
  JINK_INLINE Lanes(float a, float b, float c, float d) : at{a, b, c, d} {}

  template <class Compute>
  static JINK_INLINE Lanes each(Compute compute) {
    return {compute(0), compute(1), compute(2), compute(3)};
  }

  static JINK_INLINE Lanes load_unaligned(const float* from) {
    Lanes result;
    std::memcpy(&result.at, from, sizeof result.at);
    return result;
  }
  JINK_INLINE void store_unaligned(float* to) const { std::memcpy(to, &at, sizeof at); }
};

// `compute` takes two floats, or two vectors of them.
template <class Compute>
JINK_INLINE Lanes zip(Lanes a, Lanes b, Compute compute) {
#if defined(JINK_HAS_VECTOR_TYPES)
  a.at = compute(a.at, b.at);
  return a;
#else
  return Lanes::each([&](int i) { return compute(a.at[i], b.at[i]); });
#endif
}

JINK_INLINE Lanes operator+(Lanes a, Lanes b) {
  return zip(a, b, [](auto x, auto y) { return x + y; });
}
JINK_INLINE Lanes operator-(Lanes a, Lanes b) {
  return zip(a, b, [](auto x, auto y) { return x - y; });
}
JINK_INLINE Lanes operator*(Lanes a, Lanes b) {
  return zip(a, b, [](auto x, auto y) { return x * y; });
}
JINK_INLINE Lanes operator/(Lanes a, Lanes b) {
  return zip(a, b, [](auto x, auto y) { return x / y; });
}
JINK_INLINE Lanes operator==(Lanes a, Lanes b) {
  return zip(a, b, [](auto x, auto y) { return mask(x == y); });
}
JINK_INLINE Lanes operator<(Lanes a, Lanes b) {
  return zip(a, b, [](auto x, auto y) { return mask(x < y); });
}
JINK_INLINE Lanes operator<=(Lanes a, Lanes b) {
  return zip(a, b, [](auto x, auto y) { return mask(x <= y); });
}
JINK_INLINE Lanes operator&(Lanes a, Lanes b) {
  return zip(a, b, [](auto x, auto y) { return number(bits(x) & bits(y)); });
}
JINK_INLINE Lanes operator|(Lanes a, Lanes b) {
  return zip(a, b, [](auto x, auto y) { return number(bits(x) | bits(y)); });
}
JINK_INLINE Lanes operator^(Lanes a, Lanes b) {
  return zip(a, b, [](auto x, auto y) { return number(bits(x) ^ bits(y)); });
}
JINK_INLINE Lanes select(Lanes chosen, Lanes a, Lanes b) { return b ^ (chosen & (a ^ b)); }
JINK_INLINE Lanes sqrt(Lanes a) {
  return Lanes::each([&](int i) { return sqrtf(a.at[i]); });
}

// Denormal halves are made by an integer conversion, since denormal floats read as zero here.
JINK_INLINE float from_half(std::uint32_t half) {
  const std::uint32_t size = half & 0x7FFF;
  const std::uint32_t normal = (size << 13) + (size >= 0x7C00 ? 0x70000000 : 0x38000000);
  return number((size < 0x400 ? bits(static_cast<float>(size) * 0x1p-24F) : normal) | (half & 0x8000) << 16);
}

// `fused` is a * b + c, rounded once.
template <Lanes (*fused)(Lanes a, Lanes b, Lanes c)>
struct Portable {
  using Batch = Lanes;
  static constexpr int width = lane_count;
  static constexpr bool is_tuned = false;

  using Tiles = TileShapes<TileFamily<1, 2>, TileFamily<2, 1>>;
  using WideningTiles = TileShapes<TileFamily<1, 1>>;

  JINK_NOINLINE static Batch load_first(const float* from, int count) {
    Batch result(0.0F);
    std::memcpy(&result.at, from, static_cast<std::size_t>(count) * sizeof(float));
    return result;
  }
  JINK_NOINLINE static void store_first(float* to, Batch x, int count) {
    std::memcpy(to, &x.at, static_cast<std::size_t>(count) * sizeof(float));
  }
  JINK_NOINLINE static Batch widen(const std::uint16_t* from) {
    return Batch::each([=](int i) { return from_half(from[i]); });
  }
  static Batch widen(const std::int8_t* from) {
    return Batch::each([=](int i) { return static_cast<float>(from[i]); });
  }
  static Batch hold(Batch x) { return x; }

  static JINK_INLINE Batch fma(Batch a, Batch b, Batch c) { return fused(a, b, c); }
  static Batch max(Batch a, Batch b) { return select(b < a, a, b); }
  static Batch min(Batch a, Batch b) { return select(a < b, a, b); }

  static unsigned lane_bits(Batch mask) {
    return (bits(mask.at[0]) & 1) | (bits(mask.at[1]) & 2) | (bits(mask.at[2]) & 4) | (bits(mask.at[3]) & 8);
  }
  static Batch from_bits(std::uint32_t x) { return Batch(number(x)); }
  static Batch add_bits(Batch a, Batch b) {
    return zip(a, b, [](auto x, auto y) { return number(bits(x) + bits(y)); });
  }
  template <int Bits>
  static Batch shift_left(Batch x) {
    return zip(x, x, [](auto lanes, auto) { return number(bits(lanes) << Bits); });
  }
  template <int Bits>
  static Batch shift_right(Batch x) {
    return zip(x, x, [](auto lanes, auto) { return number(bits(lanes) >> Bits); });
  }

  template <int Distance>
  static Batch swap(Batch x) {
    return Batch::each([&](int i) { return x.at[i ^ Distance]; });
  }
  static void interleave(Batch a, Batch b, Batch& low, Batch& high) {
    low = Batch::each([&](int i) { return (i % 2 == 0 ? a : b).at[i / 2]; });
    high = Batch::each([&](int i) { return (i % 2 == 0 ? a : b).at[2 + i / 2]; });
  }
};

}  // namespace

}  // namespace jink::linalg
