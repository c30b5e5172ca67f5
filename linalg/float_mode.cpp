#include "linalg/float_mode.hpp"

#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>
#elif defined(_M_ARM64)
#include <intrin.h>
#endif

namespace jink::linalg {
namespace {

#if defined(__x86_64__) || defined(_M_X64)

// MXCSR: flush to zero, denormals are zero, every exception masked. Its sticky flags are no part of the mode.
constexpr std::uint64_t jink_mode = 0x9FC0;
constexpr std::uint64_t status_bits = 0x3F;
std::uint64_t read_mode() { return _mm_getcsr(); }
void write_mode(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }

#elif defined(__aarch64__) || defined(_M_ARM64)

// FPCR: flush to zero.
constexpr std::uint64_t jink_mode = 1U << 24;
constexpr std::uint64_t status_bits = 0;
#if defined(_M_ARM64)
std::uint64_t read_mode() { return static_cast<std::uint64_t>(_ReadStatusReg(ARM64_FPCR)); }
void write_mode(std::uint64_t mode) { _WriteStatusReg(ARM64_FPCR, static_cast<__int64>(mode)); }
#else
std::uint64_t read_mode() {
  std::uint64_t mode = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void write_mode(std::uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#endif

#elif defined(__wasm__)

// There is one mode, which rounds to nearest and has no traps.
constexpr std::uint64_t jink_mode = 0;
constexpr std::uint64_t status_bits = 0;
std::uint64_t read_mode() { return jink_mode; }
void write_mode(std::uint64_t /*mode*/) {}

#else
#error "Jink needs a way to flush denormals on this architecture: see docs/platforms.md"
#endif

}  // namespace

void FloatMode::enter() {
  saved_ = read_mode();
  if ((saved_ & ~status_bits) != jink_mode) write_mode(jink_mode | (saved_ & status_bits));
}

void FloatMode::leave() const {
  if ((saved_ & ~status_bits) != jink_mode) write_mode(saved_);
}

}  // namespace jink::linalg
