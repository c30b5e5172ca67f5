// The range that a value's elements stay in, from the nodes that make it. It spares the run a check of indices that
// cannot be wrong, such as an argmax, and bounds a length such as a sum of flags or of clamped durations.
#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/cook/graph/builder_state.hpp"

namespace jink::graph {
namespace {

using NumberRange = Builder::State::NumberRange;

constexpr double infinite = std::numeric_limits<double>::infinity();
constexpr NumberRange any_number{-infinite, infinite};

NumberRange range_of(Type type) {
  if (type == Type::boolean) return {0, 1};
  if (is_float(type)) return any_number;
  return {Tensor::scalar(type, -infinite).to_doubles()[0], Tensor::scalar(type, infinite).to_doubles()[0]};
}

NumberRange hull(NumberRange a, NumberRange b) { return {std::min(a.least, b.least), std::max(a.most, b.most)}; }

NumberRange product_of(NumberRange a, NumberRange b) {
  if (!std::isfinite(a.least + a.most + b.least + b.most)) return any_number;
  const auto [least, most] = std::minmax({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
  return {least, most};
}

NumberRange range_of(Function function, const std::vector<NumberRange>& x) {
  const auto lesser = [](NumberRange a, NumberRange b) {
    return NumberRange{std::min(a.least, b.least), std::min(a.most, b.most)};
  };
  const auto greater = [](NumberRange a, NumberRange b) {
    return NumberRange{std::max(a.least, b.least), std::max(a.most, b.most)};
  };
  switch (function) {
    case Function::add: return {x[0].least + x[1].least, x[0].most + x[1].most};
    case Function::subtract: return {x[0].least - x[1].most, x[0].most - x[1].least};
    case Function::multiply: return product_of(x[0], x[1]);
    case Function::divide: {
      if (!(x[1].least > 0)) return any_number;
      const NumberRange quotient = product_of(x[0], {1 / x[1].most, 1 / x[1].least});
      return {std::floor(quotient.least), std::ceil(quotient.most)};
    }
    case Function::modulo: return x[1].least > 0 ? NumberRange{0, x[1].most} : any_number;
    case Function::min: return lesser(x[0], x[1]);
    case Function::max: return greater(x[0], x[1]);
    case Function::clamp: return lesser(greater(x[0], x[1]), x[2]);
    case Function::select: return hull(x[1], x[2]);
    case Function::floor:
    case Function::ceil:
    case Function::round: return {std::floor(x[0].least), std::ceil(x[0].most)};
    case Function::sigmoid: return {0, 1};
    case Function::tanh: return {-1, 1};
    default: return any_number;
  }
}

}  // namespace

NumberRange Builder::State::bounds_of(Value value, int depth) const {
  const ValueInfo& info = at(value);
  const NumberRange of_type = range_of(info.type);
  const auto of_extent = [](const Extent& extent) {
    return NumberRange{static_cast<double>(extent.least()), static_cast<double>(extent.most())};
  };
  constexpr std::int64_t most_to_scan = 1 << 20;
  if (info.constant && info.constant->count() > 0 && info.constant->count() <= most_to_scan) {
    const std::vector<double> numbers = info.constant->to_doubles();
    if (std::ranges::any_of(numbers, [](double number) { return std::isnan(number); })) return of_type;
    return {std::ranges::min(numbers), std::ranges::max(numbers)};
  }
  const Node* node = producer(value);
  constexpr int deepest = 24;
  if (!node || depth >= deepest || info.type == Type::boolean) return of_type;

  const Op& op = node->op;
  // Each input counts against the depth, which keeps the search small.
  const auto input = [&](std::size_t i) {
    return bounds_of(node->inputs[i], depth + static_cast<int>(node->inputs.size()));
  };
  const auto positions_among = [](const Extent& count) {
    return NumberRange{0, static_cast<double>(count.most() - 1)};
  };
  NumberRange found = of_type;
  if (const auto* each = std::get_if<Elementwise>(&op)) {
    std::vector<NumberRange> arguments;
    for (std::size_t i = 0; i < node->inputs.size(); ++i) arguments.push_back(input(i));
    found = range_of(each->function, arguments);
    if (each->function == Function::modulo && !is_float(info.type)) found.most -= 1;
  } else if (const auto* measured = std::get_if<Measure>(&op)) {
    found = of_extent(measured->values[0]);
    for (const Extent& extent : measured->values) found = hull(found, of_extent(extent));
  } else if (std::holds_alternative<Iota>(op) ||
             (std::holds_alternative<TruePositions>(op) && value == node->outputs[0])) {
    found = positions_among(info.shape[0]);
  } else if (const auto* top = std::get_if<TopK>(&op)) {
    found = value == node->outputs[0] ? input(0) : positions_among(at(node->inputs[0]).shape[top->axis]);
  } else if (const auto* check = std::get_if<ValidIndices>(&op); check && node->inputs.size() == 1) {
    found = positions_among(check->extent);
    if (!check->from_front && input(0).least < 0) found.least = -found.most - 1;
  } else if (const auto* reduce = std::get_if<Reduce>(&op); reduce && reduce->reduction != Reduction::product) {
    Extent count = 1;
    for (const std::int64_t axis : reduce->axes) count *= at(node->inputs[0]).shape[axis];
    found = reduce->reduction == Reduction::sum ? product_of(input(0), of_extent(count)) : input(0);
  } else if (const auto* running = std::get_if<Accumulate>(&op); running && running->reduction == Reduction::sum) {
    found = product_of(input(0), {1, static_cast<double>(info.shape[running->axis].most())});
  } else if (std::holds_alternative<Concat>(op)) {
    found = input(0);
    for (std::size_t i = 1; i < node->inputs.size(); ++i) found = hull(found, input(i));
  } else if (std::holds_alternative<Cast>(op)) {
    found = input(0);
    if (is_float(at(node->inputs[0]).type) && !is_float(info.type)) {
      found = {std::clamp(std::floor(found.least), of_type.least, of_type.most),
               std::clamp(std::ceil(found.most), of_type.least, of_type.most)};
    }
  } else if (std::holds_alternative<Reshape>(op) || std::holds_alternative<Transpose>(op) ||
             std::holds_alternative<Slice>(op) || std::holds_alternative<Broadcast>(op) ||
             std::holds_alternative<Gather>(op) || std::holds_alternative<GatherElements>(op)) {
    found = input(0);
  }
  // An integer that passes its type's range wraps around.
  return found.least >= of_type.least && found.most <= of_type.most ? found : of_type;
}

}  // namespace jink::graph
