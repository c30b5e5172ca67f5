// Walks the whole signal's graph, and builds each node again on blocks. timeline.hpp explains streams and delays.
//
// A window reads its input's history, a recurrent layer keeps its state, and where two streams meet, the earlier waits.
#include "engine/cook/optimize/stream/signal.hpp"

#include <algorithm>
#include <numeric>

#include "engine/cook/graph/graphviz.hpp"
#include "engine/cook/graph/op_extents.hpp"
#include "engine/cook/import/row_axes.hpp"
#include "engine/cook/optimize/stream/timeline.hpp"

namespace jink::optimize {
namespace {

using namespace graph;  // NOLINT(google-build-using-namespace)

class Streamer {
 public:
  Streamer(const Graph& source, const Length& time, BlockSize block, const Limits& limits, const TimelineNeeds& needs)
      : source_(source),
        time_(time),
        copier_(source, limits, {time.index}),
        builder_(copier_.builder()),
        kept_(copier_),
        long_signal_(std::lcm(std::int64_t{1'612'800}, needs.stride)),
        is_summary_(source.values.size()) {
    const Extent extent =
        block.least == block.most
            ? Extent(block.least)
            : Extent(builder_.declare_length({.name = time.name, .least = block.least, .most = block.most}));
    copier_.replace(time.index, extent);
    for (const Port& input : source.inputs) copier_.copy_input(input);
    timeline_.emplace(builder_, kept_, extent, needs);
  }

  const TimelineNeeds& needs() const { return timeline_->needs(); }

  Streamed run() {
    Streamed result;
    for (const Port& input : source_.inputs) {
      const std::optional<int> axis = time_axis(input.value);
      if (axis && source_[input.value].shape[*axis] != Extent(time_))
        fail(Fault::unsupported, "--stream: input '{}' has another rate than '{}'", input.name, time_.name);
      if (axis) streams_.emplace(input.value, timeline_->input(copier_.copy_of(input.value), *axis));
      result.inputs.push_back({.axis = axis});
    }
    for (const Node& node : source_.nodes) {
      node_ = &node;
      builder_.set_name(node.name);
      visit(node);
    }
    std::vector<Port> outputs;
    for (const Port& output : source_.outputs) {
      if (const Stream* own = find_stream(output.value)) set(output.value, settled(*own));
      const Stream* stream = find_stream(output.value);
      if (!stream && time_axis(output.value))
        fail(Fault::unsupported, "--stream: output '{}' does not follow the signal", output.name);
      outputs.push_back({output.name, copier_.copy_of(output.value)});
      result.outputs.push_back(stream ? StreamedPort{stream->axis, stream->delay} : StreamedPort{});
    }
    for (const Condition& condition : source_.conditions) {
      if (!has_time(condition.left - condition.right)) copier_.copy_condition(condition);
    }
    timeline_->finish();
    result.graph = kept_.finish(std::move(outputs));
    return result;
  }

 private:
  void expect(bool holds) const {
    if (holds) return;
    const std::string what = node_ ? fmt::format("node '{}' ({})", node_->name, describe(node_->op)) : "an input";
    throw Error(Fault::unsupported,
                fmt::format("--stream: {} needs the whole of '{}', so it cannot run in blocks", what, time_.name))
        .at_node(node_ ? node_->name : "");
  }

  bool has_time(const Extent& extent) const { return mentions(extent, time_.index); }

  std::optional<int> time_axis(Value value) const {
    const Shape& shape = source_[value].shape;
    const auto is_time = [&](const Extent& extent) { return has_time(extent); };
    expect(std::ranges::count_if(shape, is_time) <= 1);
    const auto axis = std::ranges::find_if(shape, is_time);
    return axis == shape.end() ? std::nullopt : std::optional(static_cast<int>(axis - shape.begin()));
  }

  // An extent for a long signal that all the strides divide.
  std::int64_t at_length(const Extent& extent, std::int64_t signal) const {
    return substitute(extent, [&](const Length& length) { return length == time_ ? Extent(signal) : Extent(length); });
  }

  // A start or a padding, which must not move as such a signal grows.
  std::int64_t steady(const Extent& extent) const {
    expect(at_length(extent, long_signal_) == at_length(extent, 2 * long_signal_));
    return at_length(extent, long_signal_);
  }

