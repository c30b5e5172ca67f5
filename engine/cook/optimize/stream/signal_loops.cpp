// A loop over time keeps what it carries from run to run. Any other loop runs on blocks.
#include <algorithm>

#include "engine/cook/optimize/stream/streamer.hpp"

namespace jink::optimize {

using namespace graph;  // NOLINT(google-build-using-namespace)

void Streamer::begin_loop(const RepeatBegin& op, const Node& node) {
  Loop loop{.begin = std::get<RepeatBegin>(copier_.copy_of(node.op)), .is_over_time = has_time(op.count)};
  if (std::ranges::any_of(node.inputs, [&](Value x) { return time_axis(x).has_value(); }))
    loop.pace = meeting_of(node.inputs);
  expect(!loop.pace || loop.pace->runs == 1 || !loop.is_over_time);
  Values inputs;
  for (const Value input : node.inputs)
    inputs.push_back(loop.pace ? stretched_in_step(input, *loop.pace) : copier_.copy_of(input));
  if (loop.is_over_time) keep_carried(loop, node, inputs);
  copier_.add_as(node, loop.begin, std::move(inputs));
  if (loop.pace) set_outputs(node, *loop.pace);
  loops_.push_back(std::move(loop));
}

void Streamer::keep_carried(Loop& loop, const Node& node, Values& inputs) {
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

void Streamer::end_loop(const RepeatEnd& op, const Node& node) {
  const Loop loop = std::move(loops_.back());
  loops_.pop_back();
  Values inputs;
  for (const Value input : node.inputs) {
    const Stream* stream = find_stream(input);
    expect(!time_axis(input) || (loop.pace && !loop.is_over_time));
    expect(!stream ||
           (stream->delay == loop.pace->delay && stream->start == loop.pace->start && stream->runs == loop.pace->runs));
    inputs.push_back(time_axis(input) ? stretched_in_step(input, *loop.pace) : copier_.copy_of(input));
  }
  copier_.add_as(node, RepeatEnd{loop.begin.count, loop.begin.carried, loop.begin.exit}, std::move(inputs));
  for (int i = 0; loop.is_over_time && i < std::ssize(node.outputs); ++i) {
    const Operand result(builder_, copier_.copy_of(node.outputs[i]));
    if (i < op.carried) {
      kept_.set_next(loop.kept[i], result);
      summaries_.insert(node.outputs[i]);
    } else {
      copier_.set(node.outputs[i], result.pad_axis(0, loop.skipped, 0).slice(0, 0, loop.pace->count()));
    }
  }
  if (loop.pace) set_outputs(node, *loop.pace);
}

}  // namespace jink::optimize
