// Runs one row of a cooked model again and again, with its kept state carried.
#pragma once

#include <doctest/doctest.h>

#include "jink/jink.hpp"
#include "tests/support/sources.hpp"

namespace jink::test {

class Session {
 public:
  explicit Session(const cook::Bytes& file)
      : model_(Model::load(file.data.data(), file.data.size(), {.copy = true})), runner_(Runner::create(model_)) {
    REQUIRE(runner_);
    const jink_tensor_info& last = model_.input(model_.info().input_count - 1);
    if (last.kept) state.resize(last.row_elements);
  }

  const Model& model() const { return model_; }

  // The outputs before the kept state, or none if the run fails.
  std::vector<graph::Tensor> run(const std::vector<graph::Tensor>& tensors) {
    std::vector<graph::Ints> shapes;
    std::vector<const std::int64_t*> listed(model_.info().input_count);
    std::vector<jink_input> inputs;
    for (const graph::Tensor& tensor : tensors) {
      listed[inputs.size()] = shapes.emplace_back(tensor.shape().begin(), tensor.shape().end()).data();
      inputs.push_back(input(tensor.bytes()));
    }
    graph::Ints lengths(model_.info().length_count);
    REQUIRE(model_.infer_lengths(listed.data(), lengths.data(), &error) == JINK_OK);
    std::vector<std::shared_ptr<std::byte>> memory;
    std::vector<jink_output> outputs;
    for (std::size_t i = 0; i + (state.empty() ? 0 : 1) < model_.info().output_count; ++i) {
      outputs.push_back({memory.emplace_back(graph::allocate_bytes(model_.output(i).row_bytes)).get(),
                         model_.output(i).row_bytes, 0});
    }
    if (!state.empty()) inputs.push_back(input(state)), outputs.push_back(output(state));
    jink_run request = make_run(1, inputs, outputs);
    request.length_count = static_cast<std::uint32_t>(lengths.size());
    request.lengths = request.row_lengths = lengths.data();
    if (runner_.run(request, &error) != JINK_OK) return {};

    std::vector<graph::Tensor> results;
    for (std::size_t i = 0; i < memory.size(); ++i) {
      graph::Ints shape(model_.output(i).rank);
      jink_model_output_size(model_.get(), i, lengths.data(), shape.data());
      results.emplace_back(graph::Type::f32, shape, memory[i]);
    }
    return results;
  }

  std::vector<std::int64_t> state;
  jink_error error{};

 private:
  Model model_;
  Runner runner_;
};

inline graph::Tensor random_floats(const graph::Shape& shape, std::uint32_t seed) {
  std::vector<float> values(graph::element_count(shape));
  for (float& value : values) value = static_cast<float>((seed = seed * 1664525 + 1013904223) >> 20) / 2048 - 1;
  return graph::Tensor::from_floats(shape, std::move(values));
}

}  // namespace jink::test
