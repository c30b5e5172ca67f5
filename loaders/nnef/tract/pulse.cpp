// The operations that tract adds when it pulses a model. Each keeps state from one pulse to the next.
#include "engine/cook/graph/infer.hpp"
#include "loaders/nnef/operations/operation.hpp"

namespace jink::nnef {
namespace {

std::int64_t read_count(const Call& call, std::string_view name) {
  const std::int64_t count = call.integer(name, 0);
  graph::check_range(count, 0, std::string(name).c_str());
  return count;
}

CarriedState::Resumed resume_zeros(Call& call, const Operand& x, int axis, std::int64_t count) {
  Shape shape = x.shape();
  shape[axis] = count;
  return call.context.carried_state().resume(x.scalar(0).broadcast(shape));
}

// The pulse of `delay` elements ago, with the `overlap` elements before it.
Item delay_pulse(Call& call) {
  const Operand x = call.tensor("input");
  const int axis = call.axis(x);
  const std::int64_t overlap = read_count(call, "overlap"), length = read_count(call, "delay") + overlap;
  if (length == 0) return x;
  const CarriedState::Resumed history = resume_zeros(call, x, axis, length);
  const Operand joined = graph::concat({history.value, x}, axis);
  call.context.carried_state().keep(history, joined.slice(axis, x.extent(axis), length));
  return joined.slice(axis, 0, x.extent(axis) + overlap);
}

// Each element's place in its pulse, beside how many places are still before the stream's start.
struct Start {
  Operand places, left;

  Operand is_ahead() const { return less(places, left); }
};

Start find_start(Call& call, const Operand& x, std::string_view position) {
  const int axis = call.axis(x);
  Shape shape = x.shape();
  shape[axis] = 1;
  const Extent advance = x.extent(axis) - read_count(call, "overlap");
  return {.places = iota(call.builder, x.extent(axis), Type::f32).along(axis, x.rank()),
          .left = call.context.carried_state().count_down(call.builder, shape, read_count(call, position), advance)};
}

Item pad_pulse(Call& call) {
  const Operand x = call.tensor("input");
  const bool repeats =
      call.choice<bool>("border", nullptr, {{"constant", false}, {"replicated", true}, {"replicate", true}});
  const Start start = find_start(call, x, "begin_input");
  if (!repeats) return select(start.is_ahead(), call.scalar("value", 0), x);
  // tract delays the stream until its first element is in the same pulse as the padding.
  const Operand sources = minimum(maximum(start.places, start.left), x.extent(call.axis(x)) - 1);
  return x.gather_elements(sources.cast(Type::i32).broadcast(x.shape()), call.axis(x));
}

Item mask_pulse(Call& call) {
  const Operand x = call.tensor("input");
  return select(find_start(call, x, "begin").is_ahead(), call.scalar("value"), x);
}

Item sum_pulses(Call& call) {
  Operand x = call.tensor("input");
  const int axis = call.axis(x);
  if (read_count(call, "skip") > 0) x = select(find_start(call, x, "skip").is_ahead(), 0, x);
  const CarriedState::Resumed total = resume_zeros(call, x, axis, 1);
  const Operand sums = x.sibling(call.builder.accumulate(Reduction::sum, graph::concat({total.value, x}, axis), axis));
  call.context.carried_state().keep(total, sums.slice(axis, x.extent(axis), 1));
  return sums.slice(axis, call.logical("exclusive", false) ? 0 : 1, x.extent(axis));
}

constexpr Operation tract_pulse_table[] = {
    {"tract_pulse_delay", "input axis delay overlap", delay_pulse},
    {"tract_pulse_pulse_pad", "input axis before after begin_input end_input border value overlap", pad_pulse},
    {"tract_pulse_mask", "input axis begin end value", mask_pulse},
    {"tract_pulse_cumsum", "input axis exclusive skip", sum_pulses},
};

}  // namespace

Operations tract_pulse_operations() { return tract_pulse_table; }

}  // namespace jink::nnef
