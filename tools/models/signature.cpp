#include "tools/models/signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tools/text/escape.hpp"
#include "tools/text/failure.hpp"
#include "tools/text/table.hpp"
#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

// In the order of jink_type.
constexpr std::array<ElementType, 12> element_types = {{{Kind::floating, 4},
                                                        {Kind::floating, 2},
                                                        {Kind::floating, 8},
                                                        {Kind::boolean, 1},
                                                        {Kind::signed_integer, 1},
                                                        {Kind::unsigned_integer, 1},
                                                        {Kind::signed_integer, 2},
                                                        {Kind::unsigned_integer, 2},
                                                        {Kind::signed_integer, 4},
                                                        {Kind::unsigned_integer, 4},
                                                        {Kind::signed_integer, 8},
                                                        {Kind::unsigned_integer, 8}}};

// Into how many separate pieces the axes before the batch axis cut a row.
std::size_t pieces_per_row(const jink_tensor_info& tensor) {
  return tensor.batching == JINK_BATCHING_AXIS ? element_count({tensor.shape, tensor.batch_axis}) : 1;
}

// Turns `outer` groups of `inner` equal blocks into `inner` groups of `outer`.
std::vector<std::byte> transpose_blocks(std::span<const std::byte> from, std::size_t outer, std::size_t inner) {
  std::vector<std::byte> to(from.size());
  if (from.empty()) return to;
  const std::size_t block = from.size() / (outer * inner);
  for (std::size_t i = 0; i < outer; ++i) {
    for (std::size_t j = 0; j < inner; ++j) {
      std::copy_n(&from[(i * inner + j) * block], block, &to[(j * outer + i) * block]);
    }
  }
  return to;
}

std::string role_of(const jink_tensor_info& tensor, const std::vector<jink_tensor_info>& partners, const char* link) {
  if (tensor.state_partner != JINK_NONE) {
    return fmt::format("{}state, {} {}", tensor.kept ? "kept " : "", link, partners[tensor.state_partner].name);
  }
  if (tensor.stream_axis != JINK_NONE) {
    return fmt::format("stream along axis {}{}", tensor.stream_axis,
                       tensor.delay > 0 ? fmt::format(", {} late", tensor.delay) : "");
  }
  if (tensor.noise) return "noise";
  if (tensor.batching == JINK_BATCHING_NONE) return "the same for all rows";
  return tensor.batching == JINK_BATCHING_STACKED ? "one row" : "";
}

SizedTensor resized(jink_tensor_info tensor, std::size_t bytes, Shape shape) {
  if (bytes == JINK_NONE) fail("{} has no valid shape at these lengths", quote(tensor.name));
  const auto own_shape = std::make_shared<const Shape>(std::move(shape));
  tensor.shape = own_shape->data();
  tensor.row_bytes = bytes;
  tensor.row_elements = element_count(*own_shape);
  return {tensor, own_shape};
}

std::string describe_lengths(const Model& model) {
  Table table({left(""), left("name"), {"from"}, {"to"}, left("")});
  for (std::size_t i = 0; i < model.info().length_count; ++i) {
    const jink_length_info& length = model.length(i);
    table.add({"length", length.name, std::to_string(length.min), std::to_string(length.max),
               length.computed ? "computed for each row" : ""});
  }
  return table.text(2);
}

}  // namespace

SizedTensor input_at(const Model& model, std::size_t index, std::span<const std::int64_t> lengths) {
  Shape shape(model.input(index).rank);
  const std::size_t bytes = model.input_size(index, lengths.data(), shape.data());
  return resized(model.input(index), bytes, std::move(shape));
}

SizedTensor output_at(const Model& model, std::size_t index, std::span<const std::int64_t> lengths) {
  Shape shape(model.output(index).rank);
  const std::size_t bytes = model.output_size(index, lengths.data(), shape.data());
  return resized(model.output(index), bytes, std::move(shape));
}

std::vector<jink_tensor_info> inputs_of(const Model& model) {
  std::vector<jink_tensor_info> tensors;
  for (std::size_t i = 0; i < model.info().input_count; ++i) tensors.push_back(model.input(i));
  return tensors;
}

std::vector<jink_tensor_info> outputs_of(const Model& model) {
  std::vector<jink_tensor_info> tensors;
  for (std::size_t i = 0; i < model.info().output_count; ++i) tensors.push_back(model.output(i));
  return tensors;
}

