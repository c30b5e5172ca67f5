// Google Benchmark over every tile of every instruction set that this CPU has, with its operands in the nearest cache.
#include <benchmark/benchmark.h>

#include <span>
#include <string>

#include "bench/tiles/floats.hpp"
#include "kernels/matmul_packing.hpp"
#include "linalg/float_mode.hpp"
#include "linalg/isa.hpp"

namespace {

using namespace jink::linalg;
using jink::bench::Floats;

void run_tile(benchmark::State& state, const Tile& tile) {
  constexpr int rows = 24;
  const int columns = tile.panels * panel_width;
  const int depth = 6144 / columns;
  const jink::kernels::Type type = jink::kernels::element_type(tile.weights);
  const std::size_t weight_bytes = size_of(type);
  const std::int64_t stride = panel_stride(depth, type);
  const Floats weights(stride * tile.panels), bias(columns), input(depth + rows), output(std::int64_t{rows} * columns);
  const float* inputs[rows];
  float* outputs[rows];
  for (std::ptrdiff_t row = 0; row < rows; ++row) {
    inputs[row] = input.data() + row;
    outputs[row] = output.data() + row * columns;
  }
  const std::int32_t segment = 0;
  const TileJob job{inputs,
                    outputs,
                    nullptr,
                    rows / tile.rows * tile.rows,
                    &segment,
                    1,
                    depth,
                    weights.bytes(),
                    stride * static_cast<std::ptrdiff_t>(weight_bytes),
                    bias.data(),
                    bias.data(),
                    0,
                    columns,
                    {}};
  const FloatMode mode;
  while (state.KeepRunning()) {
    tile.run(job);
    benchmark::ClobberMemory();
  }
  state.counters["FLOP"] = {2.0 * job.rows * columns * depth, benchmark::Counter::kIsIterationInvariantRate};
}

}  // namespace

int main(int argc, char** argv) {
  static constexpr const char* type_names[] = {"f32", "f16", "i8"};
  for (const IsaId id : all_isas) {
    const Isa* isa = find_isa(id);
    if (isa == nullptr) continue;
    for (const Tile& tile : std::span(isa->tiles, static_cast<std::size_t>(isa->tile_count))) {
      const std::string name = std::string(name_of(id)) + "/" + type_names[static_cast<int>(tile.weights)] + "/" +
                               std::to_string(tile.rows) + "x" + std::to_string(tile.panels * panel_width);
      benchmark::RegisterBenchmark(name.c_str(), run_tile, tile);
    }
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
}
