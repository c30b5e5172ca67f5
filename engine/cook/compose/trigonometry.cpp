#include "engine/cook/compose/trigonometry.hpp"

#include <numbers>

namespace jink::graph {
namespace {

// (f(x) combined with f(-x)) / 2
Value half_of_mirrored(Builder& builder, Value x, Function function, Function combine) {
  const Value forward = builder.apply(function, x),
              backward = builder.apply(function, builder.apply(Function::negate, x));
  return builder.apply(Function::multiply, builder.apply(combine, forward, backward), 0.5);
}

}  // namespace

Value tan(Builder& builder, Value x) {
  const Value sine = builder.apply(Function::sin, x);
  return builder.apply(Function::divide, sine, builder.apply(Function::cos, x));
}

// atan(x / sqrt((1 - x) (1 + x)))
Value asin(Builder& builder, Value x) {
  const Value below = builder.apply(Function::subtract, 1.0, x), above = builder.apply(Function::add, x, 1.0);
  return builder.apply(Function::atan,
                       builder.apply(Function::divide, x,
                                     builder.apply(Function::sqrt, builder.apply(Function::multiply, below, above))));
}

// 2 atan(sqrt((1 - x) / (1 + x)))
Value acos(Builder& builder, Value x) {
  const Value below = builder.apply(Function::subtract, 1.0, x), above = builder.apply(Function::add, x, 1.0);
  return builder.apply(
      Function::multiply,
      builder.apply(Function::atan, builder.apply(Function::sqrt, builder.apply(Function::divide, below, above))), 2.0);
}

Value sinh(Builder& builder, Value x) { return half_of_mirrored(builder, x, Function::expm1, Function::subtract); }
Value cosh(Builder& builder, Value x) { return half_of_mirrored(builder, x, Function::exp, Function::add); }
Value atanh(Builder& builder, Value x) { return half_of_mirrored(builder, x, Function::log1p, Function::subtract); }

// sign(x) log1p(|x| + x^2 / (1 + sqrt(1 + x^2))), or with log(2 |x|) where the square would overflow.
Value asinh(Builder& builder, Value x) {
  const Value size = builder.apply(Function::abs, x), square = builder.apply(Function::multiply, x, x);
  const Value divisor =
      builder.apply(Function::add, builder.apply(Function::sqrt, builder.apply(Function::add, square, 1.0)), 1.0);
  const Value near_zero = builder.apply(
      Function::log1p, builder.apply(Function::add, size, builder.apply(Function::divide, square, divisor)));
  const Value far_out = builder.apply(Function::add, builder.apply(Function::log, size), std::numbers::ln2);
  const Value result = builder.apply(Function::select, builder.apply(Function::less, size, 1e9), near_zero, far_out);
  return builder.apply(Function::multiply, result, builder.apply(Function::sign, x));
}

// log1p(x - 1 + sqrt(x - 1) sqrt(x + 1))
Value acosh(Builder& builder, Value x) {
  const Value excess = builder.apply(Function::subtract, x, 1.0);
  const Value below = builder.apply(Function::sqrt, excess),
              above = builder.apply(Function::sqrt, builder.apply(Function::add, x, 1.0));
  return builder.apply(Function::log1p,
                       builder.apply(Function::add, excess, builder.apply(Function::multiply, below, above)));
}

}  // namespace jink::graph
