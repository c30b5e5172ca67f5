// State that the cook lays out: what --stream, --keep-state and a growing --state ask for, and how it shows in the
// signature.
#pragma once

#include "engine/cook/options.hpp"
#include "engine/cook/schedule/program.hpp"
#include "engine/cook/signature.hpp"
#include "engine/cook/source.hpp"

namespace jink::cook {

struct KeptState {
  Options options;  // With only the state pairs that stay exposed, each by its own names.
  bool is_cache = false;
};

// Turns the graph into one that streams, or that keeps its caches, and gives the signature its new ports.
KeptState keep_state(graph::Graph& graph, Signature& signature, const StateNames& source_states,
                     const Options& options);

// Adds the one pair of ports that holds all the kept state, if the program has any.
void add_kept_ports(Signature& signature, const KeptState& kept, const graph::Program& program);

}  // namespace jink::cook
