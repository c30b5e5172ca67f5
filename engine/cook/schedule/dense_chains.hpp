#pragma once

#include "engine/cook/schedule/draft.hpp"

namespace jink::graph {

// Makes neighbouring steps that are small dense layers into `dense_chain` steps. No bit of any result changes.
void chain_dense_layers(Draft& draft);

}  // namespace jink::graph
