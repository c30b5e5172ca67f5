// Names, assignments and invocations.
#include "loaders/nnef/interpreter/interpreter.hpp"

#include <algorithm>
#include <utility>

#include "loaders/nnef/interpreter/attributes.hpp"
#include "loaders/nnef/operations/operation.hpp"
#include "loaders/nnef/syntax/expression_parser.hpp"

namespace jink::nnef {
namespace {

using Kind = Expression::Kind;

// Names the positional arguments. With `lenient`, one that no parameter takes is left for nobody to read.
void name_arguments(Arguments& arguments, std::span<const std::string_view> parameters, bool lenient) {
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    const auto position = static_cast<std::size_t>(argument - arguments.begin());
    if (argument->name.empty()) {
      if (position >= parameters.size()) fail(Fault::invalid_model, "it takes only {} arguments", parameters.size());
      argument->name = parameters[position];
    } else if (!lenient && std::ranges::find(parameters, argument->name) == parameters.end()) {
      fail(Fault::invalid_model, "it has no parameter '{}'", argument->name);
    }
    if (std::ranges::find(arguments.begin(), argument, argument->name, &Argument::name) != argument) {
      fail(Fault::invalid_model, "the argument '{}' is given twice", argument->name);
    }
  }
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(' ')));
    text.remove_prefix(std::min(words.back().size() + 1, text.size()));
  }
  return words;
}

bool holds_half(const Item& item) {
  if (const auto* tensor = item.find<TensorItem>()) return tensor->half;
  return item.is_sequence() && std::ranges::any_of(item.elements(), holds_half);
}

Item marked_half(const Builder& builder, const Item& item) {
  if (const auto* tensor = item.find<TensorItem>()) {
    return TensorItem{tensor->value, builder.type(tensor->value) == Type::f32, tensor->quantized};
  }
  if (!item.is_sequence()) return item;
  std::vector<Item> marked;
  for (const Item& element : item.elements()) marked.push_back(marked_half(builder, element));
  return marked;
}

std::string_view first_name(const Expression& target) {
  return target.parts.empty() ? target.text : first_name(target.parts[0]);
}

// A stream never ends, and these arguments mention its length, which is a symbol that no input has.
bool is_about_a_streams_end(const Expression& invocation, const Expression& argument) {
  return invocation.text.starts_with("tract_pulse_") &&
         (argument.label == "end" || argument.label == "end_input" || argument.label == "after");
}

}  // namespace

// A file may cost work in proportion to its own size, and what its fragments expand to is bounded on top of that.
Interpreter::Interpreter(const Model& model, Variables& variables, Builder& builder)
    : model_(model),
      variables_(variables),
      builder_(builder),
      work_left_(std::min(builder.limits().nodes, std::int64_t{1} << 40) * expressions_per_node +
                 2 * std::ssize(model.graph_text.characters()) + 2 * std::ssize(model.quantization_text.characters())) {
}

void Interpreter::spend(std::int64_t work) {
  if (work > work_left_) {
    fail(graph::Limit::nodes, "fragments and arrays expand to more than the limit of {} nodes allows",
         builder_.limits().nodes);
  }
  work_left_ -= work;
}

void Interpreter::define_symbol(std::string_view name, const Extent& extent) {
  const Extent known = *symbols_.emplace(name, Item(extent)).first->second.extent();
  if (never_equal(known, extent)) {
    fail(Fault::bad_option, "the inputs give the symbol '{}' both {} and {}", name, known, extent);
  }
  builder_.require_equal(known, extent, fmt::format("both are the symbol '{}'", name));
}

const Item* Interpreter::find(std::string_view name) const {
  if (const auto found = frames_.back().names.find(name); found != frames_.back().names.end()) return &found->second;
  const auto symbol = symbols_.find(name);
  return symbol == symbols_.end() ? nullptr : &symbol->second;
}

void Interpreter::define(std::string_view name, Item item) {
  if (!inside_fragment()) {
    const auto entry = model_.quantizations.find(name);
    if (entry != model_.quantizations.end()) item = quantize(entry->second, std::move(item));
  }
  frames_.back().names.insert_or_assign(name, std::move(item));
}

Item Interpreter::quantize(const Expression& entry, Item item) {
  try {
    Arguments arguments = evaluate_arguments(entry);
    arguments.insert(arguments.begin(), {"", std::move(item)});
    if (const Operation* listed = find_listed_quantization(entry.text)) return run(*listed, std::move(arguments));
    if (!kernels::is_float(builder_.type(to_tensor(builder_, arguments[0].item)))) {
      fail(Fault::unsupported, "cannot decode integers that are stored this way");
    }
    return invoke(entry.text, std::move(arguments), Generic::none, false);
  } catch (const graph::Error& error) {
    throw error.within(fmt::format("{}: {}", model_.quantization_text.place_of(entry.text), entry.text));
  }
}

