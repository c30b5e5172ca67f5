#include "loaders/nnef/write/printer.hpp"

#include <algorithm>

#include "loaders/nnef/files/path.hpp"
#include "loaders/nnef/files/tensor_file.hpp"
#include "loaders/nnef/syntax/lexer.hpp"

namespace jink::nnef {
namespace {

constexpr std::string_view keywords[] = {"version", "extension", "fragment", "graph",    "tensor",   "integer",
                                         "scalar",  "logical",   "string",   "for",      "in",       "if",
                                         "else",    "yield",     "shape_of", "range_of", "length_of"};

// tract's parser takes a word for a literal as soon as it begins like one.
bool needs_prefix(std::string_view identifier) {
  return std::ranges::find(keywords, identifier) != std::end(keywords) || identifier.starts_with("inf") ||
         identifier.starts_with("true") || identifier.starts_with("false");
}

}  // namespace

const char* type_name_of(graph::Type type) {
  if (kernels::is_float(type)) return "scalar";
  return type == graph::Type::boolean ? "logical" : "integer";
}

// With a point, or it would be an integer, and with no plus in the exponent, which tract cannot read.
std::string scalar_literal(float number) {
  std::string text = fmt::format("{}", number);
  std::erase(text, '+');
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

std::string padding_literal(std::span<const graph::Extent> before, std::span<const graph::Extent> after) {
  std::vector<std::string> pairs;
  for (std::size_t axis = 0; axis < before.size(); ++axis) {
    pairs.push_back(fmt::format("({}, {})", before[axis], after[axis]));
  }
  return fmt::format("[{}]", join(pairs));
}

std::string join(std::span<const std::string> parts) {
  std::string joined;
  for (const std::string& part : parts) joined += (joined.empty() ? "" : ", ") + part;
  return joined;
}

std::string Printer::claim(std::string_view name) {
  std::string base = to_identifier(name);
  if (needs_prefix(base)) base = '_' + base;
  std::string identifier = base;
  for (std::size_t number = taken_.size(); !taken_.insert(identifier).second; ++number) {
    identifier = fmt::format("{}_{}", base, number);
  }
  return identifier;
}

void Printer::assign(std::string_view identifier, std::string_view invocation) {
  body_ += fmt::format("  {} = {};\n", identifier, invocation);
}

// Labels are numbered, because names may be too long for a file, or differ only in case.
std::string Printer::variable(const graph::Tensor& tensor) {
  const std::string label = fmt::format("variable{}", files_.size());
  files_.push_back({path_of_label(label), write_tensor_file(tensor)});
  std::string identifier = claim(label);
  assign(identifier, fmt::format("variable<{}>(shape = {}, label = '{}')", type_name_of(tensor.type()),
                                 graph::to_string(tensor.shape()), label));
  return identifier;
}

std::vector<File> Printer::finish(std::span<const std::string> inputs, std::span<const std::string> outputs) {
  const std::string text =
      fmt::format("version 1.0;\n\ngraph network({}) -> ({})\n{{\n{}}}\n", join(inputs), join(outputs), body_);
  const std::span<const std::byte> bytes = std::as_bytes(std::span(text));
  files_[0] = {graph_file, {bytes.begin(), bytes.end()}};
  return std::move(files_);
}

}  // namespace jink::nnef
