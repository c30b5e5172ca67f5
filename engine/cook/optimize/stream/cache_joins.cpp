// A pair of state is often a cache as it stands. But it may be f16, or transposed, or hold keys stacked on values:
//
//     keys = concat(past[0], new_keys)    values = concat(past[1], new_values)    present = stack(keys, values)
//
// So each value that is only a part of the state gets its *place* in it, forwards from the input and backwards from the
// output. A join is a cache if its result goes back to the place that its first part came from.
#include "engine/cook/optimize/stream/cache_joins.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "engine/cook/graph/error.hpp"
#include "engine/cook/graph/producers.hpp"

namespace jink::optimize {
namespace {

using namespace graph;  // NOLINT(google-build-using-namespace)

struct PlaceInState {
  Ints starts;  // Along each of the state's axes.
  Ints axes;    // The state's axis for each of the value's, or -1 where its extent is 1.
  Shape shape;

  bool operator==(const PlaceInState&) const = default;

  static PlaceInState whole(const Shape& shape) {
    PlaceInState place{.starts = Ints(shape.size()), .axes = Ints(shape.size())};
    std::iota(place.axes.begin(), place.axes.end(), 0);
    return place.with_shape(shape);
  }

  PlaceInState with_shape(const Shape& other) const {
    PlaceInState place{.starts = starts, .axes = axes, .shape = other};
    for (std::size_t i = 0; i < other.size(); ++i) place.axes[i] = other[i] == 1 ? -1 : axes[i];
    return place;
  }

  PlaceInState transposed(const Ints& order) const {
    PlaceInState place{.starts = starts};
    for (const std::int64_t from : order) {
      place.axes.push_back(axes[from]);
      place.shape.push_back(shape[from]);
    }
    return place;
  }

  // Nothing unless only axes of 1 come or go.
  std::optional<PlaceInState> reshaped(const Shape& other) const {
    PlaceInState place{.starts = starts, .shape = other};
    std::size_t next = 0;
    for (const Extent& extent : other) {
      while (extent != 1 && next < shape.size() && shape[next] == 1) ++next;
      if (extent != 1 && (next == shape.size() || shape[next] != extent)) return std::nullopt;
      place.axes.push_back(extent == 1 ? -1 : axes[next++]);
    }
    return place;
  }

  // Nothing if it cuts an axis that varies.
  std::optional<PlaceInState> part(const Extents& offsets, const Shape& other) const {
    PlaceInState place = *this;
    for (std::size_t i = 0; i < other.size(); ++i) {
      if (offsets[i] == 0 && other[i] == shape[i]) continue;
      if (!shape[i].is_fixed() || !offsets[i].is_fixed() || axes[i] < 0) return std::nullopt;
      place.starts[axes[i]] += offsets[i].constant();
    }
    return place.with_shape(other);
  }
};

class JoinFinder {
 public:
  JoinFinder(const Graph& graph, const std::vector<const Node*>& producers, CacheJoins& found)
      : graph_(graph), producers_(producers), found_(found) {}

  // The axis of the state that grows, if the pair is caches and nothing else.
  std::optional<std::int64_t> find(Value input, Value output) {
    places_[input] = PlaceInState::whole(graph_[input].shape);
    std::vector<const Node*> readers;
    for (const Node& node : graph_.nodes) {
      if (std::ranges::none_of(node.inputs, [&](Value x) { return places_.contains(x); })) continue;
      if (const std::optional<PlaceInState> place = place_of_result(node)) {
        places_[node.outputs[0]] = *place;
        found_.unpacking.insert(&node);
      } else {
        readers.push_back(&node);
      }
    }
    const auto is_join = [&](const Node* node) { return found_.results.contains(node->outputs[0]); };
    const auto is_past = [&](const Port& port) { return places_.contains(port.value); };
    const bool fits = follow_back(output, PlaceInState::whole(graph_[output].shape)) &&
                      std::ranges::all_of(readers, is_join) && std::ranges::none_of(graph_.outputs, is_past);
    return fits ? growing_axis_ : std::nullopt;
  }

