// Lists of extents.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/cook/graph/extent.hpp"

namespace jink::graph {

using Ints = std::vector<std::int64_t>;

// Converts from numbers and to them, as an Extent does.
struct Extents : std::vector<Extent> {
  using std::vector<Extent>::vector;
  Extents(const Ints& numbers) : vector(numbers.begin(), numbers.end()) {}  // NOLINT(google-explicit-constructor)
  operator Ints() const { return {begin(), end()}; }                        // NOLINT(google-explicit-constructor)

  bool is_fixed() const;
  friend bool operator==(const Extents& a, const Extents& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
};

using Shape = Extents;

// The product of the extents. Throws where one is negative or the product overflows.
Extent element_count(std::span<const Extent> shape);
std::int64_t element_count(std::span<const std::int64_t> shape);

// The same with every extent at its most, for memory and costs.
std::int64_t most_elements(std::span<const Extent> shape);

Extents dense_strides(std::span<const Extent> shape);

// "[2, T]"
std::string to_string(std::span<const Extent> shape);
std::string to_string(std::span<const std::int64_t> numbers);

}  // namespace jink::graph
