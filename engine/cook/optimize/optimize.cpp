#include "engine/cook/optimize/optimize.hpp"

#include <span>
#include <utility>

#include "engine/cook/optimize/passes.hpp"
#include "linalg/float_mode.hpp"

namespace jink::optimize {
namespace {

struct Pass {
  std::string_view name;
  void (*run)(Rewriter& graph);
  bool Options::* enabled_by = nullptr;  // Null for a pass that always runs.
};

// One pass opens the way for another, so this list is repeated while it changes anything.
constexpr int simplify_rounds = 6;
constexpr Pass simplify_passes[] = {
    {"keep_tiny_constants", keep_tiny_constants},
    {"select_masked_updates", select_masked_updates},
    {"rescale_integer_sums", rescale_integer_sums},
    {"slice_for_indices", slice_for_indices},
    {"collapse_views", collapse_views},
    {"simplify_joins", simplify_joins},
    {"share_values", share_values},
    {"tie_weights", tie_weights},
    {"simplify_algebra", simplify_algebra},
    {"simplify_reductions", simplify_reductions},
    {"find_normalizations", find_normalizations},
    {"orient_products", orient_products},
    {"sink_views", sink_views},
    {"share_values", share_values},
    {"find_activations", find_activations},
    {"skip_unused_work", skip_unused_work},
    {"fold_output_scales", fold_output_scales},
    {"fold_input_scales", fold_input_scales},
    {"join_products", join_products},
    {"chain_products", chain_products},
};

constexpr Pass lower_passes[] = {
    {"blend_outputs", blend_outputs},
    {"split_broadcast_products", split_broadcast_products},
    {"flatten_in_place", flatten_in_place},
    {"mix_before_enlarging", mix_before_enlarging},
    {"merge_groups", merge_groups},
    {"fuse_epilogues", fuse_epilogues},
    {"keep_weights_in_blocks", keep_weights_in_blocks},
    {"fuse_cells", fuse_cells},
    {"keep_weights_quantized", keep_weights_quantized},
    {"sum_integers", sum_integers},
    {"merge_siblings", merge_siblings},
    {"widen_convolutions", widen_convolutions},
    {"sink_views", sink_views},
    {"lift_views", lift_views},
    {"share_values", share_values},
    {"use_winograd", use_winograd, &Options::winograd},
    {"fuse_sampling", fuse_sampling},
    {"fuse_expressions", fuse_expressions},
};

Graph run(Graph source, std::span<const Pass> passes, int rounds, const Options& options) {
  const linalg::FloatMode float_mode;  // Passes compute weights, which must not depend on the host's mode.
  Rewriter graph(std::move(source), options.limits);
  for (int round = 0; round < rounds; ++round) {
    const std::size_t changes = graph.changes();
    for (const Pass& pass : passes) {
      if (pass.enabled_by && !(options.*pass.enabled_by)) continue;
      pass.run(graph);
      if (options.observer) options.observer(pass.name, graph.graph());
    }
    if (graph.changes() == changes) break;
  }
  return graph.graph();
}

}  // namespace

Graph simplify(Graph graph, const Options& options) {
  return run(std::move(graph), simplify_passes, simplify_rounds, options);
}

Graph lower(Graph graph, const Options& options) { return run(std::move(graph), lower_passes, 1, options); }

}  // namespace jink::optimize
