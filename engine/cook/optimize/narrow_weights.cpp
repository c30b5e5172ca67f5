// Stores the f32 weights of products as f16, or as i8 with a scale for each output channel.
#include <algorithm>
#include <cmath>
#include <map>

#include "engine/cook/optimize/optimize.hpp"
#include "engine/cook/optimize/product.hpp"
#include "linalg/float_mode.hpp"

namespace jink::optimize {
namespace {

struct Narrowed {
  Value weights;
  std::optional<Value> scale;
};

std::optional<Narrowed> to_f16(Rewriter& graph, const Tensor& weights) {
  constexpr float largest_half = 65504;
  const std::span<const float> numbers = weights.floats();
  if (!std::ranges::all_of(numbers, [](float number) { return std::abs(number) <= largest_half; })) return {};
  const auto data = allocate_uninitialized(numbers.size() * sizeof(std::uint16_t));
  std::ranges::transform(numbers, reinterpret_cast<std::uint16_t*>(data.get()), kernels::to_half);
  return Narrowed{graph.constant({Type::f16, weights.shape(), data})};
}

// Each channel's largest weight becomes 127 or -127.
std::optional<Narrowed> to_i8(Rewriter& graph, const Tensor& weights, int channel_axis) {
  const std::span<const float> numbers = weights.floats();
  if (!std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); })) return {};
  const std::int64_t channels = weights.shape()[channel_axis], run = dense_strides(weights.shape())[channel_axis];
  std::vector<float> scales(static_cast<std::size_t>(channels));
  const auto for_each_weight = [&](auto visit) {
    for (std::size_t i = 0; i < numbers.size();) {
      for (float& scale : scales) {
        for (std::int64_t left = run; left > 0; --left) visit(i++, scale);
      }
    }
  };
  for_each_weight([&](std::size_t i, float& scale) { scale = std::max(scale, std::abs(numbers[i]) / 127); });
  const auto data = allocate_uninitialized(numbers.size());
  for_each_weight([&](std::size_t i, float scale) {
    data.get()[i] = static_cast<std::byte>(scale > 0 ? std::lround(numbers[i] / scale) : 0);
  });
  return Narrowed{graph.constant({Type::i8, weights.shape(), data}),
                  graph.constant(Tensor::from_floats({channels}, scales))};
}

}  // namespace

Graph narrow_weights(Graph source, Type type, const Options& options) {
  const linalg::FloatMode float_mode;
  Rewriter rewriter(std::move(source), options.limits);
  std::map<std::pair<Value, int>, std::optional<Narrowed>> known;  // So that shared weights stay shared.
  rewriter.sweep([&](Rewriter& graph, const Node& node) -> Rewrite {
    std::optional<Product> product = as_product(graph, node);
    const Tensor* weights = product ? graph.find_constant(product->weights) : nullptr;
    if (!weights || weights->type() != Type::f32) return {};
    if (product->has_gaps()) return {};  // Only f32 can mark a gap.
    // A depthwise convolution has few weights, and runs on floats.
    if (product->groups() > 1 && weights->shape()[0] == product->groups() && weights->shape()[1] == 1) return {};

    const int axis = product->weights_output_axis;
    const auto [entry, is_new] = known.try_emplace({product->weights, axis});
    if (is_new) entry->second = type == Type::f16 ? to_f16(graph, *weights) : to_i8(graph, *weights, axis);
    if (!entry->second) return {};
    product->weights = entry->second->weights;
    product->scale = entry->second->scale;
    if (auto* conv = std::get_if<Conv>(&product->op)) conv->winograd = 0;  // It needs more weights, all f32.
    return add(graph, *product);
  });
  return rewriter.graph();
}

}  // namespace jink::optimize
