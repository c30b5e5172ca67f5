// The canonical form of extents, and arithmetic on it. What follows from the bounds is in extent_bounds.cpp.
#include "engine/cook/graph/extent.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/cook/graph/error.hpp"

namespace jink::graph {
namespace {

using Factor = std::shared_ptr<const Atom>;

void check_magnitude(double magnitude) {
  if (std::abs(magnitude) > 0x1p62) fail(Fault::limit, "a size is too large to compute with");
}

std::int64_t checked_sum(std::int64_t a, std::int64_t b) {
  if (a != 0 && b != 0) check_magnitude(static_cast<double>(a) + static_cast<double>(b));
  return a + b;
}

std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  if (a != 1 && b != 1) check_magnitude(static_cast<double>(a) * static_cast<double>(b));
  return a * b;
}

std::int64_t floor_of(std::int64_t a, std::int64_t divisor) { return a / divisor - (a % divisor < 0 ? 1 : 0); }

std::strong_ordering compare_atoms(const Factor& x, const Factor& y) {
  if (x == y) return std::strong_ordering::equal;
  if (x->kind != y->kind) return x->kind <=> y->kind;
  if (x->kind == Atom::Kind::length) return x->length.index <=> y->length.index;
  const std::strong_ordering first = compare_forms(x->a, y->a);
  return std::is_neq(first) ? first : compare_forms(x->b, y->b);
}

bool precedes(const Factor& x, const Factor& y) { return std::is_lt(compare_atoms(x, y)); }

// More factors come first, so the first term of a product is the product of the first terms.
std::strong_ordering compare_products(const Term& x, const Term& y) {
  std::strong_ordering order = y.factors.size() <=> x.factors.size();
  for (std::size_t i = 0; std::is_eq(order) && i < x.factors.size(); ++i) {
    order = compare_atoms(x.factors[i], y.factors[i]);
  }
  return order;
}

Extent from_term(const Term& term) { return term.factors.empty() ? Extent(term.coefficient) : Extent::sum(0, {term}); }

// With the constant as a last term of no factors.
std::vector<Term> all_terms(const Extent& extent) {
  std::vector<Term> terms(extent.terms().begin(), extent.terms().end());
  if (extent.constant() != 0) terms.push_back({extent.constant(), {}});
  return terms;
}

std::int64_t common_divisor(std::span<const Term> terms, std::int64_t divisor) {
  for (const Term& term : terms) divisor = std::gcd(divisor, term.coefficient);
  return divisor;
}

// `a` has coefficients and a constant from 0 to below the divisor.
Extent divide_remainder(const Extent& a, std::int64_t divisor) {
  if (a.is_fixed()) return 0;
  if (const std::int64_t common = common_divisor(a.terms(), divisor); common > 1) {
    return divide_down(*exact_quotient(a - a.constant(), common) + a.constant() / common, divisor / common);
  }
  // (x / b + rest) / divisor is (x + b * rest) / (b * divisor).
  for (const Term& term : a.terms()) {
    const Atom& inner = *term.factors[0];
    if (term.coefficient != 1 || term.factors.size() > 1 || inner.kind != Atom::Kind::quotient) continue;
    return divide_down(inner.a + inner.b * (a - from_term(term)), checked_product(inner.b, divisor));
  }
  const std::int64_t least = floor_of(a.least(), divisor), most = floor_of(a.most(), divisor);
  if (least == most) return least;
  return from_term({1, {std::make_shared<const Atom>(Atom{Atom::Kind::quotient, {}, a, divisor, least, most})}});
}

void collect_lengths(const Extent& extent, std::vector<Length>& lengths) {
  for (const Term& term : extent.terms()) {
    for (const Factor& atom : term.factors) {
      collect_lengths(atom->a, lengths);
      collect_lengths(atom->b, lengths);
      if (atom->kind != Atom::Kind::length) continue;
      const auto place = std::ranges::lower_bound(lengths, atom->length.index, {}, &Length::index);
      if (place == lengths.end() || place->index != atom->length.index) lengths.insert(place, atom->length);
    }
  }
}

std::string text_of(const Atom& atom) {
  switch (atom.kind) {
    case Atom::Kind::length: return atom.length.name;
    case Atom::Kind::minimum: return fmt::format("min({}, {})", atom.a, atom.b);
    case Atom::Kind::maximum: return fmt::format("max({}, {})", atom.a, atom.b);
    case Atom::Kind::quotient: break;
  }
  const bool is_sum = all_terms(atom.a).size() > 1;
  return is_sum ? fmt::format("(({}) / {})", atom.a, atom.b) : fmt::format("({} / {})", atom.a, atom.b);
}

}  // namespace

