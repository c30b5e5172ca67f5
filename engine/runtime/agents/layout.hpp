// Where each of a model's tensors lies in an agent's row:
//
//     observations | state | actions
//
// A state output lies on its input, and noise lies nowhere. So a run reads the first two parts and writes the last two.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/platform/allocator.hpp"
#include "engine/runtime/model.hpp"

namespace jink::agents {

enum class Role : std::uint8_t { observation, state, action, noise };

struct Field {
  std::size_t offset;
  std::size_t bytes;
  std::uint32_t observation;  // Its number among the observations.
  Role role;
};

struct Layout {
  // Sets the sizes, and fills the arrays too unless the carver only measures.
  void lay_out(const jink_model& model, Carver& carver);

  std::span<Field> inputs;
  std::span<Field> outputs;
  std::uint32_t observation_count = 0;

  std::size_t state_begin = 0;
  std::size_t state_end = 0;
  std::size_t row_bytes = 0;
};

// Fails unless every agent's row means the same to `next` as it does to `current`.
[[nodiscard]] jink_status check_same_signature(const jink_model& current, const jink_model& next, jink_error* error);

}  // namespace jink::agents
