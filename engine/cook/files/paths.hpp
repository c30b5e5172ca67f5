// The paths by which a model names its other files. They mean the same on every system.
#pragma once

#include <string>
#include <string_view>

namespace jink::cook {

// The parts of the path with one '/' between them, and no "." among them: "/a\\.//b" gives "a/b".
std::string normal_path(std::string_view path);

// The same, but throws a graph::Error for a path that could leave the model's folder: one that is absolute or has a
// part "..".
std::string confined_path(std::string_view path);

}  // namespace jink::cook
