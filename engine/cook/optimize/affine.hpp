// Scales and shifts by channel, and what they do to weights.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/cook/optimize/product.hpp"

namespace jink::optimize {

// y = scale * x + shift, with an entry for each channel.
struct Affine {
  Value x;
  std::vector<double> scale, shift;

  bool scales() const;
  bool shifts() const;
  bool rounds() const;  // False if it only multiplies by powers of two.
};

// The node as an Affine, if it adds, subtracts, multiplies or divides by finite constants that vary only along `axis`.
// With no axis, each constant must be a single number, which is repeated for all `channels`.
std::optional<Affine> as_affine(const Rewriter& graph, const Node& node, std::optional<int> axis,
                                std::int64_t channels);

// Multiplies the weights by a factor for each output channel, or for each input channel.
Value scale_outputs(Rewriter& graph, const Product& product, std::span<const double> factors);
Value scale_inputs(Rewriter& graph, const Product& product, std::span<const double> factors);

// The sum of each output channel, without its bias, if every element of input channel c is `values[c]`.
std::vector<double> respond_to(const Rewriter& graph, const Product& product, std::span<const double> values);

// The size of the terms of those sums, for the output channel where it is greatest.
double size_of_response(const Rewriter& graph, const Product& product, std::span<const double> values);

// A constant bias, or zeros where there is none. Nothing if the bias is computed.
std::optional<std::vector<double>> read_bias(const Rewriter& graph, const Product& product);
Value make_bias(Rewriter& graph, std::span<const double> values);

}  // namespace jink::optimize
