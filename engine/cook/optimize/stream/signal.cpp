// The walk over the graph, and the nodes that treat each time on its own. Where two streams meet, the earlier waits.
#include "engine/cook/optimize/stream/signal.hpp"

#include <algorithm>
#include <numeric>

#include "engine/cook/graph/graphviz.hpp"
#include "engine/cook/graph/op_extents.hpp"
#include "engine/cook/import/row_axes.hpp"
#include "engine/cook/optimize/stream/streamer.hpp"

namespace jink::optimize {

using namespace graph;  // NOLINT(google-build-using-namespace)

Streamer::Streamer(const Graph& source, const Length& time, BlockSize block, const Limits& limits,
                   const TimelineNeeds& needs)
    : source_(source),
      time_(time),
      copier_(source, limits, {time.index}),
      builder_(copier_.builder()),
      kept_(copier_),
      long_signal_(std::lcm(std::int64_t{1'612'800}, needs.stride)) {
  const Extent extent =
      block.least == block.most
          ? Extent(block.least)
          : Extent(builder_.declare_length({.name = time.name, .least = block.least, .most = block.most}));
  copier_.replace(time.index, extent);
  for (const Port& input : source.inputs) copier_.copy_input(input);
  timeline_.emplace(builder_, kept_, extent, needs);
}

Streamed Streamer::run() {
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
    if (ends_.contains(output.value)) refuse(ends_.at(output.value).cut);
    if (const Stream* own = find_stream(output.value)) set(output.value, timeline_->settled(*own));
    const Stream* stream = find_stream(output.value);
    if (stream && stream->runs > 1) refuse(producers_[index_of(output.value)]);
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

void Streamer::visit(const Node& node) {
  const auto reads = [&](const auto& values) {
    return std::ranges::any_of(node.inputs, [&](Value x) { return values.contains(x); });
  };
  if (reads(summaries_)) {
    expect(!reads(streams_));
    summaries_.insert(node.outputs.begin(), node.outputs.end());
  }
  const auto* concat = std::get_if<Concat>(&node.op);
  if (concat && reads(streams_) && time_axis(node.outputs[0]) == concat->axis) return visit_join(node);
  if (take_frames(node) || follow_ends(node)) return;

  const Stream* first = node.inputs.empty() ? nullptr : find_stream(node.inputs[0]);
  const bool only_first = first && std::ranges::none_of(std::span(node.inputs).subspan(1),
                                                        [&](Value x) { return time_axis(x).has_value(); });
  if (only_first && works_along(node, first->axis)) return visit_along_time(node, *first);
  for (const Value input : node.inputs) {
    if (const Stream* stream = find_stream(input); stream && stream->front) set(input, timeline_->settled(*stream));
  }
  if (const auto* begin = std::get_if<RepeatBegin>(&node.op)) return begin_loop(*begin, node);
  if (const auto* end = std::get_if<RepeatEnd>(&node.op)) return end_loop(*end, node);
  return reads(streams_) ? visit_pointwise(node) : visit_steady(node);
}

bool Streamer::works_along(const Node& node, int axis) const {
  if (std::holds_alternative<RepeatBegin>(node.op) || std::holds_alternative<RepeatEnd>(node.op)) return false;
  if (const auto* slice = std::get_if<Slice>(&node.op)) {
    return slice->starts[axis] != 0 || slice->steps[axis] != 1 ||
           slice->shape[axis] != source_[node.inputs[0]].shape[axis];
  }
  return !cook::output_axis(source_, node, 0, axis);
}

// A node that reads no stream may still stretch a value along time, as a zero state is.
void Streamer::visit_steady(const Node& node) {
  const bool has_time_axis = std::ranges::any_of(node.outputs, [&](Value x) { return time_axis(x).has_value(); });
  if (!has_time_axis) {
    for_each_extent(node.op, [&](const Extent& extent) { expect(!has_time(extent)); });
    expect(std::ranges::none_of(node.inputs, [&](Value x) { return time_axis(x).has_value(); }));
    return copier_.copy_node(node);
  }
  if (std::holds_alternative<Iota>(node.op)) {
    Stream count = pace_of(node.outputs[0]);
    count.block = timeline_->position_so_far(count) + iota(builder_, count.count());
    return set(node.outputs[0], count);
  }
  expect(!node.inputs.empty());
  // Padding makes a steady value change with time, as the ones do that an average's divisor is counted from.
  const bool changes = std::holds_alternative<Pad>(node.op) || std::holds_alternative<Accumulate>(node.op) ||
                       std::holds_alternative<Conv>(node.op) || std::holds_alternative<Pool>(node.op);
  if (const Value x = node.inputs[0]; changes && time_axis(x) && works_along(node, *time_axis(x))) {
    expect(!ends_.contains(x) &&
           std::ranges::count_if(node.inputs, [&](Value each) { return time_axis(each).has_value(); }) == 1);
    Stream stream = pace_of(x);
    stream.block = stretched_in_step(x, stream);
    return visit_along_time(node, stream);
  }
  Values inputs;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const std::optional<int> axis = time_axis(node.inputs[i]);
    expect(!axis || std::holds_alternative<Reshape>(node.op) || cook::output_axis(source_, node, i, *axis));
    inputs.push_back(copier_.copy_of(node.inputs[i]));
  }
  expect(!std::holds_alternative<Concat>(node.op) || std::get<Concat>(node.op).axis != time_axis(node.outputs[0]));
  copier_.add_as(node, on_blocks(node, 1), std::move(inputs));
}

void Streamer::visit_pointwise(const Node& node) {
  const Stream common = meeting_of(node.inputs);
  const std::optional<int> axis = time_axis(node.outputs[0]);
  Values inputs;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const std::optional<int> own = time_axis(node.inputs[i]);
    expect(!own || (axis && cook::output_axis(source_, node, i, *own) == axis));
    inputs.push_back(std::holds_alternative<Elementwise>(node.op) ? in_step(node.inputs[i], common)
                                                                  : stretched_in_step(node.inputs[i], common));
  }
  if (std::holds_alternative<ValidIndices>(node.op)) {
    expect(common.runs == 1);
    Stream indices = common;
    indices.block = inputs[0];
    inputs[0] = timeline_->filled_before(indices, common.delay, 0).block;
  }
  copier_.add_as(node, on_blocks(node, common.count() * common.runs), std::move(inputs));
  set_outputs(node, common);
}

