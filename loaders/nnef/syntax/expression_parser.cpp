#include "loaders/nnef/syntax/expression_parser.hpp"

#include <utility>

namespace jink::nnef {
namespace {

using graph::Fault;
using Kind = Expression::Kind;

constexpr int power_precedence = 6;

// Zero for a token that is no binary operator.
int precedence_of(const Token& token) {
  if (token.kind != Token::Kind::symbol) return token.is("in") ? 1 : 0;
  switch (token.text[0]) {
    case '&':
    case '|': return 2;
    case '<':
    case '>': return 3;
    case '=':
    case '!': return token.text.size() == 2 ? 3 : 0;
    case '+':
    case '-': return token.text.size() == 1 ? 4 : 0;
    case '*':
    case '/': return 5;
    case '^': return power_precedence;
    default: return 0;
  }
}

Generic type_named(const Token& token) {
  if (token.is("?")) return Generic::inherited;
  if (token.is("scalar")) return Generic::scalar;
  if (token.is("integer")) return Generic::integer;
  if (token.is("logical")) return Generic::logical;
  return token.is("string") ? Generic::string : Generic::none;
}

bool name_then(Lexer ahead, std::string_view spelling) { return ahead.take().is_name() && ahead.token().is(spelling); }

}  // namespace

ExpressionParser::ExpressionParser(const Text& text, const graph::Limits& limits)
    : text_(text), limits_(limits), lexer_(text) {}

bool ExpressionParser::accept(std::string_view spelling) {
  if (!token().is(spelling)) return false;
  lexer_.take();
  return true;
}

void ExpressionParser::expect(std::string_view spelling) {
  if (!accept(spelling)) fail_expecting(fmt::format("'{}'", spelling));
}

std::string_view ExpressionParser::expect_name(std::string_view what) {
  if (!token().is_name()) fail_expecting(what);
  count_expression();
  return lexer_.take().text;
}

void ExpressionParser::fail_expecting(std::string_view what) const {
  constexpr std::size_t shown = 60;
  const std::string found = token().kind == Token::Kind::end      ? "the end of the file"
                            : token().kind == Token::Kind::string ? "a string"
                                                                  : fmt::format("'{}'", token().text.substr(0, shown));
  text_.fail_at(token().text, Fault::invalid_model, fmt::format("expected {}, found {}", what, found));
}

void ExpressionParser::require_depth(std::int64_t depth) const {
  if (depth <= limits_.nesting) return;
  text_.fail_at(token().text, graph::Limit::nesting,
                fmt::format("nested deeper than the limit of {}", limits_.nesting));
}

void ExpressionParser::count_expression() {
  if (++expression_count_ / expressions_per_node <= limits_.nodes) return;
  text_.fail_at(token().text, graph::Limit::nodes,
                fmt::format("more expressions than the limit of {} nodes allows", limits_.nodes));
}

Generic ExpressionParser::read_type_name() {
  const Generic type = type_named(token());
  if (type == Generic::none) fail_expecting("a type");
  lexer_.take();
  return type;
}

Expression ExpressionParser::make(Kind kind, std::string_view text) {
  count_expression();
  return {.kind = kind, .text = text};
}

Expression ExpressionParser::wrap(Kind kind, std::string_view text, Expression first) {
  Expression outer = make(kind, text);
  outer.parts.push_back(std::move(first));
  return outer;
}

Expression ExpressionParser::read_conditional(std::int64_t depth) {
  Expression value = read_chain(1, depth);
  if (!token().is("if")) return value;
  Expression conditional = wrap(Kind::conditional, lexer_.take().text, std::move(value));
  conditional.parts.push_back(read_chain(1, depth + 1));
  expect("else");
  conditional.parts.push_back(read_conditional(depth + 1));
  return conditional;
}

// A run of operators of one precedence is one flat expression, so that a long sum is not a deep tree.
Expression ExpressionParser::read_chain(int lowest_precedence, std::int64_t depth) {
  Expression left = read_unary(depth);
  for (int precedence = 0; (precedence = precedence_of(token())) >= lowest_precedence;) {
    left = wrap(Kind::chain, token().text, std::move(left));
    while (precedence_of(token()) == precedence) {
      const std::string_view spelling = lexer_.take().text;
      left.parts.push_back(read_chain(precedence + 1, depth + 1));
      left.parts.back().label = spelling;
    }
  }
  return left;
}

Expression ExpressionParser::read_unary(std::int64_t depth) {
  require_depth(depth);
  if (token().is("-") || token().is("+") || token().is("!")) {
    const std::string_view sign = lexer_.take().text;
    if (sign == "-" && token().kind == Token::Kind::number && token().text.data() == sign.data() + 1) {
      return make(Kind::number, {sign.data(), lexer_.take().text.size() + 1});
    }
    return wrap(Kind::unary, sign, read_chain(power_precedence, depth + 1));
  }
  Expression value = read_primary(depth);
  while (token().is("[")) value = read_subscript(std::move(value), ++depth);
  return value;
}

Expression ExpressionParser::read_subscript(Expression sequence, std::int64_t depth) {
  require_depth(depth);
  Expression subscript = wrap(Kind::element, lexer_.take().text, std::move(sequence));
  subscript.parts.push_back(token().is(":") ? Expression{} : read_conditional(depth));
  if (accept(":")) {
    subscript.kind = Kind::range;
    subscript.parts.push_back(token().is("]") ? Expression{} : read_conditional(depth));
  }
  expect("]");
  return subscript;
}

Expression ExpressionParser::read_primary(std::int64_t depth) {
  if (token().kind == Token::Kind::number) return make(Kind::number, lexer_.take().text);
  if (token().kind == Token::Kind::string) return make(Kind::string, lexer_.take().text);
  if (token().is("true") || token().is("false")) return make(Kind::logical, lexer_.take().text);
  if (token().is_name()) return read_named(depth + 1);
  if (token().is("(")) return read_parenthesized(depth + 1);
  if (token().is("[")) return read_bracketed(depth + 1);
  fail_expecting("an expression");
}

Expression ExpressionParser::read_parenthesized(std::int64_t depth) {
  Expression tuple = make(Kind::tuple, lexer_.take().text);
  if (token().is(")")) fail_expecting("an expression");
  read_list(")", [&] { tuple.parts.push_back(read_conditional(depth)); });
  if (tuple.parts.size() == 1) return std::move(tuple.parts[0]);
  return tuple;
}

Expression ExpressionParser::read_bracketed(std::int64_t depth) {
  Expression array = make(Kind::array, lexer_.take().text);
  if (token().is("for")) {
    Lexer ahead = lexer_;
    ahead.take();
    if (name_then(ahead, "in")) return read_comprehension(depth);
  }
  read_list("]", [&] { array.parts.push_back(read_conditional(depth)); });
  return array;
}

Expression ExpressionParser::read_comprehension(std::int64_t depth) {
  Expression comprehension = make(Kind::comprehension, lexer_.take().text);
  do {
    const std::string_view variable = expect_name("a loop variable");
    expect("in");
    comprehension.parts.push_back(read_chain(1, depth));
    comprehension.parts.back().label = variable;
  } while (accept(","));
  comprehension.parts.push_back(accept("if") ? read_conditional(depth) : Expression{});
  expect("yield");
  comprehension.parts.push_back(read_conditional(depth));
  expect("]");
  return comprehension;
}

bool ExpressionParser::generic_follows() const {
  if (!token().is("<")) return false;
  Lexer ahead = lexer_;
  ahead.take();
  return type_named(ahead.take()) != Generic::none && ahead.token().is(">");
}

Expression ExpressionParser::read_named(std::int64_t depth) {
  Expression named = make(Kind::identifier, lexer_.take().text);
  if (generic_follows()) {
    expect("<");
    named.generic = read_type_name();
    expect(">");
  } else if (!token().is("(")) {
    return named;
  }
  named.kind = Kind::invocation;
  expect("(");
  read_list(")", [&] { named.parts.push_back(read_argument(depth)); });
  return named;
}

Expression ExpressionParser::read_argument(std::int64_t depth) {
  if (!token().is_name() || !name_then(lexer_, "=")) return read_conditional(depth);
  const std::string_view name = lexer_.take().text;
  expect("=");
  Expression argument = read_conditional(depth);
  argument.label = name;
  return argument;
}

}  // namespace jink::nnef
