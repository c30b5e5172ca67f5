// Between the API's instruction sets and linalg's.
#pragma once

#include "jink/base.h"
#include "linalg/cpu.hpp"

namespace jink::runtime {

constexpr jink_isa to_public(linalg::IsaId id) { return static_cast<jink_isa>(static_cast<int>(id) + 1); }
static_assert(to_public(linalg::IsaId::portable) == JINK_ISA_PORTABLE &&
              to_public(linalg::IsaId::wasm) == JINK_ISA_WASM);

[[nodiscard]] jink_status choose_isa(jink_isa wanted, linalg::IsaChoice& choice, jink_error* error);

}  // namespace jink::runtime
