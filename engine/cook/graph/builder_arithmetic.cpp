// The builder's conveniences that compute.
#include <algorithm>

#include "engine/cook/graph/builder.hpp"
#include "engine/cook/graph/f64_functions.hpp"
#include "engine/cook/graph/infer.hpp"
#include "engine/cook/graph/shortcuts.hpp"

namespace jink::graph {
namespace {

Value add_broadcasting(Builder& builder, Op op, Values inputs) {
  std::size_t rank = 0;
  for (const Value input : inputs) rank = std::max(rank, builder.shape(input).size());
  for (Value& input : inputs) input = builder.with_rank(input, rank);
  return builder.add_agreeing(std::move(op), std::move(inputs))[0];
}

Ints sorted_axes(const Builder& builder, Value x, std::span<const std::int64_t> axes) {
  Ints sorted;
  for (const std::int64_t axis : axes) sorted.push_back(builder.axis(x, axis));
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  return sorted;
}

// A step that reads an empty tensor writes nothing, so where `count` may be 0 the result of no elements is put in.
Value unless_empty(Builder& builder, Value result, const Extent& count, double of_nothing) {
  if (count.is_fixed() || count.least() > 0) return result;
  const Value has_elements = builder.measure({}, {minimum(count, 1)}, Type::boolean);
  return builder.apply(Function::select, has_elements, result, builder.scalar(builder.type(result), of_nothing));
}

// A window must have a place, unless the axis itself may be empty.
void require_room(Builder& builder, Value x, Value result) {
  for (int axis = 0; axis < builder.rank(x); ++axis) {
    if (builder.shape(x)[axis].least() < 1) continue;
    builder.require_at_most(1, builder.shape(result)[axis], "its window must fit the input at least once");
  }
}

// Both have rank 2 or more.
Value multiply_matrices(Builder& builder, Value a, Value b, bool transposed) {
  if (builder.type(a) == Type::f32) {
    return unless_empty(builder, add_broadcasting(builder, MatMul{transposed}, {a, b}), builder.shape(a).back(), 0);
  }
  if (!transposed) b = builder.move_axis(b, -1, -2);
  if (never_equal(builder.shape(a).back(), builder.shape(b).back())) {
    fail(Fault::invalid_model, "cannot multiply rows of {} by columns of {}", builder.shape(a).back(),
         builder.shape(b).back());
  }
  a = builder.unsqueeze(a, Ints{-2});
  b = builder.unsqueeze(b, Ints{-3});
  return builder.reduce(Reduction::sum, builder.apply(Function::multiply, a, b), Ints{-1}, false);
}

}  // namespace

Window Window::completed(std::size_t axes) const {
  Window window = *this;
  const auto complete = [&](auto& list, std::int64_t usual, std::int64_t least, const char* what) {
    if (list.empty()) list.assign(axes, usual);
    if (list.size() != axes) fail(Fault::invalid_model, "{} needs {} entries, not {}", what, axes, to_string(list));
    for (const auto& number : list) check_range(number, least, what);
  };
  complete(window.strides, 1, 1, "a stride");
  complete(window.dilations, 1, 1, "a dilation");
  complete(window.before, 0, -max_extent, "the padding");
  complete(window.after, 0, -max_extent, "the padding");
  return window;
}

Value Builder::apply(Function function, Value a) {
  if (type(a) == Type::f64 && is_transcendental(function) && arity(function) == 1)
    return transcendental_in_f64(*this, function, a);
  return add(Elementwise{function}, {a})[0];
}

Value Builder::apply(Function function, Value a, Value b) {
  if (type(a) == Type::f64 && function == Function::elu) return elu_in_f64(*this, a, b);
  return add_broadcasting(*this, Elementwise{function}, {a, b});
}

Value Builder::apply(Function function, Value a, double b) { return apply(function, a, scalar(type(a), b)); }
Value Builder::apply(Function function, double a, Value b) { return apply(function, scalar(type(b), a), b); }

Value Builder::apply(Function function, Value a, Value b, Value c) {
  return add_broadcasting(*this, Elementwise{function}, {a, b, c});
}

Value Builder::cast(Value x, Type type) { return this->type(x) == type ? x : add(Cast{type}, {x})[0]; }

Value Builder::quantize(Value x, Value scale, Value zero) {
  return add_broadcasting(*this, Quantize{}, {x, scale, zero});
}

Value Builder::dequantize(Value q, Value scale, Value zero) {
  return add_broadcasting(*this, Dequantize{}, {q, scale, zero});
}

Value Builder::matmul(Value a, Value b, bool transposed) {
  if (rank(a) == 0 || rank(b) == 0) fail(Fault::invalid_model, "a matrix product cannot take a scalar");
  const bool row = rank(a) == 1, column = rank(b) == 1;
  a = with_rank(a, 2);
  b = with_rank(b, 2);
  Value product = multiply_matrices(*this, a, b, transposed || column);
  if (row) product = squeeze(product, Ints{-2});
  return column ? squeeze(product, Ints{-1}) : product;
}

Value Builder::conv(Value x, Value weights, std::optional<Value> bias, const Window& window, std::int64_t groups,
                    bool has_gaps) {
  if (rank(x) < 3) fail(Fault::invalid_model, "a convolution's input has rank 3 or more, not {}", to_string(shape(x)));
  if (type(x) == Type::f64) {
    if (bias) bias = narrow_f64(*this, *bias);
    weights = narrow_f64(*this, weights);
    return cast(conv(narrow_f64(*this, x), weights, bias, window, groups), Type::f64);
  }
  Window full = window.completed(shape(x).size() - 2);
  full.before.insert(full.before.begin(), 2, 0);
  full.after.insert(full.after.begin(), 2, 0);
  Values inputs{pad(x, full.before, full.after), weights};
  if (bias) inputs.push_back(*bias);
  const Value result = add_agreeing(Conv{.strides = full.strides,
                                         .dilations = full.dilations,
                                         .groups = groups,
                                         .epilogue = {.bias = bias.has_value()},
                                         .has_gaps = has_gaps},
                                    std::move(inputs))[0];
  require_room(*this, x, result);
  return result;
}

Value Builder::pool(Reduction reduction, Value x, const Ints& size, const Window& window, double fill) {
  const Window full = window.completed(shape(x).size());
  const Value result =
      add(Pool{reduction, size, full.strides, full.dilations}, {pad(x, full.before, full.after, fill)})[0];
  require_room(*this, x, result);
  return result;
}

Value Builder::reduce(Reduction reduction, Value x, std::span<const std::int64_t> axes, bool keep_axes) {
  if (axes.empty()) return x;
  const Ints sorted = sorted_axes(*this, x, axes);
  Extent count = 1;
  for (const std::int64_t axis : sorted) count *= shape(x)[axis];
  const Value reduced =
      unless_empty(*this, add(Reduce{reduction, sorted}, {x})[0], count, identity_of(reduction, type(x)));
  return keep_axes ? reduced : squeeze(reduced, sorted);
}

Value Builder::softmax(Value x, std::int64_t axis, bool log) {
  if (type(x) == Type::f64) return softmax_in_f64(*this, x, this->axis(x, axis), log);
  return add(Softmax{this->axis(x, axis), log}, {x})[0];
}

Value Builder::normalize(Value x, std::span<const std::int64_t> axes, float epsilon, bool centered) {
  if (type(x) == Type::f64) return normalize_in_f64(*this, x, sorted_axes(*this, x, axes), epsilon, centered);
  return add(Normalize{sorted_axes(*this, x, axes), epsilon, centered}, {x})[0];
}

Value Builder::accumulate(Reduction reduction, Value x, std::int64_t axis) {
  return add(Accumulate{reduction, this->axis(x, axis)}, {x})[0];
}

Builder::Ranked Builder::top_k(Value x, std::int64_t axis, const Extent& k, bool largest) {
  if (!k.is_fixed() || !shape(x)[this->axis(x, axis)].is_fixed()) {
    require_at_most(k, shape(x)[this->axis(x, axis)], "it takes that many of the best");
  }
  const Values outputs = add(TopK{this->axis(x, axis), k, largest}, {x});
  return {outputs[0], outputs[1]};
}

}  // namespace jink::graph
