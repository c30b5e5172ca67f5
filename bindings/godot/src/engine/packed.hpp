// The memory of Godot's packed arrays of numbers.
#pragma once

#include <cstring>

#include "bindings/godot/src/engine/variant.hpp"

namespace jink::godot {

// A new array of zeros, and the place to fill before anything else sees it.
struct NewArray {
  NewArray(Type type, std::size_t size_in_bytes);

  Variant array;
  std::span<std::byte> bytes;
};

// Valid until the array changes. The address is not null, even for an empty array.
std::span<const std::byte> bytes_of(const Variant& array);

inline std::span<const std::int64_t> integers_of(const PackedIntegers& array) {
  const auto bytes = bytes_of(array);
  return {reinterpret_cast<const std::int64_t*>(bytes.data()), bytes.size() / sizeof(std::int64_t)};
}

inline Variant pack(Type type, std::span<const std::byte> bytes) {
  NewArray result(type, bytes.size());
  if (!bytes.empty()) std::memcpy(result.bytes.data(), bytes.data(), bytes.size());
  return std::move(result.array);
}

}  // namespace jink::godot
