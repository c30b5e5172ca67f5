// What the CPU says of itself. Each call asks again, which in a virtual machine takes microseconds.
#pragma once

#include <array>

namespace jink::linalg {

// A feature counts only if the operating system also saves its registers. They are bits, so that an atomic byte
// holds them all.
struct Features {
  bool fma : 1 = false;
  bool f16c : 1 = false;
  bool avx2 : 1 = false;
  bool avx512 : 1 = false;        // The foundation.
  bool vnni : 1 = false;          // AVX-512's products of bytes.
  bool dot_products : 1 = false;  // The same on narrower vectors: AVX-VNNI, or NEON's.
  bool neon : 1 = false;
  bool known : 1 = false;  // Tells a CPU with none of these from one that has not been asked.
};

Features read_features();

// Only in a WebAssembly build with relaxed SIMD, which leaves this to the browser and its CPU.
bool relaxed_multiply_add_is_fused();

// Terminated.
std::array<char, 64> cpu_name();

}  // namespace jink::linalg
