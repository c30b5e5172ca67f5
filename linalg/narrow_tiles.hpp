// The tiles whose weights are whole numbers of 16, 8 or 4 bits. They leave their sums in memory, for a loop of
// integer_isa.hpp to finish while they are still in the cache.
//
// Weights are packed in lines of 64 bytes: a word of 4 bytes for each of a panel's outputs. A word holds neighbours
// along k: 2 of 16 bits, 4 of 8 bits, or 8 of 4 bits, of which byte j has k = j in its low half and k = j + 4 in its
// high half.
#pragma once

#include <cstddef>
#include <cstdint>

namespace jink::linalg {

inline constexpr int word_bytes = 4;
inline constexpr int line_bytes = 64;
inline constexpr int nibbles_per_word = 8;

inline constexpr int max_narrow_rows = 8;
inline constexpr int max_narrow_panels = 4;
inline constexpr int sums_stride = max_narrow_panels * line_bytes / word_bytes;

// What some quantized numbers stand for. Rounding says what `offset` is.
struct Grid {
  float scale;
  std::int32_t offset;
};

// An integer tile gives i32 sums[r * sums_stride + c] = sum over k of inputs[r][k] * weights[k][c], modulo 2^32. k runs
// over `depth` bytes at each of the `segments` offsets, and the weights of each segment are padded to whole words.
//
// A block tile gives f32 sums. Its weights are 4-bit, in `segment_count` blocks of `depth` values of k. A panel holds,
// for each block, a line of f32 scales and then the block's words. From zero, and a block after another:
//
//     f32 inputs    sum = fma(chain of fma(input, weight - zero, .), scale, sum)
//     i8 inputs     sum = sum + (exact sum of input * (weight - zero)) * (grid.scale * scale)
struct SumJob {
  void* sums = nullptr;
  const std::byte* const* inputs = nullptr;  // One address for each of the tile's rows.
  const std::int32_t* segments = nullptr;    // In bytes. Not for blocks, which follow each other.
  int segment_count = 0;
  int depth = 0;

  const std::byte* weights = nullptr;
  std::ptrdiff_t panel_bytes = 0;
  std::ptrdiff_t ahead = 0;  // Tiles that wait for memory prefetch this many bytes past each line that they read.

  // For blocks.
  const std::int8_t* zeros = nullptr;  // A panel's worth, from 0 to 15, for each panel and block.
  std::ptrdiff_t zeros_panel_stride = 0;
  std::ptrdiff_t zeros_block_stride = 0;
  const std::byte* const* grids = nullptr;  // With i8 inputs: for each row, the address of a Grid for each block.
};

struct NarrowTile {
  int rows;
  int panels;
  void (*run)(const SumJob& job);
};

// The tiles for one kind of product. Wherever there is one, there is one with as many rows for fewer panels.
struct NarrowTiles {
  const NarrowTile* tiles;
  float cycles_per_line;  // For one row.
  std::uint8_t most_panels;
  std::uint8_t most_rows[max_narrow_panels];                 // By panels - 1.
  std::uint8_t fitting[max_narrow_rows][max_narrow_panels];  // By rows - 1 and panels - 1: the smallest with as many.
  void (*sliding)(const SumJob& job);                        // See sliding.hpp. Null where it would gain nothing.

  // The smallest tile that takes all the rows, or else the tallest.
  const NarrowTile& tile_for(int rows, int panels) const {
    const int most = most_rows[panels - 1];
    return tiles[fitting[(rows < most ? rows : most) - 1][panels - 1]];
  }
};

}  // namespace jink::linalg
