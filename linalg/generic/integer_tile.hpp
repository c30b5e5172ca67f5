// The integer tile: `Rows` rows by `Panels` panels of exact sums. SumJob gives the formula.
//
// `Arch` has `width` columns in each of its Sums and Weights, and spreads a Word of inputs over them. It says whether a
// segment may end within a word (`is_ragged`). If it `recenters`, it multiplies by each input less some constant, and
// the tile takes off what a row of zeros gives.
#pragma once

#include <cstring>

#include "linalg/generic/compiler.hpp"
#include "linalg/generic/narrow_list.hpp"
#include "linalg/integer_isa.hpp"

namespace jink::linalg {

template <class Arch, int Rows, int Panels>
class IntegerLoop {
 public:
  JINK_FLATTEN static void run(const SumJob& job) {
    Block sums;
    const std::uint8_t* rows[Rows];
    JINK_UNROLL for (int row = 0; row < Rows; ++row) rows[row] = reinterpret_cast<const std::uint8_t*>(job.inputs[row]);
    JINK_UNROLL for (int row = 0; row < summed_rows; ++row) {
      JINK_UNROLL for (int v = 0; v < vectors; ++v) sums[row][v] = Arch::no_sums();
    }
    const std::byte* weights = job.weights;
    const std::ptrdiff_t panel_bytes = job.panel_bytes;
    const int whole = job.depth / word_bytes * word_bytes, rest = job.depth % word_bytes;
    for (const std::int32_t* segment = job.segments; segment != job.segments + job.segment_count; ++segment) {
      std::ptrdiff_t k = *segment;
      for (const std::ptrdiff_t end = k + whole; k != end; k += word_bytes, weights += line_bytes) {
        add_line(sums, weights, panel_bytes, [&](int row) { return whole_word(rows[row] + k); });
      }
      if constexpr (Arch::is_ragged) {
        if (rest == 0) continue;
        // Nothing is read past the segment: the last byte stands in for those that are missing, whose weights are zero.
        const std::ptrdiff_t second = k + (rest > 1 ? 1 : 0), last = k + rest - 1;
        add_line(sums, weights, panel_bytes, [&](int row) {
          return static_cast<std::uint32_t>(rows[row][k] | rows[row][second] << 8 | rows[row][last] << 16);
        });
        weights += line_bytes;
      }
    }
    auto* const out = static_cast<std::int32_t*>(job.sums);
    JINK_UNROLL for (int row = 0; row < Rows; ++row) {
      JINK_UNROLL for (int v = 0; v < vectors; ++v) {
        if constexpr (Arch::recenters) sums[row][v] = Arch::subtract(sums[row][v], sums[Rows][v]);
        Arch::store(out + row * sums_stride + v * Arch::width, sums[row][v]);
      }
    }
  }

 private:
  static constexpr int per_panel = panel_width / Arch::width;
  static constexpr int vectors = Panels * per_panel;
  static constexpr int summed_rows = Rows + (Arch::recenters ? 1 : 0);
  using Block = typename Arch::Sums[summed_rows][vectors];

  static JINK_INLINE std::uint32_t whole_word(const std::uint8_t* from) {
    std::uint32_t bytes = 0;
    std::memcpy(&bytes, from, sizeof bytes);
    return bytes;
  }

