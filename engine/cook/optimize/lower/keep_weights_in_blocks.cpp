// Gives products and gathers the blocks behind a Dequantize of constants, each with its own scale, so that 4-bit
// weights stay 4-bit and no run has to widen them all.
#include <algorithm>
#include <map>

#include "engine/cook/optimize/narrow_layer.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/views.hpp"
#include "engine/cook/schedule/view.hpp"
#include "kernels/integer_matmul_packing.hpp"

namespace jink::optimize {
namespace {

// A view of a Dequantize of constants, whose result is taken to be dense.
struct QuantizedView {
  const Node* source;
  View view;
};

std::optional<QuantizedView> find_quantized_view(const Rewriter& graph, Value value, int reach = 6) {
  const Node* node = graph.origin(value);
  if (!node || reach == 0 || !graph.shape(value).is_fixed()) return {};
  if (std::holds_alternative<Dequantize>(node->op)) {
    if (!graph.are_constants(node->inputs) || size_of(graph.type(node->inputs[0])) != 1) return {};
    if (graph.shape(node->inputs[0]) != graph.shape(value)) return {};
    return QuantizedView{node, View::dense(0, Type::f32, graph.shape(value), identity_order(graph.rank(value)))};
  }
  auto found = is_view(node->op) ? find_quantized_view(graph, node->inputs[0], reach - 1) : std::nullopt;
  if (!found) return {};
  std::optional<View> view;
  if (const auto* turn = std::get_if<Transpose>(&node->op)) view = found->view.pick(turn->order);
  if (const auto* reshape = std::get_if<Reshape>(&node->op)) view = found->view.reshape(reshape->shape);
  if (const auto* box = std::get_if<Slice>(&node->op); box && box->starts.is_fixed()) {
    view = found->view;
    for (int axis = 0; axis < graph.rank(value); ++axis) {
      view = view->slice(axis, box->starts[axis], box->shape[axis], box->steps[axis]);
    }
  }
  return view ? std::optional(QuantizedView{found->source, *view}) : std::nullopt;
}

// Where the element of a dense tensor of shape `whole` is, in a part that broadcasts to it.
std::size_t index_in_part(std::int64_t index, const Ints& whole, const Ints& part) {
  std::int64_t result = 0, stride = 1;
  for (std::size_t axis = whole.size(); axis-- > 0; index /= whole[axis], stride *= part[axis]) {
    result += index % whole[axis] % part[axis] * stride;
  }
  return static_cast<std::size_t>(result);
}

// The length of the source's axis that k steps along, if neither the scale nor the zero point changes along it.
std::optional<std::int64_t> run_of_one_scale(const Rewriter& graph, const Node& source, std::int64_t k_stride) {
  const Ints whole = graph.shape(source.inputs[0]), strides = dense_strides(graph.shape(source.inputs[0]));
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    if (strides[axis] != k_stride || whole[axis] == 1) continue;
    if (graph.shape(source.inputs[1])[axis] == 1 && graph.shape(source.inputs[2])[axis] == 1) return whole[axis];
  }
  return {};
}

// The matrix along two axes of the view as blocks, whose values and zeros may take whole bytes. Nothing where one scale
// serves a whole output: plain 8-bit weights are faster.
std::optional<Blocks> read_blocks(const Rewriter& graph, const QuantizedView& found, int output_axis, int input_axis) {
  const View& view = found.view;
  const std::int64_t outputs = view.extent(output_axis), depth = view.extent(input_axis);
  const std::int64_t output_stride = view.stride(output_axis), k_stride = view.stride(input_axis);
  const std::optional<std::int64_t> run = run_of_one_scale(graph, *found.source, k_stride);
  if (!run || *run >= depth) return {};
  std::int64_t size = std::min<std::int64_t>(*run, kernels::max_block_size);
  while (size > 0 && (*run % size != 0 || !kernels::is_block_size(size))) --size;
  if (size == 0) return {};

  const auto part = [&](std::size_t index) -> const Tensor& {
    return *graph.find_constant(found.source->inputs[index]);
  };
  const Ints whole = part(0).shape(), scale_shape = part(1).shape(), zero_shape = part(2).shape();
  const std::byte flip{static_cast<unsigned char>(part(0).type() == Type::i8 ? 0x80 : 0)};  // To the same order in u8.
  const std::byte *stored = part(0).bytes().data(), *stored_zeros = part(2).bytes().data();
  const std::span<const float> stored_scales = part(1).floats();
  const std::int64_t blocks = (depth + size - 1) / size;
  std::vector<std::byte> values(static_cast<std::size_t>(outputs * blocks * size)), zeros;
  std::vector<float> scales;
  std::byte* next = values.data();
  for (std::int64_t output = 0; output < outputs; ++output) {
    for (std::int64_t k = 0; k < depth; k += size) {
      const std::int64_t first = static_cast<std::int64_t>(view.offset) + output * output_stride + k * k_stride;
      if (first / k_stride % size != 0) return {};
      scales.push_back(stored_scales[index_in_part(first, whole, scale_shape)]);
      const std::byte zero = zeros.emplace_back(stored_zeros[index_in_part(first, whole, zero_shape)] ^ flip);
      for (std::int64_t i = 0; i < size; ++i) *next++ = k + i < depth ? stored[first + i * k_stride] ^ flip : zero;
    }
  }
  const auto least = std::to_integer<int>(std::min(std::ranges::min(values), std::ranges::min(zeros)));
  for (std::vector<std::byte>* bytes : {&values, &zeros}) {
    if (least == 0) break;
    for (std::byte& byte : *bytes) byte = static_cast<std::byte>(std::to_integer<int>(byte) - least);
  }
  return Blocks{.values = Tensor::from_bytes(Type::u8, {outputs, blocks, size}, values),
                .scales = Tensor::from_floats({outputs, blocks}, std::move(scales)),
                .zeros = Tensor::from_bytes(Type::u8, {outputs, blocks}, zeros)};
}

bool fit_nibbles(const Blocks& blocks) {
  return std::max(std::ranges::max(blocks.values.bytes()), std::ranges::max(blocks.zeros.bytes())) < std::byte{16};
}

// The part of 8-bit blocks that is in the nibbles at `shift`. The low part and the high one add up to the whole.
Blocks nibbles_of(const Blocks& blocks, int shift) {
  const auto nibbles = [&](const Tensor& tensor) {
    std::vector<std::byte> bytes(tensor.bytes().begin(), tensor.bytes().end());
    for (std::byte& byte : bytes) byte = byte >> shift & std::byte{0xF};
    return Tensor::from_bytes(Type::u8, tensor.shape(), bytes);
  };
  std::vector<float> scales(blocks.scales.floats().begin(), blocks.scales.floats().end());
  for (float& scale : scales) scale *= static_cast<float>(1 << shift);
  return {nibbles(blocks.values), Tensor::from_floats(blocks.scales.shape(), scales), nibbles(blocks.zeros)};
}

class BlockKeeper {
 public:
  Rewrite multiply(Rewriter& graph, const Node& node) {
    std::optional<Product> product = as_product(graph, node);
    const auto found = product && !product->conv() ? find_quantized_view(graph, product->weights) : std::nullopt;
    if (!found || !has_shared_weights(graph, *product) || (product->bias && !graph.find_constant(*product->bias))) {
      return {};
    }
    const auto [entry, is_new] = parts_.try_emplace({product->weights, product->weights_output_axis});
    std::vector<BlockValues>& parts = entry->second;
    if (is_new) {
      const auto blocks = read_blocks(graph, *found, product->weights_output_axis, product->weights_input_axis);
      if (blocks && fit_nibbles(*blocks)) parts = {add_constants(graph, *blocks)};
      if (blocks && parts.empty()) {
        parts = {add_constants(graph, nibbles_of(*blocks, 4)), add_constants(graph, nibbles_of(*blocks, 0))};
      }
    }
    if (parts.empty()) return {};
    const bool rounds_inputs = std::get<Dequantize>(found->source->op).allows_byte_inputs;
    if (parts.size() == 2) {
      Product low = *product;
      low.bias.reset();
      low.activation = {};
      product->residual = add_block_product(graph, low, parts[1], rounds_inputs);
    }
    return add_block_product(graph, *product, parts[0], rounds_inputs);
  }

