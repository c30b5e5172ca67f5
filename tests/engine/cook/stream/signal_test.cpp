#include <random>

#include "engine/cook/compose/conv_transpose.hpp"
#include "engine/cook/compose/operand.hpp"
#include "engine/cook/compose/padding.hpp"
#include "engine/cook/compose/pooling.hpp"
#include "tests/engine/cook/stream/session.hpp"
#include "tests/support/errors.hpp"

namespace jink::test {
namespace {

using namespace graph;
using Network = std::function<Operand(const Operand& x)>;  // On [1, time, channels].

constexpr std::int64_t channels = 6;

cook::Bytes cook_network(const Network& network, const cook::Options& options) {
  const Build build = [&](Builder& b, const Values& inputs) {
    b.set_name("culprit");
    return std::vector<Port>{{"y", network({b, inputs[0]})}};
  };
  return cook_function({{"x", {1, -1, channels}}}, build, options);
}

cook::Options in_blocks(std::int64_t least, std::int64_t most) {
  return {.stream = cook::Stream{"x.1", {least, most}}};
}

// A few layers on [1, channels, time], chosen by the seed.
class RandomLayers {
 public:
  RandomLayers(Builder& builder, std::uint32_t seed) : builder_(builder), random_(seed) {}

  Operand apply(Operand x, int count) {
    for (int i = 0; i < count; ++i) x = layer(x, count - 1);
    return x;
  }

 private:
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(random_() % (most - least + 1));
  }
  Operand weights(const Shape& shape) {
    return Operand(builder_, builder_.constant(random_floats(shape, random_()))) * 0.4;
  }

  Operand convolve(const Operand& x, std::int64_t stride, bool keeps_length) {
    const std::int64_t taps = between(1, 4), dilation = between(0, 3) == 0 ? 25 : between(1, 2),
                       span = (taps - 1) * dilation;
    const std::int64_t before = between(0, span), after = keeps_length ? span - before : between(0, 1);
    const Operand kernel = weights({channels, channels, taps});
    const Window window{.strides = {stride}, .dilations = {dilation}, .before = {before}, .after = {after}};
    return graph::apply(Function::tanh, x.sibling(builder_.conv(x, kernel, weights({channels}), window)));
  }

  Operand enlarge(const Operand& x, std::int64_t stride) {
    const Operand kernel = weights({channels, channels, stride + between(0, 2)});
    return x.sibling(conv_transpose(builder_, x, kernel, weights({channels}), {.strides = {stride}}));
  }

  Operand pad(const Operand& x, Border border) {
    const std::int64_t before = between(0, 5), after = between(0, 2);
    return x.sibling(pad_border(builder_, x, {0, 0, before}, {0, 0, after}, border));
  }

  Operand recur(const Operand& x) {
    const Operand mix = weights({channels, channels});
    const Operand initial = between(0, 1) == 0 ? x.scalar(0).broadcast({1, channels}) : weights({1, channels});
    const Values results =
        builder_.repeat(x.extent(2), {initial}, {x.move_axis(2, 0)}, [&](const Values& state, const Values& now) {
          return Values(2, graph::apply(Function::tanh, matmul(x.sibling(state[0]), mix) + x.sibling(now[0])));
        });
    return x.sibling(results[1]).move_axis(0, 2);
  }

  Operand layer(const Operand& x, int depth) {
    const auto meet = [&](const Operand& y) {
      const Extent common = minimum(x.extent(2), y.extent(2));
      return x.slice(2, 0, common) + y.slice(2, 0, common);
    };
    switch (between(depth > 0 ? -2 : 0, depth > 0 ? 9 : 6)) {
      case -2: return convolve(pad(x, Border::reflect), between(1, 2), false);
      case -1: return pad(x, Border::edge);
      case 0: return convolve(x, between(1, 3), false);
      case 1: return convolve(x, 1, true);
      case 2: return enlarge(x, between(1, 2));
      case 3: return recur(x);
      case 4: return x.sibling(max_pool(builder_, x, {1, 1, 3}, {.before = {0, 0, 1}, .after = {0, 0, 1}}));
      case 5: return graph::apply(Function::sin, x.sibling(builder_.accumulate(Reduction::sum, x * 0.1, 2)));
      case 6: return x.slice(2, between(0, 3), x.extent(2) - 4);
      case 7: return x * convolve(x, 1, true);
      case 8: return meet(enlarge(convolve(x, 2, false), 2));
      default: return meet(convolve(recur(x), 1, false));
    }
  }

