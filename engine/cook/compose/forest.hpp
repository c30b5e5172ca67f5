// Ensembles of decision trees.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/cook/compose/operand.hpp"

namespace jink::graph {

struct Forest {
  // An index into `branches` or into `leaves`. Several branches may lead to one place.
  struct Link {
    bool is_leaf = false;
    std::int64_t index = 0;
  };

  enum class Test : std::uint8_t { at_most, below, at_least, above, among, unequal };

  struct Branch {
    std::int64_t feature = 0;
    Test test = Test::at_most;
    std::vector<double> numbers;   // One, or any number for `among`. They are compared exactly.
    bool missing_is_true = false;  // NaN fails every test but `unequal`, unless this is set.
    Link if_true, if_false;
  };

  struct Vote {
    std::int64_t target;
    double weight;
  };

  std::vector<Link> roots;
  std::vector<Branch> branches;
  std::vector<std::vector<Vote>> leaves;
  std::int64_t targets = 1;
};

// f32 or f64 features [rows, features] -> [rows, targets] of the same type: the sum, the minimum or the maximum of each
// target's votes, or 0 if it gets none. A mean is the sum over the number of trees. Checks the forest.
Operand apply_forest(const Forest& forest, const Operand& features, Reduction reduction);

}  // namespace jink::graph
