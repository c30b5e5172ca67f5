// A loaded model. It is one block: this struct, then what a run reads, then what only descriptions read.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/platform/allocator.hpp"
#include "engine/platform/mapped_file.hpp"
#include "engine/runtime/plan/planner.hpp"
#include "jink/runner.h"
#include "kernels/random.hpp"

namespace jink::schema {
struct Model;
}

namespace jink::runtime {

// Raise it whenever a release changes any output bit, or a model's work.
inline constexpr std::uint32_t arithmetic_version = 1;

// What a run needs to know of an input or an output.
struct Port {
  std::size_t row_bytes;
  std::size_t spare_offset;     // Where it lies in a workspace's spare row, if the host gives it no buffer.
  std::uint32_t noise_ordinal;  // These two are for a noise input.
  kernels::Distribution distribution;
  std::uint8_t misalignment;  // The address bits that must be clear.
  bool shared;                // JINK_BATCHING_NONE.
  bool noise;
};

}  // namespace jink::runtime

struct jink_model {
  ~jink_model();

  std::span<jink::runtime::Port> ports;  // The inputs, then the outputs.
  std::size_t input_count = 0;
  std::size_t spare_row_bytes = 0;
  std::span<const std::byte> weights;
  jink::plan::Catalog catalog;
  const jink::linalg::Isa* isa = nullptr;

  // The executors that may warm this model at any time.
  mutable std::array<std::atomic<jink_executor*>, 4> watchers{};

  jink_model_info info{};
  std::span<jink_tensor_info> tensors;  // In the order of `ports`.
  const jink::schema::Model* structure = nullptr;
  std::span<const std::byte> bytes;  // The whole file: the host's, `mapping`'s or `copy`'s.
  std::atomic<bool> locked = false;

  jink::platform::MappedFile mapping;
  jink::Block copy;
  jink::Block block;
};