  const Stream* find_stream(Value value) const { return streams_.contains(value) ? &streams_.at(value) : nullptr; }

  void set(Value value, const Stream& stream) {
    timeline_->note_rate(stream);
    streams_.insert_or_assign(value, stream);
    copier_.set(value, stream.block);
  }

  // Only a window or a crop can read padding at negative positions. For others it is moved to the start.
  Stream settled(const Stream& stream) { return stream.delay >= 0 ? stream : timeline_->delayed(stream, 0, stream); }

  // A source's shape with a block's extent for time.
  Shape block_shape(Value value, const Extent& count) const {
    Shape shape = source_[value].shape;
    for (Extent& extent : shape) extent = has_time(extent) ? count : copier_.copy_of(extent);
    return shape;
  }

  // The op on this run's blocks, or on a value that is the same at every time and has an extent of 1 for it.
  Op on_blocks(const Node& node, const Extent& count) const {
    Op op = node.op;
    const Shape shape = block_shape(node.outputs[0], count);
    for_each_extent(op, [&](Extent& extent) { extent = has_time(extent) ? Extent(0) : extent; });
    op = copier_.copy_of(std::move(op));
    std::visit(
        [&](auto& kind) {
          if constexpr (requires { kind.shape.is_fixed(); }) kind.shape = shape;
        },
        op);
    return op;
  }

  void visit(const Node& node) {
    const bool reads_stream = std::ranges::any_of(node.inputs, [&](Value x) { return find_stream(x) != nullptr; });
    const bool reads_summary = std::ranges::any_of(node.inputs, [&](Value x) { return is_summary_[index_of(x)]; });
    expect(!reads_stream || !reads_summary);
    for (const Value output : node.outputs) is_summary_[index_of(output)] = reads_summary;
    if (const auto* begin = std::get_if<RepeatBegin>(&node.op)) return begin_loop(*begin, node);
    if (const auto* end = std::get_if<RepeatEnd>(&node.op)) return end_loop(*end, node);
    if (!reads_stream) return visit_steady(node);

    const Stream* first = find_stream(node.inputs[0]);
    const bool only_first = first && std::ranges::none_of(std::span(node.inputs).subspan(1),
                                                          [&](Value x) { return time_axis(x).has_value(); });
    const auto* concat = std::get_if<Concat>(&node.op);
    if (concat && time_axis(node.outputs[0]) == concat->axis) return visit_join(node);
    if (!only_first || (!std::holds_alternative<Reshape>(node.op) && !works_along(node, first->axis)))
      return visit_pointwise(node);
    expect(loops_.empty() || std::holds_alternative<Reshape>(node.op));
    std::visit([&](const auto& op) { along_time(op, node, *first); }, node.op);
  }

  bool works_along(const Node& node, int axis) const {
    if (const auto* slice = std::get_if<Slice>(&node.op)) {
      return slice->starts[axis] != 0 || slice->steps[axis] != 1 ||
             slice->shape[axis] != source_[node.inputs[0]].shape[axis];
    }
    return !cook::output_axis(source_, node, 0, axis);
  }

  // A node that reads no stream may still stretch a value along time, as a zero state is.
  void visit_steady(const Node& node) {
    const bool has_time_axis = std::ranges::any_of(node.outputs, [&](Value x) { return time_axis(x).has_value(); });
    if (!has_time_axis) {
      for_each_extent(node.op, [&](const Extent& extent) { expect(!has_time(extent)); });
      expect(std::ranges::none_of(node.inputs, [&](Value x) { return time_axis(x).has_value(); }));
      return copier_.copy_node(node);
    }
    expect(!node.inputs.empty());
    Values inputs;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const std::optional<int> axis = time_axis(node.inputs[i]);
      expect(!axis || std::holds_alternative<Reshape>(node.op) || cook::output_axis(source_, node, i, *axis));
      inputs.push_back(copier_.copy_of(node.inputs[i]));
    }
    expect(!std::holds_alternative<Concat>(node.op) || std::get<Concat>(node.op).axis != time_axis(node.outputs[0]));
    copier_.add_as(node, on_blocks(node, 1), std::move(inputs));
  }

