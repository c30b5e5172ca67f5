// Lays whole-number weights out as their tiles read them, in the lines and words of linalg/narrow_tiles.hpp.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>

#include "linalg/integer_isa.hpp"

namespace jink::kernels {

// ---- Weights of 8 or 16 bits: [panel][segment][word][16 outputs][4 bytes] ----

// Dense [outputs, segments, depth], where the depth is in bytes.
struct WordWeights {
  const std::byte* data;
  std::int64_t outputs;
  std::int64_t segments;
  std::int64_t depth;
};

// The bytes of one panel, in which each segment is padded to whole words.
constexpr std::int64_t word_panel_bytes(std::int64_t segments, std::int64_t depth) {
  return segments * linalg::divide_up<std::int64_t>(depth, linalg::word_bytes) * linalg::line_bytes;
}

// `to` holds whole panels of zeros, `panel_bytes` apart.
inline void pack_words(std::byte* to, std::int64_t panel_bytes, const WordWeights& weights) {
  using linalg::panel_width, linalg::word_bytes;
  const std::byte* from = weights.data;
  for (std::int64_t output = 0; output < weights.outputs; ++output) {
    std::byte* next = to + output / panel_width * panel_bytes + output % panel_width * word_bytes;
    for (std::int64_t segment = 0; segment < weights.segments; ++segment, from += weights.depth) {
      for (std::int64_t k = 0; k < weights.depth; k += word_bytes, next += linalg::line_bytes) {
        std::memcpy(next, from + k, static_cast<std::size_t>(std::min<std::int64_t>(word_bytes, weights.depth - k)));
      }
    }
  }
}

// Whether packed i8 weights may be Factors::paired_bytes.
inline bool are_paired(std::span<const std::byte> packed) {
  const auto* weights = reinterpret_cast<const std::int8_t*>(packed.data());
  for (std::size_t i = 0; i < packed.size(); i += 2) {
    if (std::abs(weights[i] + weights[i + 1]) > linalg::paired_weight_limit) return false;
  }
  return true;
}

// ---- Blocks of 4 bits: [panel][block][16 scales, then [word][16 outputs][4 bytes]] ----

// The sum of a larger block's i8 inputs would not fit 16 bits.
inline constexpr int max_block_size = 256;
constexpr bool is_block_size(std::int64_t size) {
  return size > 0 && size <= max_block_size && size % linalg::nibbles_per_word == 0;
}

struct BlockWeights {
  const std::uint8_t* values;  // Dense [outputs, blocks, block_size], from 0 to 15.
  const float* scales;         // Dense [outputs, blocks].
  std::int64_t outputs;
  std::int64_t blocks;
  std::int64_t block_size;
};

constexpr std::int64_t block_panel_bytes(std::int64_t blocks, std::int64_t block_size) {
  return blocks * (1 + block_size / linalg::nibbles_per_word) * linalg::line_bytes;
}

// `to` holds whole panels of zeros, `panel_bytes` apart.
inline void pack_blocks(std::byte* to, std::int64_t panel_bytes, const BlockWeights& weights) {
  using linalg::line_bytes, linalg::panel_width, linalg::word_bytes;
  const std::uint8_t* from = weights.values;
  for (std::int64_t output = 0; output < weights.outputs; ++output) {
    std::byte* next = to + output / panel_width * panel_bytes + output % panel_width * word_bytes;
    for (std::int64_t block = 0; block < weights.blocks; ++block) {
      std::memcpy(next, weights.scales + output * weights.blocks + block, sizeof(float));
      next += line_bytes;
      for (const auto* end = from + weights.block_size; from != end; from += linalg::nibbles_per_word) {
        for (int j = 0; j < word_bytes; ++j) next[j] = static_cast<std::byte>(from[j] | from[j + word_bytes] << 4);
        next += line_bytes;
      }
    }
  }
}

}  // namespace jink::kernels
