// The element-wise functions. Cooked files store these numbers, so new ones go at the end.
#pragma once

#include <cstdint>

namespace jink::linalg {

// The arguments are a, b and c. A comparison gives 0 or 1. The logical operators are `min`, `max` and `not_equal` on
// such values.
enum class Function : std::uint8_t {
  copy,
  negate,
  abs,
  sign,
  floor,
  ceil,
  round,  // Ties go to even.
  trunc,
  sqrt,
  exp,
  expm1,
  log,
  log1p,
  tanh,
  sigmoid,
  erf,
  sin,
  cos,
  atan,
  softplus,    // log(1 + exp(a))
  swish,       // a * sigmoid(a)
  gelu,        // a * (1 + erf(a / sqrt(2))) / 2
  hard_swish,  // a * clamp(a / 6 + 1 / 2, 0, 1)
  add,
  subtract,
  multiply,
  divide,  // Integers: truncates, and a division by zero gives 0.
  min,     // NaN wins, and a zero result is +0. Likewise `max` and `clamp`.
  max,
  power,
  remainder,  // Has the sign of a, as C's fmod. Integers: 0 where b is 0.
  modulo,     // Has the sign of b, as Python's %. Integers: 0 where b is 0.
  equal,
  not_equal,
  less,
  less_equal,
  leaky_relu,  // a < 0 ? a * b : a
  elu,         // a < 0 ? b * expm1(a) : a
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  select,        // a != 0 ? b : c
  clamp,         // min(max(a, b), c)
  multiply_add,  // a * b + c, rounded once in f32
};

inline constexpr int function_count = static_cast<int>(Function::multiply_add) + 1;

// The numbers that a function is defined for.
enum class Numbers : std::uint8_t { all, f32, integers };

struct FunctionTraits {
  const char* name;
  int arity;
  Numbers takes = Numbers::all;
  bool commutative = false;
  bool comparison = false;     // It gives 0 or 1.
  bool discontinuous = false;  // The least change of an argument can make the result jump.
  bool scalar = false;         // It has no vector form, and is slow.
};

constexpr FunctionTraits traits_of(Function function) {
  switch (function) {
    case Function::copy: return {.name = "copy", .arity = 1};
    case Function::negate: return {.name = "negate", .arity = 1};
    case Function::abs: return {.name = "abs", .arity = 1};
    case Function::sign: return {.name = "sign", .arity = 1, .discontinuous = true};
    case Function::floor: return {.name = "floor", .arity = 1, .discontinuous = true};
    case Function::ceil: return {.name = "ceil", .arity = 1, .discontinuous = true};
    case Function::round: return {.name = "round", .arity = 1, .discontinuous = true};
    case Function::trunc: return {.name = "trunc", .arity = 1, .discontinuous = true};
    case Function::sqrt: return {.name = "sqrt", .arity = 1};
    case Function::exp: return {.name = "exp", .arity = 1, .takes = Numbers::f32};
    case Function::expm1: return {.name = "expm1", .arity = 1, .takes = Numbers::f32};
    case Function::log: return {.name = "log", .arity = 1, .takes = Numbers::f32};
    case Function::log1p: return {.name = "log1p", .arity = 1, .takes = Numbers::f32};
    case Function::tanh: return {.name = "tanh", .arity = 1, .takes = Numbers::f32};
    case Function::sigmoid: return {.name = "sigmoid", .arity = 1, .takes = Numbers::f32};
    case Function::erf: return {.name = "erf", .arity = 1, .takes = Numbers::f32};
    case Function::sin: return {.name = "sin", .arity = 1, .takes = Numbers::f32};
    case Function::cos: return {.name = "cos", .arity = 1, .takes = Numbers::f32};
    case Function::atan: return {.name = "atan", .arity = 1, .takes = Numbers::f32};
    case Function::softplus: return {.name = "softplus", .arity = 1, .takes = Numbers::f32};
    case Function::swish: return {.name = "swish", .arity = 1, .takes = Numbers::f32};
    case Function::gelu: return {.name = "gelu", .arity = 1, .takes = Numbers::f32};
    case Function::hard_swish: return {.name = "hard_swish", .arity = 1, .takes = Numbers::f32};
    case Function::add: return {.name = "add", .arity = 2, .commutative = true};
    case Function::subtract: return {.name = "subtract", .arity = 2};
    case Function::multiply: return {.name = "multiply", .arity = 2, .commutative = true};
    case Function::divide: return {.name = "divide", .arity = 2};
    case Function::min: return {.name = "min", .arity = 2, .commutative = true};
    case Function::max: return {.name = "max", .arity = 2, .commutative = true};
    case Function::power: return {.name = "power", .arity = 2, .scalar = true};
    case Function::remainder: return {.name = "remainder", .arity = 2, .discontinuous = true, .scalar = true};
    case Function::modulo: return {.name = "modulo", .arity = 2, .discontinuous = true, .scalar = true};
    case Function::equal:
      return {.name = "equal", .arity = 2, .commutative = true, .comparison = true, .discontinuous = true};
    case Function::not_equal:
      return {.name = "not_equal", .arity = 2, .commutative = true, .comparison = true, .discontinuous = true};
    case Function::less: return {.name = "less", .arity = 2, .comparison = true, .discontinuous = true};
    case Function::less_equal: return {.name = "less_equal", .arity = 2, .comparison = true, .discontinuous = true};
    case Function::leaky_relu: return {.name = "leaky_relu", .arity = 2};
    case Function::elu: return {.name = "elu", .arity = 2, .takes = Numbers::f32};
    case Function::bit_and: return {.name = "bit_and", .arity = 2, .takes = Numbers::integers, .commutative = true};
    case Function::bit_or: return {.name = "bit_or", .arity = 2, .takes = Numbers::integers, .commutative = true};
    case Function::bit_xor: return {.name = "bit_xor", .arity = 2, .takes = Numbers::integers, .commutative = true};
    case Function::shift_left: return {.name = "shift_left", .arity = 2, .takes = Numbers::integers};
    case Function::shift_right: return {.name = "shift_right", .arity = 2, .takes = Numbers::integers};
    case Function::select: return {.name = "select", .arity = 3, .discontinuous = true};
    case Function::clamp: return {.name = "clamp", .arity = 3};
    case Function::multiply_add: return {.name = "multiply_add", .arity = 3};
  }
  return {.name = "unknown", .arity = 1};
}

constexpr const char* name_of(Function function) { return traits_of(function).name; }
constexpr int arity(Function function) { return traits_of(function).arity; }
constexpr bool is_commutative(Function function) { return traits_of(function).commutative; }
constexpr bool is_comparison(Function function) { return traits_of(function).comparison; }
constexpr bool is_discontinuous(Function function) { return traits_of(function).discontinuous; }
constexpr bool is_bitwise(Function function) { return traits_of(function).takes == Numbers::integers; }
constexpr bool is_transcendental(Function function) { return traits_of(function).takes == Numbers::f32; }

// What a matrix product or a convolution applies to its sums: `copy`, a transcendental function of one argument,
// `clamp` to [first, second], or `leaky_relu` or `elu` with `first`.
struct Activation {
  Function function = Function::copy;
  float first = 0;
  float second = 0;

  bool operator==(const Activation&) const = default;
};

enum class Reduction : std::uint8_t { sum, mean, product, min, max };

inline constexpr int reduction_count = static_cast<int>(Reduction::max) + 1;

}  // namespace jink::linalg
