#pragma once

#include <string>

#include "engine/cook/options.hpp"

namespace jink::cook {

// The value in the type of the input that it is for. Text gives rank 1. Throws where the type cannot hold a number,
// though a floating-point type may round it.
graph::Tensor to_tensor(const Given& given, graph::Type type, const std::string& input);

}  // namespace jink::cook
