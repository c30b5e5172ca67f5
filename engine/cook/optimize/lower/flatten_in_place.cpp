// A convolution writes channels last, so flattening its result channels first is a copy. A dense layer does not mind
// the order of its inputs: it reads them as they lie, with its weights permuted to match.
#include <algorithm>
#include <numeric>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

bool keeps_order(const Op& op) {
  return is_pointwise(op) || std::holds_alternative<Pool>(op) || std::holds_alternative<Pad>(op) ||
         std::holds_alternative<Concat>(op) || std::holds_alternative<Slice>(op) ||
         std::holds_alternative<Resample>(op);
}

// The axes as the scheduler will lay them out, outermost first.
Ints memory_order(const Rewriter& graph, Value value) {
  constexpr int max_nodes = 256;
  Ints axes = identity_order(graph.rank(value));  // Which of the first value's axes each of the current one's is.
  for (int step = 0; step < max_nodes && graph.producer(value); ++step) {
    const Node& node = *graph.producer(value);
    if (std::holds_alternative<Conv>(node.op)) {
      std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
      break;
    }
    if (const auto* turn = std::get_if<Transpose>(&node.op)) {
      axes = permuted(axes, inverse(turn->order));
    } else if (!keeps_order(node.op)) {
      break;
    }
    value =
        std::ranges::max(node.inputs, {}, [&](Value x) { return graph.find_constant(x) ? 0 : graph.typical_count(x); });
  }
  return axes;
}

// If `flat` joins axes into its last one in another order than they lie: the same in their own order. `rows`, which
// has an entry for each place along that axis, is permuted likewise.
Rewrite flatten_as_stored(Rewriter& graph, Value flat, std::span<std::int64_t> rows) {
  const auto joined = graph.find<Reshape>(flat);
  if (!joined) return {};
  const Shape& shape = graph.shape(joined.input());
  int first = graph.rank(joined.input());
  std::int64_t count = 1;
  while (count < std::ssize(rows)) count *= shape[--first];
  if (count != std::ssize(rows)) return {};

  Ints order = memory_order(graph, joined.input());
  const auto kept = std::stable_partition(order.begin(), order.end(), [&](std::int64_t axis) { return axis < first; });
  std::sort(order.begin(), kept);
  const Value stored = transpose(graph, joined.input(), order);
  if (stored == joined.input() || !graph.find<Transpose>(stored)) return {};

  const Extents strides = dense_strides(shape);
  Ints places{rows[0]};
  for (auto axis = kept; axis != order.end(); ++axis) {
    Ints finer;
    for (std::int64_t place : places) {
      for (std::int64_t i = 0; i < shape[*axis]; ++i) finer.push_back(place + i * strides[*axis]);
    }
    places = std::move(finer);
  }
  std::ranges::copy(places, rows.begin());
  return reshape(graph, stored, joined->shape);
}

Value permute_inputs(Rewriter& graph, const Product& product, const Ints& rows) {
  const float* weights = graph.find_constant(product.weights)->floats().data();
  const NewWeights result(graph.shape(product.weights));
  const std::int64_t outputs = graph.shape(product.weights)[product.weights_output_axis];
  auto next = result.elements.begin();
  if (product.weights_input_axis < product.weights_output_axis) {
    for (std::int64_t row : rows) next = std::copy_n(weights + row * outputs, outputs, next);
  } else {
    for (std::int64_t output = 0; output < outputs; ++output, weights += rows.size()) {
      for (std::int64_t row : rows) *next++ = weights[row];
    }
  }
  return graph.constant(result.tensor);
}

Rewrite flatten_for_product(Rewriter& graph, const Node& node) {
  auto product = std::holds_alternative<MatMul>(node.op) ? as_product(graph, node) : std::nullopt;
  if (!product || !has_own_weights(graph, *product)) return {};
  const auto join = graph.find<Concat>(product->x);
  const Values before = join && join->axis == product->channel_axis ? join.node->inputs : Values{product->x};

  Values parts;
  Ints rows(graph.shape(product->x).back());
  std::iota(rows.begin(), rows.end(), 0);
  std::span<std::int64_t> rest(rows);
  for (Value part : before) {
    const auto count = static_cast<std::size_t>(graph.shape(part).back());
    parts.push_back(flatten_as_stored(graph, part, rest.first(count)).value_or(part));
    rest = rest.subspan(count);
  }
  if (parts == before) return {};
  product->x = concat(graph, parts, product->channel_axis);
  product->weights = permute_inputs(graph, *product, rows);
  return add(graph, *product);
}

}  // namespace

void flatten_in_place(Rewriter& graph) { graph.sweep(first_of<collapse_view, flatten_for_product>); }

}  // namespace jink::optimize
