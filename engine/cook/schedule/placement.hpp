// Decides where each value lies. A producer asks for an order of axes; if the value is on its way into a concatenation,
// a padding, a loop's next iteration or the caller's buffer, and that place suits, it is written straight there.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "engine/cook/graph/graph.hpp"
#include "engine/cook/schedule/draft.hpp"

namespace jink::graph {

class Placement {
 public:
  Placement(const Graph& graph, Draft& draft);

  // Of a value that has been produced, an input or a constant.
  View view(Value value);
  bool has_view(Value value) const { return views_[index_of(value)].has_value(); }
  void set_view(Value value, View view) { views_[index_of(value)] = std::move(view); }

  // Chooses, records and returns where a value is to be written: dense in `order`, or somewhere that `suits`.
  using Suits = std::function<bool(const View&)>;
  View place(Value value, const Order& order, const Suits& suits);

  // For the result of a Concat or Pad, which one of its producers may have placed already.
  View place_joined(const Node& node, const Order& order);

  // The whole of what an Append keeps. Its producer may have asked for it already, to write there.
  View place_kept(const Node& node, const Order& order);

  // Whether all that reads an Append is products, with it as their transposed weights (true) or as their plain ones.
  std::optional<bool> is_read_as_weights(const Node& node) const;

  // Offers a place to the value's producer.
  void offer(Value value, View view) { offers_[index_of(value)] = std::move(view); }
  bool has_offer(Value value) const { return offers_[index_of(value)].has_value(); }

  // Until the step that sets a length has run, nothing is written to a place that depends on it.
  void mark_known(const Length& length) { known_lengths_[length.index] = true; }

  // The caller's buffer for an output.
  const View& output(std::size_t index) const { return outputs_[index]; }

  // The nodes that read a value within the same repeat as its producer.
  struct Read {
    const Node* node;
    std::size_t input;
  };
  const std::vector<Read>& readers(Value value) const { return readers_[index_of(value)]; }

  // Where an input of a Concat or Pad lies within `joined`.
  View part_of(const Node& node, std::size_t input, const View& joined) const;

 private:
  std::optional<View> destination(Value value, const Order& order, int reach);
  std::optional<View> destination_through(const Read& read, const Order& order, int reach);
  View place_joined(const Node& node, const Order& order, int reach);
  bool is_known(const Shape& shape) const;
  bool is_known(const View& view) const;
  View allocate_joined(Value value, const Order& order);

  const Graph& graph_;
  Draft& draft_;
  std::vector<std::optional<View>> views_;
  std::vector<std::optional<View>> offers_;
  std::vector<View> outputs_;
  std::vector<std::vector<Read>> readers_;
  std::vector<Extents> concat_starts_;  // By the Concat's output.
  std::vector<bool> known_lengths_;
  std::map<const Node*, View> kept_;
};

}  // namespace jink::graph
