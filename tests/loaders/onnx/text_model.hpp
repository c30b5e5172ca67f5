// ONNX models written in a line or two of ONNX's text syntax.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/cook/source.hpp"

namespace jink::test {

using graph::Ints;
using graph::Shape;
using graph::Tensor;
using graph::Type;
using Numbers = std::vector<double>;
using Tensors = std::map<std::string, Tensor>;

struct TextModel {
  int opset;
  std::string nodes;  // Such as "y = Relu(x)". An input or output named _ is left out.
  Tensors inputs;     // Declared with these types and shapes, and run with these values.
  Tensors weights;
  std::vector<std::string> outputs{"y"};
  std::string functions;                // In the domain "local".
  bool open_batch = false;              // Leaves axis 0 of the inputs open.
  std::map<std::string, int> external;  // The weights that lie in "weights.bin", and at what offset.
  int ml_opset = 3;
};

cook::Bytes bytes_of(std::string text);
cook::Bytes serialize(const TextModel& model);

// Imports the model and runs it on the runtime's kernels, unoptimized.
std::vector<Tensor> run(const TextModel& model, const cook::Resolver& resolver = {});
graph::Graph import(const TextModel& model, const cook::Resolver& resolver = {});

// Cooks the model and runs it as a host does. It has one output, of `output_count` f32 elements in all.
Numbers run_cooked(const TextModel& model, std::size_t output_count, std::size_t rows = 1);

// Why the cook fails, or "no error".
std::string error_of(const TextModel& model, const cook::Resolver& resolver = {});

Tensor floats(Shape shape, const Numbers& values);
Tensor ints(const Ints& values);
Tensor integer(std::int64_t value);
Tensor counting(const Shape& shape);              // 0, 1, 2... in f32.
Tensor noise(const Shape& shape, unsigned seed);  // In [-1, 1].

// Check every element to 1e-5, relative to 1 or to its size.
void check_close(const Numbers& got, const Numbers& want);
void check_close(const Tensor& got, const Shape& shape, const Numbers& want);

void check_mentions(const std::string& text, const std::vector<std::string>& parts);

// Checks the only output, both unoptimized and cooked.
void check_model(const TextModel& model, const Shape& shape, const Numbers& want);

}  // namespace jink::test
