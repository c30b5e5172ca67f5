#include "engine/cook/compose/operand.hpp"
#include "jink/agents.hpp"
#include "tests/engine/cook/stream/session.hpp"
#include "tests/support/errors.hpp"

namespace jink::test {
namespace {

using namespace graph;

constexpr std::int64_t width = 20, most_past = 40;

// Four heads of queries on two of keys and values, which are repeated as exporters write it. `also_sums` adds a reader
// of the keys that is no product.
Build attention(bool also_sums) {
  return [also_sums](Builder& b, const Values& inputs) {
    const Operand x(b, inputs[0]);
    const Operand keys = concat({x.sibling(inputs[1]), x.slice(1, 0, 2) * 0.5}, 2);
    const Operand values = concat({x.sibling(inputs[2]), -x.slice(1, 2, 2)}, 2);
    const auto repeated = [](const Operand& cache) {
      return cache.unsqueeze({2}).broadcast({2, 1, 1}).reshape({1, 4, cache.extent(2), width});
    };
    Operand y = matmul(matmul(x, repeated(keys).transpose({0, 1, 3, 2}) * 0.3).softmax(3), repeated(values));
    if (also_sums) y = y + keys.reduce(Reduction::mean, {1, 2});
    return std::vector<Port>{{"y", y}, {"present.keys", keys}, {"present.values", values}};
  };
}

cook::Bytes cook_decoder(const Build& build, bool keeps) {
  const std::vector<cook::Size> past{1, 2, "past", width};
  cook::Options options{.shapes = {{"past.keys", past}, {"past.values", past}},
                        .dims = {{"x.2", {1, 35}}, {"past", {0, most_past}}}};
  if (keeps) options.states = {{"present.*", "past.*"}};
  return cook_function({{"x", {1, 4, -1, width}}, {"past.keys", {1, 2, -1, width}}, {"past.values", {1, 2, -1, width}}},
                       build, options);
}

Tensor tokens(std::int64_t count, std::uint32_t seed) { return random_floats({1, 4, count, width}, seed); }

TEST_CASE("a kept cache gives what the source's own inputs and outputs do") {
  for (const bool also_sums : {false, true}) {
    Session kept(cook_decoder(attention(also_sums), true)), exposed(cook_decoder(attention(also_sums), false));
    std::vector<Tensor> want(3, random_floats({1, 2, 0, width}, 0));
    for (std::uint32_t seed = 0; const std::int64_t count : {3, 1, 14, 1, 1, 35}) {
      const Tensor x = tokens(count, ++seed);
      want = exposed.run({x, want[1], want[2]});
      REQUIRE_MESSAGE(!want.empty(), exposed.error.message);
      const std::vector<Tensor> outputs = kept.run({x});
      REQUIRE_MESSAGE(!outputs.empty(), kept.error.message);
      const Tensor& got = outputs[0];
      CHECK(std::ranges::equal(got.floats(), want.at(0).floats(),
                               [](float a, float b) { return std::abs(a - b) < 1e-5F; }));
    }
    CHECK(kept.state[0] == 55);
  }
}

TEST_CASE("a full cache changes nothing, and can be cut back") {
  Session session(cook_decoder(attention(false), true));
  session.run({tokens(30, 1)});
  const Tensor first = session.run({tokens(11, 2)}).at(0);
  const std::vector<std::int64_t> full = session.state;
  CHECK(session.run({tokens(1, 3)}).empty());
  CHECK(session.error.status == JINK_ERROR_FULL);
  CHECK(session.state == full);
  session.state[0] = 30;
  CHECK(session.run({tokens(11, 2)}).at(0) == first);
}

TEST_CASE("a crowd's agents share a prompt, and go back to it") {
  Session alone(cook_decoder(attention(false), true));
  const Tensor prompt = tokens(9, 1), word = tokens(1, 2);
  alone.run({prompt});
  const Tensor want = alone.run({word}).at(0);

  Crowd crowd = Crowd::create(alone.model(), 2);
  const auto say = [&](std::uint64_t id, const Tensor& x) {
    REQUIRE(crowd.observe(id, 0, x.floats()) == JINK_OK);
    REQUIRE(crowd.run() == JINK_OK);
    std::vector<float> y(x.floats().size());
    REQUIRE(crowd.read(id, 0, y) == JINK_OK);
    return y;
  };
  for (const std::uint64_t id : {1U, 2U}) REQUIRE(crowd.add(id) == JINK_OK);
  say(1, prompt);
  REQUIRE(crowd.copy_state(1, 2) == JINK_OK);
  CHECK(std::ranges::equal(say(2, word), want.floats()));
  CHECK_FALSE(std::ranges::equal(say(2, tokens(1, 3)), want.floats()));
  REQUIRE(crowd.truncate_cache(2, 9) == JINK_OK);
  CHECK(std::ranges::equal(say(2, word), want.floats()));

  jink_error error;
  CHECK(crowd.truncate_cache(1, 10, &error) == JINK_ERROR_ARGUMENT);
  CHECK(std::string(error.message) == "agent 1 has 9 tokens in its cache, fewer than 10");
  CHECK(crowd.copy_state(3, 1) == JINK_ERROR_UNKNOWN_AGENT);
}

TEST_CASE("a state that changes size in another way is refused") {
  const Build shrinks = [](Builder& b, const Values& inputs) {
    const Value longer = b.pad(inputs[1], {0, 0, 1, 0}, {0, 0, 0, 0});
    return std::vector<Port>{{"y", inputs[0]}, {"present.keys", longer}, {"present.values", inputs[2]}};
  };
  check_refused(Fault::unsupported, "'present.keys'", [&] { cook_decoder(shrinks, true); });
}

TEST_CASE("keys that are stacked on values, and transposed, are kept too") {
  const auto cook_stacked = [](bool swaps) {
    const Build build = [swaps](Builder& b, const Values& inputs) {
      const Operand x(b, inputs[0]), past(b, inputs[1]);
      const Operand turned = concat({past.at(0, 0).move_axis(2, 3), (x.slice(1, 0, 2) * 0.5).move_axis(2, 3)}, 3);
      const Operand keys = turned.move_axis(2, 3), values = concat({past.at(0, 1), -x.slice(1, 2, 2)}, 2);
      const Operand scores = matmul(x.reshape({1, 2, -1, width}), turned) * 0.3;
      return std::vector<Port>{{"y", matmul(scores.softmax(3), values).reshape(x.shape())},
                               {"present", swaps ? stack({values, keys}, 0) : stack({keys, values}, 0)}};
    };
    return cook_function({{"x", {1, 4, -1, width}}, {"past", {2, 1, 2, -1, width}}}, build,
                         {.dims = {{"x.2", {1, 35}}, {"past.3", {1, most_past}}}, .states = {{"present", "past"}}});
  };
  Session stacked(cook_stacked(false)), plain(cook_decoder(attention(false), true));
  for (const std::uint32_t count : {3, 1, 17}) {
    const Tensor got = stacked.run({tokens(count, count)}).at(0), want = plain.run({tokens(count, count)}).at(0);
    CHECK(std::ranges::equal(got.floats(), want.floats(), [](float a, float b) { return std::abs(a - b) < 1e-5F; }));
  }
  check_refused(Fault::unsupported, "'present'", [&] { cook_stacked(true); });
}

TEST_CASE("caches share one length, whatever their dimensions are called") {
  const std::vector<InputSpec> inputs{
      {"x", {1, 4, 1, width}}, {"past.keys", {1, 2, -1, width}}, {"past.values", {1, 2, -1, width}}};
  Session session(cook_function(inputs, attention(false),
                                {.dims = {{"past.values.2", {0, 4}}}, .states = {{"present.*", "past.*"}}}));
  CHECK(session.run({tokens(1, 1)}).size() == 1);
}

TEST_CASE("states that do not grow keep their own sizes") {
  const Build build = [](Builder& b, const Values& inputs) {
    const Operand x(b, inputs[0]);
    return std::vector<Port>{{"next.a", x.sibling(inputs[1]) + x},
                             {"next.b", x.sibling(inputs[2]) + concat({x, x}, 1)}};
  };
  const Session session(
      cook_function({{"x", {1, 3}}, {"a", {1, -1}}, {"b", {1, -1}}}, build, {.states = {{"next.*", "*"}}}));
  CHECK(session.model().input(2).row_elements == 6);
}

}  // namespace
}  // namespace jink::test