std::vector<jink_step_info> steps_of(const Model& model, std::uint32_t plan_rows) {
  std::vector<jink_step_info> steps(model.info().step_count);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    jink_error error;
    if (model.describe_step(i, plan_rows, steps[i], &error) != JINK_OK) throw Failure(error.message);
  }
  return steps;
}

ElementType element_type(jink_type type) { return element_types.at(static_cast<std::size_t>(type)); }

jink_type api_type(ElementType type) {
  return static_cast<jink_type>(std::ranges::find(element_types, type) - element_types.begin());
}

Shape shape_for_rows(const jink_tensor_info& tensor, std::size_t rows) {
  Shape shape(tensor.shape, tensor.shape + tensor.rank);
  const auto count = static_cast<std::int64_t>(rows);
  if (tensor.batching == JINK_BATCHING_AXIS) shape[tensor.batch_axis] *= count;
  if (tensor.batching == JINK_BATCHING_STACKED && rows != 1) shape.insert(shape.begin(), count);
  return shape;
}

std::optional<std::size_t> rows_in_shape(const jink_tensor_info& tensor, const Shape& shape) {
  const Shape row = shape_for_rows(tensor, 1);
  if (shape == row) return 1;
  if (tensor.batching == JINK_BATCHING_STACKED && !shape.empty() && Shape(shape.begin() + 1, shape.end()) == row) {
    return static_cast<std::size_t>(shape[0]);
  }
  if (tensor.batching == JINK_BATCHING_AXIS && shape.size() == row.size() && row[tensor.batch_axis] > 0) {
    const auto rows = static_cast<std::size_t>(shape[tensor.batch_axis] / row[tensor.batch_axis]);
    if (shape == shape_for_rows(tensor, rows)) return rows;
  }
  return std::nullopt;
}

std::string format_batched_shape(const jink_tensor_info& tensor) {
  std::vector<std::string> extents;
  for (std::size_t axis = 0; axis < tensor.rank; ++axis) {
    const bool varies = tensor.varies && tensor.dimensions[axis] != nullptr;
    extents.push_back(varies ? tensor.dimensions[axis] : std::to_string(tensor.shape[axis]));
  }
  if (tensor.batching == JINK_BATCHING_AXIS) {
    std::string& batch = extents[tensor.batch_axis];
    batch = batch == "1" ? "N" : batch + (tensor.varies && tensor.dimensions[tensor.batch_axis] ? " * N" : "N");
  }
  return fmt::format("[{}]", join(extents));
}

std::vector<std::byte> split_rows(const jink_tensor_info& tensor, const Array& array, std::size_t rows) {
  return transpose_blocks(array.data, pieces_per_row(tensor), rows);
}

Array join_rows(const jink_tensor_info& tensor, std::span<const std::byte> data, std::size_t rows) {
  return {tensor.name, element_type(tensor.type), shape_for_rows(tensor, rows),
          transpose_blocks(data, rows, pieces_per_row(tensor))};
}

std::string describe_signature(const Model& model) {
  const auto inputs = inputs_of(model);
  const auto outputs = outputs_of(model);
  Table table({left(""), left("name"), left("type"), left("shape"), left("")});
  const auto add = [&](const char* side, const jink_tensor_info& tensor, const std::string& role) {
    table.add({side, tensor.name, jink_type_name(tensor.type), format_batched_shape(tensor), role});
  };
  for (const auto& tensor : inputs) add("input", tensor, role_of(tensor, outputs, "from"));
  for (const auto& tensor : outputs) add("output", tensor, role_of(tensor, inputs, "into"));
  return model.info().length_count == 0 ? table.text(2) : table.text(2) + '\n' + describe_lengths(model);
}

std::string describe_sizes(const Model& model) {
  const jink_model_info& info = model.info();
  std::vector<std::string> plans;
  for (const std::uint32_t rows : std::span(info.plan_rows, info.plan_count)) plans.push_back(std::to_string(rows));
  return fmt::format("file {}, weights {}, arena {} per row; plans for {} rows", format_bytes(info.file_bytes),
                     format_bytes(info.weight_bytes), format_bytes(info.row_arena_bytes), join(plans));
}

}  // namespace jink::tools
