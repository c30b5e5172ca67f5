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
#include "engine/runtime/plan/prepare.hpp"
#include "jink/runner.h"
#include "kernels/random.hpp"

namespace jink::runtime {

// Raise it whenever a release changes any output bit, or a model's work.
inline constexpr std::uint32_t arithmetic_version = 3;

// What a run needs to know of an input or an output.
struct Port {
  std::size_t row_bytes;        // At its largest.
  std::size_t undo_bytes;       // Of kept state: restoring this many bytes at its start takes a run back.
  std::size_t spare_offset;     // Where it lies in a workspace's spare row, if the host gives it no buffer.
  std::uint32_t noise_ordinal;  // These two are for a noise input.
  kernels::Distribution distribution;
  std::uint8_t misalignment;  // The address bits that must be clear.
  bool shared;                // JINK_BATCHING_NONE.
  bool noise;
  bool is_state;
  bool kept;  // It has no spare place.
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
  bool has_lengths = false;  // Or any formula, so that runners keep their own steps and plans.
  bool tracks_rows = false;  // Whether it has lengths, kept state, or any control step but a plain repeat.

  std::span<jink_length_info> lengths;
  std::span<std::uint32_t> kept_ports;  // The outputs that are kept state, in order.
  jink::format::Formulas formulas;
  jink::format::Sizes longest;  // With every length at its maximum.
  jink::plan::Preparer preparer{};
  std::uint64_t following_records_bytes = 0;  // Of all the steps that follow lengths.
  std::size_t largest_varying_record = 0;     // Of any step that is not fixed.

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

namespace jink::runtime {

// Fails with the length's name, its value and its bounds.
[[nodiscard]] jink_status check_bounds(const jink_length_info& length, std::int64_t value, jink_error* error);

// As jink_model_input_size, for any port.
std::size_t row_size(const jink_model& model, std::size_t port, const std::int64_t* lengths,
                     std::int64_t* shape = nullptr);

}  // namespace jink::runtime
