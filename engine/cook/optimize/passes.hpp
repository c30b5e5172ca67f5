// The passes. Each is a file of its name, which says what it does.
#pragma once

#include "engine/cook/optimize/rewriter.hpp"

namespace jink::optimize {

// simplify/
void keep_tiny_constants(Rewriter& graph);
void select_masked_updates(Rewriter& graph);
void rescale_integer_sums(Rewriter& graph);
void collapse_views(Rewriter& graph);
void simplify_joins(Rewriter& graph);
void slice_for_indices(Rewriter& graph);
void share_values(Rewriter& graph);
void tie_weights(Rewriter& graph);
void simplify_algebra(Rewriter& graph);
void simplify_reductions(Rewriter& graph);
void find_normalizations(Rewriter& graph);
void orient_products(Rewriter& graph);
void sink_views(Rewriter& graph);
void find_activations(Rewriter& graph);
void skip_unused_work(Rewriter& graph);
void fold_output_scales(Rewriter& graph);
void fold_input_scales(Rewriter& graph);
void join_products(Rewriter& graph);
void chain_products(Rewriter& graph);

// lower/
void blend_outputs(Rewriter& graph);
void split_broadcast_products(Rewriter& graph);
void flatten_in_place(Rewriter& graph);
void mix_before_enlarging(Rewriter& graph);
void merge_groups(Rewriter& graph);
void fuse_epilogues(Rewriter& graph);
void keep_weights_in_blocks(Rewriter& graph);
void fuse_cells(Rewriter& graph);
void keep_weights_quantized(Rewriter& graph);
void sum_integers(Rewriter& graph);
void merge_siblings(Rewriter& graph);
void widen_convolutions(Rewriter& graph);
void use_winograd(Rewriter& graph);
void lift_views(Rewriter& graph);
void fuse_sampling(Rewriter& graph);
void fuse_expressions(Rewriter& graph);

// Rules that other passes run beside their own, so that what they leave is tidied before the next node sees it.
Rewrite collapse_view(Rewriter& graph, const Node& node);
Rewrite simplify_join(Rewriter& graph, const Node& node);
Rewrite simplify_arithmetic(Rewriter& graph, const Node& node);
Rewrite sink_view(Rewriter& graph, const Node& node);

}  // namespace jink::optimize
