#pragma once

#include <string>
#include <string_view>

#include "engine/cook/source.hpp"

namespace jink::nnef {

// A text file of a model. Tokens and expressions are views of it, and so know their own place.
class Text {
 public:
  Text() = default;
  Text(std::string name, cook::Bytes file);

  std::string_view characters() const { return characters_; }  // Without a byte-order mark.

  // "graph.nnef:12:5"
  std::string place_of(std::string_view part) const;

  // Throws the message, with the place of `part` and the line that holds it.
  [[noreturn]] void fail_at(std::string_view part, graph::Cause cause, std::string_view message) const;

 private:
  std::string_view line_before(std::string_view part) const;

  std::string name_;
  cook::Bytes file_;
  std::string_view characters_;
};

}  // namespace jink::nnef
