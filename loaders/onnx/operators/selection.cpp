// Operators that pick out as many things as the data decide.
#include <limits>

#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

Operand true_positions(const Operand& flags) { return flags.sibling(flags.builder().true_positions(flags)); }

Results non_zero(Call& call) {
  const Operand x = call.input(0);
  const Operand positions = true_positions(x.cast(Type::boolean));
  if (x.rank() == 0) return positions.unsqueeze({0}).slice(0, 0, 0);
  const Extents strides = graph::dense_strides(x.shape());
  Operands coordinates;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Operand lines = strides[axis] == 1 ? positions : positions / strides[axis];
    coordinates.push_back(axis == 0 ? lines : apply(Function::modulo, lines, x.extent(axis)));
  }
  return stack(coordinates, 0);
}

Results compress(Call& call) {
  const auto* given = call.find<std::int64_t>("axis");
  const Operand x = given ? call.input(0) : call.input(0).reshape({call.input(0).count()});
  const std::int64_t axis = given ? *given : 0;
  return x.gather(call.operand(call.builder().checked_indices(true_positions(call.input(1)), x.extent(axis))), axis);
}

// [n, n]: whether item i equals item j, and whether it sorts before it. `items` is [n, width].
std::pair<Operand, Operand> compare_pairs(const Operand& items) {
  const Operand a = items.unsqueeze({1}), b = items.unsqueeze({0});
  if (items.extent(1) == 1) return {equal(a, b).squeeze({2}), less(a, b).squeeze({2})};
  const auto first_where = [&](const Operand& holds) {
    return select(holds, iota(items.builder(), items.extent(1), Type::i32), items.extent(1))
        .reduce(Reduction::min, {2}, false);
  };
  const Operand same = equal(a, b).reduce(Reduction::min, {2}, false);
  const Operand first_greater = first_where(less(b, a));
  return {same, less(first_where(less(a, b)), first_greater)};
}

// Compares every pair of items, which suits the short lists of ids that models pass to it.
Results unique(Call& call) {
  const auto* given = call.find<std::int64_t>("axis");
  const Operand x = given ? call.input(0) : call.input(0).reshape({call.input(0).count()});
  const int axis = x.axis(given ? *given : 0);
  const Extent count = x.extent(axis);
  const Operand items = x.move_axis(axis, 0);
  const auto [same, before] = compare_pairs(items.reshape({count, items.count(1, items.rank())}));
  const Operand own = iota(call.builder(), count);
  const Operand first_copy = minimum(select(same, own, count).reduce(Reduction::min, {1}, false), own);
  const Operand is_first = equal(first_copy, own);

  // An item's place in the result is the number of first copies that come before it.
  const Operand precedes = call.flag("sorted", true) ? before : less(own.unsqueeze({1}), first_copy);
  const Operand places = both(precedes, is_first.unsqueeze({1})).cast(Type::i64).reduce(Reduction::sum, {0}, false);
  const Operand firsts = true_positions(is_first);
  const Operand chosen = call.operand(call.builder().scatter(firsts, places.gather(firsts, 0), firsts, 0));
  const Operand copies = same.cast(Type::i64).reduce(Reduction::sum, {1}, false);
  return {x.gather(chosen, axis), chosen, places, copies.gather(chosen, 0)};
}

Results non_max_suppression(Call& call) {
  graph::Builder& builder = call.builder();
  const Operand scores = with_rank(call.input(1), 3, "the scores");
  const Operand given = with_rank(call.input(0), 3, "the boxes");
  const Operand boxes =
      call.operand(builder.with_extent(builder.with_extent(given, 0, scores.extent(0)), 1, scores.extent(2)));
  const auto setting = [&](std::size_t index, Type type, double fallback) {
    const std::optional<Operand> input = call.optional_input(index);
    return input && input->count() != 0 ? input->reshape({}) : call.constant(Tensor::scalar(type, fallback));
  };
  const Operand per_class = setting(2, Type::i64, 0);
  const std::optional<Extents> known = builder.find_extents(per_class);
  const Extent most =
      scores.count(0, 2) * (known ? minimum(maximum(known->front(), 0), scores.extent(2)) : scores.extent(2));
  const graph::Suppress op{.most = most, .centered = call.flag("center_point_box")};
  if (most == 0) return per_class.broadcast({0, 3});
  const graph::Values found = builder.add(op, {boxes, scores, per_class, setting(3, Type::f32, 0),
                                               setting(4, Type::f32, -std::numeric_limits<double>::infinity())});
  const Operand count = minimum(maximum(call.operand(found[1]), 0), most);  // Of no boxes, nothing is written.
  return call.operand(found[0]).slice(0, 0, builder.new_length(count, "the count", most.most()));
}

constexpr Operator selection_table[] = {
    {"Compress", 9, compress},
    {"NonMaxSuppression", 10, non_max_suppression},
    {"NonZero", 9, non_zero},
    {"Unique", 11, unique, "Its time and memory grow with the square of the number of items."},
};

}  // namespace

Family selection_operators() { return selection_table; }

}  // namespace jink::onnx