  static Rewrite look_up(Rewriter& graph, const Node& node) {
    const auto* gather = std::get_if<Gather>(&node.op);
    if (!gather || gather->axis != 0 || graph.rank(node.inputs[0]) != 2) return {};
    const auto found = find_quantized_view(graph, node.inputs[0]);
    const auto blocks = found ? read_blocks(graph, *found, 0, 1) : std::nullopt;
    if (!blocks) return {};
    const Value indices = node.inputs[1];
    const std::int64_t width = graph.shape(node.inputs[0])[1];
    if (fit_nibbles(*blocks)) return look_up_blocks(graph, add_constants(graph, *blocks), indices, width);

    const Shape& shape = blocks->values.shape();
    Values parts{graph.add(*gather, {graph.constant(blocks->values), indices})};
    for (const Tensor& by_block : {blocks->scales, blocks->zeros}) {
      parts.push_back(graph.add(*gather, {graph.constant(by_block.reshaped({shape[0], shape[1], 1})), indices}));
    }
    Shape lines = graph.shape(indices);
    lines.push_back(shape[1] * shape[2]);
    return slice(graph, reshape(graph, graph.add(Dequantize{}, parts), lines), graph.rank(indices), 0, width);
  }

 private:
  std::map<std::pair<Value, int>, std::vector<BlockValues>> parts_;  // So that shared weights stay shared.
};

}  // namespace

void keep_weights_in_blocks(Rewriter& graph) {
  BlockKeeper keeper;
  graph.sweep([&](Rewriter&, const Node& node) {
    const Rewrite product = keeper.multiply(graph, node);
    return product ? product : BlockKeeper::look_up(graph, node);
  });
}

}  // namespace jink::optimize
