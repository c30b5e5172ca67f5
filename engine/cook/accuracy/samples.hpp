// The inputs that an error is measured on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/cook/options.hpp"
#include "engine/cook/signature.hpp"

namespace jink::cook {

// One row of each input. Noise has none. Nor has state, unless it is to start from something other than zero.
using Feed = std::vector<std::optional<graph::Tensor>>;

// The runs of one agent, with its state carried from each to the next.
using Episode = std::vector<Feed>;

struct Samples {
  std::vector<Episode> episodes;  // All as long, and with the same shapes.
  std::string description;        // "15 given rows, for 32 steps"
};

// The first input whose values stand for something, as token ids do, so that random ones would tell nothing.
std::optional<std::string> input_without_random_values(const Signature& signature);

// From the user's arrays, which are shaped as for `jink run`, or else `random_rows` made-up rows.
Samples make_samples(const Signature& signature, const Options& options, std::size_t random_rows);

}  // namespace jink::cook
