// jink_cook_file and jink_cook, apart from the choice of loader: the cook knows no source format itself.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/cook/files/tar.hpp"
#include "engine/cook/source.hpp"
#include "jink/cook.h"

namespace jink::cook {

// What the loaders provide. Each function throws graph::Error.
struct Formats {
  std::unique_ptr<Source> (*open)(Bytes file, const Resolver& resolver, const graph::Limits& limits);
  const char* file_in_folder;  // The file to open where the model's path is a folder.
  std::vector<File> (*write_nnef)(const graph::Graph& graph);
  void (*save_nnef)(std::span<const File> files, std::span<const std::byte> tar, const std::string& path);
};

jink_status cook_path(const Formats& formats, const char* path, const jink_cook_options* options, jink_cooked** cooked,
                      jink_error* error);
jink_status cook_bytes(const Formats& formats, const void* bytes, std::size_t size, const jink_cook_options* options,
                       jink_cooked** cooked, jink_error* error);

}  // namespace jink::cook
