// Element-wise nodes become register programs.
#include <algorithm>

#include "engine/cook/schedule/constants.hpp"
#include "engine/cook/schedule/scheduler.hpp"

namespace jink::graph {
namespace {

using kernels::Domain;
using kernels::ExpressionParameters;

static_assert(Expression::max_terms <= decltype(ExpressionParameters::instructions)::capacity &&
              Expression::max_inputs <= decltype(ExpressionParameters::constants)::capacity);

// The register of the first constant, until the temporaries are counted.
constexpr int provisional_first_constant = 128;

// Gives each term a register, and adds its instruction to the program. `registers` holds one for each input and each
// term that is a result, and -1 elsewhere. A temporary is reused after its last read.
void add_instructions(ExpressionParameters& program, const Expression& op, std::vector<int> registers,
                      int first_temporary) {
  const std::size_t inputs = registers.size() - op.terms.size();
  std::vector<std::size_t> last_read(registers.size());
  for (std::size_t i = 0; i < op.terms.size(); ++i) {
    for (int a = 0; a < arity(op.terms[i].function); ++a)
      last_read[static_cast<std::size_t>(op.terms[i].arguments[static_cast<std::size_t>(a)])] = i;
  }
  std::vector<int> free;
  for (std::size_t i = 0; i < op.terms.size(); ++i) {
    const Expression::Term& term = op.terms[i];
    kernels::Instruction instruction{.function = term.function};
    for (std::size_t a = 0; a < static_cast<std::size_t>(arity(term.function)); ++a) {
      const auto source = static_cast<std::size_t>(term.arguments[a]);
      instruction.arguments[a] = static_cast<std::uint8_t>(registers[source]);
      const bool is_temporary = source >= inputs && registers[source] >= first_temporary;
      if (is_temporary && last_read[source] == i && std::ranges::count(free, registers[source]) == 0)
        free.push_back(registers[source]);
    }
    int& result = registers[inputs + i];
    if (result < 0 && free.empty()) free.push_back(first_temporary + program.temporaries++);
    if (result < 0) {
      result = free.back();
      free.pop_back();
    }
    instruction.result = static_cast<std::uint8_t>(result);
    program.instructions.push_back(instruction);
  }
  const int first_constant = first_temporary + program.temporaries;
  for (kernels::Instruction& instruction : program.instructions.items()) {
    for (std::uint8_t& argument : instruction.arguments) {
      if (argument >= provisional_first_constant)
        argument = static_cast<std::uint8_t>(argument - provisional_first_constant + first_constant);
    }
  }
}

}  // namespace

// The order of the largest input that is computed at run time. Of equals, one that is not in natural order is likely to
// come from a convolution, and the result to go to another.
Order Scheduler::expression_order(const Values& inputs, const Shape& shape) {
  Order best = natural_order(shape.size());
  for (const Value input : inputs) {
    if (graph_[input].constant || graph_[input].shape != shape) continue;
    const View candidate = view(input);
    const Order order = without_units(candidate.order(), shape);
    const bool is_spread = std::ranges::any_of(order, [&](std::int64_t axis) { return candidate.stride(axis) == 0; });
    if (is_spread || std::ranges::is_sorted(order)) continue;
    constexpr std::int64_t shortest_useful_line = 4;
    if (candidate.extent(order.back()).most() >= shortest_useful_line || inputs.size() == 1) return candidate.order();
    best = candidate.order();
  }
  return best;
}

// A constant is stored in the order that it is read in. A large input in another order is transposed first, as a whole,
// which is much faster than gathering its elements block by block.
View Scheduler::expression_input(Value value, const Order& order) {
  const ValueInfo& info = graph_[value];
  const Order axes = without_units(order, info.shape);
  if (info.constant && !std::ranges::is_sorted(axes)) {
    const View stored = draft_.weights(rearranged(*info.constant, order));
    return View::dense(stored.buffer, info.type, info.shape, order);
  }
  View input = view(value);
  constexpr std::int64_t least_to_transpose = 2048;
  constexpr std::int64_t far_stride = 8;
  const bool is_scattered =
      distance_of(input.innermost_stride(order)) >= far_stride && input.innermost_stride(input.order()) == 1;
  return is_scattered && most_elements(info.shape) >= least_to_transpose ? draft_.rearrange(input, order) : input;
}

void Scheduler::emit_expression(const Expression& op, Domain domain, const Values& inputs, const Values& outputs) {
  const Shape& shape = graph_[outputs[0]].shape;
  const Order order = expression_order(inputs, shape);
  const Order axes = without_units(order, shape);
  const auto suits = [&](const View& place) {
    return distance_of(place.innermost_stride(order)) <= 4 || most_elements(shape) <= 256;
  };

  std::vector<View> operands;
  std::vector<int> registers(inputs.size() + op.terms.size(), -1);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    registers[inputs.size() + static_cast<std::size_t>(op.results[i].term)] = static_cast<int>(i);
    operands.push_back(placement_.place(outputs[i], order, suits).pick(axes));
  }
  ExpressionParameters program{.domain = domain};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Tensor>& constant = graph_[inputs[i]].constant;
    if (domain == Domain::f32 && constant && constant->count() == 1) {
      registers[i] = provisional_first_constant + static_cast<int>(program.constants.count);
      program.constants.push_back(kernels::load_element<float>(constant->type(), constant->bytes().data()));
    } else {
      registers[i] = static_cast<int>(operands.size());
      operands.push_back(expression_input(inputs[i], order).broadcast(shape).pick(axes));
    }
  }
  add_instructions(program, op, std::move(registers), static_cast<int>(operands.size()));
  draft_.emit(program, static_cast<int>(outputs.size()), operands);
}

