// Which inputs are state, carried from an output of the run before, and which are noise that Jink draws.
#pragma once

#include <string>
#include <vector>

#include "engine/cook/options.hpp"
#include "engine/cook/signature.hpp"

namespace jink::cook {

// Fills in the signature's state pairs and noise inputs: first those that the options name, then the pairs of the
// source itself, and then those that the names of ML-Agents, Godot RL and cervo suggest. A name is only a hint, so the
// graph must agree with it. Returns a note for each hint that was not followed.
std::vector<std::string> assign_roles(Signature& signature, const graph::Graph& graph, const StateNames& source_states,
                                      const Options& options);

}  // namespace jink::cook