  template <class Read>
  static JINK_INLINE void add_line(Block& sums, const std::byte* weights, std::ptrdiff_t panel_bytes, Read read) {
    typename Arch::Weights columns[vectors];
    JINK_UNROLL for (int v = 0; v < vectors; ++v) {
      columns[v] = Arch::load_weights(weights + v / per_panel * panel_bytes + v % per_panel * Arch::width * word_bytes);
    }
    JINK_UNROLL for (int row = 0; row < summed_rows; ++row) {
      const typename Arch::Word inputs = Arch::spread(row < Rows ? read(row) : 0);
      JINK_UNROLL for (int v = 0; v < vectors; ++v) sums[row][v] = Arch::dot(sums[row][v], inputs, columns[v]);
    }
  }
};

// The same for blocks of 4-bit weights and i8 inputs. `Arch` is the lanes of conversions.hpp, with `unpack` for the
// Nibbles of its width, and their `dot` with two words of inputs.
template <class Arch, int Rows, int Panels>
class IntegerBlockLoop {
 public:
  JINK_FLATTEN static void run(const SumJob& given) {
    const SumJob job = given;  // A copy, which no store can change.
    auto* const totals = static_cast<float*>(job.sums);
    const std::byte* rows[Rows];
    JINK_UNROLL for (int row = 0; row < Rows; ++row) {
      rows[row] = job.inputs[row];
      JINK_UNROLL for (int v = 0; v < vectors; ++v) Arch::store(totals + place(row, v), Arch::splat(0.0F));
    }
    const std::byte* weights = job.weights;
    std::ptrdiff_t k = 0;
    for (std::ptrdiff_t block = 0; block < job.segment_count; ++block) {
      const auto grid = [&](int row) -> const Grid& { return reinterpret_cast<const Grid*>(job.grids[row])[block]; };
      typename Arch::Ints sums[Rows][vectors];
      JINK_UNROLL for (int v = 0; v < vectors; ++v) {
        const auto zeros = Arch::widen(job.zeros + block * job.zeros_block_stride +
                                       v / per_panel * job.zeros_panel_stride + v % per_panel * Arch::width);
        JINK_UNROLL for (int row = 0; row < Rows; ++row) {
          sums[row][v] = Arch::multiply_small(zeros, Arch::splat(grid(row).offset));
        }
      }
      const std::byte* const scales = weights;
      prefetch(job, weights);
      weights += line_bytes;
      for (const std::ptrdiff_t end = k + job.depth; k != end; k += nibbles_per_word, weights += line_bytes) {
        prefetch(job, weights);
        typename Arch::Nibbles columns[vectors];
        JINK_UNROLL for (int v = 0; v < vectors; ++v) columns[v] = Arch::unpack(in_line(job, weights, v));
        JINK_UNROLL for (int row = 0; row < Rows; ++row) {
          const auto low = spread(rows[row] + k), high = spread(rows[row] + k + word_bytes);
          JINK_UNROLL for (int v = 0; v < vectors; ++v) sums[row][v] = Arch::dot(sums[row][v], low, high, columns[v]);
        }
      }
      JINK_UNROLL for (int row = 0; row < Rows; ++row) {
        const auto row_scale = Arch::splat(grid(row).scale);
        JINK_UNROLL for (int v = 0; v < vectors; ++v) {
          const auto scale =
              Arch::multiply(row_scale, Arch::load(reinterpret_cast<const float*>(in_line(job, scales, v))));
          const auto term = Arch::multiply(Arch::to_floats(sums[row][v]), scale);
          Arch::store(totals + place(row, v), Arch::add(Arch::load(totals + place(row, v)), term));
        }
      }
    }
  }

 private:
  static constexpr int per_panel = panel_width / Arch::width;
  static constexpr int vectors = Panels * per_panel;

  static JINK_INLINE int place(int row, int v) { return row * sums_stride + v * Arch::width; }

  static JINK_INLINE const std::byte* in_line(const SumJob& job, const std::byte* line, int v) {
    return line + v / per_panel * job.panel_bytes + v % per_panel * Arch::width * word_bytes;
  }

  static JINK_INLINE void prefetch(const SumJob& job, const std::byte* line) {
    JINK_UNROLL for (int panel = 0; panel < Panels; ++panel) {
      JINK_PREFETCH(reinterpret_cast<std::uintptr_t>(line + panel * job.panel_bytes) + job.ahead);
    }
  }

  static JINK_INLINE typename Arch::Ints spread(const std::byte* from) {
    std::int32_t word = 0;
    std::memcpy(&word, from, sizeof word);
    return Arch::splat(word);
  }
};

}  // namespace jink::linalg
