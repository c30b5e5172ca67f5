// The table of operations. To add one, write its function and a row in the list at the end of the same file.
#pragma once

#include <span>
#include <string_view>

#include "loaders/nnef/interpreter/call.hpp"

namespace jink::nnef {

struct Operation {
  std::string_view name;
  std::string_view parameters;  // In their order, separated by spaces.
  Item (*run)(Call&);
  bool sets_type = false;  // Otherwise, floating results are f16 in the model where an argument is.
};

using Operations = std::span<const Operation>;

const Operation* find_operation(std::string_view name);

// The operations that mean more in graph.quant than in a graph: there they also say how to read stored integers.
const Operation* find_listed_quantization(std::string_view name);

Operations tensor_operations();
Operations elementwise_operations();
Operations activation_operations();
Operations shape_operations();
Operations reduction_operations();
Operations linear_operations();
Operations pooling_operations();
Operations resampling_operations();
Operations quantization_operations();

Operations tract_array_operations();
Operations tract_math_operations();
Operations tract_product_operations();
Operations tract_pulse_operations();
Operations tract_recurrent_operations();
Operations tract_signal_operations();
Operations tract_type_operations();

}  // namespace jink::nnef
