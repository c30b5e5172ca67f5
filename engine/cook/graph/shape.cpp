#include "engine/cook/graph/shape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "engine/cook/graph/error.hpp"

namespace jink::graph {

bool Extents::is_fixed() const { return std::ranges::all_of(*this, &Extent::is_fixed); }

Extent element_count(std::span<const Extent> shape) {
  // Leaves room to multiply by an element's size. Zero extents do not excuse the rest, whose strides must fit too.
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max() / 16;
  std::int64_t count = 1;
  Extent varying = 1;
  for (const Extent& extent : shape) {
    if (!extent.is_fixed() || extent.constant() == 0) {
      varying *= extent;
      continue;
    }
    const std::int64_t number = extent.constant();
    if (number < 0) fail(Fault::invalid_model, "the shape {} has a negative extent", to_string(shape));
    if (count > most / number) fail(Fault::limit, "a tensor of shape {} is too large", to_string(shape));
    count *= number;
  }
  return varying * count;
}

std::int64_t element_count(std::span<const std::int64_t> shape) {
  return element_count(Shape(shape.begin(), shape.end()));
}

std::int64_t most_elements(std::span<const Extent> shape) {
  if (std::ranges::all_of(shape, &Extent::is_fixed)) return element_count(shape);
  Shape longest;
  for (const Extent& extent : shape) longest.push_back(std::max<std::int64_t>(extent.most(), 0));
  return element_count(longest);
}

Extents dense_strides(std::span<const Extent> shape) {
  Extents strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

std::string to_string(std::span<const Extent> shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }
std::string to_string(std::span<const std::int64_t> numbers) { return fmt::format("[{}]", fmt::join(numbers, ", ")); }

}  // namespace jink::graph
