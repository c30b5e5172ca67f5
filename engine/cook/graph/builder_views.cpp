// The builder's conveniences that move elements without computing on them.
#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/cook/graph/builder_state.hpp"
#include "engine/cook/graph/infer.hpp"

namespace jink::graph {
namespace {

Slice whole(const Shape& shape) { return {Ints(shape.size(), 0), Ints(shape.size(), 1), shape}; }

bool all_zero(const Extents& amounts) { return std::ranges::count(amounts, Extent(0)) == std::ssize(amounts); }

// What -1 stands for. [N, T] may become [-1, T / 2, 2], which is meant for a T that the division leaves nothing of. So
// where the forms do not divide, two such sizes are tried. The reshape's condition then holds the run to the result.
Extent open_extent(const Extent& count, const Extent& rest) {
  if (rest.is_fixed() || exact_quotient(count, rest)) return count / rest;
  const auto quotient_at = [&](std::int64_t size) {
    const auto sized = [&](const Length& length) {
      return mentions(rest, length.index) ? Extent(size) : Extent(length);
    };
    return exact_quotient(substitute(count, sized), substitute(rest, sized));
  };
  constexpr std::int64_t round_size = 20'160;  // 64 * 9 * 5 * 7
  const std::optional<Extent> quotient = lengths_in(rest).size() <= 3 ? quotient_at(round_size) : std::nullopt;
  return quotient && quotient == quotient_at(2 * round_size) ? *quotient : count / rest;
}

}  // namespace

Value Builder::reshape(Value x, Shape shape) {
  if (shape == this->shape(x)) return x;
  const Extent count = element_count(this->shape(x));
  const auto refuse = [&] {
    fail(Fault::invalid_model, "cannot reshape {} to {}", to_string(this->shape(x)), to_string(shape));
  };
  if (const auto open = std::ranges::find(shape, Extent(-1)); open != shape.end()) {
    *open = 1;
    const Extent rest = element_count(shape);
    *open = -1;
    if (rest == 0 || (count.is_fixed() && rest.is_fixed() && count % rest != 0)) refuse();
    *open = open_extent(count, rest);
  }
  if (const Extent other = element_count(shape); other != count) {
    if (never_equal(other, count)) refuse();
    require_equal(count, other, fmt::format("it reshapes {} to {}", to_string(this->shape(x)), to_string(shape)));
  }
  return shape == this->shape(x) ? x : add(Reshape{std::move(shape)}, {x})[0];
}

Value Builder::transpose(Value x, Ints order) {
  for (std::int64_t& each : order) each = axis(x, each);
  const bool ascends = std::ranges::adjacent_find(order, std::greater_equal{}) == order.end();
  return ascends && std::ssize(order) == rank(x) ? x : add(Transpose{std::move(order)}, {x})[0];
}

Value Builder::move_axis(Value x, std::int64_t from, std::int64_t to) {
  Ints order(shape(x).size());
  std::iota(order.begin(), order.end(), 0);
  const int source = axis(x, from), target = axis(x, to);
  order.erase(order.begin() + source);
  order.insert(order.begin() + target, source);
  return transpose(x, std::move(order));
}

Value Builder::squeeze(Value x, std::span<const std::int64_t> axes) {
  Shape target = shape(x);
  for (const std::int64_t each : axes) {
    Extent& extent = target[axis(x, each)];
    if (extent == -1) continue;
    if (never_equal(extent, 1)) fail(Fault::invalid_model, "cannot squeeze axis {} of {}", each, to_string(shape(x)));
    require_equal(extent, 1, "it squeezes that axis");
    extent = -1;
  }
  std::erase(target, -1);
  return reshape(x, std::move(target));
}

Value Builder::unsqueeze(Value x, std::span<const std::int64_t> axes) {
  const std::int64_t count = rank(x) + std::ssize(axes);
  Shape target(count, 0);
  for (const std::int64_t each : axes) {
    if (each < -count || each >= count || std::exchange(target[each < 0 ? each + count : each], 1) != 0) {
      fail(Fault::invalid_model, "cannot insert the axes {} into {}", to_string(axes), to_string(shape(x)));
    }
  }
  auto next = shape(x).begin();
  for (Extent& extent : target) extent = extent == 1 ? extent : *next++;
  return reshape(x, std::move(target));
}

Value Builder::slice(Value x, std::int64_t axis, const Extent& start, const Extent& count, std::int64_t step) {
  const int index = this->axis(x, axis);
  if (start == 0 && step == 1 && count == shape(x)[index]) return x;
  Slice op = whole(shape(x));
  op.starts[index] = start;
  op.steps[index] = count.most() > 1 || step == 0 ? step : 1;
  op.shape[index] = count;
  return add(std::move(op), {x})[0];
}

Value Builder::reverse(Value x, std::int64_t axis) {
  const Extent extent = shape(x)[this->axis(x, axis)];
  return slice(x, axis, extent - 1, extent, -1);
}

Value Builder::broadcast(Value x, const Shape& shape) {
  x = with_rank(x, shape.size());
  Shape wanted = shape;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Extent& own = this->shape(x)[this->shape(x).size() - wanted.size() + i];
    if (own == 1 || wanted[i] == 1 || own == wanted[i] || never_equal(own, wanted[i])) continue;
    require_equal(own, wanted[i], "it expands one to the other");
    wanted[i] = own;
  }
  Shape target = broadcast_shapes(this->shape(x), wanted);
  if (this->shape(x) == target) return x;
  return add(Broadcast{std::move(target)}, {x})[0];
}

