// The table of an instruction set: all the loops that differ between CPUs, behind plain structs and function pointers.
// Every table gives the same bits. Strides count floats unless they say otherwise, and no address needs alignment.
#pragma once

#include <cstddef>
#include <cstdint>

#include "linalg/cell.hpp"
#include "linalg/cpu.hpp"
#include "linalg/function.hpp"
#include "linalg/narrow_tiles.hpp"

namespace jink::linalg {

// Weights are packed in panels this many outputs wide. It is also the logical width of every reduction.
inline constexpr int panel_width = 16;

template <class Integer>
constexpr Integer divide_up(Integer count, Integer size) {
  return (count + size - 1) / size;
}

enum class WeightType : std::uint8_t { f32, f16, i8 };

// outputs[r][c] = activation(bias[c] + sum over k of inputs[r][k] * weights[k][c] + residuals[r][c])
//
// Each sum is one chain of fused multiply-adds that starts from the bias. With i8 weights it starts from zero, and is
// multiplied by scale[c] as the bias is added. k runs over `depth` neighbours at each of the `segments` offsets, which
// makes a convolution's window a row like any other. A zero result is +0.
//
// Every field has a default, because GCC would otherwise clear the whole job with a slow string instruction.
struct TileJob {
  // One address per row, padded to a whole number of tiles by repeating the last.
  const float* const* inputs = nullptr;
  float* const* outputs = nullptr;
  const float* const* residuals = nullptr;  // May be null.
  int rows = 0;

  const std::int32_t* segments = nullptr;
  int segment_count = 0;
  int depth = 0;

  // These start at the tile's first column, and hold whole panels. `bias` may be null.
  const std::byte* weights = nullptr;
  std::ptrdiff_t panel_bytes = 0;
  const float* bias = nullptr;
  const float* scale = nullptr;

  int first_column = 0;   // Added to the addresses in `outputs` and `residuals`.
  int columns = 0;        // Ends within the tile's last panel.
  Activation activation;  // Applied only if `is_inline`.

  // Tiles with time to spare prefetch the weights that come next: from this address on, `ahead_step` bytes further each
  // time, `prefetches_per_k` times for each k.
  std::uintptr_t ahead = 0;
  std::uintptr_t ahead_step = 0;

  // For `Isa::sparse_tiles`, which visit only these `depth` values of k.
  const std::uint16_t* nonzeros = nullptr;

  // Between one k's weights and the next's. With these, the columns of a row-major matrix serve as panels.
  std::ptrdiff_t skipped_bytes = 0;

  // Null, or k goes on through more parts of a joined input, with these depths up to a 0. Each part's addresses lie
  // `part_list_rows` further on in `inputs`. Only for tiles of f32 weights.
  const std::int32_t* later_depths = nullptr;
};

inline constexpr int part_list_rows = 32;

// Whether tiles and windows apply the activation themselves. The others are a map over their output.
constexpr bool is_inline(Function activation) {
  return activation == Function::copy || activation == Function::clamp || activation == Function::leaky_relu ||
         activation == Function::hard_swish;
}

constexpr int prefetches_per_k(int panels) { return panels > 2 ? 2 : 1; }

struct Tile {
  WeightType weights;
  std::uint8_t rows;
  std::uint8_t panels;
  void (*run)(const TileJob& job);

  // For choosing a tile: one set of rows takes about cycles_per_k * depth + fixed_cycles.
  float cycles_per_k;
  float fixed_cycles;
};

inline constexpr int weight_type_count = 3;
inline constexpr int max_tile_rows = 8;
inline constexpr int max_tile_panels = 8;
inline constexpr int max_sparse_panels = 4;
inline constexpr int nonzeros_slack = 4;
inline constexpr int max_skipping_rows = 2;  // Taller tiles have no register to spare for `skipped_bytes`.

// Lines of floats. With a `step` of 0, a line is one number repeated `panel_width` times, and stands for any length.
struct Lines {
  float* data;
  std::ptrdiff_t stride;  // From line to line.
  std::ptrdiff_t step;
};

// out = f(a, b, c) on `lines` lines of `count` floats. `out` may be an argument. Those that f does not take are
// ignored.
using Map = void (*)(const Lines& out, const Lines& a, const Lines& b, const Lines& c, int lines, int count);

// Combines the taps of a window, in order, for a line of pixels whose channels are contiguous. A pool's taps are `run`
// positions `run_stride` apart at each of the `offsets`. For `depthwise` the offsets are all the taps, and `run` says
// how many at a time are `input_stride` apart.
struct WindowJob {
  float* output;
  const float* input;
  int pixels;
  int channels;
  std::ptrdiff_t output_stride;  // From pixel to pixel.
  std::ptrdiff_t input_stride;

