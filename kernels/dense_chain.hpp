// A few small dense layers as one step, with the bits that a `matmul` step for each would give.
//
// The outputs are each layer's y[N], and the layers run in that order. Each names its other operands by number, so it
// may read an earlier layer's output:
//
//     x[K]           f32, as is everything. It may be joined from several parts, which are read where they lie.
//     weights        [panels, K, 16], or [N, K / 16, 16] for dot products, as for `matmul`. All rows share them.
//     bias           [16 * panels], if it exists.
//     residual[N]    If it exists.
#pragma once

#include "kernels/kernel.hpp"
#include "kernels/parameters.hpp"

namespace jink::kernels {

extern const Kernel dense_chain_kernel;

struct ChainedLayer {
  static constexpr std::size_t max_parts = 6;
  static constexpr std::uint8_t absent = max_operands;

  ParameterList<std::uint8_t, max_parts> parts;  // Of x. Dot products take only one.
  std::uint8_t weights = 0;
  std::uint8_t bias = absent;
  std::uint8_t residual = absent;
  bool by_dots = false;
  linalg::Activation activation;

  void fields(auto& words) {
    words.counted(parts);
    words(weights, bias, residual, by_dots, activation);
  }
};

struct DenseChainParameters {
  static constexpr Primitive primitive = Primitive::dense_chain;
  static constexpr std::size_t max_layers = 4;
  static constexpr std::int64_t max_layer_weights = 1 << 15;  // A step takes a row through all its layers at once.

  ParameterList<ChainedLayer, max_layers> layers;
  void fields(auto& words) { words.rest(layers); }
};

}  // namespace jink::kernels
