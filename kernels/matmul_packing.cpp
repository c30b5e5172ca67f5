#include "kernels/matmul_packing.hpp"

#include <algorithm>
#include <cstring>

#include "linalg/isa.hpp"

namespace jink::kernels {
namespace {

using linalg::panel_width;

template <std::int64_t Size>
void pack_panels_of(std::byte* to, const WeightMatrix& matrix) {
  const std::int64_t stride = panel_stride(std::ssize(matrix.k_offsets), matrix.type);
  const std::int64_t column_bytes = matrix.column_stride * Size;
  for (std::int64_t first = 0; first < matrix.columns; first += panel_width, to += stride * Size) {
    const std::int64_t count = std::min<std::int64_t>(panel_width, matrix.columns - first);
    std::byte* row = to;
    for (const std::int64_t offset : matrix.k_offsets) {
      const std::byte* source = matrix.data + offset * Size + first * column_bytes;
      if (column_bytes == Size && count == panel_width) {
        std::memcpy(row, source, panel_width * Size);
      } else {
        for (std::int64_t n = 0; n < count; ++n) std::memcpy(row + n * Size, source + n * column_bytes, Size);
      }
      row += panel_width * Size;
    }
  }
}

}  // namespace

std::int64_t panel_stride(std::int64_t depth, Type type) {
  constexpr std::int64_t cache_line = 64;
  constexpr std::int64_t half_of_the_sets = 32 * cache_line;
  const auto size = static_cast<std::int64_t>(size_of(type));
  const std::int64_t bytes = depth * panel_width * size;
  return (bytes + (bytes % half_of_the_sets == 0 ? cache_line : 0)) / size;
}

void pack_panels(std::byte* to, const WeightMatrix& matrix) {
  switch (matrix.type) {
    case Type::i8: return pack_panels_of<1>(to, matrix);
    case Type::f16: return pack_panels_of<2>(to, matrix);
    default: return pack_panels_of<4>(to, matrix);
  }
}

std::int64_t column_stride(std::int64_t depth) {
  return linalg::divide_up<std::int64_t>(depth, panel_width) * panel_width;
}

void pack_columns(std::byte* to, const WeightMatrix& matrix) {
  const auto* from = reinterpret_cast<const float*>(matrix.data);
  for (std::int64_t n = 0; n < matrix.columns; ++n) {
    float* next = reinterpret_cast<float*>(to) + n * column_stride(std::ssize(matrix.k_offsets));
    for (const std::int64_t offset : matrix.k_offsets) *next++ = from[offset + n * matrix.column_stride];
  }
}

}  // namespace jink::kernels
