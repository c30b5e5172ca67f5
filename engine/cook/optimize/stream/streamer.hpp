// Walks the whole signal's graph, and builds each node again on blocks. timeline.hpp explains streams and delays.
//
// Each of the source's values is one of these:
//
//     a stream   lies along time, and each run computes its next elements
//     steady     is the same at every time. If it has a time axis, its copy has an extent of 1 there
//     a head     comes from a stream's first few elements, and is known once those have passed
//     a tail     comes from a stream's last few elements, and is never known
//     a summary  comes from a loop's state after the signal so far
//
// Heads and tails are how padding by reflection or repetition is spelled, and may only be joined to a stream's ends.
#pragma once

#include <map>
#include <set>

#include "engine/cook/graph/producers.hpp"
#include "engine/cook/optimize/stream/timeline.hpp"

namespace jink::optimize {

class Streamer {
 public:
  Streamer(const graph::Graph& source, const graph::Length& time, BlockSize block, const graph::Limits& limits,
           const TimelineNeeds& needs);

  const TimelineNeeds& needs() const { return timeline_->needs(); }
  Streamed run();

 private:
  using Extent = graph::Extent;
  using Node = graph::Node;
  using Value = graph::Value;
  using Values = graph::Values;

  // signal.cpp
  void visit(const Node& node);
  void visit_steady(const Node& node);
  void visit_pointwise(const Node& node);
  bool works_along(const Node& node, int axis) const;
  Stream pace_of(Value value) const;              // The positions of a value with a time axis, with no delay.
  Stream meeting_of(const Values& values) const;  // The common delay and positions of the streams among them.
  Value in_step(Value value, const Stream& common);
  Value stretched_in_step(Value value, const Stream& common);
  void set(Value value, const Stream& stream);
  void set_outputs(const Node& node, Stream common);
  const Stream* find_stream(Value value) const { return streams_.contains(value) ? &streams_.at(value) : nullptr; }

  // Refuses the node that is being visited, or the one that is named.
  void expect(bool holds) const;
  [[noreturn]] void refuse(const Node* node) const;

  bool has_time(const Extent& extent) const { return mentions(extent, time_.index); }
  std::optional<int> time_axis(Value value) const;
  std::int64_t at_length(const Extent& extent, std::int64_t signal) const;
  bool grows(const Extent& extent) const;                            // With a long signal that all the strides divide.
  std::int64_t steady(const Extent& extent) const;                   // A start or a padding, which must not grow.
  graph::Shape block_shape(Value value, const Extent& count) const;  // The source's, with `count` for time.

  // The op on this run's blocks, or on steady values.
  graph::Op on_blocks(const Node& node, const Extent& count) const;

  // signal_windows.cpp
  void visit_along_time(const Node& node, const Stream& x);
  void along_time(const graph::Conv& op, const Node& node, const Stream& x);
  void along_time(const graph::Pool& op, const Node& node, const Stream& x);
  void along_time(const graph::Slice& op, const Node& node, const Stream& x);
  void along_time(const graph::Reshape& op, const Node& node, const Stream& x);
  void along_time(const graph::Accumulate& op, const Node& node, const Stream& x);
  Stream windows_of(const Stream& x, std::int64_t span, std::int64_t stride);
  void slide(const Node& node, Stream y);
  struct Frames {
    std::int64_t step = 1;
    graph::Tensor offsets;
  };
  std::optional<Frames> frames_of(Value indices) const;
  bool take_frames(const Node& node);  // Whether it is such a gather.

  // signal_ends.cpp
  struct End {
    const Node* cut;               // The slice that takes it.
    std::optional<Stream> source;  // Of a head. A tail has none.
    std::int64_t last = 0;         // The last position of the source that a head needs.
  };
  void along_time(const graph::Pad& op, const Node& node, const Stream& x);
  void cut_end(const graph::Slice& op, const Node& node, const Stream& x);
  bool follow_ends(const Node& node);  // Whether the node has been dealt with.
  void visit_join(const Node& node);
  Stream padded(const Stream& x, std::int64_t before, double value);

  // signal_loops.cpp
  struct Loop {
    graph::RepeatBegin begin;
    std::optional<Stream> pace;  // Of the streams that it takes, if any.
    bool is_over_time = false;
    Values kept;         // What a loop over time carries from run to run.
    Extent skipped = 0;  // The block's first positions, which are before the source's first element.
  };
  void begin_loop(const graph::RepeatBegin& op, const Node& node);
  void keep_carried(Loop& loop, const Node& node, Values& inputs);
  void end_loop(const graph::RepeatEnd& op, const Node& node);

  const graph::Graph& source_;
  graph::Length time_;
  graph::Copier copier_;
  graph::Builder& builder_;
  KeptValues kept_;
  std::optional<Timeline> timeline_;
  std::int64_t long_signal_;
  std::vector<Loop> loops_;
  const Node* node_ = nullptr;

  // By the source's value.
  std::vector<const Node*> producers_ = graph::find_producers(source_);
  std::map<Value, Stream> streams_;
  std::map<Value, End> ends_;
  std::set<Value> summaries_;
};

}  // namespace jink::optimize
