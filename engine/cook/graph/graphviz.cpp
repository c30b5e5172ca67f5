#include "engine/cook/graph/graphviz.hpp"

#include <fmt/core.h>

#include <string_view>

namespace jink::graph {
namespace {

const char* name_of(Reduction reduction) {
  constexpr const char* names[] = {"sum", "mean", "product", "min", "max"};
  return names[static_cast<int>(reduction)];
}

std::string text_of(const Epilogue& epilogue) {
  std::string text;
  if (epilogue.scale) text += " + scale";
  if (epilogue.bias) text += " + bias";
  if (epilogue.residual) text += " + residual";
  if (epilogue.activation.function != Function::copy)
    text += fmt::format(" + {}", name_of(epilogue.activation.function));
  return text;
}

std::string text_of(const Reshape&) { return "reshape"; }
std::string text_of(const Transpose& op) { return "transpose " + to_string(op.order); }
std::string text_of(const Slice& op) { return "slice from " + to_string(op.starts); }
std::string text_of(const Broadcast&) { return "broadcast"; }
std::string text_of(const Concat& op) { return fmt::format("concat along {}", op.axis); }
std::string text_of(const Pad&) { return "pad"; }
std::string text_of(const Elementwise& op) { return name_of(op.function); }
std::string text_of(const Cast&) { return "cast"; }
std::string text_of(const Reinterpret&) { return "reinterpret"; }
std::string text_of(const Quantize&) { return "quantize"; }
std::string text_of(const Dequantize&) { return "dequantize"; }
std::string text_of(const MatMul& op) { return "matmul" + text_of(op.epilogue); }
std::string text_of(const Conv& op) { return "conv" + text_of(op.epilogue); }
std::string text_of(const IntegerProduct& op) { return op.strides.empty() ? "integer matmul" : "integer conv"; }
std::string text_of(const ScaledProduct& op) {
  return fmt::format("{} {}", op.levels > 0 ? "int16" : "int8", op.strides.empty() ? "matmul" : "conv");
}
std::string text_of(const BlockProduct&) { return "int4 matmul"; }
std::string text_of(const Pool& op) { return fmt::format("{} pool {}", name_of(op.reduction), to_string(op.window)); }
std::string text_of(const Reduce& op) { return fmt::format("{} along {}", name_of(op.reduction), to_string(op.axes)); }
std::string text_of(const Softmax& op) { return fmt::format("{}softmax along {}", op.log ? "log " : "", op.axis); }
std::string text_of(const Normalize& op) { return "normalize along " + to_string(op.axes); }
std::string text_of(const Resample& op) { return fmt::format("resample axis {}", op.axis); }
std::string text_of(const Accumulate& op) { return fmt::format("running {}", name_of(op.reduction)); }
std::string text_of(const TopK& op) { return fmt::format("top {} along {}", op.k, op.axis); }
std::string text_of(const Gather& op) { return fmt::format("gather along {}", op.axis); }
std::string text_of(const GatherElements& op) { return fmt::format("gather elements along {}", op.axis); }
std::string text_of(const Scatter& op) { return fmt::format("scatter along {}", op.axis); }
std::string text_of(const Sample&) { return "sample"; }
std::string text_of(const Random&) { return "random"; }
std::string text_of(const RepeatBegin& op) { return fmt::format("repeat {} times", op.count); }
std::string text_of(const ValidIndices& op) { return fmt::format("check indices into {}", op.extent); }
std::string text_of(const Measure& op) { return "the numbers " + to_string(op.values); }
std::string text_of(const Iota& op) { return fmt::format("count to {}", op.count); }
std::string text_of(const NewLength& op) { return fmt::format("set the length '{}'", op.length.name); }
std::string text_of(const TruePositions&) { return "nonzero"; }
std::string text_of(const Trees& op) { return fmt::format("{} trees", op.trees); }
std::string text_of(const Recurrent& op) { return op.cell == linalg::Cell::lstm ? "lstm" : "gru"; }
std::string text_of(const Suppress&) { return "suppress"; }
std::string text_of(const Append& op) { return op.period > 0 ? "append to a ring" : "append to a cache"; }
std::string text_of(const Choose&) { return "choose"; }
std::string text_of(const RepeatEnd&) { return "end of repeat"; }

std::string text_of(const Expression& op) {
  std::string text;
  for (const Expression::Term& term : op.terms)
    text += fmt::format("{}{}", text.empty() ? "" : ", ", name_of(term.function));
  return text;
}

std::string text_of(const ValueInfo& value) {
  return fmt::format("{} {}", name_of(value.type), to_string(value.shape));
}

// Inside quotes, Graphviz reads backslashes and HTML entities.
std::string escaped(std::string_view name) {
  std::string text;
  for (const char letter : name) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < 0x20 || code == 0x7f) {
      text += fmt::format("\\\\x{:02x}", code);
    } else if (letter == '&') {
      text += "&amp;";
    } else {
      if (letter == '"' || letter == '\\') text += '\\';
      text += letter;
    }
  }
  return text;
}

}  // namespace

std::string describe(const Op& op) {
  return std::visit([](const auto& kind) { return text_of(kind); }, op);
}

std::string to_graphviz(const Graph& graph) {
  std::string boxes = "digraph model {\n  node [shape=box, fontname=\"sans-serif\"];\n", edges;
  std::vector<std::string> makers(graph.values.size());
  const auto draw = [&](const std::string& id, std::string label, const Values& inputs, const char* shape) {
    for (const Value input : inputs) {
      if (graph[input].constant) {
        label += "\\nconstant " + text_of(graph[input]);
      } else {
        edges += fmt::format("  {} -> {} [label=\" {}\"];\n", makers[index_of(input)], id, text_of(graph[input]));
      }
    }
    boxes += fmt::format("  {} [label=\"{}\", shape={}];\n", id, label, shape);
  };

  for (std::size_t index = 0; index < graph.inputs.size(); ++index) {
    const Port& input = graph.inputs[index];
    draw(makers[index_of(input.value)] = fmt::format("input{}", index), escaped(input.name), {}, "ellipse");
  }
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    const std::string id = fmt::format("node{}", index);
    if (std::holds_alternative<RepeatBegin>(node.op)) boxes += fmt::format("  subgraph cluster{} {{\n", index);
    draw(id, describe(node.op) + (node.name.empty() ? "" : "\\n" + escaped(node.name)), node.inputs, "box");
    if (std::holds_alternative<RepeatEnd>(node.op)) boxes += "  }\n";
    for (const Value output : node.outputs) makers[index_of(output)] = id;
  }
  for (std::size_t index = 0; index < graph.outputs.size(); ++index) {
    draw(fmt::format("output{}", index), escaped(graph.outputs[index].name), {graph.outputs[index].value}, "ellipse");
  }
  return boxes + edges + "}\n";
}

}  // namespace jink::graph
