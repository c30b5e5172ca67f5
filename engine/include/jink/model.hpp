// jink/model.h for C++. That header holds the contracts.
#pragma once

#include "jink/base.hpp"
#include "jink/model.h"

namespace jink {

class Model : public Handle<jink_model, jink_model_destroy> {
 public:
  using Handle::Handle;

  static Model load(const void* bytes, std::size_t size, const jink_load_options& options = {},
                    jink_error* error = nullptr) {
    jink_model* model = nullptr;
    jink_model_load(bytes, size, &options, &model, error);
    return Model(model);
  }

  static Model load_file(const char* path, const jink_load_options& options = {}, jink_error* error = nullptr) {
    jink_model* model = nullptr;
    jink_model_load_file(path, &options, &model, error);
    return Model(model);
  }

  [[nodiscard]] Status lock(jink_error* error = nullptr) { return jink_model_lock(get(), error); }

  // These three need a model that is not empty, and an index below the count.
  const jink_model_info& info() const { return *jink_model_describe(get()); }
  const jink_tensor_info& input(std::size_t index) const { return *jink_model_input(get(), index); }
  const jink_tensor_info& output(std::size_t index) const { return *jink_model_output(get(), index); }

  std::size_t find_input(const char* name) const { return jink_model_find_input(get(), name); }
  std::size_t find_output(const char* name) const { return jink_model_find_output(get(), name); }

  const jink_length_info& length(std::size_t index) const { return *jink_model_length(get(), index); }
  std::size_t find_length(const char* name) const { return jink_model_find_length(get(), name); }

  [[nodiscard]] Status infer_lengths(const std::int64_t* const* shapes, std::int64_t* lengths,
                                     jink_error* error = nullptr) const {
    return jink_model_infer_lengths(get(), shapes, lengths, error);
  }
  std::size_t input_size(std::size_t index, const std::int64_t* lengths, std::int64_t* shape = nullptr) const {
    return jink_model_input_size(get(), index, lengths, shape);
  }
  std::size_t output_size(std::size_t index, const std::int64_t* lengths, std::int64_t* shape = nullptr) const {
    return jink_model_output_size(get(), index, lengths, shape);
  }

  const char* metadata_key(std::size_t index) const { return jink_model_metadata_key(get(), index); }
  const char* metadata(const char* key) const { return jink_model_metadata(get(), key); }

  [[nodiscard]] Status describe_step(std::size_t step, std::uint32_t plan_rows, jink_step_info& info,
                                     jink_error* error = nullptr) const {
    return jink_model_describe_step(get(), step, plan_rows, &info, error);
  }
};

}  // namespace jink
