// The command line to try after a failure.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/text/failure.hpp"

namespace jink::tools {

// The user's own words and then the remedies, quoted for a shell. A remedy replaces an earlier value for the same flag
// and name, so `cook m.onnx --dim t=1..8` with a remedy for "t" gives `cook m.onnx --dim t=8`.
std::string mended_command(std::vector<std::string> words, std::span<const Remedy> remedies);

}  // namespace jink::tools
