// `--precision auto`: the fastest precisions for the layers that keep the error within a budget.
//
// Each faster form of each layer is tried alone, to learn what error it adds. Rounding errors are independent, so their
// squares add up. Forms are then taken by the time that they save for the squared error that they cost, until the
// budget is spent. The result is measured as a whole, and chosen again with a corrected budget if that is far off.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/cook/optimize/integer_layers.hpp"

namespace jink::cook {

using Precisions = std::vector<optimize::LayerPrecision>;

struct Trials {
  // The error to expect of these precisions on inputs not seen, from a few of the samples or from all of them.
  std::function<double(const Precisions& precisions)> quickly, fully;
  std::function<void(std::size_t done, std::size_t total)> progress;
};

// All f32 if nothing else fits.
Precisions choose_precisions(std::span<const optimize::Layer> layers, double budget, const Trials& trials);

}  // namespace jink::cook
