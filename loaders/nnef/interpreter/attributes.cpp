#include "loaders/nnef/interpreter/attributes.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <compare>

namespace jink::nnef {
namespace {

[[noreturn]] void fail_operands(std::string_view spelling, const Item& left, const Item& right) {
  fail(Fault::invalid_model, "'{}' cannot take {} and {}", spelling, left.kind_name(), right.kind_name());
}

template <class Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  Number number{};
  const char* const last = text.data() + text.size();
  const auto whole = [&](auto result) {
    return result.ec == std::errc{} && result.ptr == last ? std::optional(number) : std::nullopt;
  };
  if constexpr (std::is_integral_v<Number>) {
    return whole(std::from_chars(text.data(), last, number));
  } else {  // Apple's standard library has no from_chars for floats.
    return whole(fast_float::from_chars(text.data(), last, number));
  }
}

double scalar_result(char sign, double a, double b) {
  switch (sign) {
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return a / b;
    default: return std::pow(a, b);
  }
}

std::int64_t integer_power(std::int64_t base, std::int64_t exponent) {
  if (exponent < 0) fail(Fault::invalid_model, "an integer cannot be raised to the power {}", exponent);
  if (std::abs(static_cast<double>(base)) <= 1 && exponent > 2) exponent = 2 - exponent % 2;
  std::int64_t power = 1;
  for (; exponent > 0; --exponent) power *= base;
  return power;
}

// The same sum in floating point tells whether this one would overflow, or divide by zero.
std::int64_t integer_result(char sign, std::int64_t a, std::int64_t b) {
  if (!(std::abs(scalar_result(sign, static_cast<double>(a), static_cast<double>(b))) < 9e18)) {
    fail(Fault::invalid_model, "{} {} {} is out of an integer's range", a, sign, b);
  }
  switch (sign) {
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return a / b;
    default: return integer_power(a, b);
  }
}

Item varying_result(char sign, const Extent& a, const Extent& b) {
  switch (sign) {
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return a / b;
    default: return integer_result(sign, a, b);
  }
}

std::optional<std::partial_ordering> compare(const Item& left, const Item& right) {
  if (const std::optional<Extent> a = left.extent(), b = right.extent(); a && b) {
    if (*a == *b) return std::partial_ordering::equivalent;
    if (*a < *b) return std::partial_ordering::less;
    if (*a > *b) return std::partial_ordering::greater;
    return std::partial_ordering::equivalent;
  }
  if (left.find<std::string>() && right.find<std::string>()) return to_text(left) <=> to_text(right);
  const std::optional<double> a = left.number(), b = right.number();
  if (a && b) return *a <=> *b;
  return std::nullopt;
}

bool equal(const Item& left, const Item& right) {
  if (left.is_sequence() && right.is_sequence()) return std::ranges::equal(left.elements(), right.elements(), equal);
  const std::optional<std::partial_ordering> order = compare(left, right);
  if (!order) fail_operands("==", left, right);
  return std::is_eq(*order);
}

bool ordered(std::string_view spelling, const Item& left, const Item& right) {
  const std::optional<std::partial_ordering> order = compare(left, right);
  if (!order) fail_operands(spelling, left, right);
  if (std::is_eq(*order)) return spelling.ends_with('=');
  return spelling[0] == '<' ? std::is_lt(*order) : std::is_gt(*order);
}

Item join(const Item& left, const Item& right) {
  if (left.find<std::string>()) return to_text(left) + to_text(right);
  std::vector<Item> joined(left.elements().begin(), left.elements().end());
  joined.insert(joined.end(), right.elements().begin(), right.elements().end());
  return joined;
}

Item repeat(const Item& sequence, std::int64_t times, std::int64_t most_weight) {
  if (times < 0) fail(Fault::invalid_model, "cannot repeat {} {} times", sequence.kind_name(), times);
  if (times > most_weight / sequence.weight()) {
    fail(graph::Limit::nodes, "repeating {} {} times passes the limit on nodes", sequence.kind_name(), times);
  }
  if (const auto* text = sequence.find<std::string>()) {
    std::string repeated;
    for (; times > 0; --times) repeated += *text;
    return repeated;
  }
  std::vector<Item> repeated;
  repeated.reserve(static_cast<std::size_t>(times) * sequence.elements().size());
  for (; times > 0; --times) repeated.insert(repeated.end(), sequence.elements().begin(), sequence.elements().end());
  return repeated;
}

Item arithmetic(std::string_view spelling, const Item& left, const Item& right, std::int64_t most_weight) {
  const auto* left_integer = left.find<std::int64_t>();
  const auto* right_integer = right.find<std::int64_t>();
  if (left_integer && right_integer) return integer_result(spelling[0], *left_integer, *right_integer);
  if (left.extent() && right.extent()) return varying_result(spelling[0], *left.extent(), *right.extent());
  const std::optional<double> a = left.number(), b = right.number();
  if (a && b) return scalar_result(spelling[0], *a, *b);
  if (!a && !b && spelling == "+") return join(left, right);
  if (!a && right_integer && spelling == "*") return repeat(left, *right_integer, most_weight);
  fail_operands(spelling, left, right);
}

double number_in(Builder& builder, const Item& item) {
  return to_scalar(builder, item.find<std::string>() ? parse_number(to_text(item)) : item);
}

std::string text_of(const Item& item) {
  if (const auto* integer = item.find<std::int64_t>()) return std::to_string(*integer);
  if (const auto* scalar = item.find<double>()) return fmt::format("{}", *scalar);
  if (const auto* logical = item.find<bool>()) return *logical ? "true" : "false";
  return to_text(item);
}

Item indices_of(const Item& sequence) {
  std::vector<Item> indices;
  for (std::int64_t i = 0, count = length_of(sequence); i < count; ++i) indices.emplace_back(i);
  return indices;
}

}  // namespace

