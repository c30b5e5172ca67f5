// Counter-based random draws.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/kernel.hpp"

namespace jink::kernels {

enum class Distribution : std::uint8_t {
  uniform,  // In (0, 1); centre 0.5.
  normal,   // Mean 0, deviation 1; centre 0.
  gumbel,   // The argmax of logits plus this noise is a categorical draw; centre 0.
};

// Where some neighbouring rows of a call get their values.
struct DrawnRows {
  std::uint32_t first_row;
  std::uint32_t rows = 1;
  float* values;
  std::ptrdiff_t row_stride = 0;
  std::size_t count;  // For each row.
};

// Writes the values that draw number `ordinal` has in those rows.
void draw(const linalg::Isa& isa, Distribution distribution, std::uint32_t ordinal, const Draws& draws,
          const DrawnRows& out);

}  // namespace jink::kernels
