#include "engine/cook/optimize/product.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/cook/optimize/arithmetic.hpp"

namespace jink::optimize {

std::optional<Product> as_product(const Rewriter& graph, const Node& node) {
  Product product{.name = node.name};
  if (const auto* conv = std::get_if<Conv>(&node.op)) {
    product.op = *conv;
    product.channel_axis = product.weights_input_axis = 1;
    product.weights_output_axis = 0;
  } else if (const auto* matmul = std::get_if<MatMul>(&node.op)) {
    const int last = graph.rank(node.inputs[0]) - 1;
    product.op = *matmul;
    product.channel_axis = last;
    product.weights_input_axis = matmul->transposed ? last : last - 1;
    product.weights_output_axis = matmul->transposed ? last - 1 : last;
  } else {
    return {};
  }

  const Epilogue epilogue = std::visit([](auto& op) { return std::exchange(op.epilogue, {}); }, product.op);
  auto input = node.inputs.begin();
  product.x = *input++;
  product.weights = *input++;
  if (epilogue.scale) product.scale = *input++;
  if (epilogue.bias) product.bias = *input++;
  if (epilogue.residual) product.residual = *input;
  product.activation = epilogue.activation;
  return product;
}

std::optional<Product> find_sole_product(const Rewriter& graph, Value value) {
  const Node* node = graph.producer(value);
  return node && graph.uses(value) == 1 ? as_product(graph, *node) : std::nullopt;
}

Value add(Rewriter& graph, const Product& product) {
  Values inputs{product.x, product.weights};
  for (const std::optional<Value>& extra : {product.scale, product.bias, product.residual}) {
    if (extra) inputs.push_back(*extra);
  }
  const auto add_op = [&](auto op) {
    op.epilogue = {product.scale.has_value(), product.bias.has_value(), product.residual.has_value(),
                   product.activation};
    return graph.add(std::move(op), inputs, product.name);
  };
  return std::visit(add_op, product.op);
}

Value finish_apart(Rewriter& graph, const Product& product, Value sums) {
  if (product.residual) sums = apply(graph, Function::add, {sums, *product.residual});
  return apply(graph, product.activation, sums);
}

Product without_finish(Product product) {
  product.residual.reset();
  product.activation = {};
  return product;
}

bool has_shared_weights(const Rewriter& graph, const Product& product) {
  const Shape& shape = graph.shape(product.weights);
  return product.conv() ||
         graph.count(product.weights) == shape[product.weights_input_axis] * shape[product.weights_output_axis];
}

bool has_own_weights(const Rewriter& graph, const Product& product) {
  constexpr std::int64_t tiny = 1 << 10;
  constexpr std::int64_t small = 1 << 14;
  constexpr int few_uses = 16;
  constexpr std::int64_t many_positions = 64;  // Enough to pay for fetching a copy.
  const Value weights = product.weights;
  if (!graph.find_constant(weights) || graph.type(weights) != Type::f32) return false;
  const bool is_busy = graph.typical_count(product.x) / graph.shape(product.x)[product.channel_axis] >= many_positions;
  const int uses = graph.uses_of_data(*graph.find_constant(weights));
  const std::int64_t most = is_busy && uses <= few_uses ? small : tiny;
  return has_shared_weights(graph, product) && (uses == 1 || graph.count(weights) <= most);
}

bool mixes_only_channels(const Rewriter& graph, const Product& product) {
  const Conv* conv = product.conv();
  if (!conv) return true;
  const Shape& weights = graph.shape(product.weights);
  const auto is_one = [](std::int64_t number) { return number == 1; };
  return std::all_of(weights.begin() + 2, weights.end(), is_one) && std::ranges::all_of(conv->strides, is_one);
}

Value bias_of(Rewriter& graph, const Product& product) {
  if (product.bias) return *product.bias;
  return graph.constant(NewWeights({graph.shape(product.weights)[product.weights_output_axis]}).tensor);
}

NewWeights::NewWeights(Shape extents, float initial) {
  const auto count = static_cast<std::size_t>(element_count(extents));
  auto bytes = allocate_uninitialized(count * sizeof(float));
  elements = {reinterpret_cast<float*>(bytes.get()), count};
  std::ranges::fill(elements, initial);
  tensor = Tensor(Type::f32, std::move(extents), std::move(bytes));
}

}  // namespace jink::optimize