void Interpreter::assign(const Expression& target, const Item& item) {
  if (target.kind == Kind::identifier) {
    define(target.text, item);
    return;
  }
  const std::span<const Item> results = item.is_sequence() ? item.elements() : std::span(&item, 1);
  if (results.size() != target.parts.size()) {
    fail(Fault::invalid_model, "cannot assign {} results to {} names", results.size(), target.parts.size());
  }
  for (std::size_t i = 0; i < results.size(); ++i) assign(target.parts[i], results[i]);
}

void Interpreter::execute(const Assignment& assignment) {
  const std::string_view name = first_name(assignment.target);
  builder_.set_name(std::string(name));
  try {
    const bool stores = assignment.value.kind == Kind::invocation && model_.quantizations.contains(name);
    assign(assignment.target, stores ? evaluate_invocation(assignment.value, true) : evaluate(assignment.value));
  } catch (const graph::Error& error) {
    throw error.at_node(name).within(fmt::format("{}: '{}'", model_.graph_text.place_of(assignment.value.text), name));
  }
}

Arguments Interpreter::evaluate_arguments(const Expression& invocation) {
  const auto count = std::ssize(invocation.parts);
  spend(count * count / 16);  // For matching them to parameters.
  Arguments arguments;
  arguments.reserve(invocation.parts.size());
  for (const Expression& part : invocation.parts) {
    if (!is_about_a_streams_end(invocation, part)) arguments.push_back({part.label, evaluate(part)});
  }
  return arguments;
}

Item Interpreter::evaluate_invocation(const Expression& invocation, bool result_is_quantized) {
  const Generic generic = invocation.generic == Generic::inherited ? frames_.back().generic : invocation.generic;
  Arguments arguments = evaluate_arguments(invocation);
  try {
    return invoke(invocation.text, std::move(arguments), generic, result_is_quantized);
  } catch (const graph::Error& error) {
    // Only the outermost and the innermost are named, or a recursive fragment would fill the screen.
    if (inside_fragment() && model_.document.fragments.contains(invocation.text)) throw;
    throw error.within(invocation.text);
  }
}

// The document's own definition of a name comes before the standard one.
Item Interpreter::invoke(std::string_view name, Arguments arguments, Generic generic, bool result_is_quantized) {
  const auto fragment = model_.document.fragments.find(name);
  const bool declared = fragment != model_.document.fragments.end();
  if (declared && !fragment->second.body.empty()) {
    std::vector<Item> results = expand(fragment->second, std::move(arguments), generic);
    return results.size() == 1 ? results[0] : Item(std::move(results));
  }
  if (const Operation* operation = find_operation(name)) {
    return run(*operation, std::move(arguments), generic, result_is_quantized);
  }
  if (arguments.size() == 1) {
    if (std::optional<Item> result = apply_builtin(builder_, name, arguments[0].item)) return *std::move(result);
  }
  fail(Fault::unsupported, "Jink does not have the operation '{}'{}", name,
       declared ? ", which is declared without a body" : "");
}

Item Interpreter::run(const Operation& operation, Arguments arguments, Generic generic, bool result_is_quantized) {
  // tract ignores stray arguments, and files rely on it. But a new one on an operation of its own may mean something.
  const bool lenient = model_.document.tract_dialect && !operation.name.starts_with("tract_");
  name_arguments(arguments, split_words(operation.parameters), lenient);
  const bool half = !operation.sets_type && std::ranges::any_of(arguments, holds_half, &Argument::item);
  Call call{builder_, *this, std::move(arguments), generic, result_is_quantized};
  const Item result = operation.run(call);
  return half ? marked_half(builder_, result) : result;
}

std::vector<Item> Interpreter::expand(const Fragment& fragment, Arguments arguments, Generic generic) {
  if (std::ssize(frames_) > builder_.limits().nesting) {
    fail(graph::Limit::nesting, "fragments are recursive, or nested deeper than the limit of {}",
         builder_.limits().nesting);
  }
  const auto count = std::ssize(fragment.parameters);
  spend(count * count / 16 + count + std::ssize(fragment.results) + 1);
  std::vector<std::string_view> names;
  for (const Parameter& parameter : fragment.parameters) names.push_back(parameter.name);
  name_arguments(arguments, names, model_.document.tract_dialect);

  frames_.push_back({{}, generic == Generic::none ? fragment.generic : generic});
  for (const Parameter& parameter : fragment.parameters) {
    const auto given = std::ranges::find(arguments, parameter.name, &Argument::name);
    if (given != arguments.end()) {
      define(parameter.name, std::move(given->item));
    } else if (parameter.fallback) {
      define(parameter.name, evaluate(*parameter.fallback));
    } else {
      fail(Fault::invalid_model, "the argument '{}' is missing", parameter.name);
    }
  }
  for (const Assignment& assignment : fragment.body) assign(assignment.target, evaluate(assignment.value));
  std::vector<Item> results;
  for (const std::string_view name : fragment.results) results.push_back(look_up(name));
  frames_.pop_back();
  return results;
}

}  // namespace jink::nnef
