#pragma once

#include <cstddef>
#include <span>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace jink::platform {

#if defined(MADV_HUGEPAGE)
inline constexpr bool has_huge_pages = true;
#else
inline constexpr bool has_huge_pages = false;
#endif

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

// A hint, which only Linux takes. Walking an image then misses the address-translation cache far less often.
inline void prefer_huge_pages([[maybe_unused]] std::span<std::byte> bytes) {
#if defined(MADV_HUGEPAGE)
  madvise(bytes.data(), bytes.size(), MADV_HUGEPAGE);
#endif
}

}  // namespace jink::platform
