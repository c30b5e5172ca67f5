// What the bounds of the lengths say about an extent: its own bounds, comparisons, and minima and maxima.
//
// Adding up the bounds of the terms decides most questions. Where it does not, a length's range is cut in two and the
// extent is simplified again in each half, where minima and maxima may resolve and terms then cancel.
#include <algorithm>
#include <cmath>

#include "engine/cook/graph/extent.hpp"

namespace jink::graph {
namespace {

// Doubles are exact as far as any size that can be allocated, and cannot overflow. Past that, a bound is infinite.
struct Interval {
  double least, most;
};

constexpr double exact_doubles = 0x1p52;
constexpr std::int64_t unbounded = std::int64_t{1} << 61;

std::int64_t to_lower_bound(double bound) {
  return bound < -exact_doubles ? -unbounded : static_cast<std::int64_t>(std::min(bound, exact_doubles));
}

Interval bounds_of(const Term& term) {
  Interval product{static_cast<double>(term.coefficient), static_cast<double>(term.coefficient)};
  for (const auto& atom : term.factors) {
    const auto least = static_cast<double>(atom->least), most = static_cast<double>(atom->most);
    const auto [low, high] =
        std::minmax({product.least * least, product.least * most, product.most * least, product.most * most});
    product = {std::clamp(low, -0x1p200, 0x1p200), std::clamp(high, -0x1p200, 0x1p200)};
  }
  return product;
}

double sum_of_least(const Extent& extent) {
  auto sum = static_cast<double>(extent.constant());
  for (const Term& term : extent.terms()) {
    const double least = bounds_of(term).least;
    if (least < -exact_doubles) return least;
    sum += std::min(least, exact_doubles);
  }
  return sum;
}

// Also puts what an atom is made of in its place, so that T - T / 2 and T - min(T, 4) are seen to be 0 or more.
std::int64_t lower_bound(const Extent& extent, int openings) {
  const std::int64_t plain = to_lower_bound(sum_of_least(extent));
  const auto term = std::ranges::find_if(extent.terms(), [](const Term& each) {
    return each.factors.size() == 1 && each.factors[0]->kind != Atom::Kind::length;
  });
  if (term == extent.terms().end() || openings == 0 || std::abs(plain) >= std::int64_t{1} << 40) return plain;
  const Atom& atom = *term->factors[0];
  const std::int64_t factor = term->coefficient;
  const Extent rest = extent - Extent::sum(0, {*term});
  if (atom.kind == Atom::Kind::quotient) {
    if (atom.b > 1 << 20) return plain;
    const Extent scaled = rest * atom.b + factor * (factor > 0 ? atom.a - atom.b + 1 : atom.a);
    return std::max<std::int64_t>(plain, divide_up(lower_bound(scaled, openings - 1), atom.b));
  }
  const std::int64_t with_a = lower_bound(rest + factor * atom.a, openings - 1);
  const std::int64_t with_b = lower_bound(rest + factor * atom.b, openings - 1);
  const bool either_bounds_it = (atom.kind == Atom::Kind::maximum) == (factor > 0);
  return std::max(plain, either_bounds_it ? std::max(with_a, with_b) : std::min(with_a, with_b));
}

using Proof = bool (*)(const Extent& a, const Extent& b);  // That a <= b.

bool at_most_by_bounds(const Extent& a, const Extent& b) {
  if (a.is_fixed() || b.is_fixed()) return a.most() <= b.least();
  return (b - a).least() >= 0;
}

Extent extreme(Atom::Kind kind, Extent a, Extent b, Proof at_most) {
  const bool is_minimum = kind == Atom::Kind::minimum;
  if (at_most(a, b)) return is_minimum ? a : b;
  if (at_most(b, a)) return is_minimum ? b : a;
  if (std::is_gt(compare_forms(a, b))) std::swap(a, b);
  const auto pick = [&](std::int64_t x, std::int64_t y) { return is_minimum ? std::min(x, y) : std::max(x, y); };
  const Atom atom{kind, {}, a, b, pick(a.least(), b.least()), pick(a.most(), b.most())};
  return Extent::sum(0, {{1, {std::make_shared<const Atom>(atom)}}});
}

Extent rebuild(const Extent& extent, const std::function<Extent(const Length&)>& replacement, Proof at_most) {
  Extent sum = extent.constant();
  for (const Term& term : extent.terms()) {
    Extent product = term.coefficient;
    for (const auto& atom : term.factors) {
      const Extent a = rebuild(atom->a, replacement, at_most), b = rebuild(atom->b, replacement, at_most);
      product *= atom->kind == Atom::Kind::length     ? replacement(atom->length)
                 : atom->kind == Atom::Kind::quotient ? divide_down(a, b)
                                                      : extreme(atom->kind, a, b, at_most);
    }
    sum += product;
  }
  return sum;
}

// The extent with one length kept to [least, most]. Every length then counts from 0, which shows T * T - T >= 0.
Extent narrowed(const Extent& extent, std::size_t index, std::int64_t least, std::int64_t most) {
  const auto from_zero = [&](Length length) {
    const std::int64_t first = length.index == index ? least : length.least;
    length.most = (length.index == index ? most : length.most) - first;
    length.least = 0;
    return first + Extent(length);
  };
  return rebuild(extent, from_zero, at_most_by_bounds);
}

bool is_never_negative(const Extent& extent, int& cuts_left) {
  if (extent.least() >= 0) return true;
  if (rebuild(extent, [](const Length& length) { return Extent(length.least); }, at_most_by_bounds) < 0) return false;
  const bool is_linear = std::ranges::all_of(extent.terms(), [](const Term& term) {
    return term.factors.size() == 1 && term.factors[0]->kind == Atom::Kind::length;
  });
  if (is_linear || --cuts_left < 0) return false;
  const std::vector<Length> lengths = lengths_in(extent);
  const Length& widest = *std::ranges::max_element(lengths, {}, [](const Length& l) { return l.most - l.least; });
  const std::int64_t middle = widest.least + (widest.most - widest.least) / 2;
  return is_never_negative(narrowed(extent, widest.index, middle + 1, widest.most), cuts_left) &&
         is_never_negative(narrowed(extent, widest.index, widest.least, middle), cuts_left);
}

}  // namespace

std::int64_t Extent::least() const {
  constexpr int most_openings = 4;
  return is_fixed() ? constant_ : lower_bound(*this, most_openings);
}

std::int64_t Extent::most() const { return is_fixed() ? constant_ : -(-*this).least(); }

Extent minimum(const Extent& a, const Extent& b) { return extreme(Atom::Kind::minimum, a, b, always_at_most); }
Extent maximum(const Extent& a, const Extent& b) { return extreme(Atom::Kind::maximum, a, b, always_at_most); }

bool always_at_most(const Extent& a, const Extent& b) {
  if (a.most() <= b.least()) return true;
  if (a.least() > b.most()) return false;
  int cuts_left = 64;
  return is_never_negative(b - a, cuts_left);
}

bool always_less(const Extent& a, const Extent& b) {
  return a.is_fixed() && b.is_fixed() ? a.constant() < b.constant()
                                      : a.most() < b.least() || (a.least() < b.most() && always_at_most(a + 1, b));
}

bool always_equal(const Extent& a, const Extent& b) { return a == b || (always_at_most(a, b) && always_at_most(b, a)); }
bool never_equal(const Extent& a, const Extent& b) { return a != b && (always_less(a, b) || always_less(b, a)); }

bool is_less(const Extent& a, const Extent& b) {
  if (always_less(a, b)) return true;
  if (always_at_most(b, a)) return false;
  (a.is_fixed() ? b : a).refuse();
}

Extent substitute(const Extent& extent, const std::function<Extent(const Length&)>& replacement) {
  return rebuild(extent, replacement, always_at_most);
}

}  // namespace jink::graph
