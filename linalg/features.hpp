// What the CPU says of itself. Each call asks again, which in a virtual machine takes microseconds.
#pragma once

#include <array>

namespace jink::linalg {

// A feature counts only if the operating system also saves its registers.
struct Features {
  bool fma = false;
  bool f16c = false;
  bool avx2 = false;
  bool avx512 = false;  // The foundation.
  bool vnni = false;    // AVX-512's products of bytes.
  bool neon = false;
  bool amd = false;
};

Features read_features();

// Only in a WebAssembly build with relaxed SIMD, which leaves this to the browser and its CPU.
bool relaxed_multiply_add_is_fused();

// Terminated.
std::array<char, 64> cpu_name();

}  // namespace jink::linalg
