// Times every tile on the layer shapes of real policies, and prints how far the cost model's choice is from the best.
// It also times each layer with denormal weights, which must cost no more than ordinary ones.
#include "kernels/tile_choice.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "bench/tiles/floats.hpp"
#include "kernels/matmul_packing.hpp"
#include "kernels/primitives.hpp"
#include "linalg/float_mode.hpp"

namespace {

using namespace jink;
using namespace kernels;
using bench::Floats;

struct Shape {
  int positions, depth, columns;
};

constexpr Shape shapes[] = {{1, 8, 64},     {1, 64, 64},   {1, 64, 2},     {1, 675, 64},  {1, 128, 128},
                            {1, 202, 150},  {1, 256, 256}, {1, 243, 256},  {1, 256, 39},  {1, 48, 512},
                            {1, 512, 256},  {1, 512, 512}, {1, 1252, 256}, {1, 256, 160}, {1, 2592, 128},
                            {20, 128, 384}, {42, 576, 64}, {64, 144, 16},  {120, 64, 64}, {120, 64, 128},
                            {81, 256, 32},  {400, 768, 16}};

class Layer {
 public:
  Layer(const linalg::Isa& isa, Shape shape, std::uint32_t rows)
      : isa_(isa),
        product_{linalg::WeightType::f32, std::int64_t{rows} * shape.positions,
                 linalg::divide_up(shape.columns, linalg::panel_width), shape.depth},
        stride_(static_cast<int>(panel_stride(shape.depth, Type::f32))),
        weights_(std::int64_t{stride_} * product_.panels),
        input_(product_.rows * (shape.depth + 16)),
        output_(product_.rows * shape.columns),
        prepared_(1024),
        call_{{output_.bytes(), input_.bytes(), weights_.bytes()},
              {4L * shape.positions * shape.columns, 4L * shape.positions * (shape.depth + 16), 0},
              rows,
              nullptr} {
    const Axis y[] = {{shape.positions, shape.columns}, {shape.columns, 1}};
    const Axis x[] = {{shape.positions, shape.depth + 16}, {shape.depth, 1}};
    const Axis w[] = {{product_.panels, stride_}, {shape.depth, 16}, {16, 1}};
    const Layout operands[] = {{Type::f32, y}, {Type::f32, x}, {Type::f32, w}};
    const auto parameters = words_of(MatMulParameters{});
    if (matmul_kernel.prepare({Primitive::matmul, 1, operands, parameters}, isa, prepared_.bytes()) != nullptr)
      std::abort();
    binding_ = matmul_kernel.bind(prepared_.bytes(), rows);
  }

  const linalg::Tile& chosen() const { return choose_tile(isa_, product_); }
  bool takes(const linalg::Tile& tile) const {
    return tile.weights == product_.weights && tile.panels <= product_.panels && tile.rows < 2 * product_.rows;
  }
  void set_weights(float value) const { weights_.fill(value); }

  double nanoseconds(const linalg::Tile& tile) const {
    const Cut cut = cut_product(tile, product_);
    const bool is_dense = product_.rows == call_.rows;
    const std::uint32_t units =
        is_dense ? static_cast<std::uint32_t>(linalg::divide_up<int>(product_.panels, tile.panels)) : ~0U;
    const int runs = 1 + static_cast<int>(1e5F / binding_.cycles);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < runs; ++i) binding_.run(prepared_.bytes(), std::bit_cast<std::uint32_t>(cut), call_, 0, units);
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / runs;
  }

 private:
  const linalg::Isa& isa_;
  ProductShape product_;
  int stride_;
  Floats weights_, input_, output_, prepared_;
  Call call_;
  Binding binding_{};
};

// Prints one line, and returns the chosen tile's time over the best one's.
double compare_tiles(const linalg::Isa& isa, Shape shape, std::uint32_t rows) {
  constexpr int rounds = 15;
  const Layer layer(isa, shape, rows);
  std::vector<double> times(static_cast<std::size_t>(isa.tile_count), HUGE_VAL);
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (layer.takes(isa.tiles[i])) times[i] = std::min(times[i], layer.nanoseconds(isa.tiles[i]));
    }
  }
  const linalg::Tile& chosen = layer.chosen();
  layer.set_weights(1e-40F);
  double denormal = HUGE_VAL;
  for (int round = 0; round < rounds; ++round) denormal = std::min(denormal, layer.nanoseconds(chosen));

  const auto fastest = std::ranges::min_element(times);
  const linalg::Tile& best = isa.tiles[fastest - times.begin()];
  const double time = times[static_cast<std::size_t>(&chosen - isa.tiles)];
  std::printf("| %s | %u | %dx%dx%d | %dx%d | %.0f | %.0f | %dx%d | %.2f | %.2f |\n", name_of(isa.id), rows,
              shape.positions, shape.depth, shape.columns, chosen.rows, chosen.panels * 16, time,
              2.0 * rows * shape.positions * shape.depth * shape.columns / time, best.rows, best.panels * 16,
              time / *fastest, denormal / time);
  return time / *fastest;
}

}  // namespace

int main() {
  const linalg::FloatMode mode;
  std::puts(
      "| Set | Rows | Layer | Chosen | ns | GFLOP/s | Best | Chosen / best | Denormal / ordinary "
      "|\n|---|---|---|---|---|---|---|---|---|");
  std::vector<double> ratios;
  for (const linalg::IsaId id : linalg::all_isas) {
    const linalg::Isa* isa = id == linalg::IsaId::portable ? nullptr : linalg::find_isa(id);
    for (const std::uint32_t rows : {1U, 4U, 8U}) {
      for (const Shape shape : shapes) {
        if (isa != nullptr && (rows == 1 || shape.positions == 1)) ratios.push_back(compare_tiles(*isa, shape, rows));
      }
    }
  }
  if (ratios.empty()) return 1;
  std::printf("\n%td of %zu choices are within 5%% of the best tile; the worst takes %.2f times as long.\n",
              std::ranges::count_if(ratios, [](double ratio) { return ratio <= 1.05; }), ratios.size(),
              std::ranges::max(ratios));
}
