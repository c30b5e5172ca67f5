// The element-wise loops on 64-bit integers. They are plain C++ on blocks of a fixed size, which compilers turn into
// the vectors that the source file is compiled for. `Arch` only gives each such file a copy of its own.
#pragma once

#include <cstdint>
#include <cstring>

#include "linalg/generic/compiler.hpp"
#include "linalg/isa.hpp"

namespace jink::linalg {

template <class Arch>
bool compute_i64(Function function, std::int64_t* out, const std::int64_t* a, const std::int64_t* b,
                 const std::int64_t* c, int count) {
  using Signed = std::int64_t;
  using Bits = std::uint64_t;  // Whose overflow is defined.
  const auto each = [=](auto compute) {
    constexpr int block = panel_width / 2;
    for (int first = 0; first < count; first += block) {
      Signed results[block];
      for (int i = 0; i < block; ++i)
        results[i] = static_cast<Signed>(compute(a[first + i], b[first + i], c[first + i]));
      std::memcpy(out + first, results, sizeof results);
    }
    return true;
  };
  switch (function) {
    case Function::copy: return each([](Bits x, Bits, Bits) { return x; });
    case Function::add: return each([](Bits x, Bits y, Bits) { return x + y; });
    case Function::subtract: return each([](Bits x, Bits y, Bits) { return x - y; });
    case Function::multiply: return each([](Bits x, Bits y, Bits) { return x * y; });
    case Function::bit_and: return each([](Bits x, Bits y, Bits) { return x & y; });
    case Function::bit_or: return each([](Bits x, Bits y, Bits) { return x | y; });
    case Function::bit_xor: return each([](Bits x, Bits y, Bits) { return x ^ y; });
    case Function::min: return each([](Signed x, Signed y, Signed) { return x < y ? x : y; });
    case Function::max: return each([](Signed x, Signed y, Signed) { return x > y ? x : y; });
    case Function::equal: return each([](Signed x, Signed y, Signed) { return x == y ? Signed{1} : 0; });
    case Function::less: return each([](Signed x, Signed y, Signed) { return x < y ? Signed{1} : 0; });
    case Function::less_equal: return each([](Signed x, Signed y, Signed) { return x <= y ? Signed{1} : 0; });
    case Function::select: return each([](Signed x, Signed y, Signed z) { return x != 0 ? y : z; });
    default: return false;
  }
}

}  // namespace jink::linalg
