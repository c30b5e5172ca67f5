// The vector type that the generic loops are written in. Every operation is exactly rounded or exact, and so gives the
// same bits on every instruction set.
//
// The headers in this folder are compiled once per instruction set, with that set's flags. Everything in them is a
// template over a type with internal linkage, and calls no inline function of the standard library: the linker would
// otherwise be free to hand an AVX copy of that function to a CPU without AVX.
#pragma once

#include <cstdint>

#include "linalg/generic/compiler.hpp"

namespace jink::linalg {

// `Arch` names a batch of floats, in the manner of xsimd's, and adds what xsimd lacks or does not make exact.
template <class Arch>
struct Vector {
  using Batch = typename Arch::Batch;
  using Mask = decltype(Batch{} < Batch{});
  static constexpr int width = Arch::width;
  static constexpr bool is_tuned = Arch::is_tuned;  // Whether a little speed is worth more code.

  Batch lanes;

  Vector() = default;
  JINK_INLINE explicit Vector(Batch batch) : lanes(batch) {}
  JINK_INLINE Vector(float number) : lanes(number) {}  // NOLINT(google-explicit-constructor)
  static JINK_INLINE Vector from_bits(std::uint32_t bits) { return Vector(Arch::from_bits(bits)); }

  static JINK_INLINE Vector load(const float* from) { return Vector(Batch::load_unaligned(from)); }
  static JINK_INLINE Vector load(const std::uint16_t* halves) { return Vector(Arch::widen(halves)); }
  static JINK_INLINE Vector load(const std::int8_t* bytes) { return Vector(Arch::widen(bytes)); }
  JINK_INLINE void store(float* to) const { lanes.store_unaligned(to); }

  // These touch only the first `count` floats, from 0 to `width`. The other lanes load as zero.
  static JINK_INLINE Vector load(const float* from, int count) { return Vector(Arch::load_first(from, count)); }
  JINK_INLINE void store(float* to, int count) const { Arch::store_first(to, lanes, count); }

  friend JINK_INLINE Vector operator+(Vector a, Vector b) { return Vector(a.lanes + b.lanes); }
  friend JINK_INLINE Vector operator-(Vector a, Vector b) { return Vector(a.lanes - b.lanes); }
  friend JINK_INLINE Vector operator*(Vector a, Vector b) { return Vector(a.lanes * b.lanes); }
  friend JINK_INLINE Vector operator/(Vector a, Vector b) { return Vector(a.lanes / b.lanes); }
  friend JINK_INLINE Vector fma(Vector a, Vector b, Vector c) { return Vector(Arch::fma(a.lanes, b.lanes, c.lanes)); }
  friend JINK_INLINE Vector sqrt(Vector a) { return Vector(sqrt(a.lanes)); }

  friend JINK_INLINE Mask operator==(Vector a, Vector b) { return a.lanes == b.lanes; }
  friend JINK_INLINE Mask operator<(Vector a, Vector b) { return a.lanes < b.lanes; }
  friend JINK_INLINE Mask operator<=(Vector a, Vector b) { return a.lanes <= b.lanes; }
  friend JINK_INLINE Vector where(Mask mask, Vector a, Vector b) { return Vector(select(mask, a.lanes, b.lanes)); }

  // Bit i is set where lane i is.
  static JINK_INLINE unsigned lane_bits(Mask mask) { return Arch::lane_bits(mask); }

  // A NaN in `x` stays. Which of two zeros is returned, whether a denormal is flushed, and what a NaN `bound` does all
  // depend on the CPU, so no result may.
  friend JINK_INLINE Vector at_least(Vector x, Vector bound) { return Vector(Arch::max(bound.lanes, x.lanes)); }
  friend JINK_INLINE Vector at_most(Vector x, Vector bound) { return Vector(Arch::min(bound.lanes, x.lanes)); }

  // On the bit patterns, as 32-bit unsigned integers.
  friend JINK_INLINE Vector operator&(Vector a, Vector b) { return Vector(a.lanes & b.lanes); }
  friend JINK_INLINE Vector operator|(Vector a, Vector b) { return Vector(a.lanes | b.lanes); }
  friend JINK_INLINE Vector operator^(Vector a, Vector b) { return Vector(a.lanes ^ b.lanes); }
  friend JINK_INLINE Vector add_bits(Vector a, Vector b) { return Vector(Arch::add_bits(a.lanes, b.lanes)); }
  template <int Bits>
  JINK_INLINE Vector shifted_left() const {
    return Vector(Arch::template shift_left<Bits>(lanes));
  }
  template <int Bits>
  JINK_INLINE Vector shifted_right() const {
    return Vector(Arch::template shift_right<Bits>(lanes));
  }

  friend JINK_INLINE Vector operator-(Vector a) { return a ^ from_bits(0x80000000); }
  friend JINK_INLINE Vector abs(Vector a) { return a & from_bits(0x7FFFFFFF); }
  friend JINK_INLINE Vector sign_bit(Vector a) { return a & from_bits(0x80000000); }

  // Keeps a loaded value in a register, where the compiler would load it again for each use.
  friend JINK_INLINE Vector held(Vector a) { return Vector(Arch::hold(a.lanes)); }

  // Lane i takes lane i ^ Distance.
  template <int Distance>
  JINK_INLINE Vector swapped() const {
    return Vector(Arch::template swap<Distance>(lanes));
  }

  // a0 b0 a1 b1 ... across both vectors.
  friend JINK_INLINE void interleave(Vector a, Vector b, Vector& low, Vector& high) {
    Arch::interleave(a.lanes, b.lanes, low.lanes, high.lanes);
  }

  // The lanes of vector number `index` that lie within the first `count` floats.
  static JINK_INLINE int lanes_within(int count, int index) {
    const int rest = count - index * width;
    return rest < 0 ? 0 : (rest > width ? width : rest);
  }
};

}  // namespace jink::linalg
