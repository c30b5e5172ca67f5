// Computes what is known while cooking, within a budget of memory and time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "engine/cook/graph/infer.hpp"

namespace jink::graph {

// The results of folding weights, which the imports of one source share so that each is computed and held once.
class FoldCache {
 public:
  // Evaluates an op on constants, or recalls the result.
  std::vector<Tensor> fold(const Op& op, Arguments inputs, std::span<const ValueInfo> outputs);

 private:
  struct Entry {
    Op op;
    std::vector<Tensor> inputs, outputs;
  };
  std::unordered_map<const std::byte*, std::vector<Entry>> entries_;  // By the data of the largest input.
};

class FoldBudget {
 public:
  explicit FoldBudget(std::int64_t fold_bytes) : growth_(fold_bytes), bytes_(fold_bytes) {}

  // A source's own constant may be rearranged or widened a few times over.
  void credit(const Tensor& constant);

  // Whether the op may be evaluated. If so, it is paid for.
  bool spend(const Op& op, Arguments inputs, std::span<const ValueInfo> outputs);

 private:
  std::int64_t growth_;
  std::int64_t bytes_;
  std::int64_t operations_ = std::int64_t{1} << 31;
  std::unordered_set<const std::byte*> credited_;
};

}  // namespace jink::graph
