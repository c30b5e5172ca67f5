// A policy's choice of a discrete action. The outputs are the i64 scalars drawn and perhaps likeliest, and the inputs
// are f32 logits[N] and perhaps mask[N], in which 0 forbids an action:
//
//     x         = logits * mask - penalty * (1 - mask)
//     p         = softmax(x)
//     drawn     = argmax(log(p) + Gumbel noise)        or, if it does not normalize,    argmax(x + Gumbel noise)
//     likeliest = argmax(p)                                                             argmax(x)
//
// Each operation rounds as its own primitive does.
#pragma once

#include "kernels/kernel.hpp"
#include "kernels/parameters.hpp"

namespace jink::kernels {

extern const Kernel sample_kernel;

struct SampleParameters {
  static constexpr Primitive primitive = Primitive::sample;
  static constexpr int max_actions = 256;

  std::uint32_t ordinal = 0;  // As for `random`.
  bool normalizes = false;
  float penalty = 0;
  void fields(auto& words) { words(ordinal, normalizes, penalty); }
};

}  // namespace jink::kernels
