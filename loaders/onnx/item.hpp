// What a name in an ONNX graph can stand for. Jink's own graph has only tensors of numbers, so the rest exist only
// while importing: a sequence is a list of tensors, and a tensor of texts is a tensor of indices into a list of texts.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "loaders/onnx/model.hpp"

namespace jink::onnx {

struct Sequence {
  Operands tensors;
};

// For example, the texts {"cat", "dog"} and the indices [1, 1, 0] stand for ["dog", "dog", "cat"].
struct Texts {
  Operand indices;  // In i64.
  std::vector<std::string> texts;
};

// What ZipMap gives: for each row, a map from a class's label to its score.
struct ScoreMaps {
  Operand scores;  // [rows, classes]
  std::vector<std::string> labels;
};

// An optional that holds something is simply that item.
struct EmptyOptional {};

using Item = std::variant<Operand, Sequence, Texts, ScoreMaps, EmptyOptional>;
using Items = std::vector<Item>;

Item item_of(graph::Builder& builder, Weight& weight);

// These throw if the item, called `what` in the error, is of another kind.
Operand as_tensor(const Item& item, std::string_view what);
Sequence as_sequence(const Item& item, std::string_view what);

}  // namespace jink::onnx
