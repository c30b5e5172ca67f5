// Plain C++, a column at a time.
#include <algorithm>
#include <bit>
#include <cmath>

#include "linalg/generic/conversions.hpp"
#include "linalg/generic/integer_tile.hpp"

namespace jink::linalg {
namespace {

struct OneLane {
  static constexpr int width = 1;
  using Ints = std::int32_t;
  using Floats = float;

  template <class Element>
  static Element load(const Element* from, int /*count*/ = 1) {
    Element x;
    std::memcpy(&x, from, sizeof x);
    return x;
  }
  template <class Element, class Number>
  static void store(Element* to, Number x, int /*count*/ = 1) {
    *to = static_cast<Element>(x);
  }
  template <class Number>
  static Number splat(Number x) {
    return x;
  }

  static Ints widen(const std::uint8_t* from) { return *from; }
  static Ints widen(const std::int8_t* from) { return *from; }
  static Ints add(Ints a, Ints b) { return static_cast<Ints>(std::int64_t{a} + b); }
  static Ints multiply(Ints a, Ints b) { return static_cast<Ints>(std::int64_t{a} * b); }
  static Ints multiply_small(Ints a, Ints b) { return multiply(a, b); }
  static Ints max(Ints a, Ints b) { return std::max(a, b); }
  static Ints bit_and(Ints a, Ints b) { return a & b; }
  static Ints largest(Ints x) { return x; }
  static Ints total(Ints x) { return x; }

  static float add(float a, float b) { return a + b; }
  static float multiply(float a, float b) { return a * b; }
  static float divide(float a, float b) { return a / b; }
  static float clamp(float x, float low, float high) {
    const float raised = low > x ? low : x;
    return high < raised ? high : raised;
  }
  static float without_nan(float x) { return std::isnan(x) ? 0 : x; }

  static float to_floats(Ints x) { return static_cast<float>(x); }
  static Ints truncate(float x) { return static_cast<Ints>(x); }
  static Ints bits(float x) { return std::bit_cast<Ints>(x); }
  // For sizes below 2^22, which then stand in the low bits of the sum.
  static Ints round(float x) { return add(bits(x + 0x1.8p23F), -bits(0x1.8p23F)); }
};

// The products of two words, of `Inputs` and of `Weights`.
template <class Input, class Weight>
JINK_INLINE std::int32_t add_word(std::int32_t sum, std::uint32_t inputs, std::uint32_t weights) {
  JINK_UNROLL for (std::size_t bit = 0; bit < 32; bit += 8 * sizeof(Input)) {
    sum = OneLane::add(sum, static_cast<Input>(inputs >> bit) * static_cast<Weight>(weights >> bit));
  }
  return sum;
}

template <class Input, class Weight>
struct Words : OneLane {
  static constexpr bool is_ragged = sizeof(Input) == 1;
  static constexpr bool recenters = false;
  using Sums = Ints;
  using Weights = std::uint32_t;
  using Word = std::uint32_t;

  static Sums no_sums() { return 0; }
  static Weights load_weights(const std::byte* from) { return load(reinterpret_cast<const Weights*>(from)); }
  static Word spread(std::uint32_t word) { return word; }
  static JINK_INLINE Sums dot(Sums sums, Word inputs, Weights weights) {
    return add_word<Input, Weight>(sums, inputs, weights);
  }
};

struct Blocks : OneLane {
  using Nibbles = std::uint32_t;
  static Nibbles unpack(const std::byte* from) { return load(reinterpret_cast<const Nibbles*>(from)); }
  JINK_NOINLINE static Ints dot(Ints sums, Ints low, Ints high, Nibbles weights) {
    sums = add_word<std::int8_t, std::uint8_t>(sums, static_cast<std::uint32_t>(low), weights & 0x0F0F0F0F);
    return add_word<std::int8_t, std::uint8_t>(sums, static_cast<std::uint32_t>(high), weights >> 4 & 0x0F0F0F0F);
  }
};

constexpr NarrowTiles byte_tiles = make_narrow_tiles<IntegerLoop, Words<std::uint8_t, std::int8_t>, UpTo<1, 1>>(64);
constexpr NarrowTiles short_tiles = make_narrow_tiles<IntegerLoop, Words<std::int16_t, std::int16_t>, UpTo<1, 1>>(32);
constexpr NarrowTiles block_tiles = make_narrow_tiles<IntegerBlockLoop, Blocks, UpTo<1, 1>>(160);
constexpr Conversions conversions = make_conversions<OneLane>();

}  // namespace

constinit const IntegerIsa portable_integers = {.name = "portable",
                                                .tiles = {&byte_tiles, &byte_tiles, &short_tiles},
                                                .block_tiles = &block_tiles,
                                                .conversions = &conversions};

}  // namespace jink::linalg
