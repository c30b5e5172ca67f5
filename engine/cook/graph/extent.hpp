// Sizes that may vary from run to run.
//
// A *length* is a named size between two bounds, such as the number of tokens. An *extent* is an integer expression
// over lengths, and usually just a number. It has one canonical form, a sum of products of atoms, so that two ways of
// computing a size compare equal. For T from 1 to 128:
//
//     a convolution of 3 taps with padding 1       (T + 2 - 3) / 1 + 1    is  T
//     two of them with stride 2                    ((T - 1) / 2) / 2 + 1  is  (T + 3) / 4
//     the first T lines of a table of 512          min(T, 512)            is  T, from the bounds
//     [T, T + 1] flattened, and then cut into T    (T * T + T) / T        is  T + 1
//
// Code that is written for numbers stays right: `==` compares the forms, while `<` and the conversion to an integer
// throw NeedsFixedSize where the answer depends on the run. Code that is to accept lengths uses `minimum`, `maximum`
// and `always_at_most`, and `most()` for costs and memory.
#pragma once

#include <fmt/core.h>

#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace jink::graph {

struct Length {
  std::size_t index = 0;  // Among the graph's lengths. It alone tells two lengths apart.
  std::string name;
  std::int64_t least = 0, most = 0;
  bool from_data = false;  // A step sets it. Otherwise the caller does, with the inputs.
  bool is_switch = false;  // It is 1 where a branch is taken, and otherwise 0.

  bool operator==(const Length&) const = default;
};

struct Atom;

struct Term {
  std::int64_t coefficient;
  std::vector<std::shared_ptr<const Atom>> factors;  // In canonical order, and never none.
};

class Extent {
 public:
  Extent() = default;
  template <std::integral Integer>
  Extent(Integer number) : constant_(static_cast<std::int64_t>(number)) {}  // NOLINT(google-explicit-constructor)
  explicit Extent(const Length& length);

  // constant + terms, which may be in any order and may repeat.
  static Extent sum(std::int64_t constant, std::vector<Term> terms);

  bool is_fixed() const { return !terms_; }
  operator std::int64_t() const {  // NOLINT(google-explicit-constructor)
    if (terms_) refuse();
    return constant_;
  }

  // The canonical form is constant() plus the terms.
  std::int64_t constant() const { return constant_; }
  std::span<const Term> terms() const { return terms_ ? *terms_ : std::span<const Term>{}; }

  // No run passes these, though none may reach them.
  std::int64_t least() const;
  std::int64_t most() const;

  // Throws NeedsFixedSize, with a remedy for each length that --dim could fix.
  [[noreturn]] void refuse() const;

 private:
  std::int64_t constant_ = 0;
  std::shared_ptr<const std::vector<Term>> terms_;  // Null for a number.
};

// What the canonical form does not multiply out.
struct Atom {
  enum class Kind : std::uint8_t {
    length,
    quotient,  // a / b rounded down, where b is a positive number.
    minimum,
    maximum,
  };

  Kind kind;
  Length length;  // For Kind::length.
  Extent a, b;    // For the others.
  std::int64_t least, most;
};

Extent add_extents(const Extent& a, const Extent& b);
Extent multiply_extents(const Extent& a, const Extent& b);
Extent divide_extents(const Extent& a, const Extent& b);  // Toward zero. A divisor that varies must leave no remainder.
Extent divide_down(const Extent& a, std::int64_t divisor);
Extent divide_up(const Extent& a, std::int64_t divisor);
Extent minimum(const Extent& a, const Extent& b);
Extent maximum(const Extent& a, const Extent& b);

// The extent that gives `a` when multiplied by `b`, if there is one for all lengths.
std::optional<Extent> exact_quotient(const Extent& a, const Extent& b);

// Whether this is proved for all lengths within their bounds. False may also mean that no proof was found.
bool always_at_most(const Extent& a, const Extent& b);
bool always_less(const Extent& a, const Extent& b);
bool always_equal(const Extent& a, const Extent& b);
bool never_equal(const Extent& a, const Extent& b);

// An order of the forms, for sorting. It says nothing of the values.
std::strong_ordering compare_forms(const Extent& a, const Extent& b);

// Throws NeedsFixedSize unless the bounds decide it.
bool is_less(const Extent& a, const Extent& b);

std::vector<Length> lengths_in(const Extent& extent);  // By ascending index.
bool mentions(const Extent& extent, std::size_t length);
Extent substitute(const Extent& extent, const std::function<Extent(const Length&)>& replacement);
std::int64_t value_at(const Extent& extent, std::span<const std::int64_t> lengths);  // A value for each index.
std::string to_string(const Extent& extent);                                         // "2 * T + 1"

struct Remedy;
std::vector<Remedy> remedies_to_fix(const Extent& extent);  // A --dim for each length that the caller gives.

// Operators take two extents, or an extent and an integer.
template <class A, class B>
concept ExtentOperands = (std::same_as<A, Extent> && (std::same_as<B, Extent> || std::integral<B>)) ||
                         (std::integral<A> && std::same_as<B, Extent>);

// clang-format off
template <class A, class B> requires ExtentOperands<A, B> Extent operator+(const A& a, const B& b) { return add_extents(a, b); }
template <class A, class B> requires ExtentOperands<A, B> Extent operator-(const A& a, const B& b) { return add_extents(a, multiply_extents(b, -1)); }
template <class A, class B> requires ExtentOperands<A, B> Extent operator*(const A& a, const B& b) { return multiply_extents(a, b); }
template <class A, class B> requires ExtentOperands<A, B> Extent operator/(const A& a, const B& b) { return divide_extents(a, b); }
template <class A, class B> requires ExtentOperands<A, B> Extent operator%(const A& a, const B& b) { return a - a / b * b; }
template <class A, class B> requires ExtentOperands<A, B> bool operator==(const A& a, const B& b) { return std::is_eq(compare_forms(a, b)); }
template <class A, class B> requires ExtentOperands<A, B> bool operator!=(const A& a, const B& b) { return std::is_neq(compare_forms(a, b)); }
template <class A, class B> requires ExtentOperands<A, B> bool operator<(const A& a, const B& b) { return is_less(a, b); }
template <class A, class B> requires ExtentOperands<A, B> bool operator>(const A& a, const B& b) { return is_less(b, a); }
template <class A, class B> requires ExtentOperands<A, B> bool operator<=(const A& a, const B& b) { return !is_less(b, a); }
template <class A, class B> requires ExtentOperands<A, B> bool operator>=(const A& a, const B& b) { return !is_less(a, b); }
// clang-format on

inline Extent operator-(const Extent& a) { return multiply_extents(a, -1); }
inline Extent& operator+=(Extent& a, const Extent& b) { return a = a + b; }
inline Extent& operator-=(Extent& a, const Extent& b) { return a = a - b; }
inline Extent& operator*=(Extent& a, const Extent& b) { return a = a * b; }
inline Extent& operator/=(Extent& a, const Extent& b) { return a = a / b; }

}  // namespace jink::graph

template <>
struct fmt::formatter<jink::graph::Extent> : fmt::formatter<fmt::string_view> {
  auto format(const jink::graph::Extent& extent, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(to_string(extent), context);
  }
};
