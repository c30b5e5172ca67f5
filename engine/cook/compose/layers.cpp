#include "engine/cook/compose/layers.hpp"

namespace jink::graph {

// (1 + tanh(u)) / 2 is sigmoid(2 * u), which keeps its accuracy where x is very negative.
Operand gelu_tanh(const Operand& x) {
  constexpr double slope = 1.5957691216057308;  // 2 * sqrt(2 / pi)
  const Operand curve = x * x * (slope * 0.044715) + slope;
  return x * apply(Function::sigmoid, x * curve);
}

Operand local_response_norm(const Operand& x, const Ints& size, float alpha, float beta, float bias) {
  Window window;
  for (const std::int64_t extent : size) {
    if (extent < 1) fail(Fault::invalid_model, "a window cannot have extent {}", extent);
    window.before.push_back((extent - 1) / 2);
    window.after.push_back(extent / 2);
  }
  const Operand mean = x.sibling(x.builder().pool(Reduction::mean, x * x, size, window, 0));
  return x * apply(Function::power, mean * alpha + bias, -beta);
}

Operand multinomial(const Operand& logits, std::int64_t samples) {
  Builder& builder = logits.builder();
  Shape shape = logits.shape();
  shape.insert(shape.begin() + logits.axis(-1), samples);
  const Operand noise = logits.sibling(builder.random(Distribution::gumbel, shape));
  const Operand scores = logits.cast(Type::f32).unsqueeze({-2}) + noise;
  return logits.sibling(builder.top_k(scores, -1, 1).indices).squeeze({-1});
}

}  // namespace jink::graph
