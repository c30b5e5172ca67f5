#include "bindings/godot/src/classes/tensor.hpp"

namespace jink::godot {
namespace {

using TensorAt = const jink_tensor_info* (*)(const jink_model*, std::size_t);

[[noreturn]] void fail_to_find(const char* kind, const std::string& name, const jink_model* model, TensorAt tensor_at) {
  std::string names;
  for (std::size_t i = 0; tensor_at(model, i); ++i) names += join(i ? ", '" : "'", tensor_at(model, i)->name, "'");
  if (name.empty()) fail("say which ", kind, " you mean. The model has ", names.empty() ? "none" : names);
  fail("the model has no ", kind, " '", name, "'. It has ", names.empty() ? "none" : names);
}

// Godot's own conversion would turn anything else into 0.
Variant floats_from(const jink_tensor_info& tensor, const Variant& array) {
  const std::int64_t count = array.size();
  for (std::int64_t i = 0; i < count; ++i) {
    const Type type = engine.variant_get_type(engine.array_operator_index_const(array.payload(), i));
    if (!engine.variant_can_convert_strict(type, GDEXTENSION_VARIANT_TYPE_FLOAT)) {
      fail("input '", tensor.name, "' takes numbers, but element ", i, " is ", type_name(type));
    }
  }
  return Variant::make(GDEXTENSION_VARIANT_TYPE_PACKED_FLOAT32_ARRAY, {array});
}

}  // namespace

LoadedModel::LoadedModel(std::span<const std::byte> cooked) : blocks_(cooked.size() / sizeof(Block) + 1) {
  std::memcpy(blocks_.data(), cooked.data(), cooked.size());
  jink_error error;
  model_ = jink::Model::load(blocks_.data(), cooked.size(), {}, &error);
  if (!model_) fail(error.message);

  for (std::size_t i = 0; i < info().input_count; ++i) {
    if (input(i).state_partner == JINK_NONE && !input(i).noise) observations_.push_back(i);
  }
  for (std::size_t i = 0; i < info().output_count; ++i) {
    if (output(i).state_partner == JINK_NONE && output(i).batching != JINK_BATCHING_NONE) actions_.push_back(i);
  }
}

std::size_t LoadedModel::find_input(const std::string& name) const {
  const std::size_t index = name.empty() ? only_observation() : model_.find_input(name.c_str());
  if (index == JINK_NONE) fail_to_find("input", name, get(), jink_model_input);
  return index;
}

std::size_t LoadedModel::find_output(const std::string& name) const {
  const std::size_t index = name.empty() ? only_action() : model_.find_output(name.c_str());
  if (index == JINK_NONE) fail_to_find("output", name, get(), jink_model_output);
  return index;
}

Type array_type_of(const jink_tensor_info& tensor) {
  switch (tensor.type) {
    case JINK_TYPE_F32: return GDEXTENSION_VARIANT_TYPE_PACKED_FLOAT32_ARRAY;
    case JINK_TYPE_F64: return GDEXTENSION_VARIANT_TYPE_PACKED_FLOAT64_ARRAY;
    case JINK_TYPE_I32: return GDEXTENSION_VARIANT_TYPE_PACKED_INT32_ARRAY;
    case JINK_TYPE_I64: return GDEXTENSION_VARIANT_TYPE_PACKED_INT64_ARRAY;
    default: return GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY;
  }
}

Variant array_for(const jink_tensor_info& tensor, const Variant& value) {
  if (value.type() == array_type_of(tensor)) return value;
  if (value.type() == GDEXTENSION_VARIANT_TYPE_ARRAY && tensor.type == JINK_TYPE_F32) return floats_from(tensor, value);
  fail("input '", tensor.name, "' is ", jink_type_name(tensor.type), ", so it takes a ",
       type_name(array_type_of(tensor)), ", not ", type_name(value.type()));
}

void expect_size(const jink_tensor_info& input, std::size_t bytes, std::size_t rows, std::size_t row_bytes) {
  if (bytes == rows * row_bytes) return;
  const bool as_bytes = array_type_of(input) == GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY;
  const std::size_t element = as_bytes ? 1 : jink_type_size(input.type);
  const std::string all_rows = rows == 1 ? "" : join(", so ", rows * row_bytes / element, " for ", rows, " rows");
  fail("input '", input.name, "' takes ", row_bytes / element, as_bytes ? " byte" : " number",
       row_bytes == element ? "" : "s", " a row", all_rows, ", but was given ", bytes / element);
}

}  // namespace jink::godot
