// The linear and support-vector models of the ai.onnx.ml domain.
#include "loaders/onnx/operators/classifier.hpp"

namespace jink::onnx {
namespace {

// An attribute that lists floats, as a constant of this shape.
Operand read_table(Call& call, std::string_view name, const Shape& shape) {
  const auto values = call.get<Floats>(name);
  const std::int64_t count = graph::element_count(shape);
  if (std::ssize(values) != count) invalid("{} must have {} entries, but has {}", name, count, values.size());
  return call.constant(Tensor::from_floats(shape, values));
}

// [rows, targets]: the features times a line of `coefficients` for each target.
Operand weigh_features(Call& call, std::int64_t targets) {
  const Operand x = ml_features(call).cast(Type::f32);
  return matmul(x, read_table(call, "coefficients", {targets, x.extent(1)}), true);
}

Operand linear_scores(Call& call, std::int64_t targets) {
  const Operand sums = weigh_features(call, targets);
  return call.get<Floats>("intercepts", Floats{}).empty() ? sums : sums + read_table(call, "intercepts", {targets});
}

Results linear_regressor(Call& call) {
  return post_transform(call, linear_scores(call, checked_size(call.integer("targets", 1), "targets")));
}

// With one line of coefficients for two classes, its score is the second class's, and its negative the first's.
Results linear_classifier(Call& call) {
  call.ignore("multi_class");  // It says how the model was trained.
  const bool one_line = std::ssize(call.get<Floats>("coefficients")) == ml_features(call).extent(1);
  if (!one_line || class_count(call) != 2) return classify(call, linear_scores(call, class_count(call)));
  const Operand score = linear_scores(call, 1);
  return classify(call, concat({-score, score}, 1));
}

// [rows, vectors]: how similar each row is to each support vector.
Operand apply_kernel(Call& call, std::int64_t vector_count) {
  enum class Kernel { linear, polynomial, radial, sigmoid };
  const auto kernel = call.choice<Kernel>("kernel_type", {{"LINEAR", Kernel::linear},
                                                          {"POLY", Kernel::polynomial},
                                                          {"RBF", Kernel::radial},
                                                          {"SIGMOID", Kernel::sigmoid}});
  const auto parameters = call.get<Floats>("kernel_params", Floats(3));
  if (parameters.size() != 3) invalid("kernel_params must have 3 entries");
  const float gamma = parameters[0], offset = parameters[1], degree = parameters[2];

  const Operand x = ml_features(call).cast(Type::f32);
  const Operand vectors = read_table(call, "support_vectors", {vector_count, x.extent(1)});
  if (kernel == Kernel::radial) {
    // From differences: expanded into a matrix product, the distance would cancel where the features are large.
    const Operand differences = x.unsqueeze({2}) - vectors.transpose({1, 0});
    return apply(Function::exp, (differences * differences).reduce(Reduction::sum, {1}, false) * -gamma);
  }
  const Operand products = matmul(x, vectors, true);
  if (kernel == Kernel::linear) return products;
  const Operand shifted = products * gamma + offset;
  return kernel == Kernel::sigmoid ? apply(Function::tanh, shifted) : apply(Function::power, shifted, degree);
}

// Without support vectors, a model is linear in the features.
Operand scores_without_vectors(Call& call, std::int64_t targets) {
  for (const std::string_view unused : {"kernel_type", "kernel_params", "support_vectors"}) call.ignore(unused);
  const auto rho = call.get<Floats>("rho");
  if (rho.empty()) invalid("rho is empty");
  return weigh_features(call, targets) + rho[0];
}

Results svm_regressor(Call& call) {
  const std::int64_t count = checked_size(call.integer("n_supports", 0), "n_supports", 0);
  const auto with_vectors = [&] {
    const Operand similarities = apply_kernel(call, count);
    const Operand sums = matmul(similarities, read_table(call, "coefficients", {1, count}), true);
    return sums + read_table(call, "rho", {1});
  };
  const Operand score = count > 0 ? with_vectors() : scores_without_vectors(call, 1);
  return post_transform(call, call.flag("one_class") ? select(less(0, score), score.scalar(1), -1) : score);
}

// A support-vector classifier decides between each pair of classes, in the order (0, 1), (0, 2) ... (1, 2) ...
struct ClassPair {
  std::int64_t first, second;
};

std::vector<ClassPair> list_class_pairs(const graph::Builder& builder, std::int64_t classes) {
  std::vector<ClassPair> pairs;
  pairs.reserve(table_size(builder, {classes, classes}) / 2);
  for (std::int64_t first = 0; first < classes; ++first) {
    for (std::int64_t second = first + 1; second < classes; ++second) pairs.push_back({first, second});
  }
  return pairs;
}

// [rows, pairs]: positive where the pair's first class wins. Only the support vectors of its two classes count. Each
// vector has a coefficient against each other class, in the lines of `coefficients`.
Operand decide_pairs(Call& call, const std::vector<ClassPair>& pairs, const Ints& vectors_per_class) {
  std::int64_t count = 0;
  for (const std::int64_t vectors : vectors_per_class) count += checked_size(vectors, "vectors_per_class", 0);
  const Operand similarities = apply_kernel(call, count);
  const std::span<const float> coefficients =
      read_table(call, "coefficients", {std::ssize(vectors_per_class) - 1, count}).find_constant()->floats();
  Ints class_of_vector;
  for (std::int64_t owner = 0; const std::int64_t vectors : vectors_per_class) {
    class_of_vector.insert(class_of_vector.end(), static_cast<std::size_t>(vectors), owner++);
  }
  const Operand weights = tabulate(call.builder(), Type::f32, {std::ssize(pairs), count}, [&](std::int64_t i) {
    const auto [first, second] = pairs[static_cast<std::size_t>(i / count)];
    const std::int64_t vector = i % count;
    const std::int64_t owner = class_of_vector[static_cast<std::size_t>(vector)];
    if (owner != first && owner != second) return 0.0F;
    return coefficients[static_cast<std::size_t>((owner == first ? second - 1 : first) * count + vector)];
  });
  const Operand sums = matmul(similarities, weights, true);
  return sums + read_table(call, "rho", {std::ssize(pairs)});
}

// [rows, pairs] -> [rows, classes, classes]. Element (i, j) is the value for "i beats j": the pair's own if i < j,
// 1 minus that of (j, i) if i > j, and 0 if i = j.
Operand as_matrix_of_contests(const Operand& chances, const std::vector<ClassPair>& pairs, std::int64_t classes) {
  Ints sources(static_cast<std::size_t>(classes * classes), 2 * std::ssize(pairs));
  for (std::int64_t i = 0; const auto& [first, second] : pairs) {
    sources[static_cast<std::size_t>(first * classes + second)] = i;
    sources[static_cast<std::size_t>(second * classes + first)] = std::ssize(pairs) + i++;
  }
  const Operand table = chances.sibling(chances.builder().constant(Tensor::from_ints({classes, classes}, sources)));
  return concat({chances, 1 - chances}, 1).pad_axis(1, 0, 1).gather(table, 1);
}

// The probabilities p of the classes that best explain the chances r of their contests, by the second method of Wu,
// Lin and Weng (2004). It minimizes p'Qp, where Q[i][i] is the sum over j of r[j][i]^2 and Q[i][j] is -r[i][j] r[j][i].
// libsvm's results depend on where it stops, so this starts, sweeps and stops as that does.
Operand couple_chances(const Operand& contests) {
  constexpr std::int64_t most_sweeps = 100;
  graph::Builder& builder = contests.builder();
  const std::int64_t classes = contests.extent(1);
  const double tolerance = 0.005 / static_cast<double>(classes);
  const Operand identity =
      tabulate(builder, Type::f32, {classes, classes}, [&](std::int64_t i) { return i / classes == i % classes; });
  const Operand diagonal = (contests * contests).reduce(Reduction::sum, {1}, false);
  const Operand others = contests * contests.transpose({0, 2, 1});
  const Operand q = diagonal.unsqueeze({1}) * identity - others;

  // p'Qp - Qp, which is zero at the minimum.
  const auto residual_of = [&](const Operand& p) {
    const Operand qp = (q * p.unsqueeze({1})).reduce(Reduction::sum, {2}, false);
    return (p * qp).reduce(Reduction::sum, {1}) - qp;
  };
  const auto sweep = [&](const graph::Values& carried, const graph::Values&) {
    const Operand before = contests.sibling(carried[0]);
    Operand p = before;
    for (std::int64_t i = 0; i < classes; ++i) {
      const Operand change = (residual_of(p) / diagonal).slice(1, i, 1);
      const Operand moved = p + change * identity.at(0, i);
      p = moved / (change + 1);
    }
    const Operand error = apply(Function::abs, residual_of(before)).reduce(Reduction::max, {1});
    return graph::Values{select(less(error, tolerance), before, p)};
  };
  const Operand uniform = contests.scalar(1 / static_cast<double>(classes)).broadcast(diagonal.shape());
  return contests.sibling(builder.repeat(most_sweeps, {uniform}, {}, sweep)[0]);
}

Results svm_classifier(Call& call) {
  const std::int64_t classes = class_count(call);
  const Ints vectors_per_class = call.integers("vectors_per_class", {});
  const bool has_chances = !call.get<Floats>("prob_a", Floats{}).empty();
  call.ignore("prob_b");  // It goes with prob_a.
  if (vectors_per_class.empty()) return classify(call, scores_without_vectors(call, classes));
  if (classes < 2 || std::ssize(vectors_per_class) != classes) invalid("vectors_per_class does not fit the labels");

  const std::vector<ClassPair> pairs = list_class_pairs(call.builder(), classes);
  const Operand decisions = decide_pairs(call, pairs, vectors_per_class);
  const Operand wins = as_matrix_of_contests(less(0, decisions).cast(Type::f32), pairs, classes);
  const Item label = class_label(call, best_class(wins.reduce(Reduction::sum, {2}, false)));
  if (!has_chances)
    return Items{label, post_transform(call, classes == 2 ? concat({-decisions, decisions}, 1) : decisions)};

  const Operand slopes = decisions * read_table(call, "prob_a", {std::ssize(pairs)});
  const Operand logits = slopes + read_table(call, "prob_b", {std::ssize(pairs)});
  const Operand chances = clamp(apply(Function::sigmoid, -logits), 1e-7, 1 - 1e-7);
  return Items{label, post_transform(call, couple_chances(as_matrix_of_contests(chances, pairs, classes)))};
}

constexpr Operator ml_model_table[] = {
    {"LinearClassifier", 1, linear_classifier, "With one score s for two classes, the scores are -s and s.", ml},
    {"LinearRegressor", 1, linear_regressor, "", ml},
    {"SVMClassifier", 1, svm_classifier, "", ml},
    {"SVMRegressor", 1, svm_regressor, "", ml},
};

}  // namespace

Family ml_model_operators() { return ml_model_table; }

}  // namespace jink::onnx