  // The common delay and positions of the streams among some values.
  Stream meeting_of(const Values& values) const {
    std::optional<Stream> common;
    for (const Value value : values) {
      const Stream* stream = find_stream(value);
      if (!stream) continue;
      if (!common) common = *stream;
      expect(stream->rate_above == common->rate_above && stream->rate_below == common->rate_below);
      common->delay = std::max({common->delay, stream->delay, std::int64_t{0}});
      common->start = minimum(common->start, stream->start);
      common->end = minimum(common->end, stream->end);
    }
    expect(common.has_value());
    return *common;
  }

  Value in_step(Value value, const Stream& common) {
    if (const Stream* stream = find_stream(value)) return timeline_->delayed(*stream, common.delay, common).block;
    return copier_.copy_of(value);
  }

  Value stretched_in_step(Value value, const Stream& common) {
    return builder_.broadcast(in_step(value, common), block_shape(value, common.count()));
  }

  void set_outputs(const Node& node, Stream common) {
    for (const Value output : node.outputs) {
      const std::optional<int> axis = time_axis(output);
      if (!axis) continue;
      common.block = copier_.copy_of(output);
      common.axis = *axis;
      set(output, common);
    }
  }

  void visit_pointwise(const Node& node) {
    const Stream common = meeting_of(node.inputs);
    const std::optional<int> axis = time_axis(node.outputs[0]);
    Values inputs;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const std::optional<int> own = time_axis(node.inputs[i]);
      expect(!own || (axis && cook::output_axis(source_, node, i, *own) == axis));
      inputs.push_back(std::holds_alternative<Elementwise>(node.op) ? in_step(node.inputs[i], common)
                                                                    : stretched_in_step(node.inputs[i], common));
    }
    if (const auto* check = std::get_if<ValidIndices>(&node.op)) {
      expect(!has_time(check->extent));
      Stream indices = common;
      indices.block = inputs[0];
      inputs[0] = timeline_->filled_before(indices, common.delay, 0).block;
    }
    copier_.add_as(node, on_blocks(node, common.count()), std::move(inputs));
    set_outputs(node, common);
  }

  // ---- Nodes that work along time ----

  template <class Other>
  void along_time(const Other& /*op*/, const Node& /*node*/, const Stream& /*x*/) {
    expect(false);
  }

  // The stream of a window's results. Its block is still the input, from the first window's start to the last one's
  // end.
  Stream windows_of(const Stream& x, std::int64_t span, std::int64_t stride) {
    Stream y = x.slower(stride);
    y.delay = std::max<std::int64_t>(divide_up(Extent(span + x.delay), stride) - 1, 0);
    y.block = timeline_->read(x, (y.start - y.delay) * stride + x.delay, maximum((y.count() - 1) * stride + span, 0));
    return y;
  }

  void slide(const Node& node, Stream y) {
    Values inputs{y.block};
    for (const Value other : std::span(node.inputs).subspan(1)) inputs.push_back(copier_.copy_of(other));
    y.block = builder_.slice(builder_.add(node.op, inputs)[0], y.axis, 0, y.count());
    set(node.outputs[0], y);
  }

  void along_time(const Conv& op, const Node& node, const Stream& x) {
    expect(x.axis >= 2);
    const std::int64_t taps = source_[node.inputs[1]].shape[x.axis];
    slide(node, windows_of(x, (taps - 1) * op.dilations[x.axis - 2] + 1, op.strides[x.axis - 2]));
  }

  void along_time(const Pool& op, const Node& node, const Stream& x) {
    slide(node, windows_of(x, (op.window[x.axis] - 1) * op.dilations[x.axis] + 1, op.strides[x.axis]));
  }

  // A fresh history is zeros, so padding with zeros only moves the source's first element.
  Stream padded(const Stream& x, std::int64_t before, double value) {
    if (before == 0) return x;
    Stream y = value == 0 ? timeline_->filled_before(x, x.delay, 0) : settled(x);
    if (value != 0) y = timeline_->filled_before(timeline_->delayed(y, y.delay + before, y), y.delay + before, value);
    y.delay -= before;
    return y;
  }

