#include "engine/cook/graph/f64_functions.hpp"

#include <numbers>

namespace jink::graph {
namespace {

class F64Functions {
 public:
  explicit F64Functions(Builder& builder) : builder_(builder) {}

  Value apply(Function function, Value x) {
    switch (function) {
      case Function::exp: return exp(x);
      case Function::expm1: return unless_small(x, function, add(exp(x), -1));
      case Function::log: return log(x);
      case Function::log1p: return unless_small(x, function, log_far_from_one(add(x, 1)));
      case Function::sigmoid: return sigmoid(x);
      case Function::swish: return multiply(x, sigmoid(x));
      case Function::softplus: return softplus(x);
      case Function::gelu: return gelu(x);
      case Function::hard_swish: return hard_swish(x);
      case Function::sin: return through_origin(function, within_half_a_turn(x));
      case Function::cos: return in_f32(function, within_half_a_turn(x));
      default: return through_origin(function, x);
    }
  }

 private:
  Value number(double value) { return builder_.scalar(Type::f64, value); }
  Value add(Value a, double b) { return builder_.apply(Function::add, a, b); }
  Value multiply(Value a, Value b) { return builder_.apply(Function::multiply, a, b); }
  Value scale(Value a, double b) { return builder_.apply(Function::multiply, a, b); }
  Value is_within(Value x, double bound) {
    return builder_.apply(Function::less, builder_.apply(Function::abs, x), bound);
  }

  Value in_f32(Function function, Value x) {
    return builder_.cast(builder_.apply(function, narrow_f64(builder_, x)), Type::f64);
  }

  // For a function that is a straight line near 0, where f32 has no numbers small enough.
  Value through_origin(Function function, Value x) {
    const Value is_tiny = is_within(x, 1e-20);
    const Value line = function == Function::erf ? scale(x, 2 * std::numbers::inv_sqrtpi) : x;
    return builder_.apply(Function::select, is_tiny, line, in_f32(function, x));
  }

  // `otherwise`, except where x is so small that that has cancelled.
  Value unless_small(Value x, Function function, Value otherwise) {
    const Value is_small = is_within(x, 0.5);
    return builder_.apply(Function::select, is_small, through_origin(function, x), otherwise);
  }

  Value exp(Value x) { return builder_.apply(Function::power, std::numbers::e, x); }
  Value sigmoid(Value x) { return builder_.apply(Function::divide, 1.0, add(exp(scale(x, -1)), 1)); }

  // The sixteenth root of any f64 is within f32's range.
  Value log_far_from_one(Value x) {
    for (int i = 0; i < 4; ++i) x = builder_.apply(Function::sqrt, x);
    const Value excess = add(x, -1);
    return scale(unless_small(excess, Function::log1p, in_f32(Function::log, x)), 16);
  }

  Value log(Value x) {
    const Value excess = add(x, -1);
    return unless_small(excess, Function::log1p, log_far_from_one(x));
  }

  Value softplus(Value x) {
    const Value excess = through_origin(Function::log1p, exp(scale(builder_.apply(Function::abs, x), -1)));
    return builder_.apply(Function::add, builder_.apply(Function::max, x, 0.0), excess);
  }

  // Above 10, GELU is x itself to all of f64's digits.
  Value gelu(Value x) {
    const Value is_large = builder_.apply(Function::less, 10.0, x);
    return builder_.apply(Function::select, is_large, x,
                          in_f32(Function::gelu, builder_.apply(Function::max, x, -1e30)));
  }

  Value hard_swish(Value x) {
    const Value ramp = add(builder_.apply(Function::divide, x, 6.0), 0.5);
    const Value zero = number(0);
    return multiply(x, builder_.apply(Function::clamp, ramp, zero, number(1)));
  }

  Value within_half_a_turn(Value x) {
    constexpr double turn = 2 * std::numbers::pi;
    const Value turns = builder_.apply(Function::round, builder_.apply(Function::divide, x, turn));
    return builder_.apply(Function::subtract, x, scale(turns, turn));
  }

  Builder& builder_;
};

}  // namespace

Value narrow_f64(Builder& builder, Value x) {
  if (builder.type(x) != Type::f64) return x;
  builder.note("the model uses f64, and its transcendental functions and convolutions have only the accuracy of f32");
  return builder.cast(x, Type::f32);
}

Value transcendental_in_f64(Builder& builder, Function function, Value x) {
  return F64Functions(builder).apply(function, x);
}

Value elu_in_f64(Builder& builder, Value x, Value alpha) {
  const Value is_negative = builder.apply(Function::less, x, 0.0);
  const Value tail = builder.apply(Function::multiply, builder.apply(Function::expm1, x), alpha);
  return builder.apply(Function::select, is_negative, tail, x);
}

Value softmax_in_f64(Builder& builder, Value x, int axis, bool log) {
  const Ints axes{axis};
  const Value shifted = builder.apply(Function::subtract, x, builder.reduce(Reduction::max, x, axes));
  const Value powers = builder.apply(Function::exp, shifted);
  const Value sum = builder.reduce(Reduction::sum, powers, axes);
  if (!log) return builder.apply(Function::divide, powers, sum);
  return builder.apply(Function::subtract, shifted, builder.apply(Function::log, sum));
}

Value normalize_in_f64(Builder& builder, Value x, const Ints& axes, float epsilon, bool centered) {
  if (centered) x = builder.apply(Function::subtract, x, builder.reduce(Reduction::mean, x, axes));
  const Value variance = builder.reduce(Reduction::mean, builder.apply(Function::multiply, x, x), axes);
  const Value deviation = builder.apply(Function::sqrt, builder.apply(Function::add, variance, double{epsilon}));
  return builder.apply(Function::divide, x, deviation);
}

}  // namespace jink::graph
