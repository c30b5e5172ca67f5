#pragma once

#include <string>

#include "tools/models/input_rows.hpp"
#include "tools/models/model_file.hpp"

namespace jink::tools {

// The arrays of --input, if it was given. They shape a source model as it is cooked, and then feed it.
class InputFile {
 public:
  // An empty path stands for no file.
  explicit InputFile(std::string path);

  explicit operator bool() const { return !path_.empty(); }

  // Both of these tell the user of choices that were made for them.
  [[nodiscard]] ModelFile open(const std::string& model, Recipe recipe) const;
  [[nodiscard]] InputRows rows(const Model& model, Arrays carried_state = {}) const;

 private:
  std::string path_;
  Arrays arrays_;
};

}  // namespace jink::tools
