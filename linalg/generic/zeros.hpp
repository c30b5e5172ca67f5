// Finds the inputs whose weights a sparse tile may skip.
#pragma once

#include <cstring>

#include "linalg/generic/lines.hpp"
#include "linalg/isa.hpp"

namespace jink::linalg {

// It may miss those in a last vector that is not whole.
template <class V>
JINK_FLATTEN int count_zeros(const float* values, int count) {
  const auto zeros_at = [&](int at) { return where(V::load(values + at) == 0.0F, V(1.0F), 0.0F); };
  const auto in_two = [&](int at) { return zeros_at(at) + zeros_at(at + V::width); };
  V totals = 0.0F;
  int at = 0;
  for (; at + 4 * V::width <= count; at += 4 * V::width) totals = totals + (in_two(at) + in_two(at + 2 * V::width));
  for (; at + V::width <= count; at += V::width) totals = totals + zeros_at(at);
  float lanes[V::width];
  across_lanes<V, Reducer<V, Reduction::sum>>(totals).store(lanes);
  return static_cast<int>(lanes[0]);
}

// For each way that four lanes can be zero, the numbers of the others, in 16 bits each. Where only lane 1 is zero, the
// way is 0b0010 and the others are 0, 2 and 3.
struct NonzeroLanes {
  std::uint64_t numbers[16] = {};
  std::uint8_t counts[16] = {};

  constexpr NonzeroLanes() {
    for (unsigned zeros = 0; zeros < 16; ++zeros) {
      for (std::uint64_t lane = 0; lane < 4; ++lane) {
        if ((zeros >> lane & 1) == 0) numbers[zeros] |= lane << (16 * counts[zeros]++);
      }
    }
  }
};
inline constexpr NonzeroLanes nonzero_lanes;

template <class V>
JINK_FLATTEN int list_nonzeros(std::uint16_t* indices, const float* values, int count) {
  constexpr std::uint64_t in_each_quarter = 0x0001000100010001;
  std::uint16_t* next = indices;
  std::uint64_t first = 0;
  for (int at = 0; at < count; at += V::width) {
    const V x = at + V::width <= count ? V::load(values + at) : V::load(values + at, count - at);
    unsigned zeros = V::lane_bits(x == 0.0F);
    JINK_UNROLL for (int lane = 0; lane < V::width; lane += 4, zeros >>= 4, first += 4 * in_each_quarter) {
      const std::uint64_t numbers = first + nonzero_lanes.numbers[zeros % 16];
      std::memcpy(next, &numbers, sizeof numbers);
      next += nonzero_lanes.counts[zeros % 16];
    }
  }
  return static_cast<int>(next - indices);
}

}  // namespace jink::linalg