Item parse_number(std::string_view text) {
  if (const auto integer = parse_whole_text<std::int64_t>(text)) return *integer;
  if (const auto scalar = parse_whole_text<double>(text)) return *scalar;
  fail(Fault::invalid_model, "'{}' is not a number in range", text);
}

Item apply_operator(std::string_view spelling, const Item& operand) {
  const auto* logical = operand.find<bool>();
  if (!(operand.number() || operand.extent()) || (spelling == "!") != (logical != nullptr)) {
    fail(Fault::invalid_model, "'{}' cannot take {}", spelling, operand.kind_name());
  }
  if (logical) return !*logical;
  return spelling == "-" ? arithmetic("*", std::int64_t{-1}, operand, 0) : operand;
}

Item apply_operator(std::string_view spelling, const Item& left, const Item& right, std::int64_t most_weight) {
  if (spelling == "==" || spelling == "!=") return equal(left, right) == (spelling == "==");
  if (spelling[0] == '<' || spelling[0] == '>') return ordered(spelling, left, right);
  if (spelling == "in") return std::ranges::any_of(right.elements(), [&](const Item& x) { return equal(left, x); });
  if (spelling != "&&" && spelling != "||") return arithmetic(spelling, left, right, most_weight);
  const bool *a = left.find<bool>(), *b = right.find<bool>();
  if (!a || !b) fail_operands(spelling, left, right);
  return spelling == "&&" ? *a && *b : *a || *b;
}

std::optional<Item> apply_builtin(Builder& builder, std::string_view name, const Item& argument) {
  if (name == "length_of") return length_of(argument);
  if (name == "range_of") return indices_of(argument);
  if (name == "scalar" && argument.find<Extent>()) return to_tensor(builder, argument, Type::f32);
  if (name == "scalar") return number_in(builder, argument);
  if (name == "string") return text_of(argument);
  if (name == "integer") {
    if (argument.extent()) return argument;
    return to_integer(builder, std::floor(number_in(builder, argument)));
  }
  if (name == "logical") {
    return argument.find<std::string>() ? !to_text(argument).empty() : to_scalar(builder, argument) != 0;
  }
  if (name != "shape_of") return std::nullopt;
  const Shape& shape = builder.shape(to_tensor(builder, argument));
  return std::vector<Item>(shape.begin(), shape.end());
}

std::int64_t length_of(const Item& sequence) {
  return sequence.find<std::string>() ? std::ssize(to_text(sequence)) : std::ssize(sequence.elements());
}

Item element_of(const Item& sequence, std::int64_t index) {
  const std::int64_t length = length_of(sequence);
  if (index < 0 || index >= length) fail(Fault::invalid_model, "there is no element {} among {}", index, length);
  return sequence.is_sequence() ? sequence.elements()[index] : range_of(sequence, index, index + 1);
}

Item range_of(const Item& sequence, std::int64_t begin, std::int64_t end) {
  const std::int64_t length = length_of(sequence);
  if (begin < 0 || begin > length || end < 0 || end > length) {
    fail(Fault::invalid_model, "there is no range {}:{} among {} elements", begin, end, length);
  }
  end = std::max(begin, end);
  if (!sequence.is_sequence()) return to_text(sequence).substr(begin, end - begin);
  return std::vector<Item>(sequence.elements().begin() + begin, sequence.elements().begin() + end);
}

}  // namespace jink::nnef
