#include "tests/loaders/nnef/folder.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "engine/cook/cook.hpp"
#include "engine/cook/schedule/program.hpp"
#include "loaders/nnef/files/tensor_file.hpp"
#include "loaders/nnef/nnef.hpp"
#include "tests/support/seeds.hpp"

namespace jink::test {
namespace {

// In the form that the fuzz target takes.
void keep_as_seed(Folder folder) {
  std::string seed = folder["graph.nnef"] + '\f' + folder["graph.quant"] + '\f';
  folder.erase("graph.nnef");
  folder.erase("graph.quant");
  if (!folder.empty()) seed += folder.begin()->second;
  keep_seed("nnef", std::as_bytes(std::span(seed)));
}

}  // namespace

Tensor numbers(Shape shape, const Numbers& values, Type type) {
  return Tensor::from_doubles(std::move(shape), values, type);
}

std::string text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string tensor_file(const Tensor& tensor) { return text_of(nnef::write_tensor_file(tensor)); }

cook::Bytes file_of(std::string contents) {
  const auto owner = std::make_shared<const std::string>(std::move(contents));
  return {owner, std::as_bytes(std::span(*owner))};
}

Folder model_of(const std::string& body, const Shape& shape, const std::string& preamble) {
  return {{"graph.nnef", fmt::format("version 1.0;\n{}graph g(x) -> (y) {{\nx = external(shape = {});\n{}\n}}\n",
                                     preamble, graph::to_string(shape), body)}};
}

std::unique_ptr<cook::Source> open_folder(const Folder& folder) {
  keep_as_seed(folder);
  const auto resolver = [folder](const std::string& path) {
    return folder.contains(path) ? std::optional(file_of(folder.at(path))) : std::nullopt;
  };
  return nnef::open(file_of(folder.at("graph.nnef")), resolver, {});
}

graph::Graph import_for(cook::Source& source, const std::vector<Tensor>& inputs) {
  graph::Builder builder;
  graph::Values values;
  for (const cook::DeclaredInput& input : source.inputs()) {
    values.push_back(builder.input(input.name, input.type, inputs.at(values.size()).shape()));
  }
  return builder.finish(source.import(builder, values, {}));
}

std::vector<Tensor> outputs_of(cook::Source& source, const std::vector<Tensor>& inputs) {
  const graph::Graph graph = import_for(source, inputs);
  std::vector<Tensor> all = inputs;
  while (all.size() < graph.inputs.size()) {  // State that the import has added starts fresh.
    const graph::ValueInfo& state = graph[graph.inputs[all.size()].value];
    all.push_back(numbers(state.shape, Numbers(graph::element_count(state.shape)), state.type));
  }
  return graph::evaluate(graph, all);
}

void check_tensor(const Tensor& got, const Tensor& want) {
  CHECK(std::string(name_of(got.type())) == name_of(want.type()));
  REQUIRE(graph::to_string(got.shape()) == graph::to_string(want.shape()));
  const Numbers have = got.to_doubles(), expected = want.to_doubles();
  for (std::size_t i = 0; i < have.size(); ++i) {
    if (have[i] == expected[i]) continue;
    REQUIRE_MESSAGE(std::abs(have[i] - expected[i]) < 1e-5 * std::max(1.0, std::abs(have[i])),
                    "element " << i << " is " << have[i] << ", not " << expected[i]);
  }
}

void check_folder(const Folder& folder, const Tensor& x, const Tensor& y) {
  INFO(folder.at("graph.nnef"));
  std::unique_ptr<cook::Source> source = open_folder(folder);
  check_tensor(outputs_of(*source, {x}).at(0), y);
  keep_seed("cooked", cook::cook(std::move(source), {}).file.data);
}

void check_body(const std::string& body, const Tensor& x, const Tensor& y, const std::string& preamble) {
  check_folder(model_of(body, x.shape(), preamble), x, y);
}

void check_refusal(const std::function<std::unique_ptr<cook::Source>()>& open, graph::Fault fault,
                   const std::vector<std::string>& parts) {
  try {
    cook::cook(open(), {});
    FAIL_CHECK("it cooked, and should have said " << parts.at(0));
  } catch (const graph::Error& error) {
    const std::string message = error.what();
    CHECK_MESSAGE(error.fault == fault, message);
    for (const std::string& part : parts)
      CHECK_MESSAGE(message.find(part) != std::string::npos, message << " lacks " << part);
  }
}

void check_refusal(const Folder& folder, graph::Fault fault, const std::vector<std::string>& parts) {
  check_refusal([&] { return open_folder(folder); }, fault, parts);
}

}  // namespace jink::test
