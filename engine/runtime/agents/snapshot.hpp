// A snapshot has two parts. The first is what agents remember, and outlives retraining. The second is what the crowd is
// in the middle of, which a rollback needs as well.
//
//     SnapshotHeader
//     for each agent, by ascending id:   id, tick, state
//     8 bytes                            in version 1, a checksum of the above; in version 2, zero
//
//     ActivityHeader
//     for each agent:                    its status, whether it has been answered, a flag for each action, the actions
//     for each agent:                    whether it has asked, a flag for each observation, the observations
//     for each agent:                    the id and the age of a request, in the order of the queue; then zeros
//     for each agent, up to 16:          the id and the observations of a row of the paused run; then zeros
//     a checksum of all the above
//
// Numbers are little-endian, flags are a byte each, and there is no padding. Tensors are in the order of their names,
// with one bit pattern for every NaN, and what has no value is zeros. One that varies starts with its shape, and takes
// the room of its largest size. The size depends only on the number of agents.
//
// Version 1 may end after the first part. A crowd with nothing in the second part is saved as version 1.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace jink::agents {

inline constexpr std::array<char, 8> snapshot_magic = {'J', 'I', 'N', 'K', 'S', 'N', 'A', 'P'};
inline constexpr std::uint32_t snapshot_version = 2;

struct SnapshotHeader {
  std::array<char, 8> magic;
  std::uint32_t version;
  std::uint32_t agents;
  std::uint64_t state_hash;  // This and the other hashes are of the tensors' names, types and shapes.
};

// Frames are counted back from the moment of saving, so that they mean the same under any scheduler.
struct ActivityHeader {
  std::uint64_t action_hash;
  std::uint64_t action_record_bytes;
  std::uint64_t observation_hash;
  std::uint64_t request_record_bytes;
  std::uint32_t queued;

  // The paused run. All of this is zero if there is none.
  std::uint32_t paused_rows;
  std::uint64_t work_paid;
  std::uint64_t work_left;
  std::uint64_t seed;
  std::uint32_t noise_off;
  std::uint32_t frames_since_asked;
  std::uint32_t frames_waited;  // These two are its PausedRank.
  std::uint32_t goes_last;
};

// Makes the final checksum of any bytes right, so that tests and fuzzers reach the checks behind it.
void reseal_snapshot(std::span<std::byte> bytes);

}  // namespace jink::agents
