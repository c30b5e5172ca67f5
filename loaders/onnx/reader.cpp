// From protobuf messages to the view in model.hpp.
#include <algorithm>
#include <unordered_set>

#include "loaders/onnx/model.hpp"
#include "loaders/onnx/weight_decoder.hpp"

namespace jink::onnx {
namespace {

using graph::fail;
using graph::Fault;

// Fields that are newer than some of the schemas that systems ship.
constexpr int node_overload_field = 8;
constexpr int function_defaults_field = 11;
constexpr int function_overload_field = 13;

std::string_view domain_of(std::string_view name) { return name == "ai.onnx" ? std::string_view{} : name; }

Opsets read_opsets(const std::vector<proto::OperatorSetIdProto>& imports) {
  Opsets opsets;
  for (const proto::OperatorSetIdProto& import : imports) {
    std::int64_t& version = opsets[domain_of(import.domain())];
    version = std::max(version, import.version());
  }
  return opsets;
}

cook::DeclaredInput read_input(const proto::ValueInfoProto& info) {
  // An optional input is taken to be present.
  const proto::TypeProto held = info.type().has_optional_type() ? info.type().optional_type().elem_type() : info.type();
  if (!held.has_tensor_type()) {
    fail(Fault::unsupported, "input '{}' is not a tensor; sequences and maps are not supported as inputs", info.name());
  }
  const proto::Tensor type = held.tensor_type();
  cook::DeclaredInput input{.name = std::string(info.name())};
  try {
    input.type = exact_type_of(static_cast<Element>(type.elem_type()));
  } catch (const graph::Error& error) {
    throw error.within(fmt::format("input '{}'", info.name()));
  }
  if (!type.has_shape()) return input;
  input.shape.emplace();
  for (const proto::Dimension& dimension : type.shape().dim()) {
    input.shape->push_back(
        {dimension.has_dim_value() ? dimension.dim_value() : -1, std::string(dimension.dim_param())});
  }
  return input;
}

cook::Metadata read_metadata(const proto::ModelProto& model) {
  cook::Metadata metadata;
  if (!model.producer_name().empty()) metadata.emplace_back("producer_name", model.producer_name());
  if (!model.producer_version().empty()) metadata.emplace_back("producer_version", model.producer_version());
  if (model.model_version() != 0) metadata.emplace_back("model_version", std::to_string(model.model_version()));
  if (!model.doc_string().empty()) metadata.emplace_back("doc_string", model.doc_string());
  for (const auto& entry : model.metadata_props()) metadata.emplace_back(entry.key(), entry.value());
  return metadata;
}

void index_producers(Graph& graph) {
  const std::unordered_set<std::string_view> inputs(graph.inputs.begin(), graph.inputs.end());
  if (inputs.size() != graph.inputs.size()) fail(Fault::invalid_model, "two inputs of a graph have the same name");
  graph.producers.reserve(graph.nodes.size());
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string_view name : graph.nodes[i].outputs) {
      if (name.empty()) continue;
      if (inputs.contains(name) || graph.initializers.contains(name) || !graph.producers.emplace(name, i).second) {
        fail(Fault::invalid_model, "node '{}' defines '{}' a second time", graph.nodes[i].name, name);
      }
    }
  }
}

// Appends the names that a subgraph reads and does not define.
void append_captures(const Graph& graph, Names& captures) {
  std::unordered_set<std::string_view> seen(graph.inputs.begin(), graph.inputs.end());
  const auto visit = [&](const Names& names) {
    for (const std::string_view name : names) {
      if (name.empty() || graph.producers.contains(name) || graph.initializers.contains(name)) continue;
      if (seen.insert(name).second) captures.push_back(name);
    }
  };
  for (const Node& node : graph.nodes) {
    visit(node.inputs);
    visit(node.captures);
  }
  visit(graph.outputs);
}

class Reader {
 public:
  Reader(cook::Resolver resolver, const graph::Limits& limits)
      : decoder_(std::make_shared<WeightDecoder>(std::move(resolver), limits)), limits_(limits) {}

  Model read(const cook::Bytes& file) {
    const proto::ModelProto message({reinterpret_cast<const char*>(file.data.data()), file.data.size()});
    if (!message.has_graph()) fail(Fault::invalid_model, "this ONNX file holds no graph; it may be truncated");
    Model model{
        .storage = file.owner, .opsets = read_opsets(message.opset_import()), .metadata = read_metadata(message)};
    if (model.opsets.empty()) fail(Fault::invalid_model, "this ONNX file names no opset; it may be truncated");
    for (const proto::FunctionProto& function : message.functions()) {
      const auto overload = function.get<std::string_view>(function_overload_field);
      model.functions.emplace(OperatorId{domain_of(function.domain()), function.name(), overload},
                              read_function(function));
    }
    model.graph = read_graph(message.graph());
    for (const proto::ValueInfoProto& input : message.graph().input()) {
      if (!model.graph.initializers.contains(input.name())) model.inputs.push_back(read_input(input));
    }
    model.node_count = node_count_;
    return model;
  }

