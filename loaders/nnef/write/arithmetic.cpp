// The writer's operations that compute. NNEF does arithmetic on scalars alone.
#include <array>
#include <limits>
#include <numeric>

#include "loaders/nnef/write/functions.hpp"
#include "loaders/nnef/write/writer.hpp"

namespace jink::nnef {
namespace {

using graph::fail;
using graph::Fault;
using graph::Function;
using graph::Ints;
using graph::Reduction;
using graph::to_string;
using graph::Type;

void require_plain(const graph::Epilogue& epilogue) {
  if (epilogue != graph::Epilogue{.bias = epilogue.bias}) fail(Fault::unsupported, "it has no fused epilogues");
}

void require_float(Type type) {
  if (!kernels::is_float(type)) fail(Fault::unsupported, "it has no arithmetic on {}", name_of(type));
}

std::string write_mean(Printer& printer, const std::string& x, const Ints& axes) {
  return printer.emit("sum_reduce({}, axes = {}, normalize = true)", x, to_string(axes));
}

Ints with_leading(Ints list, std::size_t count, std::int64_t value) {
  list.insert(list.begin(), count, value);
  return list;
}

}  // namespace

std::string Writer::write(const graph::Elementwise& op, const Node& node) {
  const Type type = graph_[node.inputs.back()].type;
  std::vector<std::string> arguments;
  if (op.function == Function::select || type == Type::boolean) {
    for (const Value input : node.inputs) arguments.push_back(operand(input));
    if (op.function == Function::select) return printer_.emit("select({})", join(arguments));
    return write_logic(printer_, op.function, arguments);
  }
  if (!is_comparison(op.function)) require_float(type);
  for (const Value input : node.inputs) arguments.push_back(as_scalar(input));
  return write_function(printer_, op.function, arguments);
}

std::string Writer::write(const graph::Cast& op, const Node& node) {
  const Value x = node.inputs[0];
  const Type from = graph_[x].type;
  if (kernels::is_float(op.type)) return as_scalar(x);
  if (op.type == Type::boolean) return printer_.emit("ne({}, 0.0)", as_scalar(x));
  if (from == Type::boolean) return printer_.emit("select({}, 1, 0)", identifier(x));
  if (size_of(op.type) < size_of(Type::i32)) {
    fail(Fault::unsupported, "it has no casts that wrap or saturate to {}", name_of(op.type));
  }
  if (kernels::is_integer(from)) return identifier(x);
  return printer_.emit("cast<integer>({})", write_function(printer_, Function::trunc, std::array{identifier(x)}));
}

std::string Writer::write(const graph::Quantize&, const Node& node) {
  const auto bound = [&](double side) {
    const graph::Tensor saturated = graph::Tensor::scalar(graph_[node.outputs[0]].type, side);
    return scalar_literal(static_cast<float>(saturated.to_doubles()[0]));
  };
  const std::string x = identifier(node.inputs[0]), scale = as_scalar(node.inputs[1]), zero = as_scalar(node.inputs[2]);
  const std::array ratio{printer_.emit("div({}, {})", x, scale)};
  const std::string code = printer_.emit("add({}, {})", write_function(printer_, Function::round, ratio), zero);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return printer_.emit("cast<integer>({})",
                       write_function(printer_, Function::clamp, std::array{code, bound(-infinity), bound(infinity)}));
}

std::string Writer::write(const graph::Dequantize&, const Node& node) {
  const std::string codes = as_scalar(node.inputs[0]), scale = as_scalar(node.inputs[1]);
  return printer_.emit("mul({}, {})", printer_.emit("sub({}, {})", codes, as_scalar(node.inputs[2])), scale);
}

std::string Writer::write(const graph::MatMul& op, const Node& node) {
  require_plain(op.epilogue);
  const std::string x = identifier(node.inputs[0]), weights = identifier(node.inputs[1]);
  std::string product = printer_.emit("matmul({}, {}, transposeB = {})", x, weights, op.transposed);
  if (!op.epilogue.bias) return product;
  const graph::Shape& shape = graph_[node.outputs[0]].shape;
  const std::string bias = reshaped(node.inputs[2], with_leading({shape.back()}, shape.size() - 1, 1));
  return printer_.emit("add({}, {})", product, bias);
}

std::string Writer::write(const graph::Conv& op, const Node& node) {
  require_plain(op.epilogue);
  const Padded padded = padded_input(node);
  const std::string x = identifier(padded.input), filter = identifier(node.inputs[1]);
  const std::string bias = op.epilogue.bias ? reshaped(node.inputs[2], {1, graph_[node.inputs[1]].shape[0]}) : "0.0";
  return printer_.emit("conv({}, {}, {}, padding = {}, stride = {}, dilation = {}, groups = {})", x, filter, bias,
                       padding_literal(graph::Extents(padded.before.begin() + 2, padded.before.end()),
                                       graph::Extents(padded.after.begin() + 2, padded.after.end())),
                       to_string(op.strides), to_string(op.dilations), op.groups);
}

std::string Writer::write(const graph::Pool& op, const Node& node) {
  require_float(graph_[node.inputs[0]].type);
  if (op.reduction == Reduction::product || op.reduction == Reduction::min) {
    fail(Fault::unsupported, "it pools only sums, means and maxima");
  }
  const Padded padded = padded_input(node);
  const auto slides = [&](std::size_t axis) {
    return op.window[axis] != 1 || op.strides[axis] != 1 || padded.before[axis] != 0 || padded.after[axis] != 0;
  };
  // tract takes the first two axes for the batch and the channels.
  const std::size_t added = op.window.size() < 3 || slides(0) || slides(1) ? 2 : 0;
  std::string x = identifier(padded.input);
  if (added > 0) x = printer_.emit("unsqueeze({}, axes = [0, 1])", x);
  const std::string window =
      fmt::format("size = {}, padding = {}, stride = {}, dilation = {}", to_string(with_leading(op.window, added, 1)),
                  padding_literal(graph::Extents(with_leading(padded.before, added, 0)),
                                  graph::Extents(with_leading(padded.after, added, 0))),
                  to_string(with_leading(op.strides, added, 1)), to_string(with_leading(op.dilations, added, 1)));
  x = op.reduction == Reduction::max
          ? printer_.emit("max_pool({}, {}, border = 'ignore')", x, window)
          : printer_.emit("box({}, {}, normalize = {})", x, window, op.reduction == Reduction::mean);
  return added > 0 ? printer_.emit("squeeze({}, axes = [0, 1])", x) : x;
}

std::string Writer::write(const graph::Reduce& op, const Node& node) {
  const Type type = graph_[node.inputs[0]].type;
  const std::string x = identifier(node.inputs[0]), axes = to_string(op.axes);
  if (type == Type::boolean && (op.reduction == Reduction::max || op.reduction == Reduction::min)) {
    return printer_.emit("{}_reduce({}, axes = {})", op.reduction == Reduction::max ? "any" : "all", x, axes);
  }
  require_float(type);
  switch (op.reduction) {
    case Reduction::sum: return printer_.emit("sum_reduce({}, axes = {})", x, axes);
    case Reduction::mean: return write_mean(printer_, x, op.axes);
    case Reduction::min: return printer_.emit("min_reduce({}, axes = {})", x, axes);
    case Reduction::max: return printer_.emit("max_reduce({}, axes = {})", x, axes);
    default: fail(Fault::unsupported, "it has no product along an axis");
  }
}

std::string Writer::write(const graph::Softmax& op, const Node& node) {
  const std::string x = identifier(node.inputs[0]);
  if (!op.log) return printer_.emit("softmax({}, axes = [{}])", x, op.axis);
  const std::string shifted = printer_.emit("sub({}, {})", x, printer_.emit("max_reduce({}, axes = [{}])", x, op.axis));
  const std::string sum = printer_.emit("sum_reduce({}, axes = [{}])", printer_.emit("exp({})", shifted), op.axis);
  return printer_.emit("sub({}, {})", shifted, printer_.emit("log({})", sum));
}

std::string Writer::write(const graph::Normalize& op, const Node& node) {
  std::string x = identifier(node.inputs[0]);
  if (op.centered) x = printer_.emit("sub({}, {})", x, write_mean(printer_, x, op.axes));
  const std::string variance = write_mean(printer_, printer_.emit("mul({}, {})", x, x), op.axes);
  const std::string padded = printer_.emit("add({}, {})", variance, scalar_literal(op.epsilon));
  return printer_.emit("div({}, {})", x, printer_.emit("sqrt({})", padded));
}

// As a product with the matrix of all the weights.
std::string Writer::write(const graph::Resample& op, const Node& node) {
  constexpr std::int64_t most_weights = std::int64_t{1} << 24;
  graph::Shape shape = graph_[node.outputs[0]].shape;
  const std::int64_t from = graph_[node.inputs[0]].shape[op.axis], to = shape[op.axis];
  if (from * to > most_weights) fail(Fault::unsupported, "it has no interpolation from {} to {} elements", from, to);
  std::vector<float> weights(static_cast<std::size_t>(from * to));
  for (std::int64_t tap = 0; tap < to * op.taps; ++tap)
    weights[tap / op.taps * from + op.indices[tap]] += op.weights[tap];
  const std::string matrix = printer_.variable(graph::Tensor::from_floats({to, from}, std::move(weights)));

  Ints swap(shape.size());
  std::iota(swap.begin(), swap.end(), 0);
  std::swap(swap[op.axis], swap.back());
  std::swap(shape[op.axis], shape.back());
  std::string x = printer_.emit("transpose({}, axes = {})", identifier(node.inputs[0]), to_string(swap));
  x = printer_.emit("matmul({}, {}, transposeB = true)", printer_.emit("reshape({}, shape = [-1, {}])", x, from),
                    matrix);
  return printer_.emit("transpose({}, axes = {})", printer_.emit("reshape({}, shape = {})", x, to_string(shape)),
                       to_string(swap));
}

std::string Writer::write(const graph::TopK& op, const Node& node) {
  if (op.k != 1) fail(Fault::unsupported, "it has no top-k beyond the first");
  const Value values = node.outputs[0], indices = node.outputs[1];
  const std::string x = as_scalar(node.inputs[0]);
  const char* extreme = op.largest ? "max" : "min";
  if (is_read_[index_of(indices)]) {
    identifiers_[index_of(indices)] = printer_.emit("arg{}_reduce({}, axes = [{}])", extreme, x, op.axis);
  }
  if (!is_read_[index_of(values)]) return {};
  require_float(graph_[values].type);
  return printer_.emit("{}_reduce({}, axes = [{}])", extreme, x, op.axis);
}

}  // namespace jink::nnef
