// Loops. Those of no or one iteration become straight code, and empty tensors go around the rest.
#include <algorithm>
#include <iterator>

#include "engine/cook/graph/builder_state.hpp"
#include "engine/cook/graph/infer.hpp"

namespace jink::graph {
namespace {

bool is_empty(const Builder& builder, Value value) { return element_count(builder.shape(value)) == 0; }

Value zeros(Builder& builder, Type type, const Shape& shape) {
  return builder.broadcast(builder.scalar(type, 0), shape);
}

// Stands in for a slice of the scanned value, where there is none or it is empty.
Value blank_slice(Builder& builder, Value scanned) {
  const Shape& shape = builder.shape(scanned);
  return zeros(builder, builder.type(scanned), {shape.begin() + 1, shape.end()});
}

// The stack of an emitted value, where that is empty.
Value blank_stack(Builder& builder, Value emitted, const Extent& count) {
  Shape shape = builder.shape(emitted);
  shape.insert(shape.begin(), count);
  return zeros(builder, builder.type(emitted), shape);
}

Values call(const Builder::Body& body, const Values& carried, const Values& slices) {
  Values results = body(carried, slices);
  if (results.size() < carried.size()) {
    fail(Fault::invalid_model, "a loop's body gives {} values, and carries {}", results.size(), carried.size());
  }
  return results;
}

Values never(Builder& builder, const Values& carried, const Values& scanned, const Builder::Body& body) {
  Values slices;
  for (const Value value : scanned) slices.push_back(blank_slice(builder, value));
  Values results = call(body, carried, slices);
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = i < carried.size() ? carried[i] : blank_stack(builder, results[i], 0);
  }
  return results;
}

Values once(Builder& builder, const Values& carried, const Values& scanned, const Builder::Body& body) {
  Values slices;
  for (const Value value : scanned) slices.push_back(builder.squeeze(value, Ints{0}));
  Values results = call(body, carried, slices);
  for (std::size_t i = carried.size(); i < results.size(); ++i) results[i] = builder.unsqueeze(results[i], Ints{0});
  return results;
}

// Passes the values that are not empty through a RepeatBegin or a RepeatEnd, and gives the rest to `blank`.
template <class Blank>
Values pass_through(Builder& builder, const Op& op, Values values, Blank blank) {
  Values held;
  std::ranges::copy_if(values, std::back_inserter(held), [&](Value value) { return !is_empty(builder, value); });
  held = builder.add(op, std::move(held));
  auto next = held.begin();
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = is_empty(builder, values[i]) ? blank(i) : *next++;
  return values;
}

// The next value of a carried one, in the same shape.
Value carried_on(Builder& builder, Value next, const Shape& shape) {
  if (builder.shape(next).size() != shape.size() ||
      !std::ranges::equal(builder.shape(next), shape, std::not_fn(never_equal))) {
    fail(Fault::unsupported, "a loop carries a value whose shape changes from {} to {}", to_string(shape),
         to_string(builder.shape(next)));
  }
  for (int axis = 0; axis < std::ssize(shape); ++axis) next = builder.with_extent(next, axis, shape[axis]);
  return next;
}

Values loop(Builder& builder, RepeatBegin begin, const Values& carried, const Values& scanned,
            const Builder::Body& body) {
  begin.carried = static_cast<int>(std::ranges::count_if(carried, [&](Value x) { return !is_empty(builder, x); }));
  Values outer = carried;
  outer.insert(outer.end(), scanned.begin(), scanned.end());
  const Values inner = pass_through(builder, begin, outer, [&](std::size_t i) {
    return i < carried.size() ? outer[i] : blank_slice(builder, outer[i]);
  });

  const auto first_slice = inner.begin() + std::ssize(carried);
  Values results = call(body, {inner.begin(), first_slice}, {first_slice, inner.end()});
  for (std::size_t i = 0; i < carried.size(); ++i)
    results[i] = carried_on(builder, results[i], builder.shape(carried[i]));
  const Extent passes = begin.exit ? Extent(begin.exit->passes) : begin.count;
  return pass_through(builder, RepeatEnd{begin.count, begin.carried, begin.exit}, results, [&](std::size_t i) {
    return i < carried.size() ? carried[i] : blank_stack(builder, results[i], passes);
  });
}

}  // namespace

Values Builder::repeat(const Extent& count, const Values& carried, const Values& scanned, const Body& body) {
  check_range(count, 0, "a loop's number of iterations");
  Values sequences = scanned;
  for (Value& value : sequences) {
    if (rank(value) == 0 || never_equal(shape(value)[0], count)) {
      fail(Fault::invalid_model, "cannot scan {} in {} iterations", to_string(shape(value)), count);
    }
    value = with_extent(value, 0, count);
  }
  if (count == 0) return never(*this, carried, sequences, body);
  if (count == 1) return once(*this, carried, sequences, body);
  return loop(*this, {.count = count}, carried, sequences, body);
}

Values Builder::repeat_while(const std::optional<Extent>& count, const Values& carried, const Body& body) {
  if (count == Extent(0)) return repeat(0, carried, {iota(0)}, body);
  if (!count && state_->length_options.bound == 0) state_->ask_for_bound(carried[0], "the number of its passes");
  const Extent most = count.value_or(state_->length_options.bound);
  const Length passes = declare_length({.name = "passes of " + state_->name, .most = most.most(), .from_data = true});
  const LoopExit exit{.passes = passes, .must_be_taken = !count};
  return loop(*this, {.count = most, .exit = exit}, carried, {iota(most)}, body);
}

}  // namespace jink::graph
