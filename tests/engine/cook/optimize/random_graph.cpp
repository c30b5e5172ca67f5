#include "tests/engine/cook/optimize/random_graph.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "tests/engine/cook/optimize/fixture.hpp"

namespace jink::test {
namespace {

constexpr std::int64_t largest_tensor = 6000;

class Generator : Sketch {
 public:
  using Sketch::Sketch;

  Graph generate(bool has_lengths) {
    for (auto count = between(1, 3); count > 0; --count) {
      Shape extents = any_shape();
      for (auto varying = has_lengths ? between(1, 2) : 0; varying > 0; --varying) {
        Extent& extent = extents[between(0, std::ssize(extents) - 1)];
        if (extent.is_fixed()) extent = length(between(1, extent), extent + 7);
      }
      exact_.push_back(in(extents));
    }
    pool_ = exact_;
    grow(between(2, 24));
    Values outputs{pool_.back()};
    for (auto count = between(0, 3); count > 0; --count) outputs.push_back(pick(pool_));
    if (chance(15)) outputs.push_back(cast(apply(multiply, pick(exact_), 50.0), pick({Type::i8, Type::i64})));
    return done(outputs);
  }

 private:
  template <class Item>
  Item pick(const std::vector<Item>& items) {
    return items[static_cast<std::size_t>(between(0, std::ssize(items) - 1))];
  }
  template <class Item>
  Item pick(std::initializer_list<Item> items) {
    return pick(std::vector<Item>(items));
  }
  int any_axis(Value x) { return static_cast<int>(between(0, rank(x) - 1)); }

  Shape any_shape() {
    if (chance(15)) return {1, between(1, 8), between(4, 18), between(8, 30)};
    Shape extents(static_cast<std::size_t>(between(1, 4)));
    for (Extent& extent : extents) extent = chance(30) ? 1 : between(2, 8);
    if (chance(30)) extents.back() = between(9, 40);
    return extents;
  }

  void grow(std::int64_t count) {
    using Step = Value (Generator::*)(Value);
    for (; count > 0; --count) {
      const Value x = chance(65) ? pool_.back() : pick(pool_);
      const Step step =
          pick({&Generator::reorder, &Generator::reorder, &Generator::cut, &Generator::join, &Generator::unary,
                &Generator::with_constant, &Generator::with_constant, &Generator::binary, &Generator::binary,
                &Generator::idiom, &Generator::product, &Generator::product, &Generator::convolution,
                &Generator::convolution, &Generator::along_axis, &Generator::index, &Generator::jump, &Generator::loop,
                &Generator::branch});
      try {
        const Value y = (this->*step)(x);
        const auto may_be_empty = [](const Extent& extent) { return extent.least() < 1; };
        if (std::ranges::any_of(shape(y), may_be_empty)) continue;  // The steps choose places within an axis.
        if (rank(y) >= 1 && rank(y) <= 5 && most_elements(shape(y)) <= largest_tensor) pool_.push_back(y);
      } catch (const NeedsFixedSize&) {  // NOLINT(bugprone-empty-catch): weights, say, cannot vary in size.
      }
    }
  }

  // The same along the axes that vary.
  Value spread_weights(const Shape& extents, float least = -1, float most = 1) {
    Shape fixed = extents;
    std::ranges::replace_if(fixed, std::not_fn(&Extent::is_fixed), 1);
    return broadcast(weights(fixed, least, most), extents);
  }

  // Another value with the same shape, or with ones in the place of some extents.
  Value partner(const Shape& extents, bool may_broadcast) {
    Values fitting;
    for (const Value each : pool_) {
      if (element_count(shape(each)) == element_count(extents)) fitting.push_back(each);
    }
    Value other = fitting.empty() ? spread_weights(extents) : reshape(pick(fitting), extents);
    if (may_broadcast && chance(30)) other = slice(other, any_axis(other), 0, 1);
    return other;
  }

  Value reorder(Value x) {
    Shape extents = shape(x);
    if (chance(50)) {
      Ints order(extents.size());
      std::iota(order.begin(), order.end(), 0);
      for (std::int64_t i = 1; i < rank(x); ++i) std::swap(order[i], order[between(0, i)]);
      return transpose(x, order);
    }
    const auto place = extents.begin() + any_axis(x);
    if (place != extents.begin() && chance(60)) {
      place[-1] *= *place;
      extents.erase(place);
    } else {
      const std::int64_t factor = std::gcd(std::int64_t{*place}, between(1, 6));
      *place /= factor;
      extents.insert(place, factor);
    }
    return reshape(x, extents);
  }

  Value cut(Value x) {
    const int axis = any_axis(x);
    const Extent extent = shape(x)[axis];
    const std::int64_t step = pick<std::int64_t>({1, 1, 1, 2, 3, -1, -2});
    const std::int64_t margin = between(0, extent.least() - 1);
    const Extent start = chance(50) ? Extent(margin) : extent - 1 - margin;
    const Extent room = step > 0 ? (extent - 1 - start) / step + 1 : start / -step + 1;
    return slice(x, axis, start, chance(50) ? room : Extent(between(1, room.least())), step);
  }

