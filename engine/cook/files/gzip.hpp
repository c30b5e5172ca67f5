// gzip streams in memory, through zlib. Everything here throws graph::Error.
#pragma once

#include <span>
#include <vector>

#include "engine/cook/source.hpp"

namespace jink::cook {

bool is_gzip(std::span<const std::byte> bytes);

// Refuses a stream that expands past `limits.file_bytes`, or past both 64 MiB and 32 times its size.
Bytes gunzip(std::span<const std::byte> stream, const graph::Limits& limits);

std::vector<std::byte> gzip(std::span<const std::byte> bytes);

}  // namespace jink::cook
