// The loops on whole numbers, as one more table per instruction set. Sums are exact, and floats are rounded after each
// operation, so every table gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "linalg/isa.hpp"
#include "linalg/narrow_tiles.hpp"

namespace jink::linalg {

// What an integer tile multiplies. Cooked files store these numbers.
enum class Factors : std::uint8_t {
  bytes,  // u8 inputs and i8 weights.

  // The same, where no two weights in one half of a word have a sum past `paired_weight_limit`, either way. Two
  // products then fit 16 bits, and AVX2 is half again as fast.
  paired_bytes,

  shorts,  // i16 inputs and weights, none of which is -32768. The depth is whole words.
};
inline constexpr int factors_count = static_cast<int>(Factors::shorts) + 1;
inline constexpr int paired_weight_limit = 128;

// How a line of floats becomes whole numbers q, on a grid that just spans it. Ties go to even. A line with a NaN or an
// infinity gets NaN for its scale. Cooked files store these numbers.
enum class Rounding : std::uint8_t {
  shorts,        // i16 within [-levels, levels]: x = q * scale.
  bytes,         // u8: x = (q - offset) * scale, as ONNX's DynamicQuantizeLinear has it.
  signed_bytes,  // i8 within [-levels, levels]: x = q * scale. The offset is minus the sum of q.
  quick_bytes,   // As `bytes`, but x is multiplied by 1 / scale, which may round a near tie the other way.
};
inline constexpr int rounding_count = static_cast<int>(Rounding::quick_bytes) + 1;

struct QuantizeJob {
  std::byte* values;
  std::byte* grids;  // A Grid for each line.
  const std::byte* floats;
  std::ptrdiff_t values_stride;  // From line to line, in bytes.
  std::ptrdiff_t grids_stride;
  std::ptrdiff_t floats_stride;
  int lines;
  int count;
  float levels;
};

// What the loops that finish a tile's sums share. Arrays by column start at the tile's first, and hold whole panels.
struct FinishJob {
  std::byte* const* outputs = nullptr;  // One address per row, to which `first_column` is added.
  const void* sums = nullptr;
  int rows = 0;
  int first_column = 0;
  int columns = 0;
  const std::int32_t* offsets = nullptr;  // By column.
  const float* scale = nullptr;           // By column.
  const float* bias = nullptr;            // By column.
  float low = 0, high = 0;                // Each result is clamped to these, and a zero result is +0.

  float zero = 0;                               // For `fixed_to_bytes`.
  const std::byte* const* grids = nullptr;      // For `from_shorts` and `from_bytes`: each row's Grid.
  const std::byte* const* residuals = nullptr;  // Like `outputs`, or null. Not for the fixed grids.
};

// Lines of contiguous floats, and the same as u8 or i8.
struct ByteLines {
  float* floats;
  std::byte* bytes;
  std::ptrdiff_t floats_stride;  // From line to line, in elements.
  std::ptrdiff_t bytes_stride;
  int lines;
  int count;
  bool is_signed;
};

struct Conversions {
  // y = (sum + offsets[c]) * scale[c] + bias[c], as a float, or as the low byte of round(y) + zero. For bytes, low,
  // high and zero are within [-256, 256].
  void (*fixed_to_floats)(const FinishJob& job);
  void (*fixed_to_bytes)(const FinishJob& job);

  // y = term + bias[c] + residual, where the term is:
  void (*from_shorts)(const FinishJob& job);  // sum * (grid.scale * scale[c])
  void (*from_bytes)(const FinishJob& job);   // (sum + grid.offset * offsets[c]) * (grid.scale * scale[c])
  void (*from_blocks)(const FinishJob& job);  // sum

  void (*quantize[rounding_count])(const QuantizeJob& job);

  // Narrowing truncates and saturates, and NaN gives 0.
  void (*widen)(const ByteLines& job);
  void (*narrow)(const ByteLines& job);

  // out = function(a, b, c) on `count` numbers rounded up to a multiple of 8. False for a function that it lacks.
  bool (*compute_i64)(Function function, std::int64_t* out, const std::int64_t* a, const std::int64_t* b,
                      const std::int64_t* c, int count);
};

struct IntegerIsa {
  const char* name;
  const NarrowTiles* tiles[factors_count];
  const NarrowTiles* block_tiles;  // For i8 inputs. Those for floats are in `Isa`.
  const Conversions* conversions;
};

// The tables that this CPU has within an instruction set, best first. Null past the last.
const IntegerIsa* find_integers(const Isa& isa, int index);

inline const IntegerIsa& integers_for(const Isa& isa) { return *find_integers(isa, 0); }

extern const IntegerIsa portable_integers;
extern const IntegerIsa avx2_integers;
extern const IntegerIsa avx2_vnni_integers;
extern const IntegerIsa avx512_vnni_integers;
extern const IntegerIsa neon_integers;
extern const IntegerIsa neon_dot_integers;

// What the tables with dot products share with those without.
extern const Conversions avx2_conversions;
extern const Conversions neon_conversions;
extern const NarrowTiles neon_short_tiles;

}  // namespace jink::linalg