  const std::int32_t* offsets;
  int offset_count;
  int run;
  std::ptrdiff_t run_stride;

  // For `depthwise` alone: panels of [tap][channel] weights, and whole panels of bias or null.
  const float* weights;
  std::ptrdiff_t panel_stride;
  const float* bias;
  Activation activation;
};

// Works on each of `lines` runs of `count` contiguous floats.
struct LineJob {
  float* output;
  const float* input;
  int lines;
  int count;
  std::ptrdiff_t output_stride;  // From line to line.
  std::ptrdiff_t input_stride;
};

// output[i] = sum over t of weights[t] * input[indices[t] * source_stride + i] for each line, as one chain that starts
// from the first product. An index outside [0, source_extent) counts as the nearest one inside.
struct BlendJob {
  LineJob lines;
  const std::int32_t* indices;
  const float* weights;
  std::ptrdiff_t indices_stride;  // From line to line.
  std::ptrdiff_t weights_stride;
  int taps;
  int source_extent;
  std::ptrdiff_t source_stride;
};

// One patch of a Winograd convolution, to or from its points. A patch of 2 or 4 output pixels a side has two more input
// pixels a side, and as many points as input pixels.
struct PatchJob {
  struct Image {
    float* data;
    std::ptrdiff_t y_stride;
    std::ptrdiff_t x_stride;
  };
  Image pixels;
  int height;  // How much of the patch lies within the image. The rest reads as zero, and is not written.
  int width;
  int channels;  // Whole panels.
  float* points;
  std::ptrdiff_t point_stride;

  // For the way back. `bias` and `residual.data` may be null.
  const float* bias;
  Image residual;
  Activation activation;
};

// Where patches of 4 are evaluated. These are exact in binary, and lose fewer digits than the textbook's 1 and 2.
inline constexpr float winograd_near_point = 0.625F;
inline constexpr float winograd_far_point = 1.5F;

// A patch is accurate enough while the sums of its largest pixel are at most this many times those of its smallest.
inline constexpr float winograd_max_contrast = 16;

struct Isa {
  IsaId id;
  int width;  // Floats in a vector.

  // Wherever there is a tile, there is one with as many rows for every smaller number of panels.
  const Tile* tiles;
  int tile_count;

  // By weight type, rows - 1 and panels - 1: the index of the smallest tile with those panels and at least those rows.
  std::uint8_t fitting_tile[weight_type_count][max_tile_rows][max_tile_panels];

  // By panels - 1: one row of f32 weights, whose inputs that are zero are skipped. With finite weights that changes no
  // bit.
  void (*sparse_tiles[max_sparse_panels])(const TileJob& job);
  int sparse_panels;
  int (*count_zeros)(const float* values, int count);

  // Lists the indices of the values that are not zero, and returns their number. It may write `nonzeros_slack` more.
  int (*list_nonzeros)(std::uint16_t* indices, const float* values, int count);

  void (*sliding_tile)(const TileJob& job);  // See sliding.hpp. Null where it would gain nothing.

  // A product whose f32 weights are [column][segment][depth, padded to 16], with
  // `panel_bytes` from column to column. Each sum is a reduction along k, to which the bias is added.
  void (*dots)(const TileJob& job);

  const NarrowTiles* block_tiles;  // For f32 inputs and blocks of 4-bit weights.

  Map maps[function_count];  // Null for the bitwise functions.

  void (*cells[cell_count])(const CellJob& job);

  void (*depthwise)(const WindowJob& job);
  void (*pool[reduction_count])(const WindowJob& job);

  void (*patch_to_points[2])(const PatchJob& job);  // For patches of 2 and of 4.
  bool (*points_to_patch[2])(const PatchJob& job);  // False if the patch is not finite, or has too much contrast.

  void (*reduce[reduction_count])(const LineJob& job);  // One float per line.
  void (*softmax)(const LineJob& job, bool log);
  void (*normalize)(const LineJob& job, float epsilon, bool centered);

  void (*blend)(const BlendJob& job);
  void (*widen_halves)(float* to, const std::uint16_t* from, int vectors);

  // These move any 32-bit values unchanged.
  void (*copy)(const LineJob& job);
  void (*splat)(const LineJob& job);      // Fills each output line with the first float of its input line.
  void (*transpose)(const LineJob& job);  // output[i * output_stride + line] = input[line * input_stride + i]

  std::uint64_t (*hash)(const void* data, std::size_t size);
};

// Each is defined only where the target has the instructions. Call them through `find_isa`, which asks the CPU first.
extern constinit const Isa portable_isa;
extern constinit const Isa portable_fma_isa;
extern constinit const Isa avx2_isa;
extern constinit const Isa avx512_isa;
extern constinit const Isa neon_isa;
extern constinit const Isa wasm_isa;

}  // namespace jink::linalg
