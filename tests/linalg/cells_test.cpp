#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "tests/linalg/fixtures.hpp"

namespace jink::test {
namespace {

using linalg::panel_width;

double exact_sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

// With weights of zero, the gates are the inputs themselves.
TEST_CASE("an LSTM's step is within a few roundings, however far its gates are open") {
  RandomNumbers numbers;
  const std::vector<float> weights(std::size_t{panel_width + 1} * 4 * panel_width);
  double worst = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    float gates[4][panel_width], state[2][panel_width], next[2][panel_width];
    for (auto& gate : gates)
      std::ranges::generate(gate, [&] { return std::ldexp(numbers.next(), numbers.below(10) - 3); });
    for (auto& part : state) std::ranges::generate(part, [&] { return numbers.next(); });
    linalg::choose_isa().isa->cells[static_cast<int>(linalg::Cell::lstm)]({.states = next[0],
                                                                           .inputs = gates[0],
                                                                           .initial = state[0],
                                                                           .weights = weights.data(),
                                                                           .sequences = 1,
                                                                           .steps = 1,
                                                                           .units = panel_width,
                                                                           .padded_units = panel_width,
                                                                           .gate_columns = {0, 16, 32, 48}});
    for (int i = 0; i < panel_width; ++i) {
      const double cell =
          exact_sigmoid(gates[1][i]) * state[1][i] + exact_sigmoid(gates[0][i]) * std::tanh(double{gates[2][i]});
      const double hidden = exact_sigmoid(gates[3][i]) * std::tanh(cell);
      const double error = std::max(std::abs(next[0][i] - hidden), std::abs(next[1][i] - cell));
      if (!(error <= worst) && !std::isnan(worst)) worst = error;
    }
  }
  CHECK(worst < 5e-7);
}

}  // namespace
}  // namespace jink::test