  Value join(Value x) {
    const int axis = any_axis(x);
    const Extent extent = shape(x)[axis];
    if (chance(30)) {
      Ints before(shape(x).size());
      Ints after = before;
      before[axis] = between(0, 2);
      after[any_axis(x)] = between(0, 2);
      return pad(x, before, after, chance(70) ? 0 : 0.5);
    }
    if (chance(20) && extent.least() > 1) return concat({slice(x, axis, 0, 1), slice(x, axis, 1, extent - 1)}, axis);
    if (chance(20)) return concat(Values(3, x), axis);
    const Value other = broadcast(partner(shape(x), true), shape(x));
    return chance(50) ? concat({x, other}, axis) : concat({slice(other, axis, 0, 1), x, other}, axis);
  }

  Value unary(Value x) {
    if (chance(20)) return apply(clamp, x, number(-0.5), number(pick({-1.0, 0.25, 6.0})));
    if (chance(25)) return apply(pick({min, max, max, leaky_relu, elu}), x, pick({0.0, 0.0, 0.2, -1.0}));
    return apply(pick({copy, negate, abs, tanh, sigmoid, erf, sin, softplus, swish, gelu, hard_swish}), x);
  }

  Value with_constant(Value x) {
    const Function function = pick({Function::add, subtract, multiply, divide});
    Shape extents = shape(x);
    const int kept = chance(50) ? std::min(1, rank(x) - 1) : rank(x) - 1;
    for (int axis = 0; axis < rank(x); ++axis) extents[axis] = axis == kept || chance(10) ? extents[axis] : Extent(1);
    const Value other = chance(50) ? spread_weights(extents, 0.5F, 2) : number(pick({1.0, -1.0, 2.0, 0.5, 3.0}));
    if (function != divide && chance(10)) return apply(function, x, 0.0);
    return function != divide && chance(30) ? apply(function, other, x) : apply(function, x, other);
  }

  Value binary(Value x) {
    const Function function = pick({Function::add, Function::add, subtract, multiply, min, max});
    const Value other = function == multiply ? apply(tanh, partner(shape(x), true)) : partner(shape(x), true);
    return chance(50) ? apply(function, x, other) : apply(function, other, x);
  }

  Value idiom(Value x) {
    const auto plus = [&](Value a, double b) { return apply(Function::add, a, b); };
    const auto times = [&](Value a, Value b) { return chance(50) ? apply(multiply, a, b) : apply(multiply, b, a); };
    const Ints axes{any_axis(x)};
    switch (between(0, 8)) {
      case 0: return times(x, apply(sigmoid, x));
      case 1: return times(apply(multiply, x, 0.5), plus(apply(erf, apply(divide, x, 1.4142135)), 1));
      case 2: return times(x, apply(divide, apply(clamp, plus(x, 3), number(0), number(6)), 6.0));
      case 3: return times(x, cast(apply(less, 0.0, x), Type::f32));
      case 4: return apply(select, apply(less, x, 0.0), apply(multiply, x, 0.1), x);
      case 5: return apply(power, plus(apply(sigmoid, x), 0.5), pick({2.0, 3.0, 0.5, -1.0, -0.5, 1.5}));
      case 6: return apply(divide, apply(clamp, plus(x, 3), number(0), number(6)), 6.0);
      case 7: return apply(Function::log, softmax(apply(tanh, x), axes[0]));
      default: break;
    }
    const Value centred = chance(70) ? apply(subtract, x, reduce(Reduction::mean, x, axes)) : x;
    const Value variance = reduce(Reduction::mean, apply(power, centred, 2.0), axes);
    return apply(divide, centred, apply(Function::sqrt, plus(variance, 0.1)));
  }

  Value product(Value x) {
    if (rank(x) == 1) x = unsqueeze(x, Ints{0});
    if (chance(20)) x = reshape(x, {shape(x)[0], -1});
    if (chance(12)) return apply(multiply, matmul(apply(tanh, x), partner(shape(x), false), true), 0.125);
    if (chance(12)) return matmul(weights({between(1, 5), shape(x).end()[-2]}, -0.4F, 0.4F), x);
    const std::int64_t outputs = chance(40) ? std::int64_t{shape(x).back()} : between(1, 36);
    if (outputs * shape(x).back() > 4 * largest_tensor) return x;
    const bool transposed = chance(50);
    if (chance(15)) return apply(Function::add, dense(x, outputs, transposed), dense(unary(x), outputs, transposed));
    if (chance(25)) pool_.push_back(unary(dense(x, between(1, 9), transposed)));
    return dense(x, outputs, transposed);
  }

