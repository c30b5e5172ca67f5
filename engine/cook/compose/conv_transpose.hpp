#pragma once

#include "engine/cook/graph/builder.hpp"

namespace jink::graph {

// [N, C, spatial...] * [C, O / groups, window...] -> [N, O, spatial...]. The weights need not be constant.
//
// Along each axis the full result has (extent - 1) * stride + (window - 1) * dilation + 1 elements. `window.before` and
// `window.after` crop it, and where they are negative extend it with elements that hold the bias alone. So output
// padding is subtracted from `after`.
Value conv_transpose(Builder& builder, Value x, Value weights, std::optional<Value> bias, const Window& window,
                     std::int64_t groups = 1);

}  // namespace jink::graph
