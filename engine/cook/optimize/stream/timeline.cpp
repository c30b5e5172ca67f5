#include "engine/cook/optimize/stream/timeline.hpp"

#include <bit>
#include <numeric>

namespace jink::optimize {
namespace {

using graph::Extent;
using graph::Operand;
using graph::Type;
using graph::Value;

constexpr std::int64_t largest_count = 1 << 30;
constexpr double most_cycles = 0x1p40;

// A history of up to this many elements costs less to move than a ring's changing place costs its readers.
constexpr std::int64_t most_to_move = 256;

}  // namespace

Stream Stream::faster(std::int64_t factor) const {
  const std::int64_t common = std::gcd(factor, rate_below);
  return {.block = block,
          .axis = axis,
          .start = start * factor,
          .end = end * factor,
          .delay = delay * factor,
          .rate_above = rate_above * (factor / common),
          .rate_below = rate_below / common};
}

Stream Stream::slower(std::int64_t stride) const {
  const std::int64_t common = std::gcd(stride, rate_above);
  return {.block = block,
          .axis = axis,
          .start = divide_down(start, stride),
          .end = divide_down(end, stride),
          .rate_above = rate_above / common,
          .rate_below = rate_below * (stride / common)};
}

Timeline::Timeline(graph::Builder& builder, KeptValues& kept, const Extent& block, TimelineNeeds needs)
    : builder_(builder),
      kept_(kept),
      block_(block),
      needs_(std::move(needs)),
      unit_(block.is_fixed() ? block.constant() : 1),
      phases_(needs_.stride / std::gcd(needs_.stride, unit_)),
      wrap_(phases_ * static_cast<std::int64_t>(std::bit_floor(
                          static_cast<std::uint64_t>(std::max<std::int64_t>(largest_count / phases_ / unit_, 2))))),
      kept_count_(kept.add(Type::i64, {})) {
  const graph::Length count =
      builder.declare_length({.name = "place in the stream", .most = wrap_ - 1, .from_data = true});
  builder.set_name("stream");
  builder.add(graph::NewLength{count}, {kept_count_});
  count_ = Extent(count);
}

Stream Timeline::input(Value block, int axis) const {
  return {.block = block, .axis = axis, .start = count_ * unit_, .end = count_ * unit_ + block_};
}

void Timeline::note_rate(const Stream& stream) {
  found_.stride = std::lcm(found_.stride, stream.rate_below);
  if (found_.stride > 1 << 20) fail(graph::Fault::limit, "the strides along the stream multiply to {}", found_.stride);
  uses_count_ |= !stream.count().is_fixed() && stream.count() != block_;
}

// How many positions the stream moves on while the count goes through its phases.
std::int64_t Timeline::advance_of(const Stream& stream) const {
  return std::max<std::int64_t>(phases_ * unit_ * stream.rate_above / stream.rate_below, 1);
}

Value Timeline::join_history(const Stream& stream, std::int64_t length) {
  graph::Shape shape = builder_.shape(stream.block);
  shape[stream.axis] = length;
  if (element_count(shape) <= most_to_move) {
    const Value earlier = kept_.add(builder_.type(stream.block), shape);
    const Value joined = builder_.concat({earlier, stream.block}, stream.axis);
    kept_.set_next(earlier, builder_.slice(joined, stream.axis, stream.count(), length));
    return joined;
  }
  // The period divides how far the stream moves before the count wraps around.
  const std::int64_t window = length + stream.count().most(), advance = advance_of(stream);
  const auto period = advance * static_cast<std::int64_t>(
                                    std::bit_ceil(static_cast<std::uint64_t>(divide_up(Extent(window), advance))));
  if (period / advance > wrap_ / phases_) fail(graph::Fault::limit, "a stream needs a history of {} elements", length);
  uses_count_ = true;
  const graph::Append ring{.axis = stream.axis,
                           .first = stream.start % period,
                           .kept = length,
                           .capacity = period + window,
                           .period = period};
  return builder_.add(ring, {stream.block})[0];
}

Value Timeline::read(const Stream& stream, const Extent& first, const Extent& count) {
  const Operand blocks(builder_, read_blocks(stream, first, count));
  if (!stream.front) return blocks;
  const Operand ahead = position_so_far(stream) + (first - stream.start - stream.delay);
  const auto size = static_cast<double>(stream.front->count);
  const Operand places = minimum(ahead, size).cast(Type::f32) + iota(builder_, count, Type::f32);
  Operand front(builder_, stream.front->values);
  if (front.extent(stream.axis) > 1) front = front.gather(clamp(places, 0, size - 1).cast(Type::i32), stream.axis);
  return select(less(places, size).along(stream.axis, blocks.rank()), front, blocks);
}

Value Timeline::read_blocks(const Stream& stream, const Extent& first, const Extent& count) {
  const std::int64_t reach = (stream.start - first).most();
  if (reach <= 0) return builder_.slice(stream.block, stream.axis, first - stream.start, count);
  const auto [entry, is_new] =
      histories_.try_emplace({stream.block, stream.axis}, History{.order = histories_.size(), .length = 0});
  History& history = entry->second;
  std::int64_t& furthest = found_.histories[history.order];
  furthest = std::max(furthest, reach);
  if (history.length < reach) {
    history.length = std::max(reach, needs_.histories[history.order]);
    history.joined = join_history(stream, history.length);
  }
  return builder_.slice(history.joined, stream.axis, history.length + first - stream.start, count);
}

Stream Timeline::delayed(const Stream& stream, std::int64_t delay, const Stream& pace) {
  Stream result = pace;
  result.block = read(stream, pace.start - (delay - stream.delay), pace.count());
  result.axis = stream.axis;
  result.delay = delay;
  result.front.reset();
  return result;
}

Stream Timeline::settled(const Stream& stream) {
  if (stream.delay >= 0 && !stream.front) return stream;
  return delayed(stream, std::max(stream.delay, stream.front ? stream.front->known_at : 0), stream);
}

Value Timeline::first_elements(const Stream& stream, std::int64_t count) {
  const Operand block(builder_, stream.block);
  graph::Shape shape = block.shape();
  shape[stream.axis] = count;
  const Operand earlier(builder_, kept_.add(block.type(), shape));
  const Operand places = iota(builder_, count) + (Extent(stream.delay) - position_so_far(stream));
  const Operand is_in_block = both(less_equal(0, places), less(places, stream.count()));
  const Operand found = block.gather(maximum(places, 0), stream.axis);
  const Operand first = select(is_in_block.along(stream.axis, block.rank()), found, earlier);
  kept_.set_next(earlier, first);
  return first;
}

// The position is the whole cycles so far, which are data, and the place within the cycle, which is an extent.
Operand Timeline::position_so_far(const Stream& stream) {
  if (!kept_cycles_) kept_cycles_ = kept_.add(Type::i64, {});
  const Extent within = stream.start - divide_down(count_, phases_) * advance_of(stream);
  uses_count_ |= !within.is_fixed();
  return Operand(builder_, *kept_cycles_) * Extent(advance_of(stream)) + within;
}

Stream Timeline::filled_before(const Stream& stream, std::int64_t position, double value) {
  if (position <= 0) return stream;
  const Operand block(builder_, stream.block);
  const Operand left = maximum(static_cast<double>(position) - position_so_far(stream), 0).cast(Type::f32);
  const Operand is_early = less(iota(builder_, stream.count(), Type::f32), left).along(stream.axis, block.rank());
  Stream result = stream;
  result.block = select(is_early, value, block);
  return result;
}

void Timeline::finish() {
  builder_.set_name("stream");
  const Extent next = count_ + block_ / unit_;
  if (uses_count_) kept_.set_next(kept_count_, builder_.measure({}, {next % wrap_}));
  if (!kept_cycles_) return;
  const Extent cycles = divide_down(next, phases_) - divide_down(count_, phases_);
  kept_.set_next(*kept_cycles_, minimum(Operand(builder_, *kept_cycles_) + cycles, most_cycles));
}

}  // namespace jink::optimize
