// A dynamically quantized model multiplies bytes into i32 sums, casts those to floats, and multiplies them by the
// scales of both factors. This puts each scale back with its factor, which leaves a plain product of two Dequantizes.
#include <algorithm>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/narrow_layer.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

// A Dequantize of bytes with a scale of 1, which gives whole numbers.
Found<Dequantize> find_whole_steps(const Rewriter& graph, Value value) {
  const Node* node = graph.origin(value);
  const Found<Dequantize> found{node, node ? std::get_if<Dequantize>(&node->op) : nullptr};
  const bool is_whole = found && size_of(graph.type(found.input())) == 1 && find_number(graph, found.input(1)) == 1.0F;
  return is_whole ? found : Found<Dequantize>{};
}

// Whole steps by constant ones, with one zero point for all the inputs.
struct StepProduct {
  Product product;
  Found<Pad> pad;  // Of a convolution.
  Found<Dequantize> x, weights;
};

std::optional<StepProduct> find_step_product(const Rewriter& graph, Value value) {
  const std::optional<Product> product = find_sole_product(graph, value);
  if (!product || !product->is_linear() || product->bias || !has_shared_weights(graph, *product)) return {};
  StepProduct found{.product = *product, .pad = graph.find<Pad>(product->x)};
  found.x = find_whole_steps(graph, found.pad ? found.pad.input() : product->x);
  found.weights = find_whole_steps(graph, product->weights);
  if (!found.x || !found.weights || !graph.are_constants(found.weights.node->inputs)) return {};
  if (most_elements(graph.shape(found.x.input(2))) != 1 || (found.pad && found.pad->value != 0)) return {};
  return found;
}

// The loader sums a long product in runs that f32 holds exactly. Lists them in order, or gives false.
bool list_runs(const Rewriter& graph, Value sums, std::vector<StepProduct>& runs) {
  const Node* node = graph.producer(sums);
  if (!node || graph.uses(sums) > 1 || graph.type(sums) != Type::i32) return false;
  if (applies(*node, Function::add)) {
    return list_runs(graph, node->inputs[0], runs) && list_runs(graph, node->inputs[1], runs);
  }
  const auto run = std::holds_alternative<Cast>(node->op) ? find_step_product(graph, node->inputs[0]) : std::nullopt;
  if (run) runs.push_back(*run);
  return run.has_value();
}

// The bytes that the runs are slices of, from end to end.
std::optional<Value> sliced_bytes(Rewriter& graph, const std::vector<StepProduct>& runs) {
  std::optional<Value> bytes;
  Extent start = 0;
  for (const StepProduct& run : runs) {
    const auto cut = graph.find<Slice>(run.x.input());
    if (!cut || run.product.conv() || run.pad || cut.input() != bytes.value_or(cut.input())) return {};
    bytes = cut.input();
    Slice expected = whole(graph.shape(*bytes));
    expected.starts.back() = start;
    expected.shape.back() = cut->shape.back();
    start += cut->shape.back();
    if (*cut.op != expected ||
        behind_reorderings(graph, run.x.input(2)) != behind_reorderings(graph, runs[0].x.input(2))) {
      return {};
    }
    const Tensor& zeros = *graph.find_constant(run.weights.input(2));
    if (zeros != *graph.find_constant(runs[0].weights.input(2)) || zeros.shape()[run.product.weights_input_axis] != 1) {
      return {};
    }
  }
  return start == graph.shape(*bytes).back() ? bytes : std::nullopt;
}

// Integer sums of this many products cannot wrap, so as floats they are the product's own.
Rewrite sum_as_floats(Rewriter& graph, const Node& node) {
  std::vector<StepProduct> runs;
  const auto* cast = std::get_if<Cast>(&node.op);
  if (!cast || cast->type != Type::f32 || !list_runs(graph, node.inputs[0], runs)) return {};
  Product product = runs[0].product;
  Values weights;
  std::int64_t count = 0;
  for (const StepProduct& run : runs) {
    weights.push_back(run.weights.input());
    count += most_elements(graph.shape(weights.back()));
  }
  if (count / graph.shape(product.weights)[product.weights_output_axis] > most_integer_terms / 2) return {};
  if (runs.size() == 1) return add(graph, product);

  const std::optional<Value> bytes = sliced_bytes(graph, runs);
  if (!bytes) return {};
  const Value joined = concat(graph, weights, product.weights_input_axis);
  if (!graph.find_constant(joined)) return {};
  product.x = graph.add(Dequantize{}, {*bytes, runs[0].x.input(1), runs[0].x.input(2)});
  product.weights = graph.add(Dequantize{}, {joined, runs[0].weights.input(1), runs[0].weights.input(2)});
  return add(graph, product);
}

// sums * (one number from the run * a constant for each output, or one for all)
Rewrite return_scales(Rewriter& graph, const Node& node) {
  if (!applies(node, Function::multiply)) return {};
  for (const int side : {0, 1}) {
    const auto found = find_step_product(graph, node.inputs[side]);
    const Value factor = node.inputs[1 - side];
    const Node* both = found ? find_applied(graph, behind_reorderings(graph, factor), Function::multiply) : nullptr;
    if (!both || graph.shape(node.inputs[side]) != graph.shape(node.outputs[0])) continue;
    Product product = found->product;
    const int fixed = graph.find_constant(both->inputs[0]) ? 0 : 1;
    const Value x_scale = both->inputs[1 - fixed], weight_scale = both->inputs[fixed];
    const Shape& spread = graph.shape(factor);
    if (!graph.find_constant(weight_scale) || most_elements(graph.shape(x_scale)) != 1) continue;
    if (element_count(spread) != spread[product.channel_axis]) continue;

    Shape line(spread.size(), 1);
    product.x = graph.add(Dequantize{}, {found->x.input(), reshape(graph, x_scale, line), found->x.input(2)});
    if (found->pad) product.x = graph.add(*found->pad.op, {product.x});
    line[product.weights_output_axis] = graph.count(weight_scale);
    product.weights =
        graph.add(Dequantize{}, {found->weights.input(), reshape(graph, weight_scale, line), found->weights.input(2)});
    return add(graph, product);
  }
  return {};
}

}  // namespace

void rescale_integer_sums(Rewriter& graph) { graph.sweep(first_of<sum_as_floats, return_scales>); }

}  // namespace jink::optimize
