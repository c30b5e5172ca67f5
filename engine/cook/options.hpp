// What the caller asks of a cook. jink/cook.h describes each option.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "engine/cook/graph/limits.hpp"
#include "engine/cook/graph/tensor.hpp"

namespace jink::cook {

inline constexpr std::int64_t batch_extent = -1;

enum class Weights : std::uint8_t { f32, f16, int8 };

using Given = std::variant<std::string, graph::Tensor>;  // An input's value.

struct Options {
  std::vector<std::uint32_t> plan_rows{1, 2, 4, 8};
  std::map<std::string, graph::Shape> shapes;  // May hold `batch_extent`.
  std::map<std::string, Given> frozen;
  std::map<std::string, graph::Tensor> examples;
  std::vector<std::string> outputs;
  std::vector<std::pair<std::string, std::string>> states;  // Output and input.
  std::vector<std::string> noise;
  Weights weights = Weights::f32;
  bool strip_names = false;
  bool optimize = true;
  bool winograd = true;
  bool conventions = true;
  bool draw = false;
  graph::Limits limits;
};

}  // namespace jink::cook
