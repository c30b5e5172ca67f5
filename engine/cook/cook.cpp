#include "engine/cook/cook.hpp"

#include <algorithm>

#include "engine/cook/accuracy/trade.hpp"
#include "engine/cook/graph/graphviz.hpp"
#include "engine/cook/import/import.hpp"
#include "engine/cook/import/roles.hpp"
#include "engine/cook/kept_state.hpp"
#include "engine/cook/optimize/optimize.hpp"
#include "engine/cook/schedule/write.hpp"
#include "jink/model.h"
#include "linalg/float_mode.hpp"

namespace jink::cook {
namespace {

using graph::fail;
using graph::Fault;

std::vector<std::uint32_t> checked_plan_rows(std::vector<std::uint32_t> rows) {
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  if (!rows.empty() && (rows.size() > JINK_MAX_PLANS || rows.front() < 1 || rows.back() > JINK_MAX_PLAN_ROWS)) {
    fail(Fault::bad_option, "--batch takes 1 to {} sizes, each from 1 to {}", JINK_MAX_PLANS, JINK_MAX_PLAN_ROWS);
  }
  return rows;
}

// A crowd's batch reads the weights once for many rows, which pays while the rows' arenas stay in the cache. Its sizes
// are whole numbers of every instruction set's tiles.
std::vector<std::uint32_t> default_plan_rows(std::int64_t row_arena_bytes) {
  constexpr std::int64_t cached_bytes = 384 << 10;
  for (const std::uint32_t crowd_rows : {48, 24}) {
    if (crowd_rows * row_arena_bytes <= cached_bytes) return {1, 2, 4, 8, crowd_rows};
  }
  return {1, 2, 4, 8};
}

// Each of the two lists of passes folds with a budget of its own. Winograd's patches would make a stream's bits depend
// on where it is cut.
optimize::Options optimizer_options(const Options& options) {
  optimize::Options result{options.limits, options.winograd && !options.stream};
  result.limits.fold_bytes /= 2;
  return result;
}

}  // namespace

Result cook(std::unique_ptr<Source> source, const Options& options) {
  const linalg::FloatMode mode;  // So that the host's rounding mode never shows in the file.
  Signature signature{.plan_rows = checked_plan_rows(options.plan_rows)};
  Imported row = import_row(*source, options);
  Report report{.source_nodes = source->node_count(), .notes = std::move(row.notes)};
  signature.metadata = source->metadata();
  StateNames source_states = source->states();
  source.reset();
  signature.inputs = std::move(row.inputs);
  signature.outputs = std::move(row.outputs);
  graph::Graph graph = std::move(row.graph);
  std::ranges::move(std::exchange(graph.notes, {}), std::back_inserter(report.notes));

  const KeptState kept = keep_state(graph, signature, source_states, options);
  if (options.keep_state) source_states.clear();
  std::ranges::move(assign_roles(signature, graph, source_states, kept.options), std::back_inserter(report.notes));
  for (const StatePair& state : signature.states) graph.states.push_back({state.input, state.output});
  if (options.optimize) {
    graph = optimize::simplify(std::move(graph), optimizer_options(options));
    graph = optimize::lower(std::move(graph), optimizer_options(options));
  }
  graph = trade_accuracy(std::move(graph), signature, options, optimizer_options(options), report);
  if (options.draw) report.graphviz = to_graphviz(graph);

  graph::Program program = schedule(std::move(graph));
  if (program.arena_bytes > options.limits.arena_bytes) {
    fail(graph::Limit::arena_bytes, "one row needs an arena of {} bytes, past the limit of {}", program.arena_bytes,
         options.limits.arena_bytes);
  }
  if (signature.plan_rows.empty()) signature.plan_rows = default_plan_rows(program.arena_bytes);
  add_kept_ports(signature, kept, program);
  if (options.strip_names) {
    for (graph::Step& step : program.steps) step.name.clear();
  }
  report.steps = program.steps.size();
  report.arena_bytes = static_cast<std::size_t>(program.arena_bytes);
  for (const graph::Blob& blob : program.blobs) report.weight_bytes += blob.data.bytes().size();
  return {write(std::move(program), signature), std::move(report)};
}

Simplified simplify(std::unique_ptr<Source> source, const Options& options, std::int64_t rows) {
  const linalg::FloatMode mode;
  Simplified result{import_batch(*source, options, rows), {.source_nodes = source->node_count()}};
  source.reset();
  if (options.optimize) result.graph = optimize::simplify(std::move(result.graph), optimizer_options(options));
  if (options.draw) result.report.graphviz = to_graphviz(result.graph);
  result.report.steps = result.graph.nodes.size();
  for (const graph::ValueInfo& value : result.graph.values) {
    if (value.constant) result.report.weight_bytes += value.constant->bytes().size();
  }
  return result;
}

}  // namespace jink::cook
