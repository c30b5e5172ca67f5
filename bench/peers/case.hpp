// The models to measure.
#pragma once

#include <string>
#include <vector>

#include "tools/models/recipe.hpp"

namespace jink::bench {

struct Case {
  std::string name;
  std::string group;  // Geometric means are taken per group.
  std::string path;
  std::string inputs_path;  // Empty for random inputs.
  tools::Recipe recipe;
  std::vector<std::string> sampled;  // Outputs that are drawn at random, and cannot agree.
  double tolerance = 1e-4;
  bool nnef = false;
  bool has_lengths = false;

  // Whether it is called as a policy is: for many rows, with cold caches, after an idle frame.
  bool like_a_policy = true;
};

// The models at a path or below it. Where a case.json lies beside one, it gives the flags for cooking and the
// tolerance, inputs.npz gives the inputs, and the folder above names the group. A model with lengths is a case
// for each of its inputs*.npz.
std::vector<Case> find_cases(const std::string& path);

}  // namespace jink::bench
