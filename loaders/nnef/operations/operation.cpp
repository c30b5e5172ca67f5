#include "loaders/nnef/operations/operation.hpp"

#include <unordered_map>

namespace jink::nnef {

const Operation* find_operation(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Operation*> table;
    for (const Operations family :
         {tensor_operations(), elementwise_operations(), activation_operations(), shape_operations(),
          reduction_operations(), linear_operations(), pooling_operations(), resampling_operations(),
          quantization_operations(), tract_array_operations(), tract_math_operations(), tract_product_operations(),
          tract_pulse_operations(), tract_recurrent_operations(), tract_signal_operations(), tract_type_operations()}) {
      for (const Operation& operation : family) table.emplace(operation.name, &operation);
    }
    return table;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace jink::nnef
