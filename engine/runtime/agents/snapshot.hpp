// A snapshot, in little-endian byte order, with no padding:
//
//     SnapshotHeader | for each agent, by ascending id: id, tick, state | a checksum of all that
//
// The state is each state input's row, in the order of their names, with one bit pattern for every NaN.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/runtime/agents/layout.hpp"

namespace jink::agents {

inline constexpr std::array<char, 8> snapshot_magic = {'J', 'I', 'N', 'K', 'S', 'N', 'A', 'P'};
inline constexpr std::uint32_t snapshot_version = 1;

struct SnapshotHeader {
  std::array<char, 8> magic;
  std::uint32_t version;
  std::uint32_t agents;
  std::uint64_t layout;  // A hash of the state inputs' names, types and shapes.
};

struct SnapshotLayout {
  struct State {
    std::size_t input;
    std::size_t offset;  // In an agent's row.
    std::size_t bytes;
    jink_type type;
  };

  void lay_out(const jink_model& model, std::uint32_t capacity, Carver& carver);
  void build(const jink_model& model, const Layout& layout);

  std::uint64_t bytes(std::uint64_t agents) const {
    return sizeof(SnapshotHeader) + agents * record_bytes + sizeof(std::uint64_t);
  }

  std::span<State> states;
  std::uint64_t hash = 0;
  std::size_t record_bytes = 0;
  std::span<std::uint64_t> sorted_ids;  // Room for saving.
};

// Makes the checksum of any bytes right, so that tests and fuzzers reach the checks behind it.
void reseal_snapshot(std::span<std::byte> bytes);

}  // namespace jink::agents
