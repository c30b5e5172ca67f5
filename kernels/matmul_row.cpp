// A dense layer on one row. Its time goes to reading the weights, so it reads as few from afar as it can.
#include "kernels/matmul.hpp"
#include "linalg/generic/compiler.hpp"

namespace jink::kernels {
namespace {

using linalg::divide_up;
using linalg::panel_width;
using linalg::TileJob;

constexpr int max_sparse_depth = 6144;  // Its list is on the stack.

// The panels [first, last) of a call.
struct Columns {
  const MatMul& step;
  const Call& call;
  int first, last;

  // In strips of `width` panels. `tile_for(panels)` gives the function that runs one.
  template <class TileFor>
  JINK_INLINE void run(TileJob& job, int width, TileFor tile_for) const {
    std::byte* origin[MatMul::role_count];
    for (const MatMul::Role role : {MatMul::weights, MatMul::scale, MatMul::bias}) {
      origin[role] = call.data[step.operand[role]];
    }
    for (int done = 0; done < last - first; done += width) {
      const int count = std::min(width, last - first - done);
      step.aim(job, origin, call.backwards ? last - done - count : first + done, count);
      tile_for(count)(job);
    }
  }

  // Leaves out the weights of the inputs that are zero.
  JINK_NOINLINE void run_sparse(TileJob& job) const {
    std::uint16_t nonzeros[max_sparse_depth + linalg::nonzeros_slack];
    job.nonzeros = nonzeros;
    job.depth = step.isa->list_nonzeros(nonzeros, job.inputs[0], step.depth);
    const int even_width = divide_up(last - first, divide_up(last - first, step.isa->sparse_panels));
    run(job, even_width, [&](int panels) { return step.isa->sparse_tiles[panels - 1]; });
  }
};

}  // namespace

void MatMul::run_one_row(const void* prepared, std::uint32_t variant, const Call& call, std::uint32_t begin,
                         std::uint32_t end) {
  const auto& step = *static_cast<const MatMul*>(prepared);
  const int width = std::bit_cast<Cut>(variant).tile_panels;
  const Columns columns{.step = step,
                        .call = call,
                        .first = static_cast<int>(begin) * width,
                        .last = std::min(static_cast<int>(end) * width, step.panels)};
  if (columns.first >= columns.last) return;

  const auto floats = [&](Role role) { return reinterpret_cast<float*>(call.data[step.operand[role]]); };
  float* const y = floats(output);
  const float *const x = floats(input), *const added = floats(residual);
  TileJob job = step.common_job();
  job.inputs = &x;
  job.outputs = &y;
  job.residuals = step.has(residual) ? &added : nullptr;
  job.rows = 1;
  const bool may_skip = step.method == Method::skipping_tiles && step.segment_count == 1;
  if (may_skip && step.depth <= max_sparse_depth && 4 * step.isa->count_zeros(x, step.depth) >= step.depth) {
    columns.run_sparse(job);
  } else {
    columns.run(job, width, [&](int count) {
      return step.method == Method::dots ? step.isa->dots : fitting_tile(*step.isa, step.weight_type, 1, count).run;
    });
  }
  if (step.activation.map == nullptr) return;
  const int first_column = columns.first * panel_width;
  step.activation.finish(y + first_column, 0, 1, std::min(columns.last * panel_width, step.columns) - first_column);
}

}  // namespace jink::kernels