  // What is padded behind the signal never comes.
  void along_time(const Pad& op, const Node& node, const Stream& x) {
    Extents before = op.before, after = op.after;
    before[x.axis] = after[x.axis] = 0;
    Stream y = op.value == 0 ? x : settled(x);
    y.block = builder_.pad(y.block, copier_.copy_of(before), copier_.copy_of(after), op.value);
    set(node.outputs[0], padded(y, steady(op.before[x.axis]), op.value));
  }

  // Joining constants of one value to the ends of a stream is padding.
  void visit_join(const Node& node) {
    const auto signal = std::ranges::find_if(node.inputs, [&](Value part) { return find_stream(part) != nullptr; });
    expect(loops_.empty() &&
           std::ranges::count_if(node.inputs, [&](Value part) { return time_axis(part).has_value(); }) == 1);
    Stream y = *find_stream(*signal);
    for (auto part = signal; part != node.inputs.begin();) {
      const std::optional<Tensor>& constant = source_[*--part].constant;
      expect(constant.has_value());
      const std::vector<double> values = constant->to_doubles();
      expect(std::ranges::count(values, values[0]) == std::ssize(values));
      y = padded(y, constant->shape()[y.axis], values[0]);
    }
    set(node.outputs[0], y);
  }

  // An element is not given before the signal is long enough for the source to have it.
  void along_time(const Slice& op, const Node& node, const Stream& x) {
    const std::int64_t step = op.steps[x.axis];
    expect(step > 0 && has_time(op.shape[x.axis]));
    Stream y = x;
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

  // Time may merge with the axes after it, and split again.
  void along_time(const Reshape& op, const Node& node, const Stream& x) {
    const std::optional<int> axis = time_axis(node.outputs[0]);
    expect(axis.has_value());
    const std::span<const Extent> from = source_[node.inputs[0]].shape, to = op.shape;
    const Extent outer = element_count(from.first(x.axis));
    const Extent inner = element_count(from.subspan(x.axis + 1)), new_inner = element_count(to.subspan(*axis + 1));
    expect(outer == element_count(to.first(*axis)));
    Stream y = x;
    if (inner != new_inner) {
      expect(loops_.empty());
      const std::int64_t common = std::gcd(std::int64_t{inner}, std::int64_t{new_inner}), group = new_inner / common;
      y = x.faster(inner / common);
      y.block = builder_.reshape(x.block, {copier_.copy_of(outer), y.count(), common});
      y.axis = 1;
      if (group > 1) y = windows_of(y, group, group);
    }
    y.block = builder_.add(Reshape{block_shape(node.outputs[0], y.count())}, {y.block})[0];
    y.axis = *axis;
    set(node.outputs[0], y);
  }

  // The total so far goes in front of the block, so the order of the sum is the whole signal's.
  void along_time(const Accumulate& op, const Node& node, const Stream& x) {
    const double identity = op.reduction == Reduction::sum ? 0 : 1;
    Stream y = settled(x);
    y = timeline_->filled_before(y, y.delay, identity);
    const Operand kept(builder_, kept_.add(builder_.type(y.block), block_shape(node.inputs[0], 1)));
    const Operand total = identity == 0 ? kept : select(equal(timeline_->position_so_far(y), 0), identity, kept);
    const Value running = builder_.add(op, {builder_.concat({total, y.block}, x.axis)})[0];
    kept_.set_next(kept, builder_.slice(running, x.axis, y.count(), 1));
    y.block = builder_.slice(running, x.axis, 1, y.count());
    set(node.outputs[0], y);
  }

  // ---- Loops ----

  struct Loop {
    RepeatBegin begin;
    std::optional<Stream> pace;  // Of the streams that it takes, if any.
    bool is_over_time = false;
    Values kept;         // What a loop over time carries from run to run.
    Extent skipped = 0;  // The block's first positions, which are before the source's first element.
  };

  void begin_loop(const RepeatBegin& op, const Node& node) {
    Loop loop{.begin = std::get<RepeatBegin>(copier_.copy_of(node.op)), .is_over_time = has_time(op.count)};
    if (std::ranges::any_of(node.inputs, [&](Value x) { return time_axis(x).has_value(); }))
      loop.pace = meeting_of(node.inputs);
    Values inputs;
    for (const Value input : node.inputs)
      inputs.push_back(loop.pace ? stretched_in_step(input, *loop.pace) : copier_.copy_of(input));
    if (loop.is_over_time) keep_carried(loop, node, inputs);
    copier_.add_as(node, loop.begin, std::move(inputs));
    if (loop.pace) set_outputs(node, *loop.pace);
    loops_.push_back(std::move(loop));
  }

  void keep_carried(Loop& loop, const Node& node, Values& inputs) {
    expect(loop.pace && loops_.empty() && !loop.begin.exit);
    const Stream& pace = *loop.pace;
    const auto delay = static_cast<double>(pace.delay);
    if (pace.delay > 0) {
      const Operand early = minimum(maximum(delay - timeline_->position_so_far(pace), 0), pace.count());
      loop.skipped = builder_.new_length(early, "the wait", pace.count().most());
    }
    loop.begin.count = maximum(pace.count() - loop.skipped, 0);
    for (int i = 0; i < std::ssize(inputs); ++i) {
      expect(time_axis(node.inputs[i]) == (i < loop.begin.carried ? std::nullopt : std::optional(0)));
      if (i >= loop.begin.carried) {
        inputs[i] = builder_.slice(inputs[i], 0, loop.skipped, loop.begin.count);
        continue;
      }
      const Operand kept(builder_,
                         loop.kept.emplace_back(kept_.add(builder_.type(inputs[i]), builder_.shape(inputs[i]))));
      const Tensor* initial = builder_.find_constant(inputs[i]);
      const bool starts_at_zero =
          initial && std::ranges::count(initial->bytes(), std::byte{0}) == std::ssize(initial->bytes());
      inputs[i] = starts_at_zero
                      ? kept
                      : select(less_equal(timeline_->position_so_far(pace), delay), kept.sibling(inputs[i]), kept);
    }
  }

  void end_loop(const RepeatEnd& op, const Node& node) {
    const Loop loop = std::move(loops_.back());
    loops_.pop_back();
    Values inputs;
    for (const Value input : node.inputs) {
      const Stream* stream = find_stream(input);
      expect(!time_axis(input) || (loop.pace && !loop.is_over_time));
      expect(!stream || (stream->delay == loop.pace->delay && stream->start == loop.pace->start));
      inputs.push_back(time_axis(input) ? stretched_in_step(input, *loop.pace) : copier_.copy_of(input));
    }
    copier_.add_as(node, RepeatEnd{loop.begin.count, loop.begin.carried, loop.begin.exit}, std::move(inputs));
    for (int i = 0; loop.is_over_time && i < std::ssize(node.outputs); ++i) {
      const Operand result(builder_, copier_.copy_of(node.outputs[i]));
      if (i < op.carried) {
        kept_.set_next(loop.kept[i], result);
        is_summary_[index_of(node.outputs[i])] = true;
      } else {
        copier_.set(node.outputs[i], result.pad_axis(0, loop.skipped, 0).slice(0, 0, loop.pace->count()));
      }
    }
    if (loop.pace) set_outputs(node, *loop.pace);
  }

  const Graph& source_;
  Length time_;
  Copier copier_;
  Builder& builder_;
  KeptValues kept_;
  std::optional<Timeline> timeline_;
  std::int64_t long_signal_;
  std::map<Value, Stream> streams_;  // By the source's value.
  std::vector<bool> is_summary_;     // By the source's value: it depends on a state after the signal so far.
  std::vector<Loop> loops_;
  const Node* node_ = nullptr;
};

}  // namespace

Streamed stream_signal(const Graph& source, const Length& time, BlockSize block, const Limits& limits) {
  // Knowing the strides can change how far back a stream is read, so the needs are found twice.
  TimelineNeeds needs;
  for (int pass = 0; pass < 2; ++pass) {
    Streamer trial(source, time, block, limits, needs);
    trial.run();
    needs = trial.needs();
  }
  Streamed result = Streamer(source, time, block, limits, needs).run();
  result.graph = fix_lengths(result.graph, {}, limits);  // Drops the place in the stream, if nothing depends on it.
  return result;
}

}  // namespace jink::optimize
