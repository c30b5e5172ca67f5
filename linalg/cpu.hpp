// Which instruction sets this build holds, and which of them this CPU can run.
#pragma once

#include <cstddef>
#include <cstdint>

namespace jink::linalg {

struct Isa;

enum class IsaId : std::uint8_t { portable, avx2, avx512, neon, wasm };
inline constexpr IsaId all_isas[] = {IsaId::portable, IsaId::avx2, IsaId::avx512, IsaId::neon, IsaId::wasm};

const char* name_of(IsaId id);

// The table for `id`, or null where the build or the CPU lacks it.
const Isa* find_isa(IsaId id);

struct IsaChoice {
  const Isa* isa;
  IsaId id;
  const char* reason;
};

// The fastest table that this CPU can run. The first call may take some tens of microseconds to find out. The table is
// null only in a WebAssembly build that leaves the portable path out.
IsaChoice choose_isa();

// XXH3's 64-bit hash: the same value from every table, at that table's speed.
std::uint64_t hash_bytes(const Isa& isa, const void* data, std::size_t size);

}  // namespace jink::linalg
