// The nodes that work along time, and read their input's history: windows, crops, reshapes and running sums.
#include <algorithm>
#include <numeric>

#include "engine/cook/optimize/stream/streamer.hpp"

namespace jink::optimize {

using namespace graph;  // NOLINT(google-build-using-namespace)

void Streamer::visit_along_time(const Node& node, const Stream& x) {
  expect((loops_.empty() && x.runs == 1) || std::holds_alternative<Reshape>(node.op));
  std::visit(
      [&](const auto& op) {
        if constexpr (requires { along_time(op, node, x); }) {
          along_time(op, node, x);
        } else {
          refuse(&node);
        }
      },
      node.op);
}

// The stream of a window's results. Its block is still the input, from the first window's start to the last one's
// end.
Stream Streamer::windows_of(const Stream& x, std::int64_t span, std::int64_t stride) {
  Stream y = x.slower(stride);
  const std::int64_t needed = std::max(span + x.delay, x.front ? x.front->known_at + 1 : 0);
  y.delay = std::max<std::int64_t>(divide_up(Extent(needed), stride) - 1, 0);
  y.block = timeline_->read(x, (y.start - y.delay) * stride + x.delay, maximum((y.count() - 1) * stride + span, 0));
  return y;
}

void Streamer::slide(const Node& node, Stream y) {
  Values inputs{y.block};
  for (const Value other : std::span(node.inputs).subspan(1)) inputs.push_back(copier_.copy_of(other));
  y.block = builder_.slice(builder_.add(node.op, inputs)[0], y.axis, 0, y.count());
  set(node.outputs[0], y);
}

void Streamer::along_time(const Conv& op, const Node& node, const Stream& x) {
  expect(x.axis >= 2);
  const std::int64_t taps = source_[node.inputs[1]].shape[x.axis];
  slide(node, windows_of(x, (taps - 1) * op.dilations[x.axis - 2] + 1, op.strides[x.axis - 2]));
}

void Streamer::along_time(const Pool& op, const Node& node, const Stream& x) {
  slide(node, windows_of(x, (op.window[x.axis] - 1) * op.dilations[x.axis] + 1, op.strides[x.axis]));
}

// An element is not given before the signal is long enough for the source to have it.
void Streamer::along_time(const Slice& op, const Node& node, const Stream& x) {
  if (!grows(op.shape[x.axis])) return cut_end(op, node, x);
  const std::int64_t step = op.steps[x.axis];
  expect(step > 0);
  Stream y = x.front ? timeline_->settled(x) : x;
  y.delay += steady(op.starts[x.axis]);
  if (step > 1) y = windows_of(y, 1, step);
  Slice rest = std::get<Slice>(on_blocks(node, y.count()));
  rest.starts[x.axis] = 0;
  y.block = builder_.add(rest, {y.block})[0];
  const auto shortfall = [&](std::int64_t signal) {
    return signal / y.rate_below * y.rate_above - at_length(op.shape[x.axis], signal);
  };
  expect(long_signal_ % y.rate_below != 0 || shortfall(long_signal_) == shortfall(2 * long_signal_));
  const bool waits = long_signal_ % y.rate_below == 0 && shortfall(long_signal_) > y.delay;
  set(node.outputs[0], waits ? timeline_->delayed(y, shortfall(long_signal_), y) : y);
}

// Time may merge with the axes after it, and split again. Merged with those before it, each time stays on its own.
void Streamer::along_time(const Reshape& op, const Node& node, const Stream& x) {
  const std::optional<int> axis = time_axis(node.outputs[0]);
  expect(axis.has_value());
  const std::span<const Extent> from = source_[node.inputs[0]].shape, to = op.shape;
  const Extent outer = element_count(from.first(x.axis)) * x.runs;
  const Extent inner = element_count(from.subspan(x.axis + 1)), new_inner = element_count(to.subspan(*axis + 1));
  const std::optional<Extent> runs = exact_quotient(outer, element_count(to.first(*axis)));
  expect(runs && runs->is_fixed());
  Stream y = *runs > 1 || (x.front && inner != new_inner) ? timeline_->settled(x) : x;
  if (inner != new_inner) {
    expect(loops_.empty());
    const std::int64_t common = std::gcd(std::int64_t{inner}, std::int64_t{new_inner}), group = new_inner / common;
    y = y.faster(inner / common);
    y.block = builder_.reshape(y.block, {copier_.copy_of(outer), y.count(), common});
    y.axis = 1;
    if (group > 1) y = windows_of(y, group, group);
  }
  y.runs = *runs;
  y.block = builder_.add(Reshape{block_shape(node.outputs[0], y.count() * y.runs)}, {y.block})[0];
  if (y.front) {
    y.front->values =
        builder_.reshape(y.front->values, block_shape(node.outputs[0], builder_.shape(y.front->values)[x.axis]));
  }
  y.axis = *axis;
  set(node.outputs[0], y);
}

// Indices of the form step * count + offsets, where the count is along time and the offsets are constants.
std::optional<Streamer::Frames> Streamer::frames_of(Value indices) const {
  const Node* node = producers_[index_of(indices)];
  if (!node || !time_axis(indices)) return std::nullopt;
  if (std::holds_alternative<Iota>(node->op)) return Frames{.offsets = Tensor::scalar(Type::i64, 0)};
  if (std::holds_alternative<ValidIndices>(node->op)) return frames_of(node->inputs[0]);
  const bool adds = node->op == Op{Elementwise{Function::add}};
  const bool reshapes = std::holds_alternative<Reshape>(node->op);
  if (!adds && !reshapes && node->op != Op{Elementwise{Function::multiply}}) return std::nullopt;
  const std::size_t varying = time_axis(node->inputs[0]) ? 0 : 1;
  std::optional<Frames> frames = frames_of(node->inputs[varying]);
  if (!frames || frames->offsets.count() != 1) return std::nullopt;
  if (reshapes) {
    const Shape& shape = source_[indices].shape;
    frames->offsets = frames->offsets.reshaped({});
    return element_count(shape) == shape[time_axis(indices).value()] ? frames : std::nullopt;
  }

  const std::optional<Tensor>& constant = source_[node->inputs[1 - varying]].constant;
  if (!constant || (!adds && constant->count() != 1)) return std::nullopt;
  Ints numbers = constant->to_ints();
  const std::int64_t offset = frames->offsets.to_ints()[0];
  constexpr std::int64_t furthest = 1 << 24;
  const auto [least, most] = std::ranges::minmax(numbers);
  if (least < (adds ? 0 : 1) || std::max({most, offset, frames->step}) > furthest) return std::nullopt;
  if (!adds) frames->step *= numbers[0];
  for (std::int64_t& number : numbers) number = adds ? number + offset : number * offset;
  frames->offsets = Tensor::from_ints(constant->shape(), numbers);
  return frames;
}

// PyTorch's `unfold` cuts a signal into frames by a gather.
bool Streamer::take_frames(const Node& node) {
  const auto* gather = std::get_if<Gather>(&node.op);
  const Stream* x = gather ? find_stream(node.inputs[0]) : nullptr;
  const std::optional<Frames> frames = x && x->axis == gather->axis ? frames_of(node.inputs[1]) : std::nullopt;
  if (!frames) return false;
  const int axis = time_axis(node.inputs[1]).value();
  Stream y = windows_of(*x, std::ranges::max(frames->offsets.to_ints()) + 1, frames->step);
  const Stream pace = pace_of(node.inputs[1]);
  expect(x->runs == 1 && y.rate_above == pace.rate_above && y.rate_below == pace.rate_below);
  const Operand starts = (iota(builder_, y.count()) * Extent(frames->step))
                             .along(axis, static_cast<int>(source_[node.inputs[1]].shape.size()));
  y.block = builder_.gather(y.block, starts + starts.sibling(builder_.constant(frames->offsets)), x->axis);
  y.axis += axis;
  set(node.outputs[0], y);
  return true;
}

// The total so far goes in front of the block, so the order of the sum is the whole signal's.
void Streamer::along_time(const Accumulate& op, const Node& node, const Stream& x) {
  const double identity = op.reduction == Reduction::sum ? 0 : 1;
  Stream y = timeline_->settled(x);
  y = timeline_->filled_before(y, y.delay, identity);
  const Operand kept(builder_, kept_.add(builder_.type(y.block), block_shape(node.inputs[0], 1)));
  const Operand total = identity == 0 ? kept : select(equal(timeline_->position_so_far(y), 0), identity, kept);
  const Value running = builder_.add(op, {builder_.concat({total, y.block}, x.axis)})[0];
  kept_.set_next(kept, builder_.slice(running, x.axis, y.count(), 1));
  y.block = builder_.slice(running, x.axis, 1, y.count());
  set(node.outputs[0], y);
}

}  // namespace jink::optimize