  Builder& builder_;
  std::mt19937 random_;
};

// The outputs of a signal that is cut into blocks of random sizes, after the delay.
std::vector<float> run_in_blocks(const cook::Bytes& file, const Tensor& signal, std::int64_t least, std::int64_t most,
                                 std::uint32_t seed) {
  Session session(file);
  std::mt19937 random(seed);
  std::vector<float> all;
  for (std::span<const float> left = signal.floats(); std::ssize(left) >= least * channels;) {
    const std::int64_t size =
        std::min(least + static_cast<std::int64_t>(random() % (most - least + 1)), std::ssize(left) / channels);
    const std::vector<Tensor> outputs =
        session.run({Tensor::from_floats({1, size, channels}, {left.begin(), left.begin() + size * channels})});
    REQUIRE_MESSAGE(!outputs.empty(), session.error.message);
    std::ranges::copy(outputs[0].floats(), std::back_inserter(all));
    left = left.subspan(size * channels);
  }
  all.erase(all.begin(), all.begin() + std::min(session.model().output(0).delay * channels, std::ssize(all)));
  return all;
}

TEST_CASE("random graphs give their whole signal's outputs, however it is cut") {
  constexpr std::int64_t length = 600;
  const Tensor signal = random_floats({1, length, channels}, 1);
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    INFO("seed " << seed);
    const Network network = [&](const Operand& x) {
      return RandomLayers(x.builder(), seed).apply(x.move_axis(1, 2), 3).move_axis(2, 1);
    };
    const Tensor whole = Session(cook_network(network, {.dims = {{"x.1", {length, length}}}})).run({signal}).at(0);
    const std::int64_t block = std::array{1, 5, 12, 60}[seed % 4];
    const cook::Bytes any_block = cook_network(network, in_blocks(1, 50));
    const std::vector<float> cut = run_in_blocks(any_block, signal, 1, 50, seed);
    CHECK(cut == run_in_blocks(any_block, signal, 1, 7, seed));
    for (const std::vector<float>& got :
         {cut, run_in_blocks(cook_network(network, in_blocks(block, block)), signal, block, block, seed)}) {
      REQUIRE(std::ssize(got) <= whole.count());
      CHECK(std::ssize(got) > whole.count() / 4);
      CHECK(std::ranges::equal(got, whole.floats().first(got.size()),
                               [](float a, float b) { return std::abs(a - b) < 2e-4F; }));
    }
  }
}

TEST_CASE("a centred window is late by its half") {
  const Network centred = [](const Operand& x) {
    return x.sibling(x.builder().pool(Reduction::sum, x, {1, 7, 1}, {.before = {0, 3, 0}, .after = {0, 3, 0}}, 0));
  };
  CHECK(Session(cook_network(centred, in_blocks(4, 4))).model().output(0).delay == 3);
}

// Returns the delay.
std::int64_t check_streams(const Network& network) {
  constexpr std::int64_t length = 120;
  const Tensor signal = random_floats({1, length, channels}, 1);
  const Tensor whole = Session(cook_network(network, {.dims = {{"x.1", {length, length}}}})).run({signal}).at(0);
  for (const auto& [least, most] : {std::pair{1, 1}, {6, 6}, {1, 9}}) {
    const std::vector<float> got = run_in_blocks(cook_network(network, in_blocks(least, most)), signal, least, most, 1);
    REQUIRE(std::ssize(got) <= whole.count());
    CHECK(std::ssize(got) > whole.count() * 3 / 4);
    CHECK(std::ranges::equal(got, whole.floats().first(got.size()),
                             [](float a, float b) { return std::abs(a - b) < 1e-5F; }));
  }
  return Session(cook_network(network, in_blocks(4, 4))).model().output(0).delay;
}

Operand sums_of_five(const Operand& x) { return x.sibling(x.builder().pool(Reduction::sum, x, {1, 5, 1}, {}, 0)); }

TEST_CASE("padding of any kind waits only for the samples that it needs") {
  const auto padded = [](std::int64_t before, Border border) {
    return [=](const Operand& x) {
      return sums_of_five(x.sibling(pad_border(x.builder(), x, {0, before, 0}, {0, 4 - before, 0}, border)));
    };
  };
  CHECK(check_streams(padded(4, Border::edge)) == 0);
  CHECK(check_streams(padded(2, Border::edge)) == 2);
  CHECK(check_streams(padded(2, Border::reflect)) == 2);
  CHECK(check_streams(padded(4, Border::reflect)) == 4);
  CHECK(check_streams([](const Operand& x) { return sums_of_five(x.pad_axis(1, 4, 0, 0.5)); }) == 0);
}

