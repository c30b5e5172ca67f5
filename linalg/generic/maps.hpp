// The element-wise loops.
#pragma once

#include "linalg/generic/maths.hpp"
#include "linalg/generic/pair.hpp"
#include "linalg/isa.hpp"
#include "linalg/scalar_maths.hpp"

namespace jink::linalg {

template <class V>
V lane_by_lane(double (*function)(double, double), V a, V b) {
  float left[V::width];
  float right[V::width];
  a.store(left);
  b.store(right);
  for (int i = 0; i < V::width; ++i) left[i] = static_cast<float>(function(left[i], right[i]));
  return V::load(left);
}

// A `Map` from one that takes only whole vectors: the end of each line goes through a buffer. Untuned vectors use this,
// so that each function is compiled once.
template <class V>
JINK_NOINLINE void map_with_buffered_ends(const Lines& out, const Lines& a, const Lines& b, const Lines& c, int lines,
                                          int count, Map whole_vectors) {
  const int lanes = count % V::width, done = count - lanes;
  whole_vectors(out, a, b, c, lines, done);
  for (std::ptrdiff_t line = 0; lanes > 0 && line < lines; ++line) {
    float ends[3][V::width];
    const auto buffered = [&](const Lines& from, float* end) {
      V::load(from.data + line * from.stride + done * from.step, lanes).store(end);
      return Lines{.data = end, .stride = 0, .step = 1};
    };
    const Lines first = buffered(a, ends[0]);
    whole_vectors(first, first, buffered(b, ends[1]), buffered(c, ends[2]), 1, V::width);
    V::load(ends[0]).store(out.data + line * out.stride + done, lanes);
  }
}

// The loop of a `Map`, around a function of one to three vectors. One that takes any type gets four in step.
template <class V, class Compute>
JINK_FLATTEN void map(const Lines& out, const Lines& first, const Lines& second, const Lines& third, int lines,
                      int count) {
  const Lines to = out, a = first, b = second, c = third;  // Copies that no store can alias.
  for (std::ptrdiff_t line = 0; line < lines; ++line) {
    const auto compute = [&](std::ptrdiff_t at, auto... lanes) {
      const auto load = [&](const Lines& from) {
        return V::load(from.data + line * from.stride + at * from.step, lanes...);
      };
      if constexpr (requires { Compute{}(V{}); }) {
        Compute{}(load(a)).store(to.data + line * to.stride + at, lanes...);
      } else if constexpr (requires { Compute{}(V{}, V{}); }) {
        Compute{}(load(a), load(b)).store(to.data + line * to.stride + at, lanes...);
      } else {
        Compute{}(load(a), load(b), load(c)).store(to.data + line * to.stride + at, lanes...);
      }
    };
    std::ptrdiff_t at = 0;
    using Four = Pair<Pair<V>>;
    if constexpr (V::is_tuned && requires { Compute{}(Four{}); }) {
      for (; a.step != 0 && at + Four::width <= count; at += Four::width)
        Compute{}(Four::load(a.data + line * a.stride + at)).store(to.data + line * to.stride + at);
    }
    for (; at + V::width <= count; at += V::width) compute(at);
    if constexpr (V::is_tuned) {
      if (at < count) compute(at, static_cast<int>(count - at));
    }
  }
}

template <class V, class Compute>
void untuned_map(const Lines& out, const Lines& a, const Lines& b, const Lines& c, int lines, int count) {
  constexpr bool is_unary = requires { Compute{}(V{}); }, is_ternary = requires { Compute{}(V{}, V{}, V{}); };
  map_with_buffered_ends<V>(out, a, is_unary ? a : b, is_ternary ? c : a, lines, count, map<V, Compute>);
}

template <class V>
constexpr void set_maps(Isa& isa) {
  const auto set = [&isa](Function function, auto compute) {
    if constexpr (V::is_tuned) {
      isa.maps[static_cast<int>(function)] = map<V, decltype(compute)>;
    } else {
      isa.maps[static_cast<int>(function)] = untuned_map<V, decltype(compute)>;
    }
  };
  set(Function::copy, [](V a) { return a; });
  set(Function::negate, [](V a) { return -a; });
  set(Function::abs, [](V a) { return abs(a); });
  set(Function::sign, [](V a) { return where(a == 0.0F, 0.0F, where(maths::is_number(a), sign_bit(a) | 1.0F, a)); });
  set(Function::floor, [](V a) { return maths::floor(a); });
  set(Function::ceil, [](V a) { return -maths::floor(-a); });
  set(Function::round, [](V a) { return maths::round(a); });
  set(Function::trunc, [](V a) { return maths::floor(abs(a)) | sign_bit(a); });
  set(Function::sqrt, [](V a) { return sqrt(a); });
  set(Function::exp, [](V a) { return maths::exp(a); });
  set(Function::expm1, [](V a) { return maths::expm1(a); });
  set(Function::log, [](V a) { return maths::log(a); });
  set(Function::log1p, [](V a) { return maths::log1p(a); });
  set(Function::tanh, [](auto a) { return maths::tanh(a); });
  set(Function::sigmoid, [](auto a) { return maths::sigmoid(a); });
  set(Function::erf, [](V a) { return maths::erf(a); });
  set(Function::sin, [](V a) { return maths::sine(a, 0); });
  set(Function::cos, [](V a) { return maths::sine(a, 1); });
  set(Function::atan, [](V a) { return maths::atan(a); });
  set(Function::softplus, [](V a) { return maths::softplus(a); });
  set(Function::swish, [](auto a) { return maths::swish(a); });
  set(Function::gelu, [](auto a) { return maths::gelu(a); });
  set(Function::hard_swish, [](V a) { return maths::hard_swish(a); });
  set(Function::add, [](V a, V b) { return a + b; });
  set(Function::subtract, [](V a, V b) { return a - b; });
  set(Function::multiply, [](V a, V b) { return a * b; });
  set(Function::divide, [](V a, V b) { return a / b; });
  set(Function::min, [](V a, V b) { return maths::min(a, b); });
  set(Function::max, [](V a, V b) { return maths::max(a, b); });
  set(Function::power, [](V a, V b) { return lane_by_lane(power, a, b); });
  set(Function::remainder, [](V a, V b) { return lane_by_lane(remainder, a, b); });
  set(Function::modulo, [](V a, V b) { return lane_by_lane(modulo, a, b); });
  set(Function::equal, [](V a, V b) { return where(a == b, V(1.0F), 0.0F); });
  set(Function::not_equal, [](V a, V b) { return where(a == b, V(0.0F), 1.0F); });
  set(Function::less, [](V a, V b) { return where(a < b, V(1.0F), 0.0F); });
  set(Function::less_equal, [](V a, V b) { return where(a <= b, V(1.0F), 0.0F); });
  set(Function::leaky_relu, [](V a, V b) { return maths::leaky_relu(a, b); });
  set(Function::elu, [](V a, V b) { return maths::elu(a, b); });
  set(Function::select, [](V a, V b, V c) { return where(a == 0.0F, c, b); });
  set(Function::clamp, [](V a, V b, V c) { return maths::min(maths::max(a, b), c); });
  set(Function::multiply_add, [](V a, V b, V c) { return fma(a, b, c); });
}

}  // namespace jink::linalg
