#include "linalg/cpu.hpp"

#include <atomic>
#include <bit>
#include <initializer_list>

#include "linalg/features.hpp"
#include "linalg/integer_isa.hpp"
#include "linalg/isa.hpp"
#include "linalg/vector_race.hpp"

namespace jink::linalg {
namespace {

enum class Preference : std::uint8_t { unknown, widest, avx2 };

struct Facts {
  Features features;
  Preference preference = Preference::unknown;
};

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

Facts find_facts() {
  Facts facts = {.features = read_features(), .preference = Preference::widest};
#if defined(JINK_HAS_AVX512) && defined(JINK_HAS_AVX2)
  // AMD's cores keep their clock under AVX-512, so its extra registers pay even where the units are half as wide.
  if (find_with(facts.features, IsaId::avx512) != nullptr && !facts.features.amd) {
    if (!wide_vectors_pay(avx512_isa, avx2_isa)) facts.preference = Preference::avx2;
  }
#endif
  return facts;
}

// The one word of static memory that the runtime writes. Finding the facts can cost more than the rest of a load, and
// they are the same for every caller, so whoever comes first notes them, with no lock.
Facts known_facts() {
  static constinit std::atomic<std::uint16_t> noted{0};
  if (const std::uint16_t word = noted.load(std::memory_order_relaxed); word != 0) return std::bit_cast<Facts>(word);
  const Facts facts = find_facts();
  noted.store(std::bit_cast<std::uint16_t>(facts), std::memory_order_relaxed);
  return facts;
}

}  // namespace

const char* name_of(IsaId id) {
  static constexpr const char* names[] = {"portable", "avx2", "avx512", "neon", "wasm"};
  return names[static_cast<int>(id)];
}

const Isa* find_isa(IsaId id) { return find_with(known_facts().features, id); }

IsaChoice choose_isa() {
  const Facts facts = known_facts();
  const auto offer = [&](IsaId id, const char* reason) { return IsaChoice{find_with(facts.features, id), id, reason}; };
  if (facts.preference == Preference::avx2)
    return offer(IsaId::avx2, "a timed layer was not clearly faster with AVX-512 on this core");
  for (const IsaId id : {IsaId::avx512, IsaId::avx2, IsaId::neon, IsaId::wasm}) {
    const IsaChoice choice = offer(id, "the widest vectors that both this CPU and this build have");
    if (choice.isa != nullptr) return choice;
  }
  return offer(IsaId::portable, "this CPU and this build have no tuned instruction set in common");
}

const IntegerIsa* find_integers([[maybe_unused]] const Isa& isa, int index) {
  [[maybe_unused]] const Features cpu = known_facts().features;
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
  return index == 0 ? &portable_integers : nullptr;
}

std::uint64_t hash_bytes(const Isa& isa, const void* data, std::size_t size) { return isa.hash(data, size); }

}  // namespace jink::linalg
