// Losses, as a model that scores its own labels computes them.
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

// `log_probabilities` is [N, classes, ...], and the labels are [N, ...].
Operand weighted_loss(Call& call, const Operand& log_probabilities) {
  const Operand given = call.input(1);
  const auto* ignored = call.find<std::int64_t>("ignore_index");
  const std::optional<Operand> is_ignored =
      ignored ? std::optional(equal(given, static_cast<double>(*ignored))) : std::nullopt;
  const auto unless_ignored = [&](const Operand& x) { return is_ignored ? select(*is_ignored, 0, x) : x; };
  const Operand labels = call.checked_indices(unless_ignored(given), log_probabilities.extent(1));
  const std::optional<Operand> class_weights = call.optional_input(2);
  const Operand weights = unless_ignored(class_weights ? class_weights->gather(labels, 0)
                                                       : log_probabilities.scalar(1).broadcast(labels.shape()));
  const Operand losses =
      unless_ignored(-log_probabilities.gather_elements(labels.unsqueeze({1}), 1).squeeze({1}) * weights);
  const auto reduction = call.choice<std::optional<Reduction>>(
      "reduction", {{"mean", Reduction::mean}, {"sum", Reduction::sum}, {"none", std::nullopt}});
  if (!reduction) return losses;
  const Operand total = losses.reduce(Reduction::sum, labels.axes_from(0), false);
  return reduction == Reduction::sum ? total : total / weights.reduce(Reduction::sum, labels.axes_from(0), false);
}

Results negative_log_likelihood(Call& call) { return weighted_loss(call, call.input(0)); }

Results softmax_cross_entropy(Call& call) {
  const Operand log_probabilities = call.input(0).softmax(1, true);
  return {weighted_loss(call, log_probabilities), log_probabilities};
}

constexpr Operator loss_table[] = {
    {"NegativeLogLikelihoodLoss", 12, negative_log_likelihood},
    {"SoftmaxCrossEntropyLoss", 12, softmax_cross_entropy},
};

}  // namespace

Family loss_operators() { return loss_table; }

}  // namespace jink::onnx
