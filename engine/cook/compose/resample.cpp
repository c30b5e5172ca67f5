#include "engine/cook/compose/resample.hpp"

#include <algorithm>

namespace jink::graph {
namespace {

template <class Pattern>
bool follows(const Ints& indices, Pattern pattern) {
  for (std::int64_t i = 0; i < std::ssize(indices); ++i) {
    if (indices[i] != pattern(i)) return false;
  }
  return true;
}

Value take(Builder& builder, Value x, int axis, const Ints& indices) {
  const std::int64_t count = std::ssize(indices), extent = builder.shape(x)[axis];
  if (count == 0) return builder.slice(x, axis, 0, 0);

  const std::int64_t step = count > 1 ? indices[1] - indices[0] : 1;
  if (step != 0 && follows(indices, [&](std::int64_t i) { return indices[0] + i * step; })) {
    return builder.slice(x, axis, indices[0], count, step);
  }
  if (count % extent == 0 && follows(indices, [&](std::int64_t i) { return i / (count / extent); })) {
    Shape spread = builder.shape(x), joined = spread;
    spread.insert(spread.begin() + axis + 1, count / extent);
    joined[axis] = count;
    return builder.reshape(builder.broadcast(builder.unsqueeze(x, Ints{axis + 1}), spread), joined);
  }
  return builder.gather(x, builder.constant(Tensor::from_ints({count}, indices, Type::i32)), axis);
}

template <class Number>
std::vector<Number> column(const std::vector<Number>& table, std::size_t first, std::size_t width) {
  std::vector<Number> numbers;
  for (std::size_t i = first; i < table.size(); i += width) numbers.push_back(table[i]);
  return numbers;
}

}  // namespace

Value resample(Builder& builder, Value x, std::int64_t along, const Taps& taps) {
  const int axis = builder.axis(x, along);
  const auto outside = [&](std::int64_t index) { return index < 0 || index >= builder.shape(x)[axis]; };
  const bool unweighted = taps.count == 1 && taps.weights.empty();
  if (taps.count < 1 || std::ssize(taps.indices) % taps.count != 0 || std::ranges::any_of(taps.indices, outside) ||
      (!unweighted && taps.weights.size() != taps.indices.size())) {
    fail(Fault::invalid_model, "the taps do not fit axis {} of {}", axis, to_string(builder.shape(x)));
  }
  if (unweighted || taps.indices.empty()) return take(builder, x, axis, taps.indices);

  Shape line(builder.shape(x).size(), 1);
  line[axis] = std::ssize(taps.indices) / taps.count;
  const Type type = builder.type(x);
  if (!is_float(type)) fail(Fault::unsupported, "cannot interpolate {}", name_of(type));
  const auto first_is_whole = [&](std::size_t i) { return taps.weights[i] == (i % taps.count == 0 ? 1.0F : 0.0F); };
  std::size_t plain = 0;
  while (plain < taps.weights.size() && first_is_whole(plain)) ++plain;
  if (type == Type::f32 && taps.count <= Resample::max_taps && plain < taps.weights.size()) {
    return builder.add(Resample{axis, static_cast<int>(taps.count), taps.indices, taps.weights}, {x})[0];
  }
  std::optional<Value> sum;
  for (std::int64_t tap = 0; tap < taps.count; ++tap) {
    const std::vector<float> weights = column(taps.weights, tap, taps.count);
    const auto all_are = [&](float value) { return std::ranges::count(weights, value) == std::ssize(weights); };
    if (all_are(0) && (sum || tap + 1 < taps.count)) continue;
    Value term = take(builder, x, axis, column(taps.indices, tap, taps.count));
    if (!all_are(1)) {
      const Value factors = builder.cast(builder.constant(Tensor::from_floats(line, weights)), type);
      term = builder.apply(Function::multiply, term, factors);
    }
    sum = sum ? builder.apply(Function::add, *sum, term) : term;
  }
  return *sum;
}

}  // namespace jink::graph