Extent::Extent(const Length& length) : constant_(length.least) {
  if (length.least == length.most) return;
  *this = from_term(
      {1, {std::make_shared<const Atom>(Atom{Atom::Kind::length, length, {}, {}, length.least, length.most})}});
}

Extent Extent::sum(std::int64_t constant, std::vector<Term> terms) {
  constexpr std::size_t most_terms = 256;
  std::ranges::sort(terms, [](const Term& x, const Term& y) { return std::is_lt(compare_products(x, y)); });
  std::vector<Term> merged;
  for (Term& term : terms) {
    if (term.factors.empty()) {
      constant = checked_sum(constant, term.coefficient);
    } else if (!merged.empty() && std::is_eq(compare_products(merged.back(), term))) {
      merged.back().coefficient = checked_sum(merged.back().coefficient, term.coefficient);
    } else {
      merged.push_back(std::move(term));
    }
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  Extent extent = constant;
  if (merged.empty()) return extent;
  if (merged.size() > most_terms || merged[0].factors.size() > most_terms) {
    fail(Fault::limit, "a size is too involved a function of the lengths");
  }
  extent.terms_ = std::make_shared<const std::vector<Term>>(std::move(merged));
  return extent;
}

std::vector<Remedy> remedies_to_fix(const Extent& extent) {
  std::vector<Remedy> remedies;
  for (const Length& length : lengths_in(extent)) {
    if (!length.from_data) remedies.push_back({.option = "dim", .name = length.name});
  }
  return remedies;
}

void Extent::refuse() const {
  NeedsFixedSize error(fmt::format("this needs a fixed size, and {} varies", *this));
  error.remedies = remedies_to_fix(*this);
  throw std::move(error);
}

Extent add_extents(const Extent& a, const Extent& b) {
  const std::int64_t constant = checked_sum(a.constant(), b.constant());
  if (a.is_fixed() && b.is_fixed()) return constant;
  std::vector<Term> terms(a.terms().begin(), a.terms().end());
  terms.insert(terms.end(), b.terms().begin(), b.terms().end());
  return Extent::sum(constant, std::move(terms));
}

Extent multiply_extents(const Extent& a, const Extent& b) {
  if (a.is_fixed() && b.is_fixed()) return checked_product(a.constant(), b.constant());
  if (a == 1 || b == 1) return a == 1 ? b : a;
  std::vector<Term> terms;
  const std::vector<Term> right = all_terms(b);
  for (const Term& x : all_terms(a)) {
    for (const Term& y : right) {
      terms.push_back({checked_product(x.coefficient, y.coefficient), {}});
      std::ranges::merge(x.factors, y.factors, std::back_inserter(terms.back().factors), precedes);
    }
  }
  return Extent::sum(0, std::move(terms));
}

Extent divide_extents(const Extent& a, const Extent& b) {
  if (b == 0) fail(Fault::invalid_model, "a size is divided by 0");
  if (a.is_fixed() && b.is_fixed()) return b == -1 ? -a : Extent(a.constant() / b.constant());
  if (const std::optional<Extent> quotient = exact_quotient(a, b)) return *quotient;
  // A number that the divisor's terms share may leave a remainder: 6 * T / (4 * T) is 6 / 4.
  const std::int64_t number = b.is_fixed() ? b.constant() : common_divisor(b.terms(), b.constant());
  const std::optional<Extent> rest = exact_quotient(a, *exact_quotient(b, number));
  if (!rest) b.refuse();
  if (number < 0) return -divide_extents(*rest, -Extent(number));
  return divide_down(maximum(*rest, 0), number) - divide_down(maximum(-*rest, 0), number);
}

Extent divide_down(const Extent& a, std::int64_t divisor) {
  if (a.is_fixed()) return floor_of(a.constant(), divisor);
  std::vector<Term> whole = all_terms(a);
  for (Term& term : whole) term.coefficient = floor_of(term.coefficient, divisor);
  const Extent quotient = Extent::sum(0, std::move(whole));
  return quotient + divide_remainder(a - quotient * divisor, divisor);
}

Extent divide_up(const Extent& a, std::int64_t divisor) { return divide_down(a + (divisor - 1), divisor); }

// Long division, a first term at a time.
std::optional<Extent> exact_quotient(const Extent& a, const Extent& b) {
  if (b == 0) return std::nullopt;
  if (a.is_fixed() && b.is_fixed()) {
    return b == -1 || a.constant() % b.constant() == 0 ? std::optional(a / b) : std::nullopt;
  }
  const Term divisor = all_terms(b).front();
  Extent quotient = 0;
  for (Extent rest = a; rest != 0;) {
    const Term first = all_terms(rest).front();
    if (first.coefficient % divisor.coefficient != 0 ||
        !std::ranges::includes(first.factors, divisor.factors, precedes)) {
      return std::nullopt;
    }
    Term part{first.coefficient / divisor.coefficient, {}};
    std::ranges::set_difference(first.factors, divisor.factors, std::back_inserter(part.factors), precedes);
    quotient += from_term(part);
    rest -= from_term(part) * b;
  }
  return quotient;
}

std::strong_ordering compare_forms(const Extent& a, const Extent& b) {
  const std::span<const Term> x = a.terms(), y = b.terms();
  std::strong_ordering order = y.size() <=> x.size();
  for (std::size_t i = 0; std::is_eq(order) && x.data() != y.data() && i < x.size(); ++i) {
    order = compare_products(x[i], y[i]);
    if (std::is_eq(order)) order = x[i].coefficient <=> y[i].coefficient;
  }
  return std::is_neq(order) ? order : a.constant() <=> b.constant();
}

std::vector<Length> lengths_in(const Extent& extent) {
  std::vector<Length> lengths;
  collect_lengths(extent, lengths);
  return lengths;
}

bool mentions(const Extent& extent, std::size_t length) {
  return std::ranges::any_of(extent.terms(), [&](const Term& term) {
    return std::ranges::any_of(term.factors, [&](const Factor& atom) {
      return atom->kind == Atom::Kind::length ? atom->length.index == length
                                              : mentions(atom->a, length) || mentions(atom->b, length);
    });
  });
}

std::int64_t value_at(const Extent& extent, std::span<const std::int64_t> lengths) {
  return substitute(extent, [&](const Length& length) { return Extent(lengths[length.index]); });
}

std::string to_string(const Extent& extent) {
  std::string text;
  for (const Term& term : all_terms(extent)) {
    std::string product = std::to_string(term.coefficient).substr(term.coefficient < 0 ? 1 : 0);
    if (product == "1" && !term.factors.empty()) product.clear();
    for (const Factor& atom : term.factors) product += (product.empty() ? "" : " * ") + text_of(*atom);
    const char* sign = text.empty() ? (term.coefficient < 0 ? "-" : "") : (term.coefficient < 0 ? " - " : " + ");
    text += sign + product;
  }
  return text.empty() ? "0" : text;
}

}  // namespace jink::graph
