// The passes that make recurrent cells, blended experts and discrete actions fast.
#include <doctest/doctest.h>

#include "engine/cook/compose/operand.hpp"
#include "engine/cook/compose/recurrent.hpp"
#include "engine/cook/schedule/program.hpp"
#include "tests/engine/cook/optimize/fixture.hpp"

namespace jink::test {
namespace {

struct CellCase {
  linalg::Cell cell;
  std::int64_t units;
  std::int64_t sequences = 1;
  CellOptions options;
};

// Whether the loop becomes one node. The fixture checks the results either way.
bool is_fused(const CellCase& loop) {
  Sketch s;
  const std::int64_t columns = gate_count(loop.cell) * loop.units;
  Values state;
  for (int i = 0; i < state_count(loop.cell); ++i) state.push_back(s.in({loop.sequences, loop.units}));
  const auto step = [&](const Values& carried, const Values& slices) -> Values {
    const Value from_hidden = s.dense(carried[0], columns, loop.units % 2 == 0);
    const auto part = [&](Value sums, std::int64_t gate) { return s.slice(sums, 1, gate * loop.units, loop.units); };
    if (loop.cell == linalg::Cell::lstm) {
      const Value sums = s.apply(add, from_hidden, slices[0]);
      const LstmGates gates{part(sums, 0), part(sums, 2), part(sums, 3), part(sums, 1)};
      const LstmState next = lstm_update(s, gates, carried[1], loop.options);
      return {next.hidden, next.cell, next.hidden};
    }
    const auto sum = [&](std::int64_t gate) { return s.apply(add, part(slices[0], gate), part(from_hidden, gate)); };
    const GruGates gates{sum(1), sum(0), part(slices[0], 2),
                         [&](Value reset) { return s.apply(multiply, reset, part(from_hidden, 2)); }};
    const Value next = gru_update(s, gates, carried[0], loop.options);
    return {next, next};
  };
  const Value inputs = s.dense(s.in({7, loop.sequences, 3}), columns);
  const std::string nodes = work(lowered(s.done(s.repeat(7, state, {inputs}, step))));
  return nodes.find("Recurrent") != std::string::npos && nodes.find("Repeat") == std::string::npos;
}

TEST_CASE("fuse_cells takes a small LSTM or GRU, and nothing that merely looks like one") {
  for (const linalg::Cell cell : {linalg::Cell::lstm, linalg::Cell::gru}) {
    CHECK(is_fused({.cell = cell, .units = 16}));
    CHECK(is_fused({.cell = cell, .units = 5, .sequences = 6}));
    CHECK(is_fused({.cell = cell, .units = 40, .sequences = 2}));
    CHECK(!is_fused({.cell = cell, .units = 80}));
    CHECK(!is_fused({.cell = cell, .units = 16, .options = {.clip = 0.5F}}));
  }
}

TEST_CASE("blend_outputs leaves one layer with constant weights") {
  Sketch s;
  const Operand shares(s, s.softmax(s.in({1, 4}), 1));
  const auto constant = [&](const Shape& shape) { return Operand(s, s.weights(shape)); };
  const auto input = [&](const Shape& shape) { return Operand(s, s.in(shape)); };
  const auto check = [&](const Operand& y) {
    CHECK(weight_shapes(lowered(s.done({y}))) == std::vector<Shape>{{4 * 20, 24}});
  };
  const auto summed = [&] {
    return (shares.reshape({1, 4, 1, 1}) * constant({4, 24, 20})).reduce(Reduction::sum, {1}, false);
  };
  SUBCASE("from a product") {
    check(matmul(input({1, 2, 20}), matmul(shares, constant({4, 480})).reshape({1, 20, 24})));
  }
  SUBCASE("from a sum, transposed") { check(matmul(input({1, 1, 20}), summed().transpose({0, 2, 1}))); }
  SUBCASE("picked from a table") {
    const Operand best(s, s.top_k(shares, 1, 1).indices);
    check(matmul(input({1, 1, 20}), constant({4, 20, 24}).gather(best.reshape({1}), 0)));
  }
  SUBCASE("on the left of a column") { check(matmul(summed(), input({1, 20, 1}))); }
}

// The index of a categorical draw from a line of logarithms.
Value draw_from(Sketch& s, const Operand& logarithms) {
  const Operand noise(s, s.random(Distribution::gumbel, logarithms.shape()));
  return s.top_k(logarithms + noise, 1, 1).indices;
}

// The nodes that the graph is lowered to, which must make the same choices at every tick.
std::string work_of_draws(const Graph& graph) {
  const Graph result = lowered(graph);
  for (std::uint32_t tick = 0; tick < 12; ++tick) {
    const std::vector<Tensor> inputs = seeded_inputs(graph, tick);
    CHECK(evaluate(result, inputs, {.tick = tick}) == evaluate(graph, inputs, {.tick = tick}));
  }
  return work(result);
}

TEST_CASE("fuse_sampling makes one node of a mask, a softmax and a draw") {
  Sketch s;
  const Operand logits(s, s.in({1, 7})), mask(s, s.in({1, 7}));
  SUBCASE("as ML-Agents exports them") {
    const Operand shares = (logits * mask - (mask * -1 + 1) * 3).softmax(1);
    const Value drawn = draw_from(s, apply(log, shares));
    CHECK(work_of_draws(s.done({drawn, s.top_k(shares, 1, 1).indices})) == "Sample");
  }
  SUBCASE("from bare logits") { CHECK(work_of_draws(s.done({draw_from(s, logits)})) == "Sample"); }
  SUBCASE("with probabilities that are an output too") {
    const Operand shares = logits.softmax(1);
    CHECK(work_of_draws(s.done({draw_from(s, apply(log, shares)), shares})) == "Softmax Sample");
  }
  SUBCASE("but not of several lines") {
    const Operand lines(s, s.in({3, 7}));
    CHECK(work_of_draws(s.done({draw_from(s, lines)})).find("Sample") == std::string::npos);
  }
}

}  // namespace
}  // namespace jink::test
