// The tile for f32 inputs and blocks of 4-bit weights, which widen in registers. SumJob gives the formula.
#pragma once

#include "linalg/generic/narrow_list.hpp"
#include "linalg/generic/sums.hpp"
#include "linalg/isa.hpp"

namespace jink::linalg {

template <class V, int Rows, int Panels>
class BlockLoop {
 public:
  JINK_FLATTEN static void run(const SumJob& given) {
    const SumJob job = given;  // A copy, which no store can change.
    auto* const totals = static_cast<float*>(job.sums);
    const float* rows[Rows];
    JINK_UNROLL for (int row = 0; row < Rows; ++row) {
      rows[row] = reinterpret_cast<const float*>(job.inputs[row]);
      JINK_UNROLL for (int v = 0; v < vectors; ++v) V(0.0F).store(totals + row * sums_stride + v * V::width);
    }
    const std::byte* weights = job.weights;
    std::ptrdiff_t k = 0;
    for (std::ptrdiff_t block = 0; block < job.segment_count; ++block) {
      V zeros[vectors];
      JINK_UNROLL for (int v = 0; v < vectors; ++v) {
        zeros[v] = V::load(job.zeros + block * job.zeros_block_stride + v / per_panel * job.zeros_panel_stride +
                           v % per_panel * V::width) +
                   whole_numbers;
      }
      const std::byte* const scales = weights;
      prefetch(job, weights);
      weights += line_bytes;
      Sums<V, Rows, vectors> sums;
      sums.start(nullptr);
      for (const std::ptrdiff_t end = k + job.depth; k != end; k += nibbles_per_word, weights += line_bytes) {
        prefetch(job, weights);
        V words[vectors];
        JINK_UNROLL for (int v = 0; v < vectors; ++v) words[v] = load(job, weights, v);
        JINK_KEEP_LOOP for (std::ptrdiff_t j = k; j != k + word_bytes; ++j) {
          add_nibbles(sums, rows, j, words, zeros);
          add_nibbles(sums, rows, j + word_bytes, words, zeros);
        }
      }
      JINK_UNROLL for (int v = 0; v < vectors; ++v) {
        const V scale = load(job, scales, v);
        JINK_UNROLL for (int row = 0; row < Rows; ++row) {
          float* const total = totals + row * sums_stride + v * V::width;
          fma(sums.at[row][v], scale, V::load(total)).store(total);
        }
      }
    }
  }

 private:
  static constexpr int per_panel = panel_width / V::width;
  static constexpr int vectors = Panels * per_panel;
  static constexpr float whole_numbers = 0x1p23F;  // With a nibble in its low bits, this float is that much more.

  static JINK_INLINE V load(const SumJob& job, const std::byte* line, int v) {
    return V::load(reinterpret_cast<const float*>(line + v / per_panel * job.panel_bytes) + v % per_panel * V::width);
  }

  static JINK_INLINE void prefetch(const SumJob& job, const std::byte* line) {
    JINK_UNROLL for (int panel = 0; panel < Panels; ++panel) {
      JINK_PREFETCH(reinterpret_cast<std::uintptr_t>(line + panel * job.panel_bytes) + job.ahead);
    }
  }

  // Multiplies input k by the lowest nibble of each word, and shifts that out.
  static JINK_INLINE void add_nibbles(Sums<V, Rows, vectors>& sums, const float* const* rows, std::ptrdiff_t k,
                                      V* words, const V* zeros) {
    V columns[vectors];
    JINK_UNROLL for (int v = 0; v < vectors; ++v) {
      columns[v] = ((words[v] & V::from_bits(0xF)) | whole_numbers) - zeros[v];
      words[v] = words[v].template shifted_right<4>();
    }
    JINK_UNROLL for (int row = 0; row < Rows; ++row) {
      const V input = rows[row][k];
      JINK_UNROLL for (int v = 0; v < vectors; ++v) sums.at[row][v] = fma(columns[v], input, sums.at[row][v]);
    }
  }
};

// Each vector of a tile takes three registers besides its sums.
template <class V>
constexpr NarrowTiles make_block_tiles() {
  if constexpr (!V::is_tuned) {
    return make_narrow_tiles<BlockLoop, V, UpTo<1, 1>>(40);
  } else if constexpr (V::width == panel_width) {
    return make_narrow_tiles<BlockLoop, V, UpTo<1, 4>, UpTo<2, 2>, UpTo<4, 2>, UpTo<8, 2>>(4);
  } else {
    return make_narrow_tiles<BlockLoop, V, UpTo<1, V::width / 4>, UpTo<2, 1>, UpTo<4, 1>>(80.0F / V::width);
  }
}

template <class V>
constexpr NarrowTiles block_tiles = make_block_tiles<V>();

}  // namespace jink::linalg
