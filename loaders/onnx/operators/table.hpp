// The table of operators. It feeds the import, the list of what a model lacks, and docs/operators.md.
//
// To add an operator, write its function in the file of its family and give it a row at the foot of that file.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "loaders/onnx/call.hpp"

namespace jink::onnx {

inline constexpr std::string_view microsoft = "com.microsoft";
inline constexpr std::string_view ml = "ai.onnx.ml";
inline constexpr std::string_view withdrawn = "An experiment that ONNX has withdrawn, and old files still hold.";

// An operator's outputs, in order. Those after the last that is wanted may be left off.
struct Results {
  // NOLINTBEGIN(google-explicit-constructor)
  Results(const Operand& only) : items{only} {}
  Results(const Operands& all) : items(all.begin(), all.end()) {}
  Results(std::initializer_list<Operand> all) : items(all.begin(), all.end()) {}
  Results(const Item& only) : items{only} {}
  Results(Items all) : items(std::move(all)) {}
  // NOLINTEND(google-explicit-constructor)

  Items items;
};

struct Operator {
  std::string_view name;
  int since;                 // The first opset whose meaning the function has. It has that of every later one too.
  Results (*import)(Call&);  // Null for an operator that is refused.
  std::string_view note;     // What users should know, or why it is refused.
  std::string_view domain;
};

using Family = std::span<const Operator>;

Family activation_operators();
Family arithmetic_operators();
Family attention_operators();
Family bert_operators();
Family grouped_query_operators();
Family constant_operators();
Family control_flow_operators();
Family convolution_operators();
Family einsum_operators();
Family indexing_operators();
Family integer_product_operators();
Family block_weights_operators();
Family linear_attention_operators();
Family loss_operators();
Family ml_model_operators();
Family ml_preprocessing_operators();
Family ml_tree_operators();
Family normalization_operators();
Family pooling_operators();
Family product_operators();
Family qlinear_operators();
Family quantization_operators();
Family random_operators();
Family recurrent_operators();
Family reduction_operators();
Family refused_operators();
Family resize_operators();
Family roi_align_operators();
Family sampling_operators();
Family sequence_operators();
Family shape_operators();
Family signal_operators();
Family selection_operators();
Family slicing_operators();

// A later opset may give any operator another meaning, so it is refused.
constexpr int newest_opset(std::string_view domain) {
  if (domain.empty()) return 29;
  return domain == ml ? 5 : 1;
}

const std::vector<const Operator*>& all_operators();                            // By domain, and then by name.
const Operator* find_operator(std::string_view domain, std::string_view name);  // Null if there is no row.
bool supports(const Operator* op, std::int64_t opset);

// The tables of docs/operators.md, in Markdown.
std::string describe_operators();

}  // namespace jink::onnx
