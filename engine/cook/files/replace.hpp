// Writing results so that a failure or a crash leaves the old ones whole. Paths are UTF-8. Throws graph::Error.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "engine/cook/files/tar.hpp"

namespace jink::cook {

// A link is followed, unless it leads to a read-only file, which is an error. A device or a pipe is simply written to.
void replace_file(const std::string& path, std::span<const std::byte> contents);

// Replaces only a folder that is empty, or holds the file `marker` and nothing else but files that are `expendable`.
void replace_folder(const std::string& path, std::span<const File> files, const char* marker,
                    bool (*expendable)(std::string_view name));

}  // namespace jink::cook
