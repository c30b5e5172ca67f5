// A model's inputs and outputs, as the arrays that people hold.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jink/jink.hpp"
#include "tools/arrays/array.hpp"

namespace jink::tools {

std::vector<jink_tensor_info> inputs_of(const Model& model);
std::vector<jink_tensor_info> outputs_of(const Model& model);

// One for each of a model's lengths.
using Lengths = std::vector<std::int64_t>;

// An input or an output whose shape and sizes are those that it has at certain lengths.
struct SizedTensor : jink_tensor_info {
  std::shared_ptr<const Shape> own_shape;
};

// These fail if a length is out of bounds.
SizedTensor input_at(const Model& model, std::size_t index, std::span<const std::int64_t> lengths);
SizedTensor output_at(const Model& model, std::size_t index, std::span<const std::int64_t> lengths);

// As they are bound in a plan for so many rows.
std::vector<jink_step_info> steps_of(const Model& model, std::uint32_t plan_rows);

ElementType element_type(jink_type type);
jink_type api_type(ElementType type);

// The array that holds `rows` rows of a tensor, and the reverse. A tensor without rows counts as one.
Shape shape_for_rows(const jink_tensor_info& tensor, std::size_t rows);
std::optional<std::size_t> rows_in_shape(const jink_tensor_info& tensor, const Shape& shape);

// With N for the row count, and lengths by name: [2, N, tokens, 128].
std::string format_batched_shape(const jink_tensor_info& tensor);

// A run takes one whole row after another, while an array may have axes before its batch axis. These go between them.
std::vector<std::byte> split_rows(const jink_tensor_info& tensor, const Array& array, std::size_t rows);
Array join_rows(const jink_tensor_info& tensor, std::span<const std::byte> data, std::size_t rows);

// A table of the inputs and outputs, and one of the lengths if there are any.
std::string describe_signature(const Model& model);

// One line on the file, the weights, the arena and the plans.
std::string describe_sizes(const Model& model);

}  // namespace jink::tools
