// A MatMul or a Conv, taken apart so that one rule can serve both.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "engine/cook/optimize/rewriter.hpp"
#include "linalg/isa.hpp"

namespace jink::optimize {

struct Product {
  std::variant<MatMul, Conv> op;  // Its epilogue is left empty: the fields below say the same.
  Value x, weights;
  std::optional<Value> scale, bias, residual;
  Activation activation;
  std::string_view name;

  int channel_axis;         // Of x and of the result.
  int weights_input_axis;   // Of the weights.
  int weights_output_axis;  // Of the weights.

  Conv* conv() { return std::get_if<Conv>(&op); }
  const Conv* conv() const { return std::get_if<Conv>(&op); }
  std::int64_t groups() const { return conv() ? conv()->groups : 1; }
  bool has_gaps() const { return conv() && conv()->has_gaps; }
  bool is_linear() const { return !residual && activation.function == Function::copy; }
};

std::optional<Product> as_product(const Rewriter& graph, const Node& node);

// The product that makes `value`, unless the value has other uses, which a change to the product would affect.
std::optional<Product> find_sole_product(const Rewriter& graph, Value value);

Value add(Rewriter& graph, const Product& product);

// Applies the residual and the activation of `product` to `sums`, as nodes of their own.
Value finish_apart(Rewriter& graph, const Product& product, Value sums);
Product without_finish(Product product);

// Whether all positions of x meet the same weights. That is false for a batch of matrices, as in attention.
bool has_shared_weights(const Rewriter& graph, const Product& product);

// Whether a pass may rewrite the weights: they are shared in that sense, an f32 constant, and either used nowhere else
// or small enough to copy.
bool has_own_weights(const Rewriter& graph, const Product& product);

// True of a dense layer, and of a 1x1 convolution with no stride.
bool mixes_only_channels(const Rewriter& graph, const Product& product);

// The bias, or zeros.
Value bias_of(Rewriter& graph, const Product& product);

// See Conv::has_gaps.
inline constexpr float gap_weight = -0.0F;

// What a product with gaps holds for `weight`, which is one of `from`'s. A real zero must not turn into a gap.
inline float beside_gaps(const Product& from, float weight) { return weight == 0 && !from.has_gaps() ? 0 : weight; }

// Weights for a pass to fill.
struct NewWeights {
  explicit NewWeights(Shape extents, float initial = 0);

  std::span<float> elements;
  Tensor tensor;
};

// Tiles compute whole panels of outputs.
inline constexpr std::int64_t panel_outputs = linalg::panel_width;
constexpr std::int64_t panels_for(std::int64_t outputs) { return (outputs + panel_outputs - 1) / panel_outputs; }

}  // namespace jink::optimize
