// How products use a sliding tile, which linalg/sliding.hpp describes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/nest.hpp"
#include "linalg/isa.hpp"
#include "linalg/sliding.hpp"

namespace jink::kernels {

// The pixels in a line of a product's output, if its windows suit a sliding tile and a block of `most_rows` holds a
// line. Otherwise 0. The input is the second operand of the loops, and `run` is the length of its segments.
inline std::uint8_t sliding_line_of(const Loops& positions, int run, int panels, int most_rows) {
  const Loops::Loop line = positions.innermost();
  const bool suits = panels == 1 && run == linalg::sliding::window && line.strides[1] == linalg::sliding::stride &&
                     line.extent >= linalg::sliding::pixels && line.extent <= most_rows;
  return suits ? static_cast<std::uint8_t>(line.extent) : 0;
}

// The fewest whole lines whose stretches fill whole tiles, or as many as fit.
inline int sliding_block_rows(int line, int most_rows) {
  const int stretches = linalg::divide_up(line, linalg::sliding::pixels);
  int lines = 1;
  while (lines * stretches % linalg::sliding::stretches != 0 && (lines + 1) * line <= most_rows) ++lines;
  return lines * line;
}

// Calls `visit(starts)` with the first row of each of a tile's stretches, until all `rows` are covered. A line's last
// stretch may overlap the one before, and the last tile may repeat one: lines of 7 give {0, 2, 7, 9}.
template <class Visitor>
void for_each_sliding_tile(int rows, int line, Visitor visit) {
  for (int line_start = 0, x = 0; line_start < rows;) {
    int starts[linalg::sliding::stretches];
    for (int& start : starts) {
      start = std::min(line_start + std::min(x, line - linalg::sliding::pixels), rows - linalg::sliding::pixels);
      x += linalg::sliding::pixels;
      if (x < line) continue;
      x = 0;
      line_start += line;
    }
    visit(starts);
  }
}

}  // namespace jink::kernels
