#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "jink/jink.hpp"
#include "tests/engine/cook/optimize/fixture.hpp"
#include "tests/engine/cook/optimize/random_graph.hpp"
#include "tests/support/sources.hpp"

namespace jink::test {
namespace {

using Buffers = std::vector<std::vector<std::byte>>;
constexpr std::size_t rows = 8;

Buffers make_inputs(const Graph& graph) {
  Buffers buffers(graph.inputs.size());
  for (std::uint32_t row = 0; row < rows; ++row) {
    const std::vector<Tensor> tensors = seeded_inputs(graph, row);
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      buffers[i].insert(buffers[i].end(), tensors[i].bytes().begin(), tensors[i].bytes().end());
    }
  }
  return buffers;
}

Buffers run_plan(const Graph& graph, const cook::Bytes& file, const Buffers& data, jink_isa isa, std::uint32_t plan) {
  jink_error error{};
  const Model model =
      Model::load(file.data.data(), file.data.size(), {.plan_rows = &plan, .plan_count = 1, .isa = isa}, &error);
  REQUIRE_MESSAGE(model.get() != nullptr, std::string(error.message));
  Buffers results;
  for (const Port& port : graph.outputs) {
    results.emplace_back(rows * size_of(graph[port.value].type) * element_count(graph[port.value].shape));
  }
  std::vector<jink_input> inputs;
  std::vector<jink_output> outputs;
  for (const auto& buffer : data) inputs.push_back(input(buffer));
  for (auto& buffer : results) outputs.push_back(output(buffer));
  static_cast<void>(Runner::create(model).run(make_run(rows, inputs, outputs), &error));
  REQUIRE(std::string(error.message) == "");
  return results;
}

TEST_CASE("random graphs compute the same once optimized") {
  for (std::uint32_t seed = 0; seed < graph_count(1500); ++seed) {
    CAPTURE(seed);
    lowered(random_graph(seed));
  }
}

TEST_CASE("random graphs with lengths compute the same as at a fixed size") {
  for (std::uint32_t seed = 0; seed < graph_count(500); ++seed) {
    CAPTURE(seed);
    lowered(random_graph(seed, true));
  }
}

TEST_CASE("random graphs cook to the same bytes, and give the same bits in every plan and instruction set") {
  for (std::uint32_t seed = 0; seed < graph_count(200); ++seed) {
    CAPTURE(seed);
    const Graph graph = random_graph(seed);
    const cook::Bytes file = cook_graph(graph);
    CHECK(std::ranges::equal(file.data, cook_graph(graph).data));
    const Buffers inputs = make_inputs(graph);
    const Buffers expected = run_plan(graph, file, inputs, JINK_ISA_BEST, 1);
    for (const jink_isa isa : {JINK_ISA_PORTABLE, JINK_ISA_AVX2, JINK_ISA_AVX512, JINK_ISA_NEON}) {
      if (!jink_isa_available(isa)) continue;
      for (const std::uint32_t plan : {1, 2, 3, 4, 8}) {
        INFO(std::string(jink_isa_name(isa)), ", plan ", plan);
        CHECK((run_plan(graph, file, inputs, isa, plan) == expected));
      }
    }
  }
}

}  // namespace
}  // namespace jink::test
