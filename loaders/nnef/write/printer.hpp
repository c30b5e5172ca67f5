// The text and the tensor files of a model in NNEF's flat syntax.
#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "engine/cook/graph/tensor.hpp"
#include "loaders/nnef/nnef.hpp"

namespace jink::nnef {

// NNEF's three kinds of tensor.
const char* type_name_of(graph::Type type);

std::string scalar_literal(float number);  // The number is finite.
std::string padding_literal(std::span<const graph::Extent> before, std::span<const graph::Extent> after);

// "a, b, c"
std::string join(std::span<const std::string> parts);

class Printer {
 public:
  // An identifier like `name` that nothing else has or will have.
  std::string claim(std::string_view name);

  // What the identifiers that follow are named after.
  void set_stem(std::string_view stem) { stem_ = stem; }

  void assign(std::string_view identifier, std::string_view invocation);

  // Assigns an invocation to a new identifier, and gives that. At most one argument may itself emit, or the order of
  // the lines would depend on the compiler.
  template <class... Arguments>
  std::string emit(fmt::format_string<Arguments...> invocation, Arguments&&... arguments) {
    std::string identifier = claim(stem_);
    assign(identifier, fmt::format(invocation, std::forward<Arguments>(arguments)...));
    return identifier;
  }

  std::string variable(const graph::Tensor& tensor);

  std::size_t assignment_count() const { return taken_.size(); }
  std::vector<File> finish(std::span<const std::string> inputs, std::span<const std::string> outputs);

 private:
  std::string stem_;
  std::string body_;
  std::unordered_set<std::string> taken_;
  std::vector<File> files_{1};  // The first is kept for graph.nnef.
};

}  // namespace jink::nnef
