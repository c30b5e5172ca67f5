#include "loaders/nnef/signature.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "loaders/nnef/syntax/lexer.hpp"

namespace jink::nnef {
namespace {

using Kind = Expression::Kind;

bool invokes(const Assignment& assignment, std::string_view operation) {
  return assignment.target.kind == Kind::identifier && assignment.value.kind == Kind::invocation &&
         assignment.value.text == operation;
}

const Expression* find_argument(const Expression& invocation, std::string_view name, std::size_t position) {
  const auto named = std::ranges::find(invocation.parts, name, &Expression::label);
  if (named != invocation.parts.end()) return &*named;
  const bool positional = position < invocation.parts.size() && invocation.parts[position].label.empty();
  return positional ? &invocation.parts[position] : nullptr;
}

// Evaluates declarations in a graph of its own, which is then thrown away.
class InputReader {
 public:
  InputReader(const Model& model, Variables& variables, const graph::Limits& limits)
      : model_(model), builder_(limits), interpreter_(model, variables, builder_) {}

  Input read(const Assignment& declaration) {
    const std::string_view name = declaration.target.text;
    try {
      Input input{
          &declaration, {std::string(name), Type::f32, read_shape(declaration.value)}, read_type(declaration.value)};
      input.declared.type = stored_type_of(input);
      return input;
    } catch (const graph::Error& error) {
      throw error.within(fmt::format("{}: '{}'", model_.graph_text.place_of(declaration.value.text), name));
    }
  }

 private:
  static bool is_symbolic(const Expression& expression) {
    bool symbolic = false;
    for_each_identifier(expression, [&](std::string_view) { symbolic = true; });
    return symbolic;
  }

  std::vector<cook::Dimension> read_shape(const Expression& declaration) {
    const Expression* shape = find_argument(declaration, "shape", 0);
    if (!shape) fail(Fault::invalid_model, "the argument 'shape' is missing");
    std::vector<cook::Dimension> dimensions;
    const auto add_extent = [&](const Item& item) {
      dimensions.push_back({to_integer(builder_, item)});
      if (dimensions.back().extent < 0) fail(Fault::invalid_model, "an extent cannot be negative");
    };
    if (shape->kind != Kind::array) {
      const Item extents = interpreter_.evaluate(*shape);
      std::ranges::for_each(extents.elements(), add_extent);
      return dimensions;
    }
    for (const Expression& part : shape->parts) {
      if (is_symbolic(part)) {
        dimensions.push_back({-1, part.kind == Kind::identifier ? std::string(part.text) : ""});
      } else {
        add_extent(interpreter_.evaluate(part));
      }
    }
    return dimensions;
  }

  DatumType read_type(const Expression& declaration) {
    const Expression* name = declaration.text == "variable" ? nullptr : find_argument(declaration, "datum_type", 1);
    return name ? parse_datum_type(to_text(interpreter_.evaluate(*name))) : DatumType{type_of(declaration.generic)};
  }

  // Where graph.quant turns the input into codes, the caller passes those.
  Type stored_type_of(const Input& input) {
    const std::string_view name = input.declaration->target.text;
    if (!model_.quantizations.contains(name)) return input.datum_type.type;
    Shape shape;
    for (const cook::Dimension& each : *input.declared.shape) shape.push_back(each.extent < 0 ? 1 : each.extent);
    interpreter_.define(name, builder_.input(input.declared.name, Type::f32, shape));
    const auto* tensor = interpreter_.find(name)->find<TensorItem>();
    return tensor && tensor->quantized ? builder_.type(tensor->quantized->codes) : input.datum_type.type;
  }

  const Model& model_;
  Builder builder_;
  Interpreter interpreter_;
};

std::optional<std::string> text_of_property(const Expression& value) {
  if (value.kind == Kind::invocation && !value.parts.empty()) return text_of_property(value.parts[0]);  // A cast.
  if (value.kind == Kind::array) {
    std::string list;
    for (const Expression& part : value.parts) {
      const std::optional<std::string> text = text_of_property(part);
      if (!text) return std::nullopt;
      list += (&part == &value.parts.front() ? "" : ",") + *text;
    }
    return list;
  }
  const bool plain = value.kind == Kind::string || value.kind == Kind::number || value.kind == Kind::logical;
  return plain ? std::optional(unescape(value.text)) : std::nullopt;
}

// Each is a pair of a key and a value.
std::span<const Expression> properties_of(const Document& document) {
  const auto fragment = document.fragments.find(tract_properties);
  if (fragment == document.fragments.end() || fragment->second.body.empty()) return {};
  return fragment->second.body.back().value.parts;
}

}  // namespace

Signature read_signature(const Model& model, Variables& variables, const graph::Limits& limits) {
  const Document& document = model.document;
  std::unordered_map<std::string_view, const Assignment*> externals, variable_declarations;
  for (const Assignment& assignment : document.body) {
    const std::string_view name = assignment.target.text;
    if (invokes(assignment, "external") || invokes(assignment, "tract_core_external")) externals[name] = &assignment;
    if (invokes(assignment, "variable")) variable_declarations[name] = &assignment;
  }

  InputReader reader(model, variables, limits);
  Signature signature{{}, document.outputs};
  for (const std::string_view name : document.inputs) {
    if (!externals.contains(name)) model.graph_text.fail_at(name, Fault::invalid_model, "no 'external' has this name");
    signature.inputs.push_back(reader.read(*externals.at(name)));
  }

  std::unordered_set<std::string_view> outputs(document.outputs.begin(), document.outputs.end());
  for (const Assignment& assignment : document.body) {
    if (!invokes(assignment, "update")) continue;
    const Expression* variable = find_argument(assignment.value, "variable", 0);
    const auto declaration = variable_declarations.extract(variable ? variable->text : "");
    if (!declaration) {
      model.graph_text.fail_at(assignment.value.text, Fault::invalid_model, "only a variable can be updated, and once");
    }
    signature.inputs.push_back(reader.read(*declaration.mapped()));
    signature.inputs.back().update = assignment.target.text;
    if (outputs.insert(assignment.target.text).second) signature.outputs.push_back(assignment.target.text);
  }
  return signature;
}

cook::Metadata read_metadata(const Document& document) {
  cook::Metadata metadata;
  for (const Expression& property : properties_of(document)) {
    if (property.parts.size() != 2) continue;
    const std::optional<std::string> key = text_of_property(property.parts[0]);
    const std::optional<std::string> value = text_of_property(property.parts[1]);
    if (key && value) metadata.emplace_back(*key, *value);
  }
  return metadata;
}

bool is_pulsed(const Document& document) {
  return std::ranges::any_of(properties_of(document), [](const Expression& property) {
    return !property.parts.empty() && text_of_property(property.parts[0]) == "pulse.delay";
  });
}

}  // namespace jink::nnef
