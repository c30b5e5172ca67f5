// The matmul tile: `Rows` rows by `Panels` panels of outputs, summed in registers. TileJob gives the formula.
#pragma once

#include "linalg/generic/sums.hpp"
#include "linalg/isa.hpp"

namespace jink::linalg {

enum class TileKind : std::uint8_t {
  whole,
  sparse,   // Visits only the listed values of k.
  trimmed,  // Leaves out the second half of the last panel. Layers of 8, 24 or 40 outputs are common.
};

template <class V, class Weight, int Rows, int Panels, TileKind Kind = TileKind::whole>
class TileLoop {
 public:
  JINK_NOINLINE JINK_FLATTEN static void run(const TileJob& job) {
    if constexpr (trims) {
      if (job.columns <= Panels * panel_width - panel_width / 2)
        return TileLoop<V, Weight, Rows, Panels, TileKind::trimmed>::run(job);
    }
    std::uintptr_t ahead = job.ahead;
    for (int row = 0; row < job.rows; row += Rows) {
      Block sums;
      sums.start(scaled ? nullptr : job.bias);
      multiply(job, job.inputs + row, ahead, sums);
      if constexpr (scaled) rescale(job, sums);
      if (job.residuals != nullptr) add_residuals(job, job.residuals + row, sums);
      sums.activate(job.activation);
      store(job, job.outputs + row, sums);
    }
  }

 private:
  static constexpr int per_panel = panel_width / V::width;
  static constexpr int vectors = Panels * per_panel - (Kind == TileKind::trimmed ? per_panel / 2 : 0);
  static constexpr int whole_vectors = (Panels - 1) * per_panel;  // Those before the last panel, which may be ragged.
  static constexpr bool scaled = sizeof(Weight) == 1;
  static constexpr int prefetches = Rows > 2 && Rows* vectors >= 12 ? prefetches_per_k(Panels) : 0;
  static constexpr bool trims =
      Kind == TileKind::whole && sizeof(Weight) == 4 && per_panel > 1 && Rows > 2 && Rows* vectors >= 8;
  using Block = Sums<V, Rows, vectors>;

  static JINK_INLINE void multiply(const TileJob& job, const float* const* inputs, std::uintptr_t& ahead, Block& sums) {
    const float* rows[Rows];
    JINK_UNROLL for (int row = 0; row < Rows; ++row) rows[row] = inputs[row];
    const std::byte* weights = job.weights;
    const std::ptrdiff_t panel_bytes = job.panel_bytes;
    if constexpr (Kind == TileKind::sparse) {
      for (const std::uint16_t* k = job.nonzeros; k != job.nonzeros + job.depth; ++k) {
        multiply_once(rows, *k, weights + *k * (panel_width * sizeof(Weight)), panel_bytes, sums);
      }
      return;
    }
    // The rows point at the segment's end, and k counts up to zero, which spares the largest tile a register.
    const std::ptrdiff_t bytes_per_k =
        std::ptrdiff_t{panel_width * sizeof(Weight)} + (Rows <= max_skipping_rows ? job.skipped_bytes : 0);
    const std::int32_t* later_depth = sizeof(Weight) == 4 ? job.later_depths : nullptr;
    for (std::ptrdiff_t depth = job.depth; depth != 0; inputs += part_list_rows) {
      const std::int32_t* segment = job.segments;
      do {
        std::ptrdiff_t k = -depth;
        JINK_UNROLL for (int row = 0; row < Rows; ++row) rows[row] = inputs[row] + (*segment - k);
        do {
          multiply_once(rows, k, weights, panel_bytes, sums);
          weights += bytes_per_k;
          JINK_UNROLL for (int i = 0; i < prefetches; ++i) JINK_PREFETCH(ahead + i * job.ahead_step);
          ahead += prefetches * job.ahead_step;
        } while (++k != 0);
      } while (++segment != job.segments + job.segment_count);
      if (later_depth == nullptr) return;
      depth = *later_depth++;
    }
  }

