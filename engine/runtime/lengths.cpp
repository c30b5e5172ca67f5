// What a model tells about its lengths, and the shapes that follow from them.
#include <algorithm>
#include <cstring>

#include "engine/platform/status.hpp"
#include "engine/runtime/model.hpp"

namespace jink::runtime {
namespace {

constexpr std::int64_t not_found = INT64_MIN;

std::span<const format::Formula> formulas_of(const jink_model& model, std::size_t port) {
  const bool is_input = port < model.input_count;
  const auto index = static_cast<std::uint32_t>(is_input ? port : port - model.input_count);
  return format::elements((is_input ? model.structure->inputs() : model.structure->outputs())->Get(index)->formulas());
}

bool has_lengths_in_bounds(const jink_model& model, format::Formula formula, const std::int64_t* lengths) {
  return std::ranges::all_of(model.formulas.instructions(formula), [&](const schema::Instruction& instruction) {
    if (instruction.operation() != schema::Operation::length) return true;
    const auto index = static_cast<std::size_t>(instruction.argument());
    return lengths && check_bounds(model.lengths[index], lengths[index], nullptr) == JINK_OK;
  });
}

// The length that is by itself this axis of an input, or JINK_NONE.
std::size_t length_along(const jink_model& model, std::size_t input, std::size_t axis) {
  const auto formulas = formulas_of(model, input);
  if (formulas.empty() || formulas[axis] == format::no_formula) return JINK_NONE;
  const auto instructions = model.formulas.instructions(formulas[axis]);
  const bool is_length = instructions.size() == 1 && instructions[0].operation() == schema::Operation::length;
  return is_length ? static_cast<std::size_t>(instructions[0].argument()) : JINK_NONE;
}

// Takes each length from the first input that has it.
void read_lengths(const jink_model& model, const std::int64_t* const* shapes, std::int64_t* lengths) {
  for (std::size_t index = 0; index < model.lengths.size(); ++index) {
    lengths[index] = model.lengths[index].computed ? model.lengths[index].min : not_found;
  }
  for (std::size_t input = 0; input < model.input_count; ++input) {
    for (std::size_t axis = 0; shapes[input] && axis < model.tensors[input].rank; ++axis) {
      const std::size_t length = length_along(model, input, axis);
      if (length != JINK_NONE && lengths[length] == not_found) lengths[length] = shapes[input][axis];
    }
  }
}

jink_status check_shape(const jink_model& model, std::size_t input, const std::int64_t* shape,
                        const std::int64_t* lengths, jink_error* error) {
  const jink_tensor_info& tensor = model.tensors[input];
  const auto formulas = formulas_of(model, input);
  for (std::size_t axis = 0; axis < tensor.rank; ++axis) {
    const bool varies = !formulas.empty() && formulas[axis] != format::no_formula;
    const std::int64_t expected = varies ? model.formulas.evaluate(formulas[axis], lengths) : tensor.shape[axis];
    if (shape[axis] == expected) continue;
    return fail(error, varies ? JINK_ERROR_LENGTH : JINK_ERROR_ARGUMENT,
                {"axis ", axis, " of input '", tensor.name, "' is ", shape[axis], ", and must be ",
                 varies ? tensor.dimensions[axis] : "", varies ? " = " : "", expected});
  }
  return JINK_OK;
}

}  // namespace

jink_status check_bounds(const jink_length_info& length, std::int64_t value, jink_error* error) {
  if (value >= length.min && value <= length.max) return JINK_OK;
  return fail(
      error, JINK_ERROR_LENGTH,
      {"the length '", length.name, "' is ", value, ", and the model is cooked for ", length.min, " to ", length.max});
}

std::size_t row_size(const jink_model& model, std::size_t port, const std::int64_t* lengths, std::int64_t* shape) {
  const jink_tensor_info& tensor = model.tensors[port];
  const auto formulas = formulas_of(model, port);
  std::size_t bytes = jink_type_size(tensor.type);
  for (std::size_t axis = 0; axis < tensor.rank; ++axis) {
    std::int64_t extent = tensor.shape[axis];
    if (!formulas.empty() && formulas[axis] != format::no_formula) {
      if (!has_lengths_in_bounds(model, formulas[axis], lengths)) return JINK_NONE;
      extent = model.formulas.evaluate(formulas[axis], lengths);
      if (extent < 0 || extent > tensor.shape[axis]) return JINK_NONE;
    }
    if (shape) shape[axis] = extent;
    bytes *= static_cast<std::size_t>(extent);
  }
  return bytes;
}

}  // namespace jink::runtime

using namespace jink;

const jink_length_info* jink_model_length(const jink_model* model, size_t index) {
  return model && index < model->lengths.size() ? &model->lengths[index] : nullptr;
}

size_t jink_model_find_length(const jink_model* model, const char* name) {
  for (std::size_t index = 0; model && name && index < model->lengths.size(); ++index) {
    if (std::strcmp(model->lengths[index].name, name) == 0) return index;
  }
  return JINK_NONE;
}

jink_status jink_model_infer_lengths(const jink_model* model, const int64_t* const* shapes, int64_t* lengths,
                                     jink_error* error) {
  if (!model) return fail_null(error, "model");
  if (!shapes && model->input_count != 0) return fail_null(error, "shapes");
  if (!lengths && !model->lengths.empty()) return fail_null(error, "lengths");

  runtime::read_lengths(*model, shapes, lengths);
  for (std::size_t index = 0; index < model->lengths.size(); ++index) {
    const jink_length_info& length = model->lengths[index];
    if (lengths[index] == runtime::not_found) {
      return fail(error, JINK_ERROR_LENGTH, {"no input's shape gives the length '", length.name, "'"});
    }
    if (const jink_status status = runtime::check_bounds(length, lengths[index], error)) return status;
  }
  for (std::size_t input = 0; input < model->input_count; ++input) {
    if (!shapes[input]) continue;
    if (const jink_status status = runtime::check_shape(*model, input, shapes[input], lengths, error)) return status;
  }
  return format::check_conditions(model->structure->conditions(), {&model->formulas, nullptr, lengths}, error);
}

size_t jink_model_input_size(const jink_model* model, size_t index, const int64_t* lengths, int64_t* shape) {
  return jink_model_input(model, index) ? runtime::row_size(*model, index, lengths, shape) : JINK_NONE;
}

size_t jink_model_output_size(const jink_model* model, size_t index, const int64_t* lengths, int64_t* shape) {
  if (!jink_model_output(model, index)) return JINK_NONE;
  return runtime::row_size(*model, model->input_count + index, lengths, shape);
}
