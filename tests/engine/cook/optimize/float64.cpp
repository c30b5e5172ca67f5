#include "tests/engine/cook/optimize/float64.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "engine/cook/graph/fold.hpp"

namespace jink::test {
namespace {

using namespace graph;
using Estimates = std::vector<Estimate>;

constexpr double rounding = 32 * 0x1p-24;  // Of one operation or one sum, as a share of its terms.
constexpr double least_error = 1e-5;       // Of an inexact sum, since the optimizer takes activations to be about 1.
constexpr Estimate unknown{0, INFINITY};

bool fits_f32(double number) { return static_cast<float>(number) == number; }
bool overflows(double number) { return std::isfinite(number) && std::abs(number) > 1e30; }

double compute(Function function, double a, double b, double c) {
  const auto keeping_nan = [&](double chosen) { return std::isnan(a) || std::isnan(b) ? NAN : chosen; };
  switch (function) {
    case Function::copy: return a;
    case Function::negate: return -a;
    case Function::abs: return std::abs(a);
    case Function::floor: return std::floor(a);
    case Function::ceil: return std::ceil(a);
    case Function::trunc: return std::trunc(a);
    case Function::sqrt: return std::sqrt(a);
    case Function::tanh: return std::tanh(a);
    case Function::add: return a + b;
    case Function::subtract: return a - b;
    case Function::multiply: return a * b;
    case Function::divide: return a / b;
    case Function::power: return std::pow(a, b);
    case Function::min: return keeping_nan(std::min(a, b));
    case Function::max: return keeping_nan(std::max(a, b));
    case Function::equal: return a == b;
    case Function::less: return a < b;
    case Function::less_equal: return a <= b;
    case Function::clamp: return keeping_nan(std::min(std::max(a, b), c));
    default: throw std::logic_error(std::string("no reference for ") + name_of(function));
  }
}

// Tries the ends of each argument's range.
Estimate estimate_function(Function function, const std::array<Estimate, 3>& arguments) {
  const auto& [a, b, c] = arguments;
  if (std::isinf(a.error + b.error + c.error)) return unknown;
  Estimate result{compute(function, a.value, b.value, c.value)};
  for (const double x : {a.value - a.error, a.value + a.error}) {
    for (const double y : {b.value - b.error, b.value + b.error}) {
      const double other = compute(function, x, y, c.value);
      if (other == result.value || (std::isnan(other) && std::isnan(result.value))) continue;
      if (!std::isfinite(other - result.value)) return unknown;
      result.error = std::max(result.error, std::abs(other - result.value));
    }
  }
  const bool is_inexact = a.error + b.error > 0;
  const bool may_be_equal = function == Function::equal && std::abs(a.value - b.value) <= a.error + b.error;
  const bool may_be_zero = !std::isfinite(result.value) && (std::abs(a.value) < a.error || std::abs(b.value) < b.error);
  if (overflows(result.value) || (is_inexact && may_be_equal) || may_be_zero) return unknown;
  if (linalg::is_discontinuous(function)) return result.error > 0 ? unknown : result;
  const bool is_exact = result.error == 0 && fits_f32(result.value) && function != Function::tanh;
  if (!is_exact && std::isfinite(result.value)) result.error += rounding * std::abs(result.value);
  return result;
}

// A sum of products, in any order.
class Sum {
 public:
  void add(const Estimate& x, const Estimate& weight) {
    const double term = x.value * weight.value;
    is_known_ &= std::isfinite(x.error + weight.error);
    has_nan_ |= std::isnan(x.value);
    total_ += term;
    if (!is_known_ || !std::isfinite(term)) return;
    inherited_ += x.error * (std::abs(weight.value) + weight.error) + weight.error * std::abs(x.value);
    size_ += std::abs(term);
    // Trained weights have no exact sums to keep, even where their inputs happen to be zero.
    is_whole_ &= std::trunc(64 * weight.value) == 64 * weight.value && std::trunc(64 * term) == 64 * term;
  }

  Estimate result() const {
    // Of opposite infinities, joined layers may find which one wins.
    if (!is_known_ || overflows(size_) || (std::isnan(total_) && !has_nan_)) return unknown;
    const bool is_exact = is_whole_ && inherited_ == 0 && 64 * size_ < 0x1p24;
    return {total_, is_exact || !std::isfinite(total_) ? 0 : inherited_ + rounding * size_ + least_error};
  }

 private:
  double total_ = 0, size_ = 0, inherited_ = 0;
  bool is_known_ = true, is_whole_ = true, has_nan_ = false;
};

class Interpreter {
 public:
  Interpreter(const Graph& graph, std::span<const Tensor> inputs) : graph_(graph), values_(graph.values.size()) {
    const auto take = [&](std::size_t index, const Tensor& tensor) {
      for (const double number : tensor.to_doubles()) values_[index].push_back({number});
    };
    for (std::size_t i = 0; i < graph.values.size(); ++i) {
      if (graph.values[i].constant) take(i, *graph.values[i].constant);
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) take(index_of(graph.inputs[i].value), inputs[i]);
    for (const Node& node : graph.nodes) {
      values_[index_of(node.outputs[0])] = std::visit([&](const auto& op) { return run(op, node); }, node.op);
    }
  }

  const Estimates& at(Value value) const { return values_[index_of(value)]; }

 private:
  Ints extents(Value value) const { return graph_[value].shape; }

