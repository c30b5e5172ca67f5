// Cooks the hashed set into a folder, and fails unless it uses every primitive.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <stdexcept>

#include "engine/cook/schedule/write.hpp"
#include "tests/same_bits/set/draft.hpp"

namespace {

using namespace jink;

std::vector<cook::Slot> slots_of(const graph::Graph& graph, const std::vector<graph::Port>& ports) {
  std::vector<cook::Slot> slots;
  slots.reserve(ports.size());
  for (const graph::Port& port : ports) slots.push_back({port.name, graph[port.value].type, graph[port.value].shape});
  return slots;
}

void cook_recipe(const test::Recipe& recipe, const std::filesystem::path& folder, std::set<kernels::Primitive>& used) {
  test::Draft draft;
  draft.set_name(recipe.name);
  recipe.build(draft);
  graph::Graph graph = draft.complete();
  const cook::Signature signature = {.inputs = slots_of(graph, graph.inputs),
                                     .outputs = slots_of(graph, graph.outputs)};
  graph::Program program = schedule(std::move(graph));
  for (const graph::Step& step : program.steps) used.insert(step.primitive);

  const cook::Bytes bytes = cook::write(std::move(program), signature);
  std::ofstream file(folder / (std::string(recipe.name) + ".jink"), std::ios::binary);
  file.write(reinterpret_cast<const char*>(bytes.data.data()), std::ssize(bytes.data));
  if (!file.flush()) throw std::runtime_error("cannot write to " + folder.string());
}

void require_every_primitive(const std::set<kernels::Primitive>& used) {
  for (int number = 0; number <= UINT8_MAX; ++number) {
    const auto primitive = static_cast<kernels::Primitive>(number);
    const kernels::Kernel* kernel = find_kernel(primitive);
    if ((kernel == nullptr && primitive != kernels::Primitive::control) || used.contains(primitive)) continue;
    throw std::runtime_error(std::string("no model in tests/same_bits/set uses ") + (kernel ? kernel->name : "repeat"));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("expected one argument: the folder to write to");
  std::filesystem::create_directories(argv[1]);
  std::set<kernels::Primitive> used;
  for (const auto recipes :
       {test::elementwise_recipes(), test::product_recipes(), test::axis_recipes(), test::model_recipes()}) {
    for (const test::Recipe& recipe : recipes) cook_recipe(recipe, argv[1], used);
  }
  require_every_primitive(used);
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "same_bits_set: %s\n", error.what());
  return EXIT_FAILURE;
}
