#include "loaders/onnx/operators/classifier.hpp"

#include <limits>
#include <numbers>

namespace jink::onnx {
namespace {

// A softmax in which scores of zero take no part, and stay zero.
Operand softmax_of_nonzero(const Operand& scores) {
  const Operand is_zero = less_equal(apply(Function::abs, scores), 1e-7);
  return select(is_zero, 0, select(is_zero, -std::numeric_limits<double>::infinity(), scores).softmax(-1));
}

// sqrt(2) * erfinv(2p - 1), with Winitzki's approximation of erfinv, which ONNX's reference and ONNX Runtime both use.
Operand probit(const Operand& probability) {
  constexpr double a = 0.147;
  const Operand x = probability * 2 - 1;
  const Operand logarithm = apply(Function::log1p, -(x * x));
  const Operand middle = logarithm / 2 + 2 / (std::numbers::pi * a);
  const Operand square = middle * middle;
  const Operand size = apply(Function::sqrt, apply(Function::sqrt, square - logarithm / a) - middle);
  return apply(Function::sign, x) * size * std::numbers::sqrt2;
}

// The operators spell this attribute in two ways.
Ints read_numbered_labels(Call& call) {
  const Ints labels = call.integers("classlabels_ints", {});
  return labels.empty() ? call.integers("classlabels_int64s", {}) : labels;
}

}  // namespace

Operand ml_features(Call& call) {
  const Operand x = call.input(0);
  return with_rank(x.rank() == 1 ? x.unsqueeze({0}) : x, 2, "the input");
}

Operand transform_scores(ScoreTransform transform, const Operand& scores) {
  switch (transform) {
    case ScoreTransform::none: break;
    case ScoreTransform::logistic: return apply(Function::sigmoid, scores);
    case ScoreTransform::softmax: return scores.softmax(-1);
    case ScoreTransform::softmax_of_nonzero: return softmax_of_nonzero(scores);
    case ScoreTransform::probit: return probit(scores);
  }
  return scores;
}

Operand post_transform(Call& call, const Operand& scores) {
  const auto transform =
      call.choice<ScoreTransform>("post_transform", {{"NONE", ScoreTransform::none},
                                                     {"LOGISTIC", ScoreTransform::logistic},
                                                     {"SOFTMAX", ScoreTransform::softmax},
                                                     {"SOFTMAX_ZERO", ScoreTransform::softmax_of_nonzero},
                                                     {"PROBIT", ScoreTransform::probit}});
  return transform_scores(transform, scores);
}

std::vector<std::string> class_names(Call& call) {
  const auto texts = call.get<Names>("classlabels_strings", Names{});
  const Ints numbers = read_numbered_labels(call);
  if (texts.empty() == numbers.empty()) invalid("it must list the labels of its classes, as numbers or as texts");
  std::vector<std::string> names(texts.begin(), texts.end());
  for (const std::int64_t number : numbers) names.push_back(std::to_string(number));
  return names;
}

std::int64_t class_count(Call& call) { return std::ssize(class_names(call)); }

Item class_label(Call& call, const Operand& index) {
  const Ints numbers = read_numbered_labels(call);
  if (numbers.empty()) return Texts{.indices = index, .texts = class_names(call)};
  bool counts_from_zero = true;
  for (std::int64_t i = 0; const std::int64_t number : numbers) counts_from_zero &= number == i++;
  return counts_from_zero ? index : call.constant(Tensor::from_ints({std::ssize(numbers)}, numbers)).gather(index, 0);
}

Operand best_class(const Operand& scores) {
  return scores.sibling(scores.builder().top_k(scores, 1, 1).indices).squeeze({1});
}

Results classify(Call& call, const Operand& scores) {
  const std::int64_t columns = scores.extent(1);
  if (columns != class_count(call)) invalid("it has {} scores for {} classes", columns, class_count(call));
  return Items{class_label(call, best_class(scores)), post_transform(call, scores)};
}

}  // namespace jink::onnx
