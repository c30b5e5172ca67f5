#include "engine/cook/optimize/lower/expression_writer.hpp"

#include <algorithm>
#include <array>

#include "engine/cook/optimize/arithmetic.hpp"
#include "kernels/kernel.hpp"

namespace jink::optimize {
namespace {

bool fits_f32(Type type) { return type == Type::f32 || kernels::size_of(type) <= 2; }

// Whether the function's result is one of its arguments, or 0 or 1.
bool only_chooses(Function function) {
  return linalg::is_comparison(function) || function == Function::min || function == Function::max ||
         function == Function::clamp || function == Function::select;
}

// Such a cast happens as its result is written, so no term can read that result.
bool casts_on_write(const Graph& graph, const Node& node) {
  const auto* cast = std::get_if<Cast>(&node.op);
  return cast && cast->type != Type::f32 && cast->type != Type::boolean && graph[node.inputs[0]].type != Type::boolean;
}

std::pair<float, float> range_of(Type type) {
  const auto count = static_cast<float>(1 << (8 * kernels::size_of(type)));
  return type == Type::i8 || type == Type::i16 ? std::pair(-count / 2, count / 2 - 1) : std::pair(0.0F, count - 1);
}

// Arithmetic on integers that i64 holds, and casts between them.
bool takes_integers(const Graph& graph, const Node& node) {
  const auto fits_i64 = [&](Value value) { return is_integer(graph[value].type) && graph[value].type != Type::u64; };
  if (std::holds_alternative<Cast>(node.op)) return fits_i64(node.inputs[0]) && fits_i64(node.outputs[0]);
  const auto* op = std::get_if<Elementwise>(&node.op);
  return op && fits_i64(node.inputs.back()) &&
         !(fits_f32(graph[node.inputs.back()].type) && only_chooses(op->function));
}

// A narrower integer wraps only as it is written, so in i64 its high bits may be wrong. Whether no node needs those.
bool may_wrap_late(const Graph& graph, std::span<const std::size_t> members) {
  Values unwrapped;
  for (const std::size_t member : members) {
    const Node& node = graph.nodes[member];
    const Type from = graph[node.inputs.back()].type, to = graph[node.outputs[0]].type;
    const auto* op = std::get_if<Elementwise>(&node.op);
    const auto is_one_of = [&](std::initializer_list<Function> functions) {
      return std::ranges::count(functions, op->function) > 0;
    };
    const bool widens = !op && size_of(to) > size_of(from);
    const bool needs_low_bits_only =
        op ? is_one_of({Function::add, Function::subtract, Function::multiply, Function::negate, Function::bit_and,
                        Function::bit_or, Function::bit_xor})
           : !widens;
    const bool reads_unwrapped = std::ranges::find_first_of(node.inputs, unwrapped) != node.inputs.end();
    if (reads_unwrapped && !needs_low_bits_only) return false;
    const bool is_signed_result = to == Type::i16 || to == Type::i32;
    const bool stays_in_range =
        op ? only_chooses(op->function) || op->function == Function::shift_right : widens && is_signed_result;
    if (to != Type::i64 && !stays_in_range) unwrapped.push_back(node.outputs[0]);
  }
  return true;
}

}  // namespace

// Until the inputs are all known, an argument is a term's index, or the complement of an input's.
struct ExpressionWriter::Draft {
  struct Known {
    Value value;
    int argument;
    int reads = 0;
    bool is_readable = true;
  };

  Values inputs;
  std::vector<Expression::Term> terms;
  std::vector<Known> made;
  bool has_failed = false;

  int read(Value value) {
    if (const auto known = std::ranges::find(made, value, &Known::value); known != made.end()) {
      ++known->reads;
      has_failed = has_failed || !known->is_readable;
      return known->argument;
    }
    const auto index = std::ranges::find(inputs, value) - inputs.begin();
    if (index == std::ssize(inputs)) inputs.push_back(value);
    return ~static_cast<int>(index);
  }

