// Computes nothing twice: equal constants become one, and so do equal nodes on the same inputs in the same repeat.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>
#include <unordered_map>

#include "engine/cook/optimize/passes.hpp"

namespace jink::optimize {
namespace {

// From the middle of a constant. Weights that differ nearly always do so there, and the rest of them is never read.
constexpr std::size_t max_hashed_bytes = 256;

std::size_t mix(std::size_t hash, std::size_t item) { return (hash ^ item) * 0x01000193 + (hash >> 11); }

std::size_t mix(std::size_t hash, const Extents& items) {
  for (const Extent& item : items) hash = mix(hash, static_cast<std::size_t>(item.most()));
  return hash;
}

struct ConstantHash {
  std::size_t operator()(const Tensor* tensor) const {
    auto bytes = tensor->bytes();
    if (bytes.size() > max_hashed_bytes) bytes = bytes.subspan((bytes.size() - max_hashed_bytes) / 2, max_hashed_bytes);
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return mix(std::hash<std::string_view>{}(text), tensor->shape());
  }
};

struct ConstantEqual {
  bool operator()(const Tensor* a, const Tensor* b) const {
    return a->type() == b->type() && a->shape() == b->shape() && (a->bytes().data() == b->bytes().data() || *a == *b);
  }
};

void share_constants(Rewriter& graph) {
  std::unordered_map<const Tensor*, Value, ConstantHash, ConstantEqual> known;
  for (std::size_t index = 0; index < graph.value_count(); ++index) {
    const auto value = static_cast<Value>(index);
    const Tensor* tensor = graph.uses(value) > 0 ? graph.find_constant(value) : nullptr;
    if (tensor) graph.replace(value, known.try_emplace(tensor, value).first->second);
  }
}

std::size_t hash_of(const Rewriter& graph, const Node& node) {
  std::size_t hash = mix(mix(node.op.index(), graph.scope(node)), graph.shape(node.outputs[0]));
  for (Value input : node.inputs) hash = mix(hash, index_of(input));
  if (const auto* box = std::get_if<Slice>(&node.op)) hash = mix(hash, box->starts);
  if (const auto* pad = std::get_if<Pad>(&node.op)) hash = mix(hash, pad->before);
  return hash;
}

}  // namespace

void share_values(Rewriter& graph) {
  share_constants(graph);
  std::unordered_multimap<std::size_t, const Node*> known;
  graph.sweep([&](Rewriter&, const Node& node) -> Rewrite {
    if (std::holds_alternative<Random>(node.op)) return {};
    const std::size_t hash = hash_of(graph, node);
    const auto [begin, end] = known.equal_range(hash);
    const auto twin = std::find_if(begin, end, [&](const auto& entry) {
      const Node& other = *entry.second;
      return other.inputs == node.inputs && other.op == node.op && graph.scope(other) == graph.scope(node);
    });
    if (twin == end) {
      known.emplace(hash, &node);
    } else {
      for (std::size_t i = 0; i < node.outputs.size(); ++i) graph.replace(node.outputs[i], twin->second->outputs[i]);
    }
    return {};
  });
}

}  // namespace jink::optimize
