// Moves the layers of a lowered graph to integer arithmetic, each in a precision of its own.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/cook/optimize/narrow_layer.hpp"

namespace jink::optimize {

enum class LayerPrecision : std::uint8_t { f32, int16, int8 };

constexpr const char* name_of(LayerPrecision precision) {
  constexpr const char* names[] = {"f32", "int16", "int8"};
  return names[static_cast<int>(precision)];
}

// The products that read one set of weights.
struct Layer {
  Value weights;
  std::string name;  // Of its first node.
  std::int64_t terms, outputs;

  // By precision: fixed estimates of its time, so that no choice depends on the machine. Empty where it has no such
  // form.
  std::array<std::optional<double>, 3> cycles;

  const std::optional<double>& cycles_in(LayerPrecision precision) const {
    return cycles[static_cast<std::size_t>(precision)];
  }
};

class IntegerLayers {
 public:
  IntegerLayers(Graph graph, const Limits& limits);

  // Those with an integer form, in the order of running. The others are depthwise or grouped convolutions, products
  // of two computed values, and layers with only a few inputs or outputs.
  const std::vector<Layer>& layers() const { return layers_; }

  // The graph with a precision for each layer. It rounds a layer's weights only once, however often it is called.
  Graph with(std::span<const LayerPrecision> precisions);

 private:
  Graph graph_;
  Limits limits_;
  std::vector<Layer> layers_;
  std::map<Value, std::size_t> layer_of_;  // By a node's output.
  std::map<std::pair<std::size_t, LayerPrecision>, RoundedWeights> rounded_;
};

}  // namespace jink::optimize
