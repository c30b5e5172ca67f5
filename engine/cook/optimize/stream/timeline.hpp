// Where a block lies in the signal, and how a stream's earlier elements are kept.
//
// A *stream* is a tensor along time, of which each run computes the next few elements. Its positions count from 0 at
// the first run. The source's element i is at position i + delay, and what comes before that means nothing. For blocks
// of 4, and a convolution of 3 taps with no padding:
//
//     x   delay 0   positions 0 1 2 3 | 4 5 6 7      the second run reads x from position 2
//     y   delay 2   positions 0 1 2 3 | 4 5 6 7      position 2 is the source's y[0]
//
// Positions are extents over one length that counts the signal so far, so strides that do not divide the block need no
// special case. That count wraps around at a multiple of every stride and every ring's period.
#pragma once

#include <map>

#include "engine/cook/compose/operand.hpp"
#include "engine/cook/optimize/stream/kept_values.hpp"
#include "engine/cook/optimize/stream/signal.hpp"

namespace jink::optimize {

// Elements that have been put before a stream's first. They are in none of its blocks, so that they cost no delay, and
// `Timeline::read` puts them in.
struct Front {
  graph::Value values;  // Like a block, with `count` elements along time, or one for all.
  std::int64_t count = 0;
  std::int64_t known_at = 0;  // They mean nothing until the stream has reached this position.
};

struct Stream {
  graph::Value block;                           // This run's elements.
  int axis;                                     // Of time.
  graph::Extent start, end;                     // The block's positions.
  std::int64_t delay = 0;                       // May be negative after padding, which is then at negative positions.
  std::int64_t rate_above = 1, rate_below = 1;  // Its elements for each of the signal's, as a fraction.
  std::optional<Front> front;
  std::int64_t runs = 1;  // Where an earlier axis has merged with time, how many blocks lie end to end along it.

  graph::Extent count() const { return end - start; }
  bool keeps_pace_with(const Stream& other) const { return start == other.start && end == other.end; }
  Stream faster(std::int64_t factor) const;  // Its positions, with `factor` elements in the place of each.
  Stream slower(std::int64_t stride) const;  // The same with one for each `stride`, and no delay yet.
};

// What a first pass over the graph finds out, and the second needs from the start.
struct TimelineNeeds {
  std::int64_t stride = 1;                        // Of the signal, after which every stream is back in phase.
  std::map<std::size_t, std::int64_t> histories;  // How far back each stream is read, in the order of first reading.
};

class Timeline {
 public:
  // `block` is the input's extent along time.
  Timeline(graph::Builder& builder, KeptValues& kept, const graph::Extent& block, TimelineNeeds needs);

  const TimelineNeeds& needs() const { return found_; }
  Stream input(graph::Value block, int axis) const;
  void note_rate(const Stream& stream);

  // The stream's elements at the positions [first, first + count), which end within this run's block or before.
  graph::Value read(const Stream& stream, const graph::Extent& first, const graph::Extent& count);

  // The stream with that delay, which is at least its own, and the positions of `pace`, which are not ahead of its own.
  Stream delayed(const Stream& stream, std::int64_t delay, const Stream& pace);

  // The stream with all its elements in its blocks: none at a negative position, and no front.
  Stream settled(const Stream& stream);

  // The first elements of a settled stream, as far as they have come.
  graph::Value first_elements(const Stream& stream, std::int64_t count);

  // The stream with `value` at the positions before `position`.
  Stream filled_before(const Stream& stream, std::int64_t position, double value);

  // The block's first position as an i64 scalar. It stops growing after 2^40 runs or samples.
  graph::Operand position_so_far(const Stream& stream);

  // Gives the counts their next values.
  void finish();

 private:
  struct History {
    std::size_t order;
    std::int64_t length;
    graph::Value joined;  // That many earlier elements, and then the block.
  };

  graph::Value read_blocks(const Stream& stream, const graph::Extent& first, const graph::Extent& count);
  graph::Value join_history(const Stream& stream, std::int64_t length);
  std::int64_t advance_of(const Stream& stream) const;

  graph::Builder& builder_;
  KeptValues& kept_;
  graph::Extent block_;
  TimelineNeeds needs_, found_;
  std::int64_t unit_;    // How many of the signal's elements the count goes up by one for.
  std::int64_t phases_;  // How far the count goes up before every stream is back in phase.
  std::int64_t wrap_;
  graph::Value kept_count_;
  graph::Extent count_;
  bool uses_count_ = false;
  std::optional<graph::Value> kept_cycles_;  // How often the count has passed a multiple of `phases_`, up to a most.
  std::map<std::pair<graph::Value, int>, History> histories_;
};

}  // namespace jink::optimize
