// Values to run a model on: from a file's arrays, or random.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "jink/jink.hpp"
#include "tools/arrays/array.hpp"
#include "tools/models/signature.hpp"

namespace jink::tools {

struct InputRows {
  std::size_t count = 1;
  Lengths lengths;  // Of every row.

  // For each of the model's inputs, one row after another. Nothing, for noise that Jink is to draw, and for
  // kept state that goes on from the last run.
  std::vector<std::optional<std::vector<std::byte>>> data;

  std::int64_t cached_tokens = 0;  // What a cache without data is cut to, or made to hold.

  // What the user should know: arrays that were ignored, and inputs that were made up.
  std::vector<std::string> notes;
};

// Matches arrays to inputs by name, and finds the row count and the lengths. A lone array without a name goes to the
// only input that needs one. State that is left out is taken from `carried`, or else is zero. Fails with what was
// expected on a missing input, a type or a shape.
InputRows rows_from_arrays(const Model& model, Arrays arrays, Arrays carried = {});

// Values for some of a model's lengths, by name.
using NamedLengths = std::vector<std::pair<std::string, std::int64_t>>;

// Floats in [-1, 1), other types 0 or 1, and all ones in an input named as a mask. The same on every machine, and a
// row does not depend on how many follow it. A length that is not named is at its maximum, and so is a cache.
InputRows random_rows(const Model& model, std::size_t count, std::uint64_t seed, const NamedLengths& lengths = {});

// Rows of a tensor take this many bytes, or it fails because no machine should be asked for so much.
std::size_t bytes_for_rows(const jink_tensor_info& tensor, std::size_t rows);

}  // namespace jink::tools
