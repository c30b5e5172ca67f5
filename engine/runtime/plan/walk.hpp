// The one walker of regions. Whole runs, slices and constant folding all go through it.
#pragma once

#include <cstdint>

#include "engine/runtime/plan/plan.hpp"

namespace jink::plan {

// Goes through a plan's steps in the order in which they run. It asks `rows` whether each pass of a region is made:
//
//     bool rows.admit(head)   Whether any row makes the pass `iteration()` of the region that the step `head` opens.
//     void rows.leave()       The innermost region is over.
class Walk {
 public:
  void start(const Plan& plan) {
    at_ = plan.steps.data();
    region_ = {.end = at_ + plan.steps.size()};
    depth_ = 0;
  }

  bool done() const { return at_ == region_.end; }
  const BoundStep& step() const { return *at_; }
  std::uint32_t depth() const { return depth_; }  // How many regions are open.

  // Of the innermost repeat, and of all the repeats as one number whose digits have the repeats' most counts as bases.
  std::uint32_t iteration() const { return region_.iteration; }
  std::uint64_t flat_iteration() const { return region_.flat_iteration; }

  // Moves on without entering a region, so that each step comes up once. A walk uses either this or the two below.
  void skip() { ++at_; }

  // Moves on from a step that opens no region.
  template <class Rows>
  void advance(Rows& rows) {
    if (++at_ == region_.end && depth_ != 0) [[unlikely]]
      end_pass(rows);
  }

  // Moves on from a step that opens one.
  template <class Rows>
  void enter(Rows& rows) {
    const format::Control& control = at_->step->control();
    outer_[depth_++] = region_;
    region_.head = at_++;
    region_.end = at_ + control.steps;
    if (control.action == format::Action::repeat) {
      region_.iteration = 0;
      region_.flat_iteration *= control.max_count;
    }
    if (control.steps != 0 && rows.admit(*region_.head)) return;
    at_ = region_.end;
    leave(rows);
    end_pass(rows);
  }

 private:
  struct Region {
    const BoundStep* head;
    const BoundStep* end;
    std::uint32_t iteration;
    std::uint64_t flat_iteration;
  };

  // Several regions may end at the same step.
  template <class Rows>
  void end_pass(Rows& rows) {
    while (at_ == region_.end && depth_ != 0) {
      ++region_.iteration;
      ++region_.flat_iteration;
      if (region_.head->step->control().action == format::Action::repeat && rows.admit(*region_.head)) {
        at_ = region_.head + 1;
      } else {
        leave(rows);
      }
    }
  }

  template <class Rows>
  void leave(Rows& rows) {
    rows.leave();
    region_ = outer_[--depth_];
  }

  const BoundStep* at_;
  Region region_;  // The whole plan counts as the outermost.
  std::uint32_t depth_;
  Region outer_[format::max_nesting];
};

}  // namespace jink::plan
