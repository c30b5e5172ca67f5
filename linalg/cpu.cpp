#include "linalg/cpu.hpp"

#include <atomic>
#include <bit>
#include <initializer_list>

#include "linalg/features.hpp"
#include "linalg/integer_isa.hpp"
#include "linalg/isa.hpp"

namespace jink::linalg {
namespace {

const Isa* find_with([[maybe_unused]] const Features& cpu, IsaId id) {
  [[maybe_unused]] const bool has_avx2 = cpu.avx2 && cpu.fma && cpu.f16c;
#if defined(JINK_HAS_AVX512)
  if (id == IsaId::avx512 && has_avx2 && cpu.avx512) return &avx512_isa;
#endif
#if defined(JINK_HAS_AVX2)
  if (id == IsaId::avx2 && has_avx2) return &avx2_isa;
#endif
#if defined(JINK_HAS_NEON)
  if (id == IsaId::neon) return &neon_isa;
#endif
#if defined(JINK_HAS_WASM)
  if (id == IsaId::wasm && cpu.fma) return &wasm_isa;
#endif
#if defined(JINK_HAS_PORTABLE_FMA)
  if (id == IsaId::portable && cpu.fma) return &portable_fma_isa;
#endif
#if !defined(JINK_LACKS_PORTABLE)
  if (id == IsaId::portable) return &portable_isa;
#endif
  return nullptr;
}

// The one byte of static memory that this layer writes. Asking the CPU can cost more than the rest of a load, and the
// answer is the same for every caller, so whoever comes first notes it, with no lock.
Features known_features() {
  static constinit std::atomic<std::uint8_t> noted{0};
  if (const std::uint8_t bits = noted.load(std::memory_order_relaxed); bits != 0) return std::bit_cast<Features>(bits);
  Features features = read_features();
  features.known = true;
  noted.store(std::bit_cast<std::uint8_t>(features), std::memory_order_relaxed);
  return features;
}

}  // namespace

const char* name_of(IsaId id) {
  static constexpr const char* names[] = {"portable", "avx2", "avx512", "neon", "wasm"};
  return names[static_cast<int>(id)];
}

const Isa* find_isa(IsaId id) { return find_with(known_features(), id); }

IsaChoice choose_isa() {
  const auto offer = [](IsaId id, const char* reason) { return IsaChoice{find_isa(id), id, reason}; };
  for (const IsaId id : {IsaId::avx512, IsaId::avx2, IsaId::neon, IsaId::wasm}) {
    const IsaChoice choice = offer(id, "the widest vectors that both this CPU and this build have");
    if (choice.isa != nullptr) return choice;
  }
  return offer(IsaId::portable, "this CPU and this build have no tuned instruction set in common");
}

const IntegerIsa* find_integers([[maybe_unused]] const Isa& isa, int index) {
  [[maybe_unused]] const Features cpu = known_features();
  [[maybe_unused]] const bool has_avx2 = isa.id == IsaId::avx512 || isa.id == IsaId::avx2;
#if defined(JINK_HAS_INTEGERS_AVX512)
  if (isa.id == IsaId::avx512 && cpu.vnni && index-- == 0) return &avx512_vnni_integers;
#endif
#if defined(JINK_HAS_INTEGERS_AVX2)
  if (has_avx2 && cpu.dot_products && index-- == 0) return &avx2_vnni_integers;
  if (has_avx2 && index-- == 0) return &avx2_integers;
#endif
#if defined(JINK_HAS_INTEGERS_NEON)
  if (isa.id == IsaId::neon && cpu.dot_products && index-- == 0) return &neon_dot_integers;
  if (isa.id == IsaId::neon && index-- == 0) return &neon_integers;
#endif
#if !defined(JINK_LACKS_PORTABLE_INTEGERS)
  if (index == 0) return &portable_integers;
#endif
  return nullptr;
}

std::uint64_t hash_bytes(const Isa& isa, const void* data, std::size_t size) { return isa.hash(data, size); }

}  // namespace jink::linalg
