// Reading a source's files. Paths are UTF-8, and everything here throws graph::Error.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "engine/cook/source.hpp"

namespace jink::cook {

// Maps a regular file. One of more than `most_bytes` is refused unread.
Bytes read_file(const std::string& path, std::int64_t most_bytes);

// Throws where `size` is past the limit on a file's size. The message calls the file `name`.
void check_file_size(const std::string& name, std::uint64_t size, std::int64_t most_bytes);

// Serves the files in the folder of the file `model` and below it, and tells `opened` the path of each. A link is
// followed only if it stays there, or if it ends in the folder where a link at `model` ends. That is how Hugging Face's
// cache holds a model and its data: as links into one folder of blobs.
Resolver folder_resolver(const std::string& model, std::int64_t most_bytes,
                         std::function<void(const std::string&)> opened);

}  // namespace jink::cook
