// Padding along time. What is put in front of a stream is read by its first windows, and what is put behind never
// comes.
#include <algorithm>

#include "engine/cook/graph/op_extents.hpp"
#include "engine/cook/optimize/stream/streamer.hpp"

namespace jink::optimize {

using namespace graph;  // NOLINT(google-build-using-namespace)

Stream Streamer::padded(const Stream& x, std::int64_t before, double value) {
  if (before == 0) return x;
  Stream y = x.front ? timeline_->settled(x) : x;
  if (value == 0) {  // A fresh history is zeros, so they only move the source's first element.
    y = timeline_->filled_before(y, y.delay, 0);
  } else {
    Shape shape = builder_.shape(y.block);
    shape[y.axis] = 1;
    y.front = {.values = Operand(builder_, y.block).scalar(value).broadcast(shape), .count = before};
  }
  y.delay -= before;
  return y;
}

void Streamer::along_time(const Pad& op, const Node& node, const Stream& x) {
  Extents before = op.before, after = op.after;
  before[x.axis] = after[x.axis] = 0;
  const bool pads_others = before != Extents(before.size()) || after != Extents(after.size());
  Stream y = pads_others && (op.value != 0 || x.front) ? timeline_->settled(x) : x;
  y.block = builder_.pad(y.block, copier_.copy_of(before), copier_.copy_of(after), op.value);
  set(node.outputs[0], padded(y, steady(op.before[x.axis]), op.value));
}

void Streamer::cut_end(const Slice& op, const Node& node, const Stream& x) {
  if (grows(op.starts[x.axis])) {
    ends_[node.outputs[0]] = {.cut = &node};
    return;
  }
  const Extent &start = op.starts[x.axis], &count = op.shape[x.axis];
  expect(start.is_fixed() && count.is_fixed());
  const std::int64_t last = maximum(start, start + (count - 1) * op.steps[x.axis]);
  const Stream source = timeline_->settled(x);
  copier_.add_as(node, copier_.copy_of(node.op), {timeline_->first_elements(source, last + 1)});
  ends_[node.outputs[0]] = {.cut = &node, .source = source, .last = source.delay + last};
}

bool Streamer::follow_ends(const Node& node) {
  std::optional<End> end;
  if (const auto* check = std::get_if<ValidIndices>(&node.op); check && has_time(check->extent)) {
    ends_[node.outputs[0]] = {.cut = &node};  // To compare them with the signal's length takes its end.
    return true;
  }
  for (const Value input : node.inputs) {
    if (!ends_.contains(input)) continue;
    const End& own = ends_.at(input);
    if (end && end->source && own.source) expect(end->source->keeps_pace_with(*own.source));
    if (!end || !own.source || (end->source && own.last > end->last)) end = own;
  }
  if (!end) return false;
  const bool reads_stream = std::ranges::any_of(node.inputs, [&](Value x) { return streams_.contains(x); });
  const bool is_loop = std::holds_alternative<RepeatBegin>(node.op) || std::holds_alternative<RepeatEnd>(node.op);
  if (reads_stream || is_loop || defined_length(node.op)) refuse(end->cut);
  for (const Value output : node.outputs) ends_[output] = *end;
  return !end->source;
}

void Streamer::visit_join(const Node& node) {
  const auto signal = std::ranges::find_if(node.inputs, [&](Value part) { return streams_.contains(part); });
  const Stream x = streams_.at(*signal);
  const auto is_short = [&](Value part) { return !grows(source_[part].shape[x.axis]); };
  expect(loops_.empty() && x.runs == 1 && std::all_of(std::next(signal), node.inputs.end(), is_short));
  const std::span<const Value> front(node.inputs.begin(), signal);
  if (front.empty()) return set(node.outputs[0], x);

  Values parts;
  std::int64_t known_at = 0;
  for (const Value part : front) {
    expect(!time_axis(part));
    if (const auto end = ends_.find(part); end != ends_.end()) {
      if (!end->second.source || !end->second.source->keeps_pace_with(x)) refuse(end->second.cut);
      known_at = std::max(known_at, end->second.last);
    }
    parts.push_back(copier_.copy_of(part));
  }
  const Operand values(builder_, builder_.concat(parts, x.axis));
  const std::int64_t count = values.extent(x.axis);
  if (const Tensor* constant = values.find_constant()) {
    const std::vector<double> numbers = constant->to_doubles();
    if (std::ranges::count(numbers, numbers[0]) == std::ssize(numbers))
      return set(node.outputs[0], padded(x, count, numbers[0]));
  }
  Stream y = x.front ? timeline_->settled(x) : x;
  y.front = {.values = values, .count = count, .known_at = known_at};
  y.delay -= count;
  set(node.outputs[0], y);
}

}  // namespace jink::optimize