Stream Streamer::pace_of(Value value) const {
  const int axis = time_axis(value).value();
  const Extent& extent = source_[value].shape[axis];
  const std::int64_t growth = at_length(extent, 2 * long_signal_) - at_length(extent, long_signal_);
  expect(growth > 0 && loops_.empty());
  const std::int64_t common = std::gcd(growth, long_signal_);
  return timeline_->input({}, axis).faster(growth / common).slower(long_signal_ / common);
}

Stream Streamer::meeting_of(const Values& values) const {
  std::optional<Stream> common;
  for (const Value value : values) {
    const Stream* stream = find_stream(value);
    if (!stream) continue;
    if (!common) common = *stream;
    expect(stream->rate_above == common->rate_above && stream->rate_below == common->rate_below);
    expect(stream->runs == common->runs);
    expect(stream->runs == 1 || (stream->delay == common->delay && stream->keeps_pace_with(*common)));
    common->delay = std::max({common->delay, stream->delay, std::int64_t{0}});
    common->start = minimum(common->start, stream->start);
    common->end = minimum(common->end, stream->end);
  }
  expect(common.has_value());
  return *common;
}

Value Streamer::in_step(Value value, const Stream& common) {
  const Stream* stream = find_stream(value);
  return stream && stream->runs == 1 ? timeline_->delayed(*stream, common.delay, common).block : copier_.copy_of(value);
}

Value Streamer::stretched_in_step(Value value, const Stream& common) {
  return builder_.broadcast(in_step(value, common), block_shape(value, common.count() * common.runs));
}

void Streamer::set(Value value, const Stream& stream) {
  timeline_->note_rate(stream);
  streams_.insert_or_assign(value, stream);
  copier_.set(value, stream.block);
}

void Streamer::set_outputs(const Node& node, Stream common) {
  for (const Value output : node.outputs) {
    const std::optional<int> axis = time_axis(output);
    if (!axis) continue;
    common.block = copier_.copy_of(output);
    common.axis = *axis;
    set(output, common);
  }
}

void Streamer::expect(bool holds) const {
  if (!holds) refuse(node_);
}

void Streamer::refuse(const Node* node) const {
  const std::string what = node ? fmt::format("node '{}' ({})", node->name, describe(node->op)) : "an input";
  throw Error(Fault::unsupported,
              fmt::format("--stream: {} needs the whole of '{}', so it cannot run in blocks", what, time_.name))
      .at_node(node ? node->name : "");
}

std::optional<int> Streamer::time_axis(Value value) const {
  const Shape& shape = source_[value].shape;
  const auto is_time = [&](const Extent& extent) { return has_time(extent); };
  expect(std::ranges::count_if(shape, is_time) <= 1);
  const auto axis = std::ranges::find_if(shape, is_time);
  return axis == shape.end() ? std::nullopt : std::optional(static_cast<int>(axis - shape.begin()));
}

std::int64_t Streamer::at_length(const Extent& extent, std::int64_t signal) const {
  return substitute(extent, [&](const Length& length) { return length == time_ ? Extent(signal) : Extent(length); });
}

bool Streamer::grows(const Extent& extent) const {
  return has_time(extent) && at_length(extent, long_signal_) != at_length(extent, 2 * long_signal_);
}

std::int64_t Streamer::steady(const Extent& extent) const {
  expect(!grows(extent));
  return at_length(extent, long_signal_);
}

Shape Streamer::block_shape(Value value, const Extent& count) const {
  Shape shape = source_[value].shape;
  for (Extent& extent : shape) extent = has_time(extent) ? count : copier_.copy_of(extent);
  return shape;
}

Op Streamer::on_blocks(const Node& node, const Extent& count) const {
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
