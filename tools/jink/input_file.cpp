#include "tools/jink/input_file.hpp"

#include <utility>

#include "tools/models/blocks.hpp"
#include "tools/program/files.hpp"
#include "tools/text/failure.hpp"

namespace jink::tools {

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  if (*this) arrays_ = read_arrays(path_);
}

std::vector<InputFile> InputFile::blocks(const Model& model) const {
  std::vector<InputFile> files;
  for (Arrays& block : in_context(path_, [&] { return cut_into_blocks(model, arrays_); })) {
    files.push_back({path_, std::move(block), !files.empty()});
  }
  return files;
}

ModelFile InputFile::open(const std::string& model, Recipe recipe) const {
  recipe.examples = arrays_;
  ModelFile file(model, std::move(recipe));
  if (const jink_cooked_info* source = file.source(); source != nullptr && *this) {
    for (const char* line : std::span(source->notes, source->note_count)) note("note: " + printable(line));
  }
  return file;
}

InputRows InputFile::rows(const Model& model, Arrays carried_state) const {
  InputRows rows = in_context(path_, [&] { return rows_from_arrays(model, arrays_, std::move(carried_state)); });
  if (is_quiet_) return rows;
  for (const std::string& line : rows.notes) note("note: " + line);
  return rows;
}

}  // namespace jink::tools