void Scheduler::emit(const Elementwise& op, const Node& node) {
  const Type type = graph_[node.inputs.back()].type;
  const Domain domain = is_bitwise(op.function) && type == Type::boolean ? Domain::i64 : domain_of(type);
  const Expression one_term{.terms = {{.function = op.function, .arguments = {0, 1, 2}}},
                            .results = {{.term = 0, .type = type}}};
  emit_expression(one_term, domain, node.inputs, node.outputs);
}

void Scheduler::emit(const Cast& op, const Node& node) {
  const Domain domain = op.type == Type::f32 ? Domain::f32 : domain_of(graph_[node.inputs[0]].type);
  const Expression copy{.terms = {{.function = Function::copy, .arguments = {0}}},
                        .results = {{.term = 0, .type = op.type}}};
  emit_expression(copy, domain, node.inputs, node.outputs);
}

void Scheduler::emit(const Quantize& /*op*/, const Node& node) {
  enum Argument : std::uint8_t { x, scale, zero, quotient, rounded };
  emit(Expression{.terms = {{.function = Function::divide, .arguments = {x, scale}},
                            {.function = Function::round, .arguments = {quotient}},
                            {.function = Function::add, .arguments = {rounded, zero}}},
                  .results = {{.term = 2, .type = graph_[node.outputs[0]].type}}},
       node);
}

void Scheduler::emit(const Dequantize& /*op*/, const Node& node) {
  enum Argument : std::uint8_t { q, scale, zero, difference };
  emit(Expression{.terms = {{.function = Function::subtract, .arguments = {q, zero}},
                            {.function = Function::multiply, .arguments = {difference, scale}}},
                  .results = {{.term = 1, .type = Type::f32}}},
       node);
}

void Scheduler::emit(const Random& op, const Node& node) {
  const View output = place_densely(node.outputs[0]);
  draft_.emit(kernels::RandomParameters{.distribution = op.distribution, .ordinal = op.ordinal}, 1,
              {output.pick({}).append(element_count(op.shape), 1)});
}

}  // namespace jink::graph
