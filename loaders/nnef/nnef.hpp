// NNEF 1.0.5, as Khronos' tools, tract and cervo write it. Everything here throws graph::Error.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/cook/files/tar.hpp"
#include "engine/cook/source.hpp"

namespace jink::nnef {

// Whether the bytes begin like a graph.nnef, a tar, a gzip stream or a .crvo file.
bool recognize(std::span<const std::byte> bytes);

// The model inside a .crvo file that holds ONNX, and nothing for any other bytes. Ask this before `recognize`.
std::optional<cook::Bytes> unwrap_onnx(const cook::Bytes& file);

// Parses an archive, or the text of a graph.nnef whose other files `resolver` fetches. The resolver may be empty.
std::unique_ptr<cook::Source> open(const cook::Bytes& file, const cook::Resolver& resolver,
                                   const graph::Limits& limits);

using cook::File;

// The files of a standard NNEF model that computes a simplified graph, with graph.nnef first. Names the first node
// that NNEF cannot express.
std::vector<File> write(const graph::Graph& graph);

// Writes what `write` gave, and `tar` holds, as an archive or a folder. The ending of `path` decides which.
void save(std::span<const File> files, std::span<const std::byte> tar, const std::string& path);

}  // namespace jink::nnef