 private:
  bool changes_only_precision(const Node& node) const {
    return std::holds_alternative<Cast>(node.op) && is_float(graph_[node.inputs[0]].type) &&
           is_float(graph_[node.outputs[0]].type);
  }

  std::optional<PlaceInState> place_of_result(const Node& node) const {
    if (node.inputs.size() != 1) return std::nullopt;
    const PlaceInState& place = places_.at(node.inputs[0]);
    if (const auto* op = std::get_if<Transpose>(&node.op)) return place.transposed(op->order);
    if (const auto* op = std::get_if<Reshape>(&node.op)) return place.reshaped(op->shape);
    if (const auto* op = std::get_if<Slice>(&node.op); op && op->steps == Ints(op->steps.size(), 1))
      return place.part(op->starts, op->shape);
    return changes_only_precision(node) ? std::optional(place) : std::nullopt;
  }

  bool follow_back(Value value, const std::optional<PlaceInState>& place) {
    const Node* node = producers_[index_of(value)];
    if (!node || !place || node->inputs.empty()) return false;
    const Value first = node->inputs[0];
    if (const auto* op = std::get_if<Transpose>(&node->op)) {
      Ints inverse(op->order.size());
      for (std::int64_t i = 0; i < std::ssize(inverse); ++i) inverse[op->order[i]] = i;
      return follow_back(first, place->transposed(inverse));
    }
    if (std::holds_alternative<Reshape>(node->op)) return follow_back(first, place->reshaped(graph_[first].shape));
    const auto* concat = std::get_if<Concat>(&node->op);
    if (!concat) return changes_only_precision(*node) && follow_back(first, place);
    if (!place->shape[concat->axis].is_fixed()) return add_join(*node, concat->axis, *place);
    Extents offsets(place->shape.size());
    for (const Value part : node->inputs) {
      if (!follow_back(part, place->part(offsets, graph_[part].shape))) return false;
      offsets[concat->axis] += graph_[part].shape[concat->axis];
    }
    return true;
  }

  bool add_join(const Node& node, int axis, const PlaceInState& place) {
    const auto is_past = [&](Value part) { return places_.contains(part); };
    const Value past = node.inputs[0];
    if (node.inputs.size() < 2 || !is_past(past) || std::ranges::count_if(node.inputs, is_past) > 1) return false;
    growing_axis_ = place.axes[axis];
    found_.results.insert(node.outputs[0]);
    return places_.at(past) == place.with_shape(graph_[past].shape);
  }

  const Graph& graph_;
  const std::vector<const Node*>& producers_;
  CacheJoins& found_;
  std::map<Value, PlaceInState> places_;  // Of the values that are parts of the input.
  std::optional<std::int64_t> growing_axis_;
};

}  // namespace

CacheJoins find_cache_joins(const Graph& graph, const std::vector<StatePorts>& pairs) {
  const std::vector<const Node*> producers = find_producers(graph);
  CacheJoins found;
  for (const StatePorts& pair : pairs) {
    const Port &input = graph.inputs[pair.input], &output = graph.outputs[pair.output];
    const std::optional<std::int64_t> axis = JoinFinder(graph, producers, found).find(input.value, output.value);
    if (!axis) {
      fail(Fault::unsupported,
           "--state: '{}' differs in size from '{}', and is not simply that joined with what is new", output.name,
           input.name);
    }
    const Shape& shape = graph[input.value].shape;
    const std::vector<Length> lengths = lengths_in(element_count(shape));
    if (lengths.size() != 1 || shape[*axis] != Extent(lengths[0]) ||
        (&pair != &pairs.front() && found.past != lengths[0])) {
      fail(Fault::unsupported,
           "--state: '{}' is {}, and caches must all vary in the one dimension along which they grow", input.name,
           to_string(shape));
    }
    found.past = lengths[0];
  }
  return found;
}

}  // namespace jink::optimize
