// State that an NNEF model keeps from run to run: a variable that it updates, and the state of tract's scans and
// pulses.
//
// In Jink, state is an input that is fed from an output, and all zeros is a fresh start. In NNEF a fresh start has a
// value of its own. Unless that is zero too, the state gets a second pair, of flags that say whether it has started:
//
//     run    started (input)    value that the run uses    next_started (output)
//     1      false              the initial value          true
//     2      true               the input                  true
#pragma once

#include <string>
#include <vector>

#include "engine/cook/source.hpp"
#include "loaders/nnef/interpreter/item.hpp"

namespace jink::nnef {

class CarriedState {
 public:
  // Adds an input for a state, and gives the value that this run starts from. `keep` must follow.
  struct Resumed {
    std::string name;
    Operand value;
  };
  Resumed resume(const Operand& initial);
  void keep(const Resumed& state, Value next);

  // How much of `count` is left, where each run takes `advance` from it. The result is f32 and broadcasts to `shape`,
  // whose batch it keeps, so that each row counts for itself.
  Operand count_down(Builder& builder, Shape shape, std::int64_t count, const Extent& advance);

  // For a variable, whose input and output the signature has already. A value that the host gives is used as it is.
  Operand resume_variable(const std::string& name, const Operand& given, const Operand& initial);

  // The outputs that were added, and for each its name with that of the input that it feeds.
  const std::vector<graph::Port>& outputs() const { return outputs_; }
  const cook::StateNames& pairs() const { return pairs_; }

  bool is_pulsed = false;
  int open_scans = 0;  // How many scans' bodies the interpreter is inside.

 private:
  Operand add_started_flags(Builder& builder, const std::string& name, const Shape& shape);
  void add_output(const std::string& input, Value next);

  std::vector<graph::Port> outputs_;
  cook::StateNames pairs_;
  int scan_states_ = 0;
};

}  // namespace jink::nnef
