#include "loaders/nnef/interpreter/carried_state.hpp"

#include <algorithm>

namespace jink::nnef {
namespace {

bool is_all_zeros(const Operand& x) {
  const graph::Tensor* known = x.find_constant();
  return known && std::ranges::all_of(known->bytes(), [](std::byte byte) { return byte == std::byte{0}; });
}

}  // namespace

CarriedState::Resumed CarriedState::resume(const Operand& initial) {
  if (open_scans > 0) fail(Fault::unsupported, "a scan inside a scan cannot keep its state; set reset_every_turn");
  Builder& builder = initial.builder();
  builder.note(
      is_pulsed
          ? "the model is pulsed, and keeps its history in the inputs named scan_state_*. Its delay is the metadata "
            "pulse.delay"
          : "a scan keeps its state from run to run, as in tract, in the inputs named scan_state_*. To start every run "
            "afresh, pass no state, or set reset_every_turn = true in graph.nnef");
  const std::string name = fmt::format("scan_state_{}", scan_states_++);
  const Operand given = initial.sibling(builder.input(name, initial.type(), initial.shape()));
  if (is_all_zeros(initial)) return {name, given};
  // A flag for each element, so that each row of a batch has its own, wherever its axis is.
  return {name, select(add_started_flags(builder, name, initial.shape()), given, initial)};
}

void CarriedState::keep(const Resumed& state, Value next) { add_output(state.name, next); }

Operand CarriedState::count_down(Builder& builder, Shape shape, std::int64_t count, const Extent& advance) {
  constexpr std::int64_t exact_in_f32 = 1 << 24;
  if (count > exact_in_f32) fail(Fault::unsupported, "a stream cannot start {} elements late", count);
  for (Extent& extent : shape) extent = extent.is_fixed() ? Extent(1) : extent;
  const Resumed taken = resume(Operand(builder, builder.scalar(Type::f32, 0)).broadcast(shape));
  keep(taken, minimum(taken.value + advance, static_cast<double>(count)));
  return static_cast<double>(count) - taken.value;
}

Operand CarriedState::resume_variable(const std::string& name, const Operand& given, const Operand& initial) {
  if (is_all_zeros(initial)) return given;
  if (kernels::is_float(given.type()) != kernels::is_float(initial.type())) {
    fail(Fault::unsupported, "the variable is {}, and its file holds {}", name_of(given.type()),
         name_of(initial.type()));
  }
  const Operand started = add_started_flags(given.builder(), name, {1});
  const Operand is_given = given.cast(Type::boolean).reduce(Reduction::max, given.axes_from(0), false);
  return select(maximum(started.reshape({}), is_given), given, initial.cast(given.type()));
}

Operand CarriedState::add_started_flags(Builder& builder, const std::string& name, const Shape& shape) {
  const Operand started(builder, builder.input(name + "_started", Type::boolean, shape));
  add_output(name + "_started", maximum(started, 1));
  return started;
}

void CarriedState::add_output(const std::string& input, Value next) {
  outputs_.push_back({"next_" + input, next});
  pairs_.emplace_back("next_" + input, input);
}

}  // namespace jink::nnef
