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
  graph::Shape shape;                   // With at most one `batch_extent`.
  std::optional<graph::Tensor> frozen;  // One row of it, if it has a batch axis.

  std::optional<std::size_t> batch_axis() const;
  graph::Shape shape_at(std::int64_t rows) const;
};

std::vector<BoundInput> bind_inputs(std::span<const DeclaredInput> declared, const Options& options);

// "--shape state=2,N,128"
std::string shape_flag(const std::string& input, const graph::Shape& shape);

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
