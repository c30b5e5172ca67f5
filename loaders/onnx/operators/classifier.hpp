// What the models of the ai.onnx.ml domain share: how they take their features, and how scores become their outputs.
#pragma once

#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {

// Input 0 as [rows, features], in its own type. An input of rank 1 is one row.
Operand ml_features(Call& call);

enum class ScoreTransform : std::uint8_t { none, logistic, softmax, softmax_of_nonzero, probit };
Operand transform_scores(ScoreTransform transform, const Operand& scores);

// Applies the attribute `post_transform` to scores of [rows, classes or targets].
Operand post_transform(Call& call, const Operand& scores);

// The classes' labels, which the attributes list as numbers or as texts.
std::vector<std::string> class_names(Call& call);
std::int64_t class_count(Call& call);
Item class_label(Call& call, const Operand& index);  // Of the classes at these i64 indices.

// [rows, classes] -> [rows]: the index of each row's highest score. The first wins a tie.
Operand best_class(const Operand& scores);

// A classifier's two outputs: the label of the highest score, and the scores after `post_transform`.
Results classify(Call& call, const Operand& scores);

}  // namespace jink::onnx
