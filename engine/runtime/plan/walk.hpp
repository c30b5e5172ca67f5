#pragma once

#include <cstdint>

#include "engine/format/nesting.hpp"
#include "engine/runtime/plan/plan.hpp"

namespace jink::plan {

// Goes through a plan's steps in the order in which they run, around every repeat.
class Walk {
 public:
  void start(const Plan& plan) {
    at_ = plan.steps.data();
    loop_ = {.end = at_ + plan.steps.size(), .count = 1};
    depth_ = 0;
  }

  bool done() const { return at_ == loop_.end; }
  const BoundStep& step() const { return *at_; }

  // Of the innermost repeat, and of all the repeats as one mixed-radix number.
  std::uint32_t iteration() const { return loop_.iteration; }
  std::uint64_t flat_iteration() const { return loop_.flat_iteration; }

  // Moves on without entering a repeat, so that its steps come up once. A walk uses either this or `advance`.
  void skip() { ++at_; }

  void advance() {
    const Step& step = *(at_++)->step;
    if (step.repeat_length != 0) [[unlikely]] {
      outer_[depth_++] = loop_;
      loop_ = {at_, at_ + step.repeat_length, step.repeat_count, 0, loop_.flat_iteration * step.repeat_count};
    }
    while (at_ == loop_.end && depth_ != 0) {
      if (++loop_.iteration < loop_.count) {
        ++loop_.flat_iteration;
        at_ = loop_.begin;
      } else {
        loop_ = outer_[--depth_];
      }
    }
  }

 private:
  struct Loop {
    const BoundStep* begin;
    const BoundStep* end;
    std::uint32_t count;
    std::uint32_t iteration;
    std::uint64_t flat_iteration;
  };

  const BoundStep* at_;
  Loop loop_;  // The whole plan counts as the outermost.
  std::uint32_t depth_;
  Loop outer_[format::max_nesting];
};

}  // namespace jink::plan