  Value convolution(Value x) {
    if (rank(x) < 3 || shape(x)[1] > 40) return x;
    Window window;
    Ints taps;
    for (int axis = 2; axis < rank(x); ++axis) {
      window.strides.push_back(chance(70) ? 1 : 2);
      window.dilations.push_back(chance(85) ? 1 : 2);
      window.before.push_back(between(0, 2));
      window.after.push_back(between(0, 1));
      const std::int64_t room = (shape(x)[axis] + window.before.back() + window.after.back()).least();
      taps.push_back(between(1, std::min<std::int64_t>(5, (room - 1) / window.dilations.back() + 1)));
    }
    const std::int64_t groups =
        chance(60) ? 1 : std::gcd(std::int64_t{shape(x)[1]}, pick<std::int64_t>({2, 4, 6, shape(x)[1]}));
    if (chance(25)) pool_.push_back(convolve(x, between(1, 6), taps, window));
    return convolve(x, groups * (chance(40) ? 1 : between(1, groups > 1 ? 3 : 20)), taps, window, groups);
  }

  Value along_axis(Value x) {
    const int axis = any_axis(x);
    const Reduction reduction = pick({Reduction::mean, Reduction::max, Reduction::min});
    if (chance(15)) return softmax(x, axis, chance(50));
    if (chance(15)) return normalize(x, Ints{axis}, 0.1F, chance(50));
    if (chance(10)) return top_k(x, axis, between(1, shape(x)[axis].least())).values;
    if (chance(50)) return reduce(reduction, x, Ints{axis}, chance(60));
    Ints size(shape(x).size(), 1);
    Window window{size};
    size[axis] = between(1, shape(x)[axis].least());
    window.strides[any_axis(x)] = between(1, 2);
    return pool(reduction, x, size, window, 0);
  }

  Value index(Value x) {
    const int axis = any_axis(x);
    const std::int64_t extent = shape(x)[axis].least();
    Ints places(static_cast<std::size_t>(between(1, extent)));
    std::iota(places.begin(), places.end(), between(0, extent - std::ssize(places)));
    if (chance(30)) places[0] = between(-extent - 1, extent);
    if (chance(50)) return gather(x, indices(places), axis);
    Shape line(shape(x).size(), 1);
    line[axis] = std::ssize(places);
    const Value updates = unary(slice(x, axis, 0, line[axis]));
    const Value where = broadcast(reshape(indices(places), line), shape(updates));
    return scatter(x, where, updates, axis, pick({copy, copy, Function::add, max}));
  }

  Value jump(Value x) {
    // An inner loop's passes are numbered by its bound, so its noise would differ from that of a fixed size.
    if (chance(20) && !in_varying_inner_loop_) return apply(Function::add, x, random(Distribution::normal, shape(x)));
    const Value source = pick(exact_);
    if (chance(30)) {
      const Value zero = scalar(pick({Type::i8, Type::u8}), 3);
      return dequantize(quantize(source, number(0.013), zero), number(0.013), zero);
    }
    if (chance(30)) return cast(cast(apply(multiply, source, 2.0), pick({Type::i32, Type::u8, Type::f16})), Type::f32);
    const Value test = apply(min, apply(less, source, 0.7), apply(less_equal, -1.0, source));
    return chance(50) ? cast(test, Type::f32) : apply(select, test, partner(shape(source), true), source);
  }

  Value loop(Value x) {
    if (depth_ == 2 || rank(x) < 2 || shape(x)[0].most() > 12) return x;
    const Value first = partner(Shape(shape(x).begin() + 1, shape(x).end()), false);
    const Values outside = pool_;
    ++depth_;
    in_varying_inner_loop_ = depth_ == 2 && !shape(x)[0].is_fixed();
    const Values results = repeat(shape(x)[0], {first}, {x}, [&](const Values& carried, const Values& slices) {
      pool_.insert(pool_.end(), {carried[0], slices[0], apply(Function::add, carried[0], slices[0])});
      grow(between(0, 4));
      return Values{apply(tanh, partner(shape(first), false)), pool_.back()};
    });
    --depth_;
    in_varying_inner_loop_ = false;
    pool_ = outside;
    return pick(results);
  }

  Value branch(Value x) {
    if (depth_ > 0) return x;
    const Value source = pick(exact_);
    const Value first = slice(reshape(source, {-1}), 0, 0, 1);
    const auto side = [&] {
      const Values outside = pool_;
      pool_.push_back(unary(x));
      grow(between(0, 3));
      const Value result = partner(shape(x), false);
      pool_ = outside;
      return Values{result};
    };
    ++depth_;
    const Value y = Builder::branch(reshape(apply(less, first, 0.0), {}), side, side)[0];
    --depth_;
    return y;
  }

  Values pool_;
  Values exact_;
  int depth_ = 0;
  bool in_varying_inner_loop_ = false;
};

}  // namespace

Graph random_graph(std::uint32_t seed, bool has_lengths) { return Generator(seed).generate(has_lengths); }

}  // namespace jink::test
