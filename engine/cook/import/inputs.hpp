// Gives each of a source's inputs a shape or a value, from the caller's options.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/cook/options.hpp"
#include "engine/cook/source.hpp"

namespace jink::cook {

struct BoundInput {
  std::string name;
  graph::Type type;
  graph::Shape shape;
  std::optional<std::size_t> batch_axis;
  std::optional<graph::Tensor> frozen;  // One row of it, or a scalar for all its elements.
};

// Each open dimension is a number, the batch, a length that the options bound, or else *unsized*. Those are lengths too
// for now, since the graph may turn out to fix them.
struct Bindings {
  std::vector<BoundInput> inputs;
  std::vector<graph::Length> lengths;  // At their indices. Some may have been replaced.
  std::optional<graph::Length> batch;
  std::vector<graph::Length> unsized;
  std::vector<graph::Length> of_states;  // Only states have these. They may be 0, since a cache starts empty.
  std::vector<std::string> notes;        // What was taken from the examples.

  // Puts a value in a length's place in all the shapes.
  void replace(const graph::Length& length, const graph::Extent& value);
};

// The examples' sizes go to the dimensions that would be unsized. Unless `finds_batch`, or where they disagree on its
// size, they go to the batch as well.
Bindings bind_inputs(std::span<const DeclaredInput> declared, const Options& options, bool finds_batch = true);

// Whether exporters give this name to a batch.
bool names_a_batch(std::string_view dimension);

// The index of the item that has the name. Otherwise throws an error that lists the names.
template <class Items>
std::size_t find_named(const Items& items, const std::string& name, const char* kind, const char* flag) {
  std::string names;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (items[i].name == name) return i;
  }
  for (const auto& item : items) names += (names.empty() ? "'" : ", '") + item.name + "'";
  graph::fail(graph::Fault::bad_option, "{}: the model has no {} '{}'; it has {}", flag, kind, name,
              names.empty() ? "none" : names);
}

}  // namespace jink::cook
