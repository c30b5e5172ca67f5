// A name suggests a role, and the graph must agree.
#include <doctest/doctest.h>

#include "engine/cook/compose/operand.hpp"
#include "jink/jink.hpp"
#include "tests/support/sources.hpp"

namespace jink::test {
namespace {

using graph::Operand;
using graph::Operands;

// The role of the last input, in a model with one output.
std::string role_in(std::vector<InputSpec> inputs, const std::string& output, Operand (*formula)(const Operands&)) {
  const std::size_t last = inputs.size() - 1;
  const Build build = [&](graph::Builder& builder, const graph::Values& values) {
    return std::vector<graph::Port>{{output, formula(operands_of(builder, values))}};
  };
  const cook::Result result = cook::cook(std::make_unique<FunctionSource>(std::move(inputs), build), {});
  const Model model = Model::load(result.file.data.data(), result.file.data.size());
  if (model.input(last).noise) return "noise";
  if (model.input(last).state_partner != JINK_NONE) return "state";
  return result.report.notes.empty() ? "none" : "none, with a note";
}

Operand sum_of_two(const Operands& in) { return in[0] + in[1]; }

TEST_CASE("a numbered name is state only if it stands alone and feeds its output") {
  const auto role = [](const char* first, const char* second, const char* output, Operand (*formula)(const Operands&)) {
    return role_in({{first, {-1, 3}}, {second, {-1, 3}}}, output, formula);
  };
  CHECK(role("x", "h.1", "h", sum_of_two) == "state");
  CHECK(role("x", "h_1", "h", sum_of_two) == "state");
  CHECK(role("x:0", "h:0", "h:1", sum_of_two) == "state");
  CHECK(role("x", "h_2", "h", sum_of_two) == "none");
  CHECK(role("pose_0", "pose_1", "pose", sum_of_two) == "none, with a note");
  CHECK(role("x", "h_1", "h", [](const Operands& in) { return -in[0]; }) == "none, with a note");
}

TEST_CASE("epsilon is noise in a Gaussian sample, and not as a rate of exploration") {
  const auto role = [](std::int64_t actions, std::int64_t width, Operand (*formula)(const Operands&)) {
    return role_in({{"x", {-1, actions}}, {"epsilon", {-1, width}}}, "action", formula);
  };
  const auto sample = [](const Operands& in) { return in[0] + apply(graph::Function::exp, in[0]) * in[1]; };
  CHECK(role(3, 3, sample) == "noise");
  CHECK(role(1, 1, sample) == "noise");
  CHECK(role(3, 3, sum_of_two) == "noise");
  CHECK(role(3, 1, sample) == "none, with a note");
  CHECK(role(1, 1, [](const Operands& in) { return (1 - in[1]) * in[0] + in[1] * 0.5; }) == "none, with a note");
  CHECK(role(1, 1, [](const Operands& in) { return select(less(in[0], in[1]), in[0], 0); }) == "none, with a note");
  CHECK(role(1, 1, [](const Operands& in) {
          return in[0] + in[1] * in[0].sibling(in[0].builder().random(graph::Distribution::normal, in[0].shape()));
        }) == "none, with a note");
}

}  // namespace
}  // namespace jink::test
