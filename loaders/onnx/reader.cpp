// From protobuf messages to the view in model.hpp.
#include <google/protobuf/arena.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <unordered_set>

#include "loaders/onnx/model.hpp"
#include "loaders/onnx/weight_decoder.hpp"

namespace jink::onnx {
namespace {

using google::protobuf::RepeatedPtrField;
using graph::fail;
using graph::Fault;

// Fields that are newer than some of the schemas that systems ship.
constexpr int node_overload_field = 8;
constexpr int function_defaults_field = 11;
constexpr int function_overload_field = 13;

struct Storage {
  google::protobuf::Arena messages;
  std::deque<std::string> texts;
};

// The payloads of a length-delimited field. Going through the wire format finds it whether the schema knows it or not.
std::vector<std::string> field_payloads(const google::protobuf::MessageLite& message, int number) {
  using Wire = google::protobuf::internal::WireFormatLite;
  const std::string bytes = message.SerializeAsString();
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  std::vector<std::string> payloads;
  while (const std::uint32_t tag = stream.ReadTag()) {
    const bool wanted = tag == Wire::MakeTag(number, Wire::WIRETYPE_LENGTH_DELIMITED);
    if (!(wanted ? Wire::ReadBytes(&stream, &payloads.emplace_back()) : Wire::SkipField(&stream, tag))) break;
  }
  return payloads;
}

std::string_view domain_of(std::string_view name) { return name == "ai.onnx" ? std::string_view{} : name; }

Names names_of(const RepeatedPtrField<std::string>& names) { return {names.begin(), names.end()}; }

Opsets read_opsets(const RepeatedPtrField<proto::OperatorSetIdProto>& imports) {
  Opsets opsets;
  for (const proto::OperatorSetIdProto& import : imports) {
    std::int64_t& version = opsets[domain_of(import.domain())];
    version = std::max(version, import.version());
  }
  return opsets;
}

cook::DeclaredInput read_input(const proto::ValueInfoProto& info) {
  if (!info.type().has_tensor_type()) {
    fail(Fault::unsupported, "input '{}' is not a tensor; sequences, maps and optionals are not supported",
         info.name());
  }
  const proto::TypeProto::Tensor& type = info.type().tensor_type();
  cook::DeclaredInput input{.name = info.name()};
  try {
    input.type = exact_type_of(static_cast<Element>(type.elem_type()));
  } catch (const graph::Error& error) {
    throw error.within(fmt::format("input '{}'", info.name()));
  }
  if (!type.has_shape()) return input;
  input.shape.emplace();
  for (const proto::TensorShapeProto::Dimension& dimension : type.shape().dim()) {
    input.shape->push_back({dimension.has_dim_value() ? dimension.dim_value() : -1, dimension.dim_param()});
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
      : decoder_(std::make_shared<WeightDecoder>(storage_, std::move(resolver), limits)), limits_(limits) {}

  Model read(std::span<const std::byte> bytes) {
    const auto& message = parse<proto::ModelProto>(bytes);
    if (!message.has_graph()) fail(Fault::invalid_model, "this ONNX file holds no graph; it may be truncated");
    Model model{.storage = storage_, .opsets = read_opsets(message.opset_import()), .metadata = read_metadata(message)};
    if (model.opsets.empty()) fail(Fault::invalid_model, "this ONNX file names no opset; it may be truncated");
    model.functions = read_functions(message.functions());
    model.graph = read_graph(message.graph());
    for (const proto::ValueInfoProto& input : message.graph().input()) {
      if (!model.graph.initializers.contains(input.name())) model.inputs.push_back(read_input(input));
    }
    model.node_count = node_count_;
    return model;
  }

 private:
  template <class Message>
  const Message& parse(std::span<const std::byte> bytes) {
    Message* message = Message::default_instance().New(&storage_->messages);
    if (bytes.size() > std::size_t{std::numeric_limits<int>::max()} ||
        !message->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
      fail(Fault::invalid_model, "this ONNX file is truncated or damaged");
    }
    return *message;
  }

  std::string_view read_text(const google::protobuf::MessageLite& message, int field) {
    std::vector<std::string> payloads = field_payloads(message, field);
    return payloads.empty() ? std::string_view{} : storage_->texts.emplace_back(std::move(payloads.back()));
  }

  std::map<OperatorId, LocalFunction> read_functions(const RepeatedPtrField<proto::FunctionProto>& messages) {
    std::vector<OperatorId> ids;
    for (const proto::FunctionProto& message : messages) {
      ids.push_back({domain_of(message.domain()), message.name(), read_text(message, function_overload_field)});
      has_overloads_ = has_overloads_ || !ids.back().overload.empty();
    }
    std::map<OperatorId, LocalFunction> functions;
    auto id = ids.begin();
    for (const proto::FunctionProto& message : messages) functions.emplace(*id++, read_function(message));
    return functions;
  }

  LocalFunction read_function(const proto::FunctionProto& message) {
    LocalFunction function{.body = {.inputs = names_of(message.input()), .outputs = names_of(message.output())},
                           .opsets = read_opsets(message.opset_import())};
    read_nodes(message.node(), function.body);
    for (const std::string& payload : field_payloads(message, function_defaults_field)) {
      function.defaults.push_back(read_attribute(parse<proto::AttributeProto>(std::as_bytes(std::span(payload)))));
    }
    return function;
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

  void read_nodes(const RepeatedPtrField<proto::NodeProto>& messages, Graph& graph) {
    node_count_ += static_cast<std::size_t>(messages.size());
    if (node_count_ > static_cast<std::size_t>(limits_.nodes)) {
      fail(graph::Limit::nodes, "the model is over the limit of {} nodes", limits_.nodes);
    }
    graph.nodes.reserve(static_cast<std::size_t>(messages.size()));
    for (const proto::NodeProto& message : messages) graph.nodes.push_back(read_node(message));
    index_producers(graph);
  }

  Node read_node(const proto::NodeProto& message) {
    Node node{.op = {domain_of(message.domain()), message.op_type()},
              .name = message.name(),
              .inputs = names_of(message.input()),
              .outputs = names_of(message.output())};
    if (has_overloads_) node.op.overload = read_text(message, node_overload_field);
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
      case Kind::INT: return std::int64_t{message.i()};
      case Kind::FLOAT: return message.f();
      case Kind::STRING: return std::string_view(message.s());
      case Kind::INTS: return Ints(message.ints().begin(), message.ints().end());
      case Kind::FLOATS: return Floats(message.floats().begin(), message.floats().end());
      case Kind::STRINGS: return names_of(message.strings());
      case Kind::TENSOR: return read_weight(message.t(), message.t());
      case Kind::SPARSE_TENSOR: return read_weight(message.sparse_tensor(), message.sparse_tensor().values());
      case Kind::GRAPH: return std::make_shared<const Graph>(read_graph(message.g()));
      default: return std::monostate{};
    }
  }

  template <class Message>
  std::shared_ptr<Weight> read_weight(const Message& message, const proto::TensorProto& values) {
    return std::make_shared<Weight>(static_cast<Element>(values.data_type()), [decoder = decoder_, &message, &values] {
      try {
        return decoder->decode(message);
      } catch (const graph::Error& error) {
        throw error.within(fmt::format("tensor '{}'", values.name()));
      }
    });
  }

  std::shared_ptr<Storage> storage_ = std::make_shared<Storage>();
  std::shared_ptr<WeightDecoder> decoder_;
  graph::Limits limits_;
  bool has_overloads_ = false;  // Looking for a node's overload is slow, so it is done only then.
  std::size_t node_count_ = 0;
};

}  // namespace

Model read_model(std::span<const std::byte> bytes, cook::Resolver resolver, const graph::Limits& limits) {
  return Reader(std::move(resolver), limits).read(bytes);
}

}  // namespace jink::onnx