  // What only moves elements moves the values and the errors alike. Padding must be zeros.
  Estimates move(const Op& op, const Values& inputs, const Shape& shape) const {
    Estimates result(static_cast<std::size_t>(element_count(shape)));
    for (double Estimate::* part : {&Estimate::value, &Estimate::error}) {
      std::vector<ValueInfo> parts;
      for (const Value input : inputs) {
        std::vector<double> numbers;
        for (const Estimate& element : at(input)) numbers.push_back(element.*part);
        const Shape& from = graph_[input].shape;
        parts.push_back({Type::f64, from, Tensor::from_bytes(Type::f64, from, std::as_bytes(std::span(numbers)))});
      }
      std::vector<const ValueInfo*> arguments;
      for (const ValueInfo& each : parts) arguments.push_back(&each);
      const std::vector<double> moved = FoldCache().fold(op, arguments, infer(op, arguments))[0].to_doubles();
      for (std::size_t i = 0; i < moved.size(); ++i) result[i].*part = moved[i];
    }
    return result;
  }

  Estimates run(const auto& op, const Node& node) const { return move(op, node.inputs, graph_[node.outputs[0]].shape); }

  Estimates run(const Elementwise& op, const Node& node) const {
    const Shape& shape = graph_[node.outputs[0]].shape;
    std::vector<Estimates> operands;
    for (const Value input : node.inputs) operands.push_back(move(Broadcast{shape}, {input}, shape));
    operands.resize(3, Estimates(operands[0].size()));
    Estimates result;
    for (std::size_t i = 0; i < operands[0].size(); ++i) {
      result.push_back(estimate_function(op.function, {operands[0][i], operands[1][i], operands[2][i]}));
    }
    return result;
  }

  // From bool or i32 to f32, or from f32 to i32.
  Estimates run(const Cast& op, const Node& node) const {
    Estimates result = at(node.inputs[0]);
    if (op.type == Type::f32) return result;
    for (Estimate& x : result) x = std::abs(x.value) < 1e7 ? estimate_function(Function::trunc, {x}) : unknown;
    return result;
  }

  // With one matrix of weights.
  Estimates run(const MatMul& op, const Node& node) const {
    const std::int64_t depth = extents(node.inputs[0]).back(), outputs = extents(node.outputs[0]).back();
    const Estimates &x = at(node.inputs[0]), &weights = at(node.inputs[1]);
    Estimates result;
    for (std::int64_t first = 0; first < std::ssize(x); first += depth) {
      for (std::int64_t output = 0; output < outputs; ++output) {
        Sum sum;
        for (std::int64_t k = 0; k < depth; ++k) {
          sum.add(x[first + k], weights[op.transposed ? output * depth + k : k * outputs + output]);
        }
        result.push_back(sum.result());
      }
    }
    return result;
  }

  // Of one image, with no strides or dilations.
  Estimates run(const Conv& op, const Node& node) const {
    const Ints in = extents(node.inputs[0]), window = extents(node.inputs[1]), out = extents(node.outputs[0]);
    const std::int64_t taps = window[2] * window[3];
    const Estimate* x = at(node.inputs[0]).data();
    Estimates result;
    for (std::int64_t channel = 0; channel < out[1]; ++channel) {
      const Estimate* weights = at(node.inputs[1]).data() + channel * window[1] * taps;
      const std::int64_t first_input = channel / (out[1] / op.groups) * window[1];
      for (std::int64_t pixel = 0; pixel < out[2] * out[3]; ++pixel) {
        Sum sum;
        if (op.epilogue.bias) sum.add({1}, at(node.inputs[2])[channel]);
        const Estimate* corner = x + (first_input * in[2] + pixel / out[3]) * in[3] + pixel % out[3];
        const std::int64_t plane = in[2] * in[3], line = in[3], width = window[3];
        for (std::int64_t k = 0, depth = window[1] * taps; k < depth; ++k) {
          sum.add(corner[k / taps * plane + k % taps / width * line + k % width], weights[k]);
        }
        result.push_back(sum.result());
      }
    }
    return result;
  }

  // A sum or a mean along one axis.
  Estimates run(const Reduce& op, const Node& node) const {
    const Ints shape = extents(node.inputs[0]);
    const std::int64_t terms = shape[op.axes[0]], stride = dense_strides(graph_[node.inputs[0]].shape)[op.axes[0]];
    const Estimates& x = at(node.inputs[0]);
    const Estimate divisor{op.reduction == Reduction::mean ? static_cast<double>(terms) : 1};
    Estimates result;
    for (std::int64_t i = 0; i < std::ssize(x) / terms; ++i) {
      Sum sum;
      for (std::int64_t k = 0; k < terms; ++k) sum.add(x[(i / stride * terms + k) * stride + i % stride], {1});
      result.push_back(estimate_function(Function::divide, {sum.result(), divisor}));
    }
    return result;
  }

  const Graph& graph_;
  std::vector<Estimates> values_;
};

}  // namespace

bool Estimate::allows(double result) const {
  if (std::isinf(error)) return true;
  if (std::isnan(value)) return std::isnan(result);
  return result == value || std::abs(result - value) <= error;
}

std::vector<std::vector<Estimate>> estimate(const Graph& graph, std::span<const Tensor> inputs) {
  const Interpreter interpreter(graph, inputs);
  std::vector<Estimates> outputs;
  for (const Port& output : graph.outputs) outputs.push_back(interpreter.at(output.value));
  return outputs;
}

}  // namespace jink::test
