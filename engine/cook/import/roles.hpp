#pragma once

#include "engine/cook/options.hpp"
#include "engine/cook/signature.hpp"

namespace jink::cook {

// Fills in the signature's state pairs and noise inputs: those that the options name, then those that the names of
// ML-Agents, Godot RL and cervo imply.
void assign_roles(Signature& signature, const Options& options);

}  // namespace jink::cook
