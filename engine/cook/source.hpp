// What the cook needs from a model file. The loaders implement it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/cook/graph/builder.hpp"

namespace jink::cook {

// A file's contents, alive as long as any copy of `owner`.
struct Bytes {
  std::shared_ptr<const void> owner;
  std::span<const std::byte> data;
};

// Fetches a file that a model refers to, such as external weights, by its '/'-separated path from the model's folder.
// Gives nothing if there is no such file, and throws for a path that leaves the folder.
using Resolver = std::function<std::optional<Bytes>(const std::string& path)>;

struct Dimension {
  std::int64_t extent = -1;  // Negative where the source leaves it open.
  std::string name;          // Of an open dimension, if it has one.
};

struct DeclaredInput {
  std::string name;
  graph::Type type = graph::Type::f32;
  std::optional<std::vector<Dimension>> shape;  // Empty where even the rank is open.
};

using StateNames = std::vector<std::pair<std::string, std::string>>;  // An output, and the input that it feeds.
using Metadata = std::vector<std::pair<std::string, std::string>>;

// A parsed model. It may be imported several times, so it decodes each weight once and hands
// the same Tensor to every import.
class Source {
 public:
  virtual ~Source() = default;

  virtual std::vector<DeclaredInput> inputs() const = 0;
  virtual Metadata metadata() const = 0;  // After an import, it also names the labels of the outputs.
  virtual std::size_t node_count() const = 0;

  // The outputs and inputs that the format itself pairs as state, in the last import. That may have added both.
  virtual StateNames states() const { return {}; }

  // Adds the model to `builder`, with a value for each of `inputs()`. Returns the tensors named in `outputs`, inner
  // ones included, or the model's own outputs if there are none. Imports only what those need. Errors name the node.
  virtual std::vector<graph::Port> import(graph::Builder& builder, const graph::Values& inputs,
                                          std::span<const std::string> outputs) = 0;
};

}  // namespace jink::cook
