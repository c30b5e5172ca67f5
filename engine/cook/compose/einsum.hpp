#pragma once

#include <vector>

#include "engine/cook/compose/operand.hpp"

namespace jink::graph {

// An operand with a label, which is any number, for each axis.
struct Labelled {
  Operand operand;
  Ints labels;
};

// Multiplies the factors, from the left, and sums over the labels that the result lacks. A label that a factor repeats
// takes its diagonal, an extent of 1 broadcasts, and a label that only the result has gives it an axis of extent 1.
Operand einsum(std::vector<Labelled> factors, const Ints& result_labels);

}  // namespace jink::graph
