#include "tests/linalg/fixtures.hpp"

#if defined(_WIN32)
#include "engine/platform/windows/system.hpp"
#else
#include <sys/mman.h>
#endif

namespace jink::test {
namespace {

constexpr std::size_t page = 64 << 10;  // A multiple of every system's page size.

}  // namespace

std::vector<const linalg::Isa*> available_isas() {
  std::vector<const linalg::Isa*> isas = {&linalg::portable_isa};  // `find_isa` gives a faster one where it can.
  for (const linalg::IsaId id : linalg::all_isas) {
    if (const linalg::Isa* isa = linalg::find_isa(id); isa && isa != isas.front()) isas.push_back(isa);
  }
  return isas;
}

GuardedBytes::GuardedBytes(std::size_t size) : mapped_((size / page + 2) * page) {
#if defined(_WIN32)
  base_ = static_cast<std::byte*>(VirtualAlloc(nullptr, mapped_, MEM_RESERVE, PAGE_NOACCESS));
  VirtualAlloc(base_, mapped_ - page, MEM_COMMIT, PAGE_READWRITE);
#else
  base_ = static_cast<std::byte*>(mmap(nullptr, mapped_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(base_ + mapped_ - page, page, PROT_NONE);
#endif
  data_ = base_ + mapped_ - page - size;
}

GuardedBytes::~GuardedBytes() {
#if defined(_WIN32)
  VirtualFree(base_, 0, MEM_RELEASE);
#else
  munmap(base_, mapped_);
#endif
}

// Rounds the sum to odd in double, after which rounding to float is as good as rounding once.
float exact_fma(float a, float b, float c) {
  const double product = static_cast<double>(a) * b;
  const double sum = product + c;
  const double error = std::fabs(product) > std::fabs(c) ? c - (sum - product) : product - (sum - c);
  const bool is_odd = std::bit_cast<std::uint64_t>(sum) % 2 != 0;
  return static_cast<float>(error == 0 || is_odd || !std::isfinite(sum) ? sum : std::nextafter(sum, error * HUGE_VAL));
}

}  // namespace jink::test