  int term(Function function, int a, int b = ~0, int c = ~0) {
    terms.push_back({function, {a, b, c}});
    return static_cast<int>(terms.size()) - 1;
  }
};

ExpressionWriter::ExpressionWriter(Graph& graph) : graph_(graph), uses_(graph.values.size()) {
  for (const Node& node : graph.nodes) {
    for (Value input : node.inputs) ++uses_[index_of(input)];
  }
  for (const Port& output : graph.outputs) ++uses_[index_of(output.value)];
}

bool ExpressionWriter::can_hold(const Node& node) const {
  const auto is_constant = [&](Value value) { return graph_[value].constant.has_value(); };
  if (!is_pointwise(node.op) || std::ranges::all_of(node.inputs, is_constant)) return false;
  if (takes_integers(graph_, node)) return true;
  const Type from = graph_[node.inputs.back()].type;
  const Type to = graph_[node.outputs[0]].type;
  if (const auto* op = std::get_if<Elementwise>(&node.op)) {
    return from == Type::f32 || (fits_f32(from) && only_chooses(op->function));
  }
  if (std::holds_alternative<Cast>(node.op)) {
    if (to == Type::boolean) return from != Type::f64;
    return to == Type::f32 || from == Type::f32 || from == Type::boolean;
  }
  return fits_f32(from);
}

Value ExpressionWriter::number(float value, std::size_t rank) {
  const auto [entry, is_new] = numbers_.try_emplace({value, rank}, static_cast<Value>(graph_.values.size()));
  if (is_new) graph_.values.push_back({Type::f32, Shape(rank, 1), Tensor::from_floats(Shape(rank, 1), {value})});
  return entry->second;
}

int ExpressionWriter::write_node(Draft& draft, const Node& node) {
  const Type type = graph_[node.outputs[0]].type;
  const std::size_t rank = graph_[node.outputs[0]].shape.size();
  std::array<int, 3> arguments{~0, ~0, ~0};
  std::ranges::transform(node.inputs, arguments.begin(), [&](Value input) { return draft.read(input); });
  const auto [x, scale, zero] = arguments;

  if (const auto* op = std::get_if<Elementwise>(&node.op)) return draft.term(op->function, x, scale, zero);
  if (std::holds_alternative<Cast>(node.op)) {
    return type == Type::boolean ? draft.term(Function::not_equal, x, draft.read(number(0, rank))) : x;
  }
  if (std::holds_alternative<Dequantize>(node.op)) {
    return draft.term(Function::multiply, draft.term(Function::subtract, x, zero), scale);
  }
  const int steps =
      draft.term(Function::add, draft.term(Function::round, draft.term(Function::divide, x, scale)), zero);
  const int least = draft.read(number(range_of(type).first, rank));
  const int most = draft.read(number(range_of(type).second, rank));
  return draft.term(Function::clamp, steps, least, most);
}

std::optional<Node> ExpressionWriter::write(std::span<const std::size_t> members, const Shape& shape) {
  if (std::ssize(members) > Expression::max_terms) return {};
  const auto is_on_integers = [&](std::size_t member) { return takes_integers(graph_, graph_.nodes[member]); };
  const bool of_integers = std::ranges::any_of(members, is_on_integers);
  if (of_integers && (!std::ranges::all_of(members, is_on_integers) || !may_wrap_late(graph_, members))) return {};
  Draft draft;
  for (std::size_t member : members) {
    const Node& node = graph_.nodes[member];
    const int argument = write_node(draft, node);
    draft.made.push_back({node.outputs[0], argument, 0, of_integers || !casts_on_write(graph_, node)});
  }

  Expression expression{.of_integers = of_integers};
  Values outputs;
  for (const Draft::Known& known : draft.made) {
    if (known.reads == uses_[index_of(known.value)]) continue;
    if (graph_[known.value].shape != shape) return {};
    const bool needs_term =
        known.argument < 0 || std::ranges::count(expression.results, known.argument, &Expression::Result::term) > 0;
    expression.results.push_back(
        {needs_term ? draft.term(Function::copy, known.argument) : known.argument, graph_[known.value].type});
    outputs.push_back(known.value);
  }

  const auto is_operand = [&](Value input) {
    return of_integers || !graph_[input].constant || graph_[input].constant->count() > 1;
  };
  const auto operands = std::ssize(outputs) + std::ranges::count_if(draft.inputs, is_operand);
  if (draft.has_failed || operands > kernels::max_operands || std::ssize(draft.terms) > Expression::max_terms ||
      std::ssize(draft.inputs) > Expression::max_inputs) {
    return {};
  }
  expression.terms = std::move(draft.terms);
  for (Expression::Term& term : expression.terms) {
    for (int& argument : term.arguments) {
      argument = argument < 0 ? ~argument : argument + static_cast<int>(draft.inputs.size());
    }
  }
  return Node{std::move(expression), std::move(draft.inputs), std::move(outputs), graph_.nodes[members[0]].name};
}

void contract(Expression& expression, int inputs) {
  if (expression.of_integers) return;
  std::vector<Expression::Term>& terms = expression.terms;
  std::vector<int> reads(inputs + terms.size());
  for (const Expression::Term& term : terms) {
    for (int i = 0; i < linalg::arity(term.function); ++i) ++reads[term.arguments[i]];
  }
  for (const Expression::Result& result : expression.results) reads[inputs + result.term] += 2;
  // a * b + c may be exactly 0 in the source, and slightly negative if the product is not rounded.
  std::vector<bool> must_keep_sign(reads.size());
  for (const Expression::Term& term : terms) {
    if (term.function == Function::sqrt || term.function == Function::log) must_keep_sign[term.arguments[0]] = true;
  }
  for (Expression::Term& term : terms) {
    if (must_keep_sign[inputs + (&term - terms.data())]) continue;
    for (int side = 0; side < 2 && term.function == Function::add; ++side) {
      const int argument = term.arguments[side];
      if (argument < inputs || reads[argument] > 1 || terms[argument - inputs].function != Function::multiply) continue;
      const auto& factors = terms[argument - inputs].arguments;
      term = {Function::multiply_add, {factors[0], factors[1], term.arguments[1 - side]}};
      reads[argument] = 0;
    }
  }

  std::vector<int> renumbered(terms.size());
  int kept = 0;
  for (std::size_t index = 0; index < renumbered.size(); ++index) {
    if (reads[inputs + index] == 0) continue;
    for (int& argument : terms[index].arguments) {
      if (argument >= inputs) argument = inputs + renumbered[argument - inputs];
    }
    renumbered[index] = kept;
    terms[kept++] = terms[index];
  }
  terms.resize(kept);
  for (Expression::Result& result : expression.results) result.term = renumbered[result.term];
}

}  // namespace jink::optimize
