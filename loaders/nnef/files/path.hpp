// Paths within a model's folder.
#pragma once

#include <string>
#include <string_view>

namespace jink::nnef {

inline constexpr const char* graph_file = "graph.nnef";
inline constexpr const char* quantization_file = "graph.quant";

// Where a variable is stored. A leading slash, which many labels have, is dropped. Throws for a label that leaves the
// folder.
std::string path_of_label(std::string_view label);

}  // namespace jink::nnef
