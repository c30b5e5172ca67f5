// A cooked file, in little-endian byte order:
//
//     Header (64 bytes) | structure (model.fbs), padded with zeros to a multiple of 64 | weights
//
// The magic is compared, and every other byte is under one of the two checksums.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace jink::format {

// The newest that this release reads. It is raised when a file may hold something that an older runtime must not
// ignore. A file has the lowest version that can hold it.
inline constexpr std::uint32_t version = 2;

// Of the structure, the weights and each blob.
inline constexpr std::size_t alignment = 64;

// The line ends and the high bit show up a transfer in text mode.
inline constexpr std::array<unsigned char, 8> magic = {0x89, 'J', 'I', 'N', 'K', '\r', '\n', 0x1a};

struct Header {
  std::array<unsigned char, 8> magic;
  std::uint64_t structure_checksum;  // Of everything from the next field up to the weights, so also of their checksum.
  std::uint32_t version;
  std::uint32_t unused;
  std::uint64_t weights_offset;
  std::uint64_t file_bytes;
  std::uint64_t weights_checksum;  // Of everything from `weights_offset` on.
  std::array<std::uint64_t, 2> reserved;
};
static_assert(sizeof(Header) == alignment);

inline constexpr std::size_t checksummed_from = offsetof(Header, version);

// Writes the header of a file whose structure and weights are in place.
void seal(std::span<std::byte> file, std::size_t weights_offset, std::uint32_t file_version);

// Makes the size and the checksums of any bytes right, as far as their header allows, so that tests and fuzzers reach
// the checks behind those.
void reseal(std::span<std::byte> file);

}  // namespace jink::format
