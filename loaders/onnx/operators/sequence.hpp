// The parts of If and Loop that handle sequences and optionals.
#pragma once

#include "loaders/onnx/call.hpp"

namespace jink::onnx {

// The tensors that a branch's results consist of, in order, with each sequence replaced by its tensors.
Operands tensors_in(const Items& items);

// The inverse: items of the same kinds and lengths as `pattern`, made of these tensors.
Items items_like(const Items& pattern, const Operands& tensors);

// Whether the items are of the same kinds and lengths, so that they can differ only in their tensors.
bool have_same_form(const Items& first, const Items& second);

// Imports a Loop's body once for each trip, which lets a sequence that it carries grow. The number of trips must be
// known while cooking.
Items unroll_loop_with_sequences(Call& call);

}  // namespace jink::onnx
