#include "engine/cook/files/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace jink::cook {
namespace {

using graph::fail;
using graph::Fault;

constexpr int gzip_window_bits = 16 + MAX_WBITS;
constexpr std::size_t largest_piece = std::size_t{1} << 30;  // zlib counts in 32 bits.
constexpr std::size_t always_allowed_bytes = std::size_t{64} << 20;
constexpr std::size_t largest_ratio = 32;

// Runs `step` once, and drops what it consumed and filled from the spans.
int advance(z_stream& stream, std::span<const std::byte>& from, std::span<std::byte>& to, int (*step)(z_streamp, int),
            int last_flush) {
  const std::size_t offered = std::min(from.size(), largest_piece);
  const std::size_t room = std::min(to.size(), largest_piece);
  stream.next_in = reinterpret_cast<const Bytef*>(from.data());
  stream.avail_in = static_cast<uInt>(offered);
  stream.next_out = reinterpret_cast<Bytef*>(to.data());
  stream.avail_out = static_cast<uInt>(room);
  const int status = step(&stream, offered == from.size() ? last_flush : Z_NO_FLUSH);
  from = from.subspan(offered - stream.avail_in);
  to = to.subspan(room - stream.avail_out);
  return status;
}

// Gives the expanded size, or a size past `limit`. What does not fit `buffer` is only counted, so an endless stream
// costs no memory.
std::size_t expand(std::span<const std::byte> compressed, std::span<std::byte> buffer, std::size_t limit) {
  z_stream stream{};
  if (inflateInit2(&stream, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> end(&stream, inflateEnd);
  std::vector<std::byte> overflow(std::size_t{1} << 16);
  for (std::size_t size = 0;;) {
    if (buffer.empty()) buffer = overflow;
    const std::size_t room = buffer.size();
    const int status = advance(stream, compressed, buffer, inflate, Z_NO_FLUSH);
    size += room - buffer.size();
    if (size > limit) return size;
    if (status == Z_STREAM_END) {
      if (!is_gzip(compressed)) return size;
      inflateReset(&stream);
    } else if (status != Z_OK) {
      fail(Fault::invalid_model, "the gzip stream is damaged: {}", stream.msg ? stream.msg : "it is cut short");
    }
  }
}

// What a stream's last bytes claim. It is right for a single, whole member.
std::size_t claimed_size(std::span<const std::byte> stream) {
  std::uint32_t size = 0;
  if (stream.size() >= sizeof size) std::memcpy(&size, stream.last(sizeof size).data(), sizeof size);
  return size;
}

}  // namespace

bool is_gzip(std::span<const std::byte> bytes) {
  return bytes.size() >= 2 && bytes[0] == std::byte{0x1F} && bytes[1] == std::byte{0x8B};
}

Bytes gunzip(std::span<const std::byte> stream, const graph::Limits& limits) {
  const std::size_t limit = std::min(static_cast<std::size_t>(limits.file_bytes),
                                     std::max(always_allowed_bytes, stream.size() * largest_ratio));
  std::size_t capacity = claimed_size(stream) <= limit ? claimed_size(stream) : 0;
  while (true) {
    const std::shared_ptr<std::byte> memory = graph::allocate_uninitialized(capacity);
    const std::size_t size = expand(stream, {memory.get(), capacity}, limit);
    if (size > limit && std::cmp_equal(limit, limits.file_bytes)) {
      fail(graph::Limit::file_bytes, "the gzip stream expands to more than the limit of {} bytes", limit);
    }
    if (size > limit) {
      fail(Fault::limit, "the gzip stream expands to more than its limit of {} bytes: if it is sound, gunzip it first",
           limit);
    }
    if (size <= capacity) return {memory, {memory.get(), size}};
    capacity = size;
  }
}

std::vector<std::byte> gzip(std::span<const std::byte> bytes) {
  z_stream stream{};
  constexpr int memory_level = 8;
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits, memory_level, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> end(&stream, deflateEnd);
  std::vector<std::byte> compressed;
  std::array<std::byte, 1 << 14> piece{};
  for (int status = Z_OK; status != Z_STREAM_END;) {
    std::span<std::byte> room = piece;
    status = advance(stream, bytes, room, deflate, Z_FINISH);
    if (status != Z_OK && status != Z_STREAM_END) fail(Fault::io, "cannot compress the archive");
    compressed.insert(compressed.end(), piece.data(), room.data());
  }
  return compressed;
}

}  // namespace jink::cook
