// What a cooked file says about a model besides its steps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/cook/source.hpp"

namespace jink::cook {

enum class Batching : std::uint8_t { axis, stacked, none };  // As jink_batching.

// An input or an output of one row.
struct Slot {
  std::string name;
  graph::Type type = graph::Type::f32;
  graph::Shape shape;  // An input depends on no computed length.
  Batching batching = Batching::stacked;
  std::size_t batch_axis = 0;
  std::optional<std::size_t> stream_axis;  // Along which the blocks of a stream join.
  std::int64_t delay = 0;                  // How many elements of a stream come before the source's first.

  bool operator==(const Slot&) const = default;
};

// Kept state is laid out by the cook and updated in place. It has a fixed shape and an integer type, whose size is the
// alignment that its operands get. Steps read and write only the output. The runtime copies the input there first, if
// the caller's two buffers differ.
struct StatePair {
  std::size_t input, output;
  bool kept = false;
  std::uint64_t undo_bytes = 0;  // Of kept state: restoring this many bytes at its start takes a run back.
  bool is_cache = false;         // Kept state that begins with its count of tokens, an i64.
};

struct NoiseInput {
  std::size_t input;
  std::uint32_t ordinal;  // Differs from that of every other draw.
  graph::Distribution distribution = graph::Distribution::normal;
};

struct Signature {
  std::vector<Slot> inputs, outputs;
  std::vector<StatePair> states;
  std::vector<NoiseInput> noise;
  std::vector<std::uint32_t> plan_rows{1, 2, 4, 8};
  Metadata metadata;
};

}  // namespace jink::cook
