// Small layers that more than one source format has.
#pragma once

#include "engine/cook/compose/operand.hpp"

namespace jink::graph {

// x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2
Operand gelu_tanh(const Operand& x);

// x / (bias + alpha * mean of x^2 over a window)^beta. `size` has an entry for every axis. The window is centred, or
// leans towards the end, and counts what lies outside x as 0.
Operand local_response_norm(const Operand& x, const Ints& size, float alpha, float beta, float bias);

// [..., classes] of unnormalized log-probabilities -> [..., samples] of i64 classes, drawn independently.
Operand multinomial(const Operand& logits, std::int64_t samples);

}  // namespace jink::graph
