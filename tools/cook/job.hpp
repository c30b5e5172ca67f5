// Cooking one model to the disk.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/models/recipe.hpp"

namespace jink::tools {

struct Job {
  std::string source;
  std::string destination;
};

struct Order {
  Recipe recipe;
  std::string samples_path;  // Where the recipe's samples came from.
};

struct Outcome {
  std::string report;
  std::vector<std::string> notes;
  std::vector<std::string> files_read;
};

// A job for each model at the paths or in the folders among them. `destination` is empty, for beside each source, or
// names the one result, or the folder for several.
std::vector<Job> plan_jobs(std::span<const std::string> paths, const std::string& destination, jink_target target);

// A failure leaves the destination as it was.
Outcome do_job(const Job& job, const Order& order);

}  // namespace jink::tools
