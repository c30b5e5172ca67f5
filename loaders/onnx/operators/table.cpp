#include "loaders/onnx/operators/table.hpp"

#include <algorithm>

namespace jink::onnx {
namespace {

std::pair<std::string_view, std::string_view> key_of(const Operator* op) { return {op->domain, op->name}; }

std::vector<const Operator*> sort_operators() {
  const Family families[] = {
      // clang-format off
      activation_operators(),
      arithmetic_operators(),
      attention_operators(),
      bert_operators(),
      grouped_query_operators(),
      constant_operators(),
      control_flow_operators(),
      convolution_operators(),
      einsum_operators(),
      indexing_operators(),
      integer_product_operators(),
      block_weights_operators(),
      linear_attention_operators(),
      loss_operators(),
      ml_model_operators(),
      ml_preprocessing_operators(),
      ml_tree_operators(),
      normalization_operators(),
      pooling_operators(),
      product_operators(),
      qlinear_operators(),
      quantization_operators(),
      random_operators(),
      recurrent_operators(),
      reduction_operators(),
      refused_operators(),
      resize_operators(),
      roi_align_operators(),
      sampling_operators(),
      selection_operators(),
      sequence_operators(),
      shape_operators(),
      signal_operators(),
      slicing_operators(),
      // clang-format on
  };
  std::vector<const Operator*> operators;
  for (const Family family : families) {
    for (const Operator& op : family) operators.push_back(&op);
  }
  std::ranges::sort(operators, {}, key_of);
  return operators;
}

std::string describe_supported(std::string_view domain) {
  std::string text = "| Operator | From opset | Notes |\n|---|---|---|\n";
  for (const Operator* op : all_operators()) {
    if (op->import && op->domain == domain) text += fmt::format("| {} | {} | {} |\n", op->name, op->since, op->note);
  }
  return text;
}

std::string describe_refused() {
  std::string text = "| Operator | Why |\n|---|---|\n";
  for (const Operator* op : all_operators()) {
    if (!op->import) text += fmt::format("| {} | {} |\n", op->name, op->note);
  }
  return text;
}

}  // namespace

const std::vector<const Operator*>& all_operators() {
  static const std::vector<const Operator*> operators = sort_operators();
  return operators;
}

const Operator* find_operator(std::string_view domain, std::string_view name) {
  const std::vector<const Operator*>& operators = all_operators();
  const std::pair key(domain, name);
  const auto found = std::ranges::lower_bound(operators, key, {}, key_of);
  return found != operators.end() && key_of(*found) == key ? *found : nullptr;
}

bool supports(const Operator* op, std::int64_t opset) {
  return op && op->import && opset >= op->since && opset <= newest_opset(op->domain);
}

std::string describe_operators() {
  std::string text =
      fmt::format("## The default domain, up to opset {}\n\n{}\n", newest_opset(""), describe_supported(""));
  text += fmt::format("## {}, up to opset {}\n\n{}\n", ml, newest_opset(ml), describe_supported(ml));
  return text +
         fmt::format("## {}\n\n{}\n## Refused\n\n{}", microsoft, describe_supported(microsoft), describe_refused());
}

}  // namespace jink::onnx