  // Holds the smaller of the two operands in registers, and streams the other past it.
  static JINK_INLINE void multiply_once(const float* const* rows, std::ptrdiff_t k, const std::byte* weights,
                                        std::ptrdiff_t panel_bytes, Block& sums) {
    const auto weight = [=](int v) {
      const auto* panel = reinterpret_cast<const Weight*>(weights + v / per_panel * panel_bytes);
      return V::load(panel + v % per_panel * V::width);
    };
    if constexpr (Rows < vectors) {
      V inputs[Rows];
      JINK_UNROLL for (int row = 0; row < Rows; ++row) inputs[row] = rows[row][k];
      JINK_UNROLL for (int v = 0; v < vectors; ++v) {
        const V column = Rows > 1 ? held(weight(v)) : weight(v);
        JINK_UNROLL for (int row = 0; row < Rows; ++row) sums.at[row][v] = fma(column, inputs[row], sums.at[row][v]);
      }
    } else {
      V columns[vectors];
      JINK_UNROLL for (int v = 0; v < vectors; ++v) columns[v] = held(weight(v));
      JINK_UNROLL for (int row = 0; row < Rows; ++row) {
        const V input = rows[row][k];
        JINK_UNROLL for (int v = 0; v < vectors; ++v) sums.at[row][v] = fma(columns[v], input, sums.at[row][v]);
      }
    }
  }

  static JINK_INLINE void rescale(const TileJob& job, Block& sums) {
    Sums<V, 1, vectors> bias;
    bias.start(job.bias);
    sums.update([&](V sum, int, int v) { return fma(sum, V::load(job.scale + v * V::width), bias.at[0][v]); });
  }

  static JINK_INLINE void add_residuals(const TileJob& job, const float* const* residuals, Block& sums) {
    sums.update([&](V sum, int row, int v) {
      const float* from = residuals[row] + job.first_column + v * V::width;
      return sum + (v < whole_vectors ? V::load(from) : V::load(from, V::lanes_within(job.columns, v)));
    });
  }

  static JINK_INLINE void store(const TileJob& job, float* const* outputs, const Block& sums) {
    const int columns = job.columns;
    float* rows[Rows];
    JINK_UNROLL for (int row = 0; row < Rows; ++row) rows[row] = outputs[row] + job.first_column;
    JINK_UNROLL for (int v = 0; v < vectors; ++v) {
      const int lanes = v < whole_vectors ? V::width : V::lanes_within(columns, v);
      if (lanes == V::width) {
        JINK_UNROLL for (int row = 0; row < Rows; ++row) sums.at[row][v].store(rows[row] + v * V::width);
      } else if constexpr (per_panel == 1) {
        JINK_UNROLL for (int row = 0; row < Rows; ++row) sums.at[row][v].store(rows[row] + v * V::width, lanes);
      } else {  // Without masks, a partial store is too much code to repeat.
        V column[Rows];
        JINK_UNROLL for (int row = 0; row < Rows; ++row) column[row] = sums.at[row][v];
        JINK_KEEP_LOOP for (int row = 0; row < Rows; ++row) {
          column[row].store(outputs[row] + job.first_column + v * V::width, lanes);
        }
      }
    }
  }
};

// The tiles of `Rows` rows, from one panel up to `Panels`.
template <int Rows, int Panels>
struct TileFamily {
  static constexpr int count = Panels;

  template <class V, class Weight>
  static constexpr Tile* list(Tile* next, WeightType type) {
    if constexpr (Panels > 1) next = TileFamily<Rows, Panels - 1>::template list<V, Weight>(next, type);
    *next = {type, Rows, Panels, TileLoop<V, Weight, Rows, Panels>::run};
    return next + 1;
  }
};

template <class... Families>
struct TileShapes {
  static constexpr int count = (Families::count + ...);

  template <class V, class Weight>
  static constexpr Tile* list(Tile* next, WeightType type) {
    ((next = Families::template list<V, Weight>(next, type)), ...);
    return next;
  }
};

}  // namespace jink::linalg
