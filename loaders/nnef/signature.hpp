// What a parsed model says about itself, before any shape is known.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "engine/cook/source.hpp"
#include "loaders/nnef/interpreter/interpreter.hpp"
#include "loaders/nnef/tract/datum_type.hpp"

namespace jink::nnef {

struct Input {
  const Assignment* declaration;
  cook::DeclaredInput declared;  // The names of open dimensions are tract's symbols.
  DatumType datum_type;
  std::string_view update;  // For a variable: the name of its next value.
};

// A variable that the graph updates is state: it follows the graph's inputs, and its next value follows the outputs.
struct Signature {
  std::vector<Input> inputs;
  std::vector<std::string_view> outputs;
};

Signature read_signature(const Model& model, Variables& variables, const graph::Limits& limits);

// tract's properties, as far as they are plain strings and numbers.
cook::Metadata read_metadata(const Document& document);

// Whether tract has rewritten the model to take its signal a piece at a time.
bool is_pulsed(const Document& document);

}  // namespace jink::nnef
