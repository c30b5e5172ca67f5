#include "kernels/scalar.hpp"

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "linalg/generic/compiler.hpp"
#include "linalg/scalar_maths.hpp"

namespace jink::kernels {
namespace {

using linalg::Function;

template <class Real>
Real round_down(Real x) {
  const auto nearest = static_cast<Real>(linalg::round_to_even(x));
  return x < nearest ? nearest - 1 : nearest;
}

template <class Real>
Real compute_real(Function function, Real a, Real b, Real c) {
  switch (function) {
    case Function::negate: return -a;
    case Function::abs: return std::fabs(a);
    case Function::floor: return round_down(a);
    case Function::ceil: return -round_down(-a);
    case Function::round: return static_cast<Real>(linalg::round_to_even(a));
    case Function::trunc: return std::copysign(round_down(std::fabs(a)), a);
    case Function::sqrt: return std::sqrt(a);
    case Function::add: return a + b;
    case Function::subtract: return a - b;
    case Function::multiply: return a * b;
    case Function::divide: return a / b;
    case Function::min: return (a < b || std::isnan(a) ? a : b) + Real{0};
    case Function::max: return (a > b || std::isnan(a) ? a : b) + Real{0};
    case Function::power: return static_cast<Real>(linalg::power(a, b));
    case Function::remainder: return static_cast<Real>(linalg::remainder(a, b));
    case Function::modulo: return static_cast<Real>(linalg::modulo(a, b));
    case Function::multiply_add: return a * b + c;
    default: return a;
  }
}

template <class Integer>
bool is_negative(Integer x) {
  if constexpr (std::is_signed_v<Integer>) return x < 0;
  return false;
}

template <class Integer>
std::uint64_t whole_power(Integer base, Integer exponent) {
  auto factor = static_cast<std::uint64_t>(base);
  if (is_negative(exponent) && factor != 1 && factor != ~std::uint64_t{0}) return 0;
  std::uint64_t result = 1;
  for (auto rest = static_cast<std::uint64_t>(exponent); rest != 0; rest /= 2, factor *= factor) {
    if (rest % 2 != 0) result *= factor;
  }
  return result;
}

// Works on the bits as unsigned numbers, whose overflow is defined.
template <class Integer>
std::uint64_t compute_integer(Function function, Integer a, Integer b, Integer c) {
  const auto x = static_cast<std::uint64_t>(a);
  const auto y = static_cast<std::uint64_t>(b);
  const bool by_minus_one = is_negative(b) && ~y == 0;  // The one quotient that overflows.
  const auto rest = [=] { return b == 0 || by_minus_one ? Integer{0} : a % b; };
  switch (function) {
    case Function::negate: return 0 - x;
    case Function::abs: return is_negative(a) ? 0 - x : x;
    case Function::sqrt: return is_negative(a) ? 0 : static_cast<std::uint64_t>(std::sqrt(static_cast<double>(a)));
    case Function::add: return x + y;
    case Function::subtract: return x - y;
    case Function::multiply: return x * y;
    case Function::divide: return b == 0 ? 0 : (by_minus_one ? 0 - x : static_cast<std::uint64_t>(a / b));
    case Function::min: return a < b ? x : y;
    case Function::max: return a > b ? x : y;
    case Function::power: return whole_power(a, b);
    case Function::remainder: return static_cast<std::uint64_t>(rest());
    case Function::modulo:
      return static_cast<std::uint64_t>(rest()) + (rest() != 0 && is_negative(rest()) != is_negative(b) ? y : 0);
    case Function::bit_and: return x & y;
    case Function::bit_or: return x | y;
    case Function::bit_xor: return x ^ y;
    case Function::shift_left: return y < 64 ? x << y : 0;
    case Function::shift_right: return y < 64 ? static_cast<std::uint64_t>(a >> y) : (is_negative(a) ? ~0ULL : 0);
    case Function::multiply_add: return x * y + static_cast<std::uint64_t>(c);
    default: return x;
  }
}

}  // namespace

template <class Number>
Number compute(Function function, Number a, Number b, Number c) {
  switch (function) {
    case Function::sign: return a == 0 ? 0 : (a > 0 ? 1 : (a < 1 ? static_cast<Number>(-1) : a));
    case Function::equal: return a == b;
    case Function::not_equal: return a != b;
    case Function::less: return a < b;
    case Function::less_equal: return a <= b;
    case Function::leaky_relu: return a < Number{} ? compute(Function::multiply, a, b) : a;
    case Function::select: return a != 0 ? b : c;
    case Function::clamp: return compute(Function::min, compute(Function::max, a, b), c);
    default:
      if constexpr (std::is_integral_v<Number>) {
        return static_cast<Number>(compute_integer(function, a, b, c));
      } else {
        return compute_real(function, a, b, c);
      }
  }
}

namespace {

template <Function Known, class Number>
JINK_FLATTEN void compute_each(Number* out, const Number* a, const Number* b, const Number* c, int count) {
  for (int i = 0; i < count; ++i) out[i] = compute(Known, a[i], b[i], c[i]);
}

template <Function Known, class Number>
JINK_FLATTEN Number fold_each(Number total, const Number* values, int count) {
  for (int i = 0; i < count; ++i) total = compute(Known, total, values[i]);
  return total;
}

}  // namespace

// The functions that masks, indices and quantized sums are made of get loops of their own.
template <class Number>
void compute_line(Function function, Number* out, const Number* a, const Number* b, const Number* c, int count) {
  switch (function) {
    case Function::copy: return compute_each<Function::copy>(out, a, b, c, count);
    case Function::add: return compute_each<Function::add>(out, a, b, c, count);
    case Function::subtract: return compute_each<Function::subtract>(out, a, b, c, count);
    case Function::multiply: return compute_each<Function::multiply>(out, a, b, c, count);
    case Function::min: return compute_each<Function::min>(out, a, b, c, count);
    case Function::max: return compute_each<Function::max>(out, a, b, c, count);
    case Function::equal: return compute_each<Function::equal>(out, a, b, c, count);
    case Function::not_equal: return compute_each<Function::not_equal>(out, a, b, c, count);
    case Function::less: return compute_each<Function::less>(out, a, b, c, count);
    case Function::less_equal: return compute_each<Function::less_equal>(out, a, b, c, count);
    case Function::select: return compute_each<Function::select>(out, a, b, c, count);
    default:
      for (int i = 0; i < count; ++i) out[i] = compute(function, a[i], b[i], c[i]);
  }
}

// Counting a mask, and asking whether any or all of it is set, get loops of their own.
template <class Number>
Number fold_line(Function function, Number total, const Number* values, int count) {
  if constexpr (std::is_same_v<Number, std::int64_t>) {
    if (function == Function::add) return fold_each<Function::add>(total, values, count);
    if (function == Function::min) return fold_each<Function::min>(total, values, count);
    if (function == Function::max) return fold_each<Function::max>(total, values, count);
  }
  for (int i = 0; i < count; ++i) total = compute(function, total, values[i]);
  return total;
}

template float fold_line(Function, float, const float*, int);
template double fold_line(Function, double, const double*, int);
template std::int64_t fold_line(Function, std::int64_t, const std::int64_t*, int);
template std::uint64_t fold_line(Function, std::uint64_t, const std::uint64_t*, int);
template void compute_line(Function, double*, const double*, const double*, const double*, int);
template void compute_line(Function, std::int64_t*, const std::int64_t*, const std::int64_t*, const std::int64_t*, int);
template void compute_line(Function, std::uint64_t*, const std::uint64_t*, const std::uint64_t*, const std::uint64_t*,
                           int);
template float compute(Function, float, float, float);
template double compute(Function, double, double, double);
template std::int64_t compute(Function, std::int64_t, std::int64_t, std::int64_t);
template std::uint64_t compute(Function, std::uint64_t, std::uint64_t, std::uint64_t);

}  // namespace jink::kernels
