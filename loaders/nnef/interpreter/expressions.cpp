// The interpreter's evaluation of everything but invocations.
#include <algorithm>
#include <limits>
#include <utility>

#include "loaders/nnef/interpreter/attributes.hpp"
#include "loaders/nnef/interpreter/interpreter.hpp"
#include "loaders/nnef/operations/operation.hpp"
#include "loaders/nnef/syntax/lexer.hpp"

namespace jink::nnef {
namespace {

using Kind = Expression::Kind;

// Keeps the stack small where deep expressions and deep fragments would multiply.
constexpr std::int64_t depth_per_nesting = 8;

// The operation that an operator stands for between tensors.
const Operation& operation_of(std::string_view spelling) {
  constexpr std::pair<std::string_view, std::string_view> names[] = {
      {"+", "add"}, {"-", "sub"}, {"*", "mul"}, {"/", "div"}, {"^", "pow"},  {"<", "lt"}, {">", "gt"},
      {"<=", "le"}, {">=", "ge"}, {"==", "eq"}, {"!=", "ne"}, {"&&", "and"}, {"||", "or"}};
  for (const auto& [sign, name] : names) {
    if (sign == spelling) return *find_operation(name);
  }
  fail(Fault::invalid_model, "'{}' cannot take a tensor", spelling);
}

// A size that varies is known only in the run, so arithmetic with a real number makes a tensor of it.
bool needs_tensor_operation(const Item& a, const Item& b) {
  return a.is_tensor() || b.is_tensor() || (a.find<Extent>() && b.find<double>()) ||
         (a.find<double>() && b.find<Extent>());
}

}  // namespace

Item Interpreter::evaluate(const Expression& expression) {
  const std::int64_t nesting = builder_.limits().nesting;
  if (++depth_ / depth_per_nesting > nesting) {
    fail(graph::Limit::nesting, "expressions and fragments are nested deeper than the limit of {} allows", nesting);
  }
  Item item = compute(expression);
  --depth_;
  spend(item.weight());
  if (item.depth() > nesting) fail(graph::Limit::nesting, "arrays are nested deeper than the limit of {}", nesting);
  return item;
}

Item Interpreter::compute(const Expression& expression) {
  switch (expression.kind) {
    case Kind::number: return parse_number(expression.text);
    case Kind::string: return unescape(expression.text);
    case Kind::logical: return expression.text == "true";
    case Kind::identifier: return look_up(expression.text);
    case Kind::array:
    case Kind::tuple: return evaluate_sequence(expression);
    case Kind::unary: return evaluate_unary(expression);
    case Kind::chain: return evaluate_chain(expression);
    case Kind::conditional: return evaluate(expression.parts[holds(expression.parts[1]) ? 0 : 2]);
    case Kind::element:
    case Kind::range: return evaluate_subscript(expression);
    case Kind::comprehension: return evaluate_comprehension(expression);
    case Kind::invocation: return evaluate_invocation(expression, false);
    case Kind::omitted: break;
  }
  return true;  // The filter of a comprehension that has none.
}

Item Interpreter::look_up(std::string_view name) const {
  if (const Item* item = find(name)) return *item;
  if (name == "inf") return std::numeric_limits<double>::infinity();
  if (name == "NaN" || name == "nan") return std::numeric_limits<double>::quiet_NaN();
  fail(Fault::invalid_model, "'{}' has no value{}", name,
       model_.document.tract_dialect ? ": it is not assigned before, nor a symbol in an input's shape" : "");
}

bool Interpreter::holds(const Expression& condition) { return to_integer(builder_, evaluate(condition)) != 0; }

Item Interpreter::evaluate_sequence(const Expression& sequence) {
  std::vector<Item> elements;
  elements.reserve(sequence.parts.size());
  for (const Expression& part : sequence.parts) elements.push_back(evaluate(part));
  return elements;
}

Item Interpreter::evaluate_unary(const Expression& unary) {
  Item operand = evaluate(unary.parts[0]);
  if (!operand.is_tensor()) return apply_operator(unary.text, operand);
  if (unary.text == "+") return operand;
  return run(*find_operation(unary.text == "-" ? "neg" : "not"), {{"", std::move(operand)}});
}

Item Interpreter::evaluate_chain(const Expression& chain) {
  Item left = evaluate(chain.parts[0]);
  for (const Expression& part : std::span(chain.parts).subspan(1)) {
    const Item right = evaluate(part);
    left = needs_tensor_operation(left, right) ? run(operation_of(part.label), {{"", left}, {"", right}})
                                               : apply_operator(part.label, left, right, work_left_);
    spend(left.weight());
  }
  return left;
}

Item Interpreter::evaluate_subscript(const Expression& subscript) {
  const Item sequence = evaluate(subscript.parts[0]);
  const auto bound = [&](const Expression& part, std::int64_t fallback) {
    return part.kind == Kind::omitted ? fallback : to_integer(builder_, evaluate(part));
  };
  const std::int64_t begin = bound(subscript.parts[1], 0);
  if (subscript.kind == Kind::element) return element_of(sequence, begin);
  return range_of(sequence, begin, bound(subscript.parts[2], length_of(sequence)));
}

// Several loop variables advance together.
Item Interpreter::evaluate_comprehension(const Expression& comprehension) {
  const std::span<const Expression> loops(comprehension.parts.data(), comprehension.parts.size() - 2);
  std::vector<Item> arrays;
  for (const Expression& loop : loops) {
    if (frames_.back().names.contains(loop.label)) {
      fail(Fault::invalid_model, "the loop variable '{}' already has a value", loop.label);
    }
    arrays.push_back(evaluate(loop));
    if (arrays.back().elements().size() != arrays[0].elements().size()) {
      fail(Fault::invalid_model, "the arrays of a comprehension differ in length");
    }
  }
  std::vector<Item> yielded;
  for (std::size_t i = 0; i < arrays[0].elements().size(); ++i) {
    for (std::size_t loop = 0; loop < loops.size(); ++loop) {
      frames_.back().names.insert_or_assign(loops[loop].label, arrays[loop].elements()[i]);
    }
    if (holds(comprehension.parts[loops.size()])) yielded.push_back(evaluate(comprehension.parts.back()));
  }
  for (const Expression& loop : loops) frames_.back().names.erase(loop.label);
  return yielded;
}

}  // namespace jink::nnef
