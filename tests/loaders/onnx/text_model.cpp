#include "tests/loaders/onnx/text_model.hpp"

#include <doctest/doctest.h>
#include <onnx/defs/parser.h>

#include <cmath>
#include <numeric>
#include <random>

#include "engine/cook/cook.hpp"
#include "engine/cook/schedule/program.hpp"
#include "jink/runner.hpp"
#include "loaders/onnx/element.hpp"
#include "loaders/onnx/onnx.hpp"
#include "tests/support/seeds.hpp"

namespace jink::test {
namespace {

namespace proto = ::ONNX_NAMESPACE;

int code_of(Type type) { return static_cast<int>(onnx::element_of(type)); }

void leave_out_blanks(proto::GraphProto& graph) {
  for (proto::NodeProto& node : *graph.mutable_node()) {
    for (auto* names : {node.mutable_input(), node.mutable_output()}) {
      for (std::string& name : *names) {
        if (name == "_") name.clear();
      }
    }
  }
}

void add_input(proto::GraphProto& graph, const std::string& name, const Tensor& tensor, bool open_batch) {
  proto::ValueInfoProto& input = *graph.add_input();
  input.set_name(name);
  proto::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(code_of(tensor.type()));
  proto::TensorShapeProto& shape = *type.mutable_shape();
  for (const std::int64_t extent : tensor.shape()) shape.add_dim()->set_dim_value(extent);
  if (open_batch) shape.mutable_dim(0)->set_dim_param("batch_of_" + name);
}

void add_weight(proto::GraphProto& graph, const std::string& name, const Tensor& tensor, const TextModel& model) {
  proto::TensorProto& weight = *graph.add_initializer();
  weight.set_name(name);
  weight.set_data_type(code_of(tensor.type()));
  for (const std::int64_t extent : tensor.shape()) weight.add_dims(extent);
  if (!model.external.contains(name)) {
    weight.mutable_raw_data()->assign(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size());
    return;
  }
  weight.set_data_location(proto::TensorProto::EXTERNAL);
  const auto add_entry = [&](const char* key, const std::string& value) {
    proto::StringStringEntryProto& entry = *weight.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  };
  add_entry("location", "weights.bin");
  add_entry("offset", std::to_string(model.external.at(name)));
}

// The text syntax has no NaN, so in the sets of a TreeEnsemble -0.0 stands for it.
void spell_nans(proto::GraphProto& graph) {
  for (proto::NodeProto& node : *graph.mutable_node()) {
    for (proto::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.name() != "membership_values") continue;
      for (float& number : *attribute.mutable_t()->mutable_float_data()) {
        if (number == 0 && std::signbit(number)) number = NAN;
      }
    }
  }
}

}  // namespace

cook::Bytes bytes_of(std::string text) {
  const auto owner = std::make_shared<const std::string>(std::move(text));
  return {owner, std::as_bytes(std::span(*owner))};
}

cook::Bytes serialize(const TextModel& model) {
  const std::string text = fmt::format(
      R"(<ir_version: 8, opset_import: ["": {}, "com.microsoft": 1, "ai.onnx.ml": {}, "local": 1]> test (float x) => (float y) {{ {} }} {})",
      model.opset, model.ml_opset, model.nodes, model.functions);
  proto::ModelProto message;
  const auto status = proto::OnnxParser::Parse(message, text.c_str());
  REQUIRE_MESSAGE(status.IsOK(), status.ErrorMessage());
  proto::GraphProto& graph = *message.mutable_graph();
  graph.clear_input();
  graph.clear_output();
  leave_out_blanks(graph);
  spell_nans(graph);
  for (const auto& [name, tensor] : model.inputs) add_input(graph, name, tensor, model.open_batch);
  for (const auto& [name, tensor] : model.weights) add_weight(graph, name, tensor, model);
  for (const std::string& name : model.outputs) graph.add_output()->set_name(name);
  cook::Bytes file = bytes_of(message.SerializeAsString());
  keep_seed("onnx", file.data);
  return file;
}

graph::Graph import(const TextModel& model, const cook::Resolver& resolver) {
  const std::unique_ptr<cook::Source> source = onnx::open(serialize(model), resolver, {});
  graph::Builder builder;
  graph::Values inputs;
  for (const cook::DeclaredInput& input : source->inputs()) {
    inputs.push_back(builder.input(input.name, input.type, model.inputs.at(input.name).shape()));
  }
  return builder.finish(source->import(builder, inputs, {}));
}

std::vector<Tensor> run(const TextModel& model, const cook::Resolver& resolver) {
  const graph::Graph graph = import(model, resolver);
  std::vector<Tensor> inputs;
  for (const graph::Port& input : graph.inputs) inputs.push_back(model.inputs.at(input.name));
  return graph::evaluate(graph, inputs);
}

Numbers run_cooked(const TextModel& model, std::size_t output_count, std::size_t rows) {
  const cook::Bytes file = cook::cook(onnx::open(serialize(model), {}, {}), {}).file;
  keep_seed("cooked", file.data);
  const Model cooked = Model::load(file.data.data(), file.data.size());
  Runner runner = Runner::create(cooked);
  std::vector<jink_input> inputs;
  for (const auto& entry : model.inputs) inputs.push_back(input(entry.second.bytes()));
  std::vector<float> result(output_count);
  const jink_output outputs[] = {output(result)};
  REQUIRE(runner.run(make_run(rows, inputs, outputs)) == JINK_OK);
  return {result.begin(), result.end()};
}

std::string error_of(const TextModel& model, const cook::Resolver& resolver) {
  try {
    cook::cook(onnx::open(serialize(model), resolver, {}), {});
    return "no error";
  } catch (const graph::Error& error) {
    return error.what();
  }
}

Tensor floats(Shape shape, const Numbers& values) { return Tensor::from_doubles(std::move(shape), values, Type::f32); }
Tensor ints(const Ints& values) { return Tensor::from_ints({std::ssize(values)}, values); }
Tensor integer(std::int64_t value) { return ints({value}).reshaped({}); }

Tensor counting(const Shape& shape) {
  Numbers values(static_cast<std::size_t>(graph::element_count(shape)));
  std::iota(values.begin(), values.end(), 0.0);
  return floats(shape, values);
}

Tensor noise(const Shape& shape, unsigned seed) {
  std::mt19937 random(seed);
  Numbers values(static_cast<std::size_t>(graph::element_count(shape)));
  for (double& value : values) value = static_cast<double>(random() % 2001) / 1000 - 1;
  return floats(shape, values);
}

void check_close(const Numbers& got, const Numbers& want) {
  REQUIRE(got.size() == want.size());
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (got[i] == want[i] ||
        (std::isfinite(want[i]) && std::abs(got[i] - want[i]) <= 1e-5 * std::max(1.0, std::abs(want[i]))))
      continue;
    FAIL_CHECK("element " << i << " is " << got[i] << ", not " << want[i]);
    return;
  }
}

void check_close(const Tensor& got, const Shape& shape, const Numbers& want) {
  CHECK(graph::to_string(got.shape()) == graph::to_string(shape));
  check_close(got.to_doubles(), want);
}

void check_mentions(const std::string& text, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) CHECK_MESSAGE(text.find(part) != std::string::npos, text << " lacks " << part);
}

void check_model(const TextModel& model, const Shape& shape, const Numbers& want) {
  INFO("opset " << model.opset << ": " << model.nodes);
  check_close(run(model).at(0), shape, want);
  if (!want.empty()) check_close(run_cooked(model, want.size()), want);
}

}  // namespace jink::test
