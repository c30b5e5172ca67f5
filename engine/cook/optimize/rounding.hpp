// The one test for every rewrite that reorders arithmetic.
//
// A result may differ from the source's only as another order of summation would. Algebra alone does not ensure that.
// Each of these is an identity of real numbers, and wrong in f32:
//
//     floor((x1 + ... + x49) / 49)  as  floor(x1 / 49 + ... + x49 / 49)   49 ones give 0: a jump reads the new rounding
//     (target - self) W             as  target W - self W                 an exact difference becomes an inexact one
//     (x - 25) W / 0.001            as  (x W - 25 W) / 0.001              large terms cancel, and the error is
//     magnified
//
// So a rule describes what it would do in a Reordering, and asks `is_harmless`.
#pragma once

#include <vector>

#include "engine/cook/optimize/product.hpp"

namespace jink::optimize {

struct Reordering {
  // Whether the source may compute the result with no rounding at all. See `has_exact_sums`.
  bool source_is_exact = false;

  // The size of any terms that the rewrite adds to a sum, and that cancel again.
  double cancelled = 0;
};

// Whether the visited node's result may be rounded differently.
bool is_harmless(const Rewriter& graph, const Reordering& reordering = {});

// Whether some output's weights look written by hand: whole numbers, short binary fractions, or one number and its
// negative. Counts, masks and differences then have exact sums, which trained weights never do.
bool has_exact_sums(const Rewriter& graph, const Product& product);

// Whether the node is a product whose result depends on the order of summation, so that its last bit means nothing.
bool is_trained_layer(const Rewriter& graph, const Node& node);

// Multiplying by such a factor rounds nothing.
bool is_power_of_two(double factor);

// Whether the least change of this input can make the node's result jump.
bool jumps_with(const Rewriter& graph, const Node& node, std::size_t input);

// For each value. The Rewriter keeps these up to date.
std::vector<Sensitivity> find_sensitivities(const Rewriter& graph);

}  // namespace jink::optimize
