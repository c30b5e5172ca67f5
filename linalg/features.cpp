#include "linalg/features.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>

#if defined(_M_X64) && defined(_MSC_VER)
#include <intrin.h>
#elif defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#if defined(__APPLE__)
#include <sys/sysctl.h>
#endif

namespace jink::linalg {

#if defined(__x86_64__) || defined(_M_X64)

namespace {

struct Leaf {
  std::uint32_t eax, ebx, ecx, edx;
};

Leaf read_leaf(std::uint32_t number, std::uint32_t part = 0) {
  Leaf leaf{};
#if defined(_MSC_VER)
  __cpuidex(reinterpret_cast<int*>(&leaf), static_cast<int>(number), static_cast<int>(part));
#else
  __cpuid_count(number, part, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
#endif
  return leaf;
}

// XCR0: which registers the operating system saves when it switches threads.
std::uint64_t read_xcr0() {
#if defined(_MSC_VER) && !defined(__clang__)
  return _xgetbv(0);
#else
  std::uint32_t low = 0;
  __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
  return low;
#endif
}

// macOS leaves AVX-512 out of XCR0 until a thread first uses it, so the kernel is asked. Before macOS 13, which is
// Darwin 22, some versions lose the mask registers in a signal handler.
std::uint64_t read_saved_state() {
#if defined(__APPLE__)
  constexpr std::uint64_t avx512_state = 0xE0;
  int enabled = 0;
  std::array<char, 32> darwin{};
  std::size_t size = sizeof enabled;
  sysctlbyname("hw.optional.avx512f", &enabled, &size, nullptr, 0);
  size = darwin.size() - 1;
  sysctlbyname("kern.osrelease", darwin.data(), &size, nullptr, 0);
  const bool usable = enabled != 0 && std::strtol(darwin.data(), nullptr, 10) >= 22;
  return (read_xcr0() & ~avx512_state) | (usable ? avx512_state : 0);
#else
  return read_xcr0();
#endif
}

constexpr bool has(std::uint64_t word, std::uint64_t bits) { return (word & bits) == bits; }

}  // namespace

Features read_features() {
  constexpr std::uint32_t xgetbv_and_avx = 3U << 27;
  constexpr std::uint64_t ymm_state = 0x06;
  constexpr std::uint64_t zmm_state = 0xE6;

  const Leaf maker = read_leaf(0);
  const std::uint32_t basic = read_leaf(1).ecx;
  const std::uint64_t saved = has(basic, xgetbv_and_avx) ? read_saved_state() : 0;
  if (!has(saved, ymm_state)) return {};
  const Leaf extended = maker.eax >= 7 ? read_leaf(7) : Leaf{};
  return {.fma = has(basic, 1U << 12),
          .f16c = has(basic, 1U << 29),
          .avx2 = has(extended.ebx, 1U << 5),
          .avx512 = has(extended.ebx, 1U << 16) && has(saved, zmm_state),
          .vnni = has(extended.ecx, 1U << 11) && has(saved, zmm_state),
          .dot_products = extended.eax >= 1 && has(read_leaf(7, 1).eax, 1U << 4)};
}

std::array<char, 64> cpu_name() {
  constexpr std::uint32_t first_extended = 0x80000000;
  if (read_leaf(first_extended).eax < first_extended + 4) return {"x86-64"};
  const std::array<Leaf, 4> text = {read_leaf(first_extended + 2), read_leaf(first_extended + 3),
                                    read_leaf(first_extended + 4)};
  std::string_view brand = reinterpret_cast<const char*>(text.data());
  brand.remove_prefix(std::min(brand.find_first_not_of(' '), brand.size()));
  std::array<char, 64> name{};
  std::memcpy(name.data(), brand.data(), brand.find_last_not_of(' ') + 1);
  return name;
}

#elif defined(__wasm__)

Features read_features() {
#if defined(JINK_HAS_WASM)
  return {.fma = relaxed_multiply_add_is_fused()};
#else
  return {};
#endif
}

std::array<char, 64> cpu_name() { return {"WebAssembly"}; }

#elif defined(__aarch64__) || defined(_M_ARM64)

Features read_features() {
#if defined(__ARM_FEATURE_DOTPROD)
  return {.fma = true, .dot_products = true, .neon = true};
#elif defined(__aarch64__) && defined(__linux__)
  return {.fma = true, .dot_products = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0, .neon = true};
#else
  return {.fma = true, .neon = true};
#endif
}

std::array<char, 64> cpu_name() { return {"64-bit Arm"}; }

#else
#error "Jink cannot find the features of this architecture: see docs/platforms.md"
#endif

}  // namespace jink::linalg
