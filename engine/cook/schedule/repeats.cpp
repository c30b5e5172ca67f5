// Loops. A scanned or emitted value is a view that moves with the iteration. So is a small carried one: it keeps its
// whole history, each iteration reading one slot and writing the next, which spares the loop a copy.
#include <algorithm>

#include "engine/cook/schedule/scheduler.hpp"

namespace jink::graph {
namespace {

constexpr std::int64_t most_history_elements = 64 << 10;

// A slice along axis 0, as each iteration sees it.
View per_iteration(const View& view) {
  Order rest = natural_order(view.rank());
  rest.erase(rest.begin());
  View slice = view.pick(rest);
  slice.iteration_stride = view.strides[0];
  return slice;
}

// The inverse: what all the iterations saw.
View stacked(View slice, const Extent& count) {
  slice.shape.insert(slice.shape.begin(), count);
  slice.strides.insert(slice.strides.begin(), count != 1 ? slice.iteration_stride : Extent(0));
  slice.iteration_stride = 0;
  return slice;
}

View at_iteration(View view, const Extent& iteration) {
  view.offset += iteration * std::exchange(view.iteration_stride, 0);
  return view;
}

// A place for each of `count` iterations.
View allocate_slots(Draft& draft, const ValueInfo& info, const Extent& count, const Order& order) {
  const Extent size = element_count(info.shape);
  View slot = View::dense(draft.allocate(info.type, {count, size}, {0, 1}).buffer, info.type, info.shape, order);
  slot.iteration_stride = count != 1 ? size : Extent(0);
  return slot;
}

const Node& end_of(const Node& begin) {
  const Node* node = &begin;
  for (int depth = 1; depth > 0;) {
    ++node;
    depth += static_cast<int>(std::holds_alternative<RepeatBegin>(node->op)) -
             static_cast<int>(std::holds_alternative<RepeatEnd>(node->op));
  }
  return *node;
}

}  // namespace

void Scheduler::emit(const RepeatBegin& op, const Node& node) {
  const Node& end = end_of(node);
  OpenRepeat repeat;
  // An operand moves with the innermost repeat only, so what moves with an outer one is copied to a fixed place.
  for (const Node* inner = &node; !repeats_.empty() && inner <= &end; ++inner) {
    for (const Value input : inner->inputs) {
      if (!placement_.has_view(input) || view(input).iteration_stride == 0) continue;
      repeat.outer_views.emplace_back(input, view(input));
      placement_.set_view(input, draft_.rearrange(view(input), view(input).order()));
    }
  }
  const auto carried = static_cast<std::size_t>(op.carried);
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const View input = view(node.inputs[i]);
    if (i >= carried) {
      placement_.set_view(node.outputs[i], per_iteration(input));
      continue;
    }
    const bool keeps_history = !op.exit && most_elements(input.shape) <= most_history_elements / op.count.most();
    View slot = allocate_slots(draft_, graph_[node.inputs[i]], keeps_history ? op.count + 1 : Extent(1),
                               natural_order(input.rank()));
    draft_.copy(at_iteration(slot, 0), input);
    placement_.set_view(node.outputs[i], slot);
    slot.offset += slot.iteration_stride;
    if (keeps_history) placement_.offer(end.inputs[i], slot);
    repeat.next.push_back(std::move(slot));
  }
  for (std::size_t i = carried; i < end.inputs.size(); ++i) {
    const ValueInfo& emitted = graph_[end.inputs[i]];
    repeat.next.push_back(allocate_slots(draft_, emitted, op.count, natural_order(emitted.shape.size())));
    if (!placement_.has_offer(end.inputs[i])) placement_.offer(end.inputs[i], repeat.next.back());
  }
  repeat.step = draft_.steps.size();
  if (op.exit) {
    const Repeat until_false{.count = op.count,
                             .passes = static_cast<std::uint32_t>(op.exit->passes.index),
                             .count_is_bound = op.exit->must_be_taken};
    draft_.emit(until_false, {repeat.next[0]});
  } else {
    draft_.emit(Repeat{.count = op.count}, {});
  }
  repeats_.push_back(std::move(repeat));
  ++draft_.depth;
}

void Scheduler::emit(const RepeatEnd& op, const Node& node) {
  const OpenRepeat repeat = std::move(repeats_.back());
  repeats_.pop_back();
  const auto carried = static_cast<std::size_t>(op.carried);
  const Extent passes = op.exit ? Extent(op.exit->passes) : op.count;
  for (std::size_t i = carried; i < node.inputs.size(); ++i) {
    const View emitted = view(node.inputs[i]);
    if (emitted.iteration_stride == 0) draft_.copy(repeat.next[i], emitted);
    placement_.set_view(node.outputs[i], stacked(emitted.iteration_stride == 0 ? repeat.next[i] : emitted, passes));
  }
  // A next value may be a view of a current one that is about to be overwritten.
  std::vector<View> values;
  for (std::size_t i = 0; i < carried; ++i) {
    const View value = view(node.inputs[i]);
    const bool is_overwritten = std::ranges::any_of(
        repeat.next, [&](const View& slot) { return slot.buffer == value.buffer && slot.iteration_stride == 0; });
    values.push_back(is_overwritten && value != repeat.next[i] ? draft_.rearrange(value, value.order()) : value);
  }
  for (std::size_t i = 0; i < carried; ++i) {
    draft_.copy(repeat.next[i], values[i]);
    placement_.set_view(node.outputs[i], at_iteration(repeat.next[i], op.count - 1));
  }
  --draft_.depth;
  draft_.end_region(repeat.step);
  for (const auto& [value, outer] : repeat.outer_views) placement_.set_view(value, outer);
}

}  // namespace jink::graph
