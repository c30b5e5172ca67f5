// Trades accuracy for size and speed as the options ask, and measures what that costs.
#pragma once

#include "engine/cook/cook.hpp"
#include "engine/cook/optimize/optimize.hpp"
#include "engine/cook/signature.hpp"

namespace jink::cook {

// Applies `weights` and then `precision` to a lowered graph, and fills in the report's `accuracy` and `error`. Fails
// past `max_error`.
graph::Graph trade_accuracy(graph::Graph graph, const Signature& signature, const Options& options,
                            const optimize::Options& optimizer, Report& report);

}  // namespace jink::cook
