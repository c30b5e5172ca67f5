// What the caller asks of a cook. jink/cook.h describes each option.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "engine/cook/graph/limits.hpp"
#include "engine/cook/graph/tensor.hpp"

namespace jink::cook {

inline constexpr std::int64_t batch_extent = -1;

enum class Weights : std::uint8_t { f32, f16, int8, int4 };
enum class Precision : std::uint8_t { f32, int16, int8, automatic };

using Given = std::variant<std::string, graph::Tensor>;  // An input's value.

// One dimension in --shape: a number, `batch_extent`, or a name for `dims` or `stream` to give sizes to.
using Size = std::variant<std::int64_t, std::string>;

// The sizes that a dimension may have, both included. They are equal where it is fixed.
struct Range {
  std::int64_t least, most;
};

struct Stream {
  std::string dimension;
  Range block;
};

struct Options {
  std::vector<std::uint32_t> plan_rows;  // Empty for the default.
  std::map<std::string, std::vector<Size>> shapes;
  std::map<std::string, Range> dims;
  std::int64_t bound = 0;  // 0 for none.
  std::optional<Stream> stream;
  std::map<std::string, Given> frozen;
  std::map<std::string, graph::Tensor> examples;
  std::vector<std::string> outputs;
  std::vector<std::pair<std::string, std::string>> states;  // Output and input.
  std::vector<std::string> noise;
  Weights weights = Weights::f32;
  bool keep_state = false;
  bool strip_names = false;
  bool optimize = true;
  bool winograd = true;
  bool conventions = true;
  bool draw = false;
  graph::Limits limits;

  Precision precision = Precision::f32;
  bool measure_error = false;
  double max_error = 0;  // 0 for none.
  std::map<std::string, graph::Tensor> samples;
  std::function<void(std::size_t done, std::size_t total)> progress;
};

}  // namespace jink::cook