Value Builder::with_rank(Value x, std::size_t rank) {
  if (shape(x).size() >= rank) return x;
  Shape target(rank - shape(x).size(), 1);
  target.insert(target.end(), shape(x).begin(), shape(x).end());
  return reshape(x, std::move(target));
}

Value Builder::concat(const Values& parts, std::int64_t axis) {
  if (parts.empty()) fail(Fault::invalid_model, "there is nothing to concatenate");
  const int index = this->axis(parts[0], axis);
  return parts.size() == 1 ? parts[0] : add_agreeing(Concat{index}, parts)[0];
}

Value Builder::pad(Value x, const Extents& before, const Extents& after, double value) {
  if (std::ssize(before) != rank(x) || std::ssize(after) != rank(x)) {
    fail(Fault::invalid_model, "cannot pad {} by {} and {}", to_string(shape(x)), to_string(before), to_string(after));
  }
  Pad op{before, after, value};
  for (int index = 0; index < rank(x); ++index) {
    check_range(before[index], -max_extent, "the padding");
    check_range(after[index], -max_extent, "the padding");
    const Extent extent = shape(x)[index], result = extent + before[index] + after[index];
    if (before[index].least() >= 0 && after[index].least() >= 0) continue;
    if (result.most() < 0) {
      fail(Fault::invalid_model, "cannot crop more than all of axis {} of {}", index, to_string(shape(x)));
    }
    require_at_most(0, result, "it cannot crop more than all of an axis");
    const Extent start = maximum(-before[index], 0);
    const Extent kept = maximum(minimum(extent, extent + after[index]) - start, 0);
    x = slice(x, index, start, kept);
    op.before[index] = minimum(maximum(before[index], 0), result);
    op.after[index] = result - kept - op.before[index];
  }
  return all_zero(op.before) && all_zero(op.after) ? x : add(std::move(op), {x})[0];
}

Value Builder::gather(Value data, Value indices, std::int64_t axis) {
  return add(Gather{this->axis(data, axis)}, {data, indices})[0];
}

Value Builder::gather_elements(Value data, Value indices, std::int64_t axis) {
  return add(GatherElements{this->axis(data, axis)}, {data, indices})[0];
}

Value Builder::scatter(Value data, Value indices, Value updates, std::int64_t axis, Function combine) {
  const int along = this->axis(data, axis);
  const Node* node = state_->producer(data);
  const auto* turned = node ? std::get_if<Transpose>(&node->op) : nullptr;
  if (!turned || rank(indices) != rank(data) || rank(updates) != rank(data))
    return add_agreeing(Scatter{along, combine}, {data, indices, updates})[0];
  // Exporters move the indexed axis to the front, and back again. Without that, a cache is written where it lies.
  Ints back(turned->order.size());
  for (std::int64_t i = 0; i < std::ssize(back); ++i) back[turned->order[i]] = i;
  indices = transpose(indices, back);
  updates = transpose(updates, back);
  return transpose(scatter(node->inputs[0], indices, updates, turned->order[along], combine), turned->order);
}

}  // namespace jink::graph
