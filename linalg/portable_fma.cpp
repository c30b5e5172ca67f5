// The portable path for an x86 CPU that has a fused multiply-add.
#include <immintrin.h>

#include "linalg/generic/portable.hpp"

namespace jink::linalg {
namespace {

JINK_INLINE Lanes fused(Lanes a, Lanes b, Lanes c) {
  const auto vector = [](Lanes x) { return __builtin_bit_cast(__m128, x); };
  return __builtin_bit_cast(Lanes, _mm_fmadd_ps(vector(a), vector(b), vector(c)));
}

}  // namespace

constinit const Isa portable_fma_isa = make_isa<Portable<fused>>(IsaId::portable);

}  // namespace jink::linalg
