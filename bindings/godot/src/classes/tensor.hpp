// A loaded model's inputs and outputs, as scripts name them and as packed arrays hold them.
#pragma once

#include <memory>
#include <vector>

#include "bindings/godot/src/engine/packed.hpp"
#include "jink/model.hpp"

namespace jink::godot {

// One version of a model. It never changes, and lives for as long as anything runs on it.
class LoadedModel {
 public:
  explicit LoadedModel(std::span<const std::byte> cooked);

  const jink::Model& model() const { return model_; }
  const jink_model* get() const { return model_.get(); }
  std::span<const std::byte> cooked() const { return std::as_bytes(std::span(blocks_)).first(info().file_bytes); }
  const jink_model_info& info() const { return model_.info(); }
  const jink_tensor_info& input(std::size_t index) const { return model_.input(index); }
  const jink_tensor_info& output(std::size_t index) const { return model_.output(index); }

  // An index, or JINK_NONE if there are several or none.
  std::size_t only_observation() const { return observations_.size() == 1 ? observations_.front() : JINK_NONE; }
  std::size_t only_action() const { return actions_.size() == 1 ? actions_.front() : JINK_NONE; }

  // An empty name stands for the only observation, or the only action. A failure lists the names to choose from.
  std::size_t find_input(const std::string& name) const;
  std::size_t find_output(const std::string& name) const;

 private:
  struct alignas(JINK_ALIGNMENT) Block {
    std::byte bytes[JINK_ALIGNMENT];
  };

  std::vector<Block> blocks_;  // The cooked file, which the model uses in place.
  jink::Model model_;
  std::vector<std::size_t> observations_;  // The inputs that are neither state nor noise.
  std::vector<std::size_t> actions_;       // The outputs that are neither state nor the same for all rows.
};

using SharedModel = std::shared_ptr<const LoadedModel>;

// Types that Godot has no packed array of are held as their bytes.
Type array_type_of(const jink_tensor_info& tensor);

// The value as the tensor's type of packed array. For f32, a plain Array of numbers is converted.
Variant array_for(const jink_tensor_info& tensor, const Variant& value);

// Fails unless the bytes are so many rows of the input, each of `row_bytes`.
void expect_size(const jink_tensor_info& input, std::size_t bytes, std::size_t rows, std::size_t row_bytes);

}  // namespace jink::godot
