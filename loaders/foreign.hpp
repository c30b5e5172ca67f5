// Says what a file is that no loader takes, since people try to cook checkpoints, web pages and unfinished downloads.
#pragma once

#include <cstddef>
#include <span>

namespace jink::loaders {

// Such a file begins with "version", as a graph.nnef does.
bool is_git_lfs_pointer(std::span<const std::byte> file);

// Words to follow "the file is", with what to do about it.
const char* describe_foreign(std::span<const std::byte> file);

}  // namespace jink::loaders
