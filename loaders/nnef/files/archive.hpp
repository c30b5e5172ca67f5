// A model's folder inside a tar, read in place.
#pragma once

#include "engine/cook/source.hpp"

namespace jink::nnef {

// Fetches files relative to the archive's outermost graph.nnef, which is sure to be there.
cook::Resolver open_tar(const cook::Bytes& tar, const graph::Limits& limits);

}  // namespace jink::nnef
