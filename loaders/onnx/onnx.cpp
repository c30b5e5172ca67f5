#include "loaders/onnx/onnx.hpp"

#include <algorithm>

#include "loaders/onnx/scope.hpp"
#include "loaders/onnx/support.hpp"

namespace jink::onnx {
namespace {

using graph::fail;
using graph::Fault;

class OnnxSource final : public cook::Source {
 public:
  explicit OnnxSource(Model model) : model_(std::move(model)) {}

  std::vector<cook::DeclaredInput> inputs() const override { return model_.inputs; }
  cook::Metadata metadata() const override {
    cook::Metadata all = model_.metadata;
    all.insert(all.end(), labels_.begin(), labels_.end());
    return all;
  }

  std::size_t node_count() const override { return model_.node_count; }

  std::vector<graph::Port> import(graph::Builder& builder, const graph::Values& inputs,
                                  std::span<const std::string> outputs) override {
    const Names wanted = without_repeats(outputs.empty() ? own_outputs() : named_outputs(outputs));
    const Refusal refusal = find_unsupported_operators(model_, wanted, builder.limits());
    if (refusal.certain) fail(Fault::unsupported, "{}", refusal.message);

    Import import{model_, builder, refusal.message};
    const Operands arguments = carried_inputs(builder, inputs);
    const Items results = Scope(import).import({arguments.begin(), arguments.end()}, wanted);
    labels_.clear();
    std::vector<graph::Port> ports;
    for (std::size_t i = 0; i < wanted.size(); ++i) add_output(ports, wanted[i], results[i]);
    return ports;
  }

 private:
  bool defines(std::string_view name) const {
    const Graph& graph = model_.graph;
    return graph.producers.contains(name) || graph.initializers.contains(name) ||
           std::ranges::find(graph.inputs, name) != graph.inputs.end();
  }

  // Some exporters declare outputs that nothing produces. Those are left out.
  Names own_outputs() const {
    Names names = model_.graph.outputs;
    std::erase_if(names, [&](std::string_view name) { return !defines(name); });
    if (names.empty()) fail(Fault::invalid_model, "the model produces no outputs");
    return names;
  }

  Names named_outputs(std::span<const std::string> outputs) const {
    for (const std::string& name : outputs) {
      if (defines(name)) continue;
      std::string own;
      for (const std::string_view output : own_outputs()) own += fmt::format("{}'{}'", own.empty() ? "" : ", ", output);
      fail(Fault::bad_option, "the model has no tensor '{}'; its outputs are {}", name, own);
    }
    return {outputs.begin(), outputs.end()};
  }

  static Names without_repeats(Names names) {
    std::unordered_set<std::string_view> seen;
    std::erase_if(names, [&](std::string_view name) { return !seen.insert(name).second; });
    return names;
  }

  Operands carried_inputs(graph::Builder& builder, const graph::Values& inputs) const {
    Operands operands = operands_of(builder, inputs);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Element element = element_of(model_.inputs.at(i).type);
      builder.set_name(model_.inputs[i].name);
      operands[i] = declared(operands[i].cast(carrier_of(element)), element);
    }
    return operands;
  }

  static graph::Port output_port(std::string_view name, const Operand& result) {
    try {
      result.builder().set_name(std::string(name));
      return {std::string(name), result.cast(exact_type_of(element_of(result)))};
    } catch (const graph::Error& error) {
      throw error.within(fmt::format("output '{}'", name));
    }
  }

  // A sequence "y" becomes the outputs "y.0", "y.1" and so on.
  void add_output(std::vector<graph::Port>& ports, std::string_view name, const Item& result) {
    if (const auto* sequence = std::get_if<Sequence>(&result)) {
      for (std::size_t i = 0; const Operand& tensor : sequence->tensors) {
        ports.push_back(output_port(fmt::format("{}.{}", name, i++), tensor));
      }
    } else if (const auto* texts = std::get_if<Texts>(&result)) {
      ports.push_back(output_port(name, texts->indices));
      add_labels(name, texts->texts);
    } else if (const auto* maps = std::get_if<ScoreMaps>(&result)) {
      ports.push_back(output_port(name, maps->scores));
      add_labels(name, maps->labels);
    } else {
      ports.push_back(output_port(name, as_tensor(result, fmt::format("output '{}'", name))));
    }
  }

  void add_labels(std::string_view output, const std::vector<std::string>& labels) {
    for (std::size_t i = 0; const std::string& label : labels) {
      labels_.emplace_back(fmt::format("labels.{}.{}", output, i++), label);
    }
  }

  Model model_;
  cook::Metadata labels_;  // What the indices or columns of the last import's outputs stand for.
};

}  // namespace

// Writers put the fields in order, so a model begins with field 1, the IR version, and then a field of ModelProto.
bool recognize(std::span<const std::byte> bytes) {
  constexpr int version_tag = 0x08;
  constexpr int later_tags[] = {0x12, 0x1a, 0x22, 0x28, 0x32, 0x3a, 0x42};
  const auto at = [&](std::size_t i) { return std::to_integer<int>(bytes[i]); };
  return bytes.size() >= 3 && at(0) == version_tag && at(1) < 0x80 &&
         std::ranges::find(later_tags, at(2)) != std::end(later_tags);
}

std::unique_ptr<cook::Source> open(const cook::Bytes& bytes, cook::Resolver resolver, const graph::Limits& limits) {
  return std::make_unique<OnnxSource>(read_model(bytes, std::move(resolver), limits));
}

}  // namespace jink::onnx
