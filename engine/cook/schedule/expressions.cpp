// Element-wise nodes become register programs.
#include <algorithm>
#include <bit>

#include "engine/cook/schedule/constants.hpp"
#include "engine/cook/schedule/scheduler.hpp"

namespace jink::graph {
namespace {

using kernels::Domain;
using kernels::Primitive;

// Gives each term a register, and returns the program's words after its constants. `registers` holds one for each input
// and each term that is a result, and -1 elsewhere. A temporary is reused after its last read.
Words assign_registers(const Expression& op, std::vector<int> registers, int first_temporary, int& temporaries) {
  const std::size_t inputs = registers.size() - op.terms.size();
  std::vector<std::size_t> last_read(registers.size());
  for (std::size_t i = 0; i < op.terms.size(); ++i) {
    for (int a = 0; a < arity(op.terms[i].function); ++a)
      last_read[static_cast<std::size_t>(op.terms[i].arguments[static_cast<std::size_t>(a)])] = i;
  }
  Words words;
  std::vector<int> free;
  for (std::size_t i = 0; i < op.terms.size(); ++i) {
    const Expression::Term& term = op.terms[i];
    std::int32_t arguments[3] = {};
    for (std::size_t a = 0; a < static_cast<std::size_t>(arity(term.function)); ++a) {
      const auto source = static_cast<std::size_t>(term.arguments[a]);
      arguments[a] = registers[source];
      const bool is_temporary = source >= inputs && registers[source] >= first_temporary;
      if (is_temporary && last_read[source] == i && std::ranges::count(free, registers[source]) == 0)
        free.push_back(registers[source]);
    }
    int& result = registers[inputs + i];
    if (result < 0 && free.empty()) free.push_back(first_temporary + temporaries++);
    if (result < 0) {
      result = free.back();
      free.pop_back();
    }
    words.insert(words.end(),
                 {static_cast<std::int32_t>(term.function), result, arguments[0], arguments[1], arguments[2]});
  }
  return words;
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
    if (candidate.extent(order.back()) >= shortest_useful_line || inputs.size() == 1) return candidate.order();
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
      std::abs(input.innermost_stride(order)) >= far_stride && input.innermost_stride(input.order()) == 1;
  return is_scattered && element_count(info.shape) >= least_to_transpose ? draft_.rearrange(input, order) : input;
}

void Scheduler::emit_expression(const Expression& op, Domain domain, const Values& inputs, const Values& outputs) {
  const Shape& shape = graph_[outputs[0]].shape;
  const Order order = expression_order(inputs, shape);
  const Order axes = without_units(order, shape);
  const auto suits = [&](const View& place) {
    return std::abs(place.innermost_stride(order)) <= 4 || element_count(shape) <= 256;
  };

  std::vector<View> operands;
  std::vector<int> registers(inputs.size() + op.terms.size(), -1);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    registers[inputs.size() + static_cast<std::size_t>(op.results[i].term)] = static_cast<int>(i);
    operands.push_back(placement_.place(outputs[i], order, suits).pick(axes));
  }
  constexpr int first_constant = 1000;  // Until the temporaries are counted.
  Words constants;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Tensor>& constant = graph_[inputs[i]].constant;
    if (domain == Domain::f32 && constant && constant->count() == 1) {
      registers[i] = first_constant + static_cast<int>(constants.size());
      constants.push_back(
          std::bit_cast<std::int32_t>(kernels::load_element<float>(constant->type(), constant->bytes().data())));
    } else {
      registers[i] = static_cast<int>(operands.size());
      operands.push_back(expression_input(inputs[i], order).broadcast(shape).pick(axes));
    }
  }
  const auto operand_count = static_cast<int>(operands.size());
  int temporaries = 0;
  const Words program = assign_registers(op, registers, operand_count, temporaries);
  Words words{static_cast<std::int32_t>(domain), temporaries, static_cast<std::int32_t>(constants.size())};
  words.insert(words.end(), constants.begin(), constants.end());
  for (const std::int32_t word : program)
    words.push_back(word >= first_constant ? word - first_constant + operand_count + temporaries : word);
  draft_.emit(Primitive::expression, static_cast<int>(outputs.size()), operands, std::move(words));
}

void Scheduler::emit(const Elementwise& op, const Node& node) {
  const Type type = graph_[node.inputs.back()].type;
  const Domain domain = is_bitwise(op.function) && type == Type::boolean ? Domain::i64 : domain_of(type);
  emit_expression({{{op.function, {0, 1, 2}}}, {{0, type}}}, domain, node.inputs, node.outputs);
}

void Scheduler::emit(const Cast& op, const Node& node) {
  const Domain domain = op.type == Type::f32 ? Domain::f32 : domain_of(graph_[node.inputs[0]].type);
  emit_expression({{{Function::copy, {}}}, {{0, op.type}}}, domain, node.inputs, node.outputs);
}

void Scheduler::emit(const Quantize& /*op*/, const Node& node) {
  emit(Expression{{{Function::divide, {0, 1}}, {Function::round, {3}}, {Function::add, {4, 2}}},
                  {{2, graph_[node.outputs[0]].type}}},
       node);
}

void Scheduler::emit(const Dequantize& /*op*/, const Node& node) {
  emit(Expression{{{Function::subtract, {0, 2}}, {Function::multiply, {3, 1}}}, {{1, Type::f32}}}, node);
}

void Scheduler::emit(const Random& op, const Node& node) {
  const View output = placement_.place(node.outputs[0], natural_order(op.shape.size()), &View::is_dense);
  draft_.emit(Primitive::random, 1, {output.pick({}).append(element_count(op.shape), 1)},
              {static_cast<std::int32_t>(op.distribution), static_cast<std::int32_t>(op.ordinal)});
}

}  // namespace jink::graph