TEST_CASE("a stream may count its samples") {
  check_streams([](const Operand& x) {
    const Operand total = x.sibling(x.builder().accumulate(Reduction::sum, x, 1));
    return total / (iota(x.builder(), x.extent(1), Type::f32).along(1, 3) + 1);
  });
  check_streams([](const Operand& x) {
    const Operand ones = x.scalar(1).broadcast({1, x.extent(1), 1});
    return sums_of_five(x.pad_axis(1, 2, 2)) / sums_of_five(ones.pad_axis(1, 2, 2));
  });
}

TEST_CASE("frames may be gathered, and time may merge with an earlier axis") {
  check_streams([](const Operand& x) {
    Builder& b = x.builder();
    const Operand places = (iota(b, (x.extent(1) - 5) / 2 + 1) * 2).unsqueeze({1}) + iota(b, 5);
    return x.gather(x.sibling(b.checked_indices(places, x.extent(1))), 1).reduce(Reduction::max, {2}, false);
  });
  check_streams([](const Operand& x) {
    const Operand y = sums_of_five(x);
    const Operand lines = y.reshape({-1, 3, 2}).move_axis(1, 0).reshape({-1, 2});
    return (lines.softmax(1) + lines).reshape({3, -1, 2}).move_axis(0, 1).reshape(y.shape());
  });
}

TEST_CASE("a history that is written by hand becomes a ring, and other state stays as it is") {
  for (const bool decays : {false, true}) {
    // Two histories of 100 lie in one state. The second is of the first's delayed signal.
    const Build echoes = [&](Builder& b, const Values& inputs) {
      const Operand x(b, inputs[0]), state(b, inputs[1]);
      const Operand first = concat({state.at(0, 0), x}, 1);
      const Operand second = concat({state.at(0, 1), apply(Function::tanh, first.slice(1, 0, 3))}, 1);
      const Operand next = stack({first.slice(1, 3, 100), second.slice(1, 3, 100)}, 0);
      return std::vector<Port>{{"y", second.slice(1, 0, 3) + first.slice(1, 50, 3)},
                               {"next", decays ? next * 0.99 : next}};
    };
    const std::vector<InputSpec> inputs{{"x", {1, 3, channels}}, {"state", {2, 1, 100, channels}}};
    Session kept(cook_function(inputs, echoes, {.states = {{"next", "state"}}, .keep_state = true})),
        exposed(cook_function(inputs, echoes));
    CHECK(kept.model().info().length_count == (decays ? 0 : 1));
    std::vector<Tensor> want(2, Tensor::from_floats(inputs[1].shape, std::vector<float>(200 * channels)));
    for (std::uint32_t block = 0; block < 200; ++block) {
      const Tensor x = random_floats(inputs[0].shape, block);
      want = exposed.run({x, want.at(1)});
      REQUIRE(kept.run({x}).at(0) == want.at(0));
    }
  }
}

TEST_CASE("what needs the whole signal is refused by node") {
  const Network networks[] = {
      [](const Operand& x) { return x - x.reduce(Reduction::mean, {1}); },
      [](const Operand& x) { return x.reverse(1); },
      [](const Operand& x) { return x.softmax(1); },
      [](const Operand& x) { return x / x.extent(1); },
      [](const Operand& x) { return x + x.slice(1, 0, 1); },
      [](const Operand& x) { return x.slice(1, x.extent(1) / 2, x.extent(1) / 2); },
      [](const Operand& x) { return x.slice(1, 0, 2); },
      [](const Operand& x) { return concat({x.slice(1, x.extent(1) - 2, 2), x}, 1); },
      [](const Operand& x) { return x.gather(x.extent(1) - 1 - iota(x.builder(), x.extent(1)), 1); },
      [](const Operand& x) { return matmul(x, x, true); },
      [](const Operand& x) { return concat({x, x}, 1); },
      [](const Operand& x) { return x.move_axis(1, 2).reshape({1, -1}); },
      [](const Operand& x) {
        const auto sum = [&](const Values& total, const Values& now) {
          return Values{x.sibling(total[0]) + x.sibling(now[0])};
        };
        return x + x.sibling(
                       x.builder().repeat(x.extent(1), {x.scalar(0).broadcast({channels})}, {x.squeeze({0})}, sum)[0]);
      },
  };
  for (const Network& network : networks) {
    check_refused(Fault::unsupported, "node 'culprit'", [&] { cook_network(network, in_blocks(8, 8)); });
  }
}

}  // namespace
}  // namespace jink::test