 private:
  LocalFunction read_function(const proto::FunctionProto& message) {
    LocalFunction function{.body = {.inputs = message.input(), .outputs = message.output()},
                           .opsets = read_opsets(message.opset_import())};
    read_nodes(message.node(), function.body);
    for (const proto::AttributeProto& attribute : message.list<proto::AttributeProto>(function_defaults_field)) {
      function.defaults.push_back(read_attribute(attribute));
    }
    return function;
  }

  std::shared_ptr<const Graph> read_subgraph(const proto::GraphProto& message) {
    if (++depth_ > limits_.nesting) {
      fail(graph::Limit::nesting, "subgraphs nest deeper than the limit of {}", limits_.nesting);
    }
    auto subgraph = std::make_shared<const Graph>(read_graph(message));
    --depth_;
    return subgraph;
  }

  Graph read_graph(const proto::GraphProto& message) {
    Graph graph;
    for (const proto::TensorProto& tensor : message.initializer()) {
      graph.initializers[tensor.name()] = read_weight(tensor, tensor);
    }
    for (const proto::SparseTensorProto& tensor : message.sparse_initializer()) {
      graph.initializers[tensor.values().name()] = read_weight(tensor, tensor.values());
    }
    for (const proto::ValueInfoProto& input : message.input()) {
      if (!graph.initializers.contains(input.name())) graph.inputs.push_back(input.name());
    }
    for (const proto::ValueInfoProto& output : message.output()) graph.outputs.push_back(output.name());
    read_nodes(message.node(), graph);
    return graph;
  }

  void read_nodes(const std::vector<proto::NodeProto>& messages, Graph& graph) {
    node_count_ += messages.size();
    if (node_count_ > static_cast<std::size_t>(limits_.nodes)) {
      fail(graph::Limit::nodes, "the model is over the limit of {} nodes", limits_.nodes);
    }
    graph.nodes.reserve(messages.size());
    for (const proto::NodeProto& message : messages) graph.nodes.push_back(read_node(message));
    index_producers(graph);
  }

  Node read_node(const proto::NodeProto& message) {
    Node node{
        .op = {domain_of(message.domain()), message.op_type(), message.get<std::string_view>(node_overload_field)},
        .name = message.name(),
        .inputs = message.input(),
        .outputs = message.output()};
    for (const std::string_view output : node.outputs) {
      if (node.name.empty()) node.name = output;
    }
    for (const proto::AttributeProto& attribute : message.attribute()) {
      const Attribute::Content& content = node.attributes.emplace_back(read_attribute(attribute)).content;
      if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&content))
        append_captures(**body, node.captures);
    }
    return node;
  }

  Attribute read_attribute(const proto::AttributeProto& message) { return {message.name(), read_content(message)}; }

  Attribute::Content read_content(const proto::AttributeProto& message) {
    using Kind = proto::AttributeProto;
    if (!message.ref_attr_name().empty()) return Attribute::Reference{message.ref_attr_name()};
    switch (message.type()) {
      case Kind::INT: return message.i();
      case Kind::FLOAT: return message.f();
      case Kind::STRING: return message.s();
      case Kind::INTS: return message.ints();
      case Kind::FLOATS: return message.floats();
      case Kind::STRINGS: return message.strings();
      case Kind::TENSOR: return read_weight(message.t(), message.t());
      case Kind::SPARSE_TENSOR: return read_weight(message.sparse_tensor(), message.sparse_tensor().values());
      case Kind::GRAPH: return read_subgraph(message.g());
      default: return std::monostate{};
    }
  }

  template <class Message>
  std::shared_ptr<Weight> read_weight(const Message& message, const proto::TensorProto& values) {
    const auto decode = [decoder = decoder_, message, values] {
      try {
        return decoder->decode(message);
      } catch (const graph::Error& error) {
        throw error.within(fmt::format("tensor '{}'", values.name()));
      }
    };
    return std::make_shared<Weight>(static_cast<Element>(values.data_type()), decode, values.string_data());
  }

  std::shared_ptr<WeightDecoder> decoder_;
  graph::Limits limits_;
  std::int64_t depth_ = 0;  // Of the subgraph that is being read.
  std::size_t node_count_ = 0;
};

}  // namespace

Model read_model(const cook::Bytes& file, cook::Resolver resolver, const graph::Limits& limits) {
  return Reader(std::move(resolver), limits).read(file);
}

}  // namespace jink::onnx
