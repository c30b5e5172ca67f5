// Loops. Those of no or one iteration become straight code, and empty tensors go around the rest.
#include <algorithm>
#include <iterator>

#include "engine/cook/graph/builder.hpp"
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

}  // namespace

Values Builder::repeat(const Extent& count, const Values& carried, const Values& scanned, const Body& body) {
  check_range(count, 0, "a loop's number of iterations");
  for (const Value value : scanned) {
    if (rank(value) > 0 && shape(value)[0] == count) continue;
    fail(Fault::invalid_model, "cannot scan {} in {} iterations", to_string(shape(value)), count);
  }
  if (count == 0) return never(*this, carried, scanned, body);
  if (count == 1) return once(*this, carried, scanned, body);

  const auto held = static_cast<int>(std::ranges::count_if(carried, [&](Value x) { return !is_empty(*this, x); }));
  Values outer = carried;
  outer.insert(outer.end(), scanned.begin(), scanned.end());
  const Values inner = pass_through(*this, RepeatBegin{count, held}, outer, [&](std::size_t i) {
    return i < carried.size() ? outer[i] : blank_slice(*this, outer[i]);
  });

  const auto first_slice = inner.begin() + std::ssize(carried);
  const Values results = call(body, {inner.begin(), first_slice}, {first_slice, inner.end()});
  for (std::size_t i = 0; i < carried.size(); ++i) {
    if (shape(results[i]) == shape(carried[i])) continue;
    fail(Fault::unsupported, "a loop carries a value whose shape changes from {} to {}", to_string(shape(carried[i])),
         to_string(shape(results[i])));
  }
  return pass_through(*this, RepeatEnd{count, held}, results, [&](std::size_t i) {
    return i < carried.size() ? carried[i] : blank_stack(*this, results[i], count);
  });
}

}  // namespace jink::graph
