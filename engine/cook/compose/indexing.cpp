#include "engine/cook/compose/indexing.hpp"

#include <algorithm>

namespace jink::graph {
namespace {

struct Box {
  Ints starts;
  Shape extents;
};

// The length of the tuples, which index the axes of `data` from `first` on.
int tuple_length(const Operand& data, const Operand& indices, int first) {
  const std::int64_t length = indices.extent(-1);
  if (length > data.rank() - first) {
    fail(Fault::invalid_model, "indices of shape {} do not fit data of shape {}", to_string(indices.shape()),
         to_string(data.shape()));
  }
  return static_cast<int>(length);
}

// Turns each tuple into a row-major position among `extents`.
Operand flatten_tuples(const Operand& indices, const Shape& extents) {
  const auto checked = [&](std::size_t i, bool from_front) {
    return indices.sibling(indices.builder().checked_indices(indices.at(-1, i), extents[i], from_front));
  };
  if (extents.empty()) return indices.scalar(0).broadcast(indices.extents(0, indices.rank() - 1));
  Operand position = checked(0, extents.size() > 1);
  for (std::size_t i = 1; i < extents.size(); ++i) {
    const Operand index = checked(i, true);
    position = position * extents[i] + index;
  }
  return position;
}

// The box inside `bounds` whose elements the tuples list in row-major order, if there is one.
std::optional<Box> find_box(const Tensor& indices, const Shape& bounds) {
  const Ints tuples = indices.to_ints();
  const std::size_t length = bounds.size();
  if (tuples.empty()) return std::nullopt;
  Box box;
  for (std::size_t i = 0; i < length; ++i) {
    const std::int64_t last = tuples[tuples.size() - length + i];
    if (tuples[i] < 0 || last < tuples[i] || last >= bounds[i].least()) return std::nullopt;
    box.starts.push_back(tuples[i]);
    box.extents.push_back(last - tuples[i] + 1);
  }
  if (element_count(box.extents) * std::ssize(bounds) != std::ssize(tuples)) return std::nullopt;
  Ints expected = box.starts;
  for (std::size_t at = 0; at < tuples.size(); at += length) {
    if (!std::equal(expected.begin(), expected.end(), &tuples[at])) return std::nullopt;
    for (std::size_t i = length; i-- > 0;) {
      if (++expected[i] < box.starts[i] + box.extents[i]) break;
      expected[i] = box.starts[i];
    }
  }
  return box;
}

Operand replace_box(const Operand& data, const Box& box, const Operand& updates, int axis = 0) {
  if (axis == std::ssize(box.starts)) return updates;
  const std::int64_t start = box.starts[static_cast<std::size_t>(axis)];
  const Extent end = start + updates.extent(axis);
  Operands parts;
  if (start > 0) parts.push_back(data.slice(axis, 0, start));
  parts.push_back(replace_box(data.slice(axis, start, end - start), box, updates, axis + 1));
  if (end != data.extent(axis)) parts.push_back(data.slice(axis, end, data.extent(axis) - end));
  return concat(parts, axis);
}

}  // namespace

Operand gather_nd(const Operand& data, const Operand& indices, std::int64_t batch_axes) {
  if (batch_axes < 0 || batch_axes >= indices.rank()) {
    fail(Fault::invalid_model, "indices of rank {} cannot have {} batch axes", indices.rank(), batch_axes);
  }
  const auto first = static_cast<int>(batch_axes);
  const int end = first + tuple_length(data, indices, first);
  const Operand positions = flatten_tuples(indices, data.extents(first, end));
  const Operand table = data.reshape_axes(first, end, {data.count(first, end)});
  if (first == 0) return table.gather(positions, 0);

  const Extent width = data.count(end, data.rank());
  const Operand listed = positions.reshape_axes(first, positions.rank(), {positions.count(first, positions.rank()), 1});
  return table.reshape_axes(first + 1, table.rank(), {width})
      .gather_elements(listed.broadcast({width}), first)
      .reshape_axes(first + 1, first + 2, data.extents(end, data.rank()))
      .reshape_axes(first, first + 1, positions.extents(first, positions.rank()));
}

Operand scatter_nd(const Operand& data, const Operand& indices, const Operand& updates, Function combine) {
  const int length = tuple_length(data, indices, 0);
  const Shape bounds = data.extents(0, length);
  const int listing_axes = indices.rank() - 1;
  if (!std::ranges::equal(updates.extents(0, listing_axes), indices.extents(0, listing_axes),
                          std::not_fn(never_equal)) ||
      !std::ranges::equal(updates.extents(listing_axes, updates.rank()), data.extents(length, data.rank()),
                          std::not_fn(never_equal))) {
    fail(Fault::invalid_model, "updates of shape {} do not fit indices {} and data {}", to_string(updates.shape()),
         to_string(indices.shape()), to_string(data.shape()));
  }
  if (const Tensor* known = indices.find_constant(); known && combine == Function::copy) {
    if (const std::optional<Box> box = find_box(*known, bounds)) {
      return replace_box(data, *box, updates.reshape_axes(0, listing_axes, box->extents));
    }
  }
  if (length == 1 && listing_axes == 1) {  // The data keep their axes, so that they need not move.
    const Operand positions = flatten_tuples(indices, bounds).along(0, data.rank());
    Shape shape = data.shape();
    shape[0] = positions.extent(0);
    return data.sibling(data.builder().scatter(data, positions.broadcast(shape), updates.reshape(shape), 0, combine));
  }
  const Shape listed{indices.count(0, listing_axes), data.count(length, data.rank())};
  const Operand positions = flatten_tuples(indices, bounds).reshape({listed[0], 1}).broadcast(listed);
  const Operand table = data.reshape({data.count(0, length), listed[1]});
  return data.sibling(data.builder().scatter(table, positions, updates.reshape(listed), 0, combine))
      .reshape(data.shape());
}

Operand one_hot(const Operand& indices, const Extent& depth, std::int64_t axis) {
  const Operand column = indices.unsqueeze({axis});
  return equal(column, iota(indices.builder(), depth, indices.type()).along(axis, column.rank()));
}

Operand triangle(const Operand& x, const Operand& diagonal, bool upper) {
  const Operand rows = iota(x.builder(), x.extent(-2)).unsqueeze({1});
  const Operand offsets = iota(x.builder(), x.extent(-1)) - rows;
  return select(upper ? less_equal(diagonal, offsets) : less_equal(offsets, diagonal), x, 0);
}

Operand accumulate(Reduction reduction, const Operand& x, std::int64_t axis, bool exclusive, bool reverse) {
  if (reverse) return accumulate(reduction, x.reverse(axis), axis, exclusive, false).reverse(axis);
  const Operand running = x.sibling(x.builder().accumulate(reduction, x, axis));
  if (!exclusive) return running;
  return running.pad_axis(axis, 1, 0, reduction == Reduction::product ? 1 : 0).slice(axis, 0, x.extent(axis));
}

}  // namespace jink::graph
