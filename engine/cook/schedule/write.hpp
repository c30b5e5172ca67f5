#pragma once

#include "engine/cook/schedule/program.hpp"
#include "engine/cook/signature.hpp"

namespace jink::cook {

// The cooked file, aligned to a cache line. Checks nothing. Each blob is released as soon as it is copied.
Bytes write(graph::Program program, const Signature& signature);

}  // namespace jink::cook
