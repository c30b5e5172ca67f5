#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tools/models/input_rows.hpp"
#include "tools/models/model_file.hpp"

namespace jink::tools {

// The arrays of --input, if it was given. They shape a source model as it is cooked, and then feed it.
class InputFile {
 public:
  // An empty path stands for no file.
  explicit InputFile(std::string path);

  explicit operator bool() const { return !path_.empty(); }

  // The same file once for each run that it takes, which is more than one for a long signal and a model that streams.
  [[nodiscard]] std::vector<InputFile> blocks(const Model& model) const;

  // Both of these tell the user of choices that were made for them.
  [[nodiscard]] ModelFile open(const std::string& model, Recipe recipe) const;
  [[nodiscard]] InputRows rows(const Model& model, Arrays carried_state = {}) const;

 private:
  InputFile(std::string path, Arrays arrays, bool is_quiet)
      : path_(std::move(path)), arrays_(std::move(arrays)), is_quiet_(is_quiet) {}

  std::string path_;
  Arrays arrays_;
  bool is_quiet_ = false;  // An earlier block has given the notes.
};

}  // namespace jink::tools
