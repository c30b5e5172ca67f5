// From a file's bytes to a Source, and from that to builder calls.
#include "loaders/nnef/nnef.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "engine/cook/files/gzip.hpp"
#include "loaders/nnef/files/archive.hpp"
#include "loaders/nnef/files/path.hpp"
#include "loaders/nnef/signature.hpp"
#include "loaders/nnef/syntax/lexer.hpp"
#include "loaders/nnef/syntax/parser.hpp"

namespace jink::nnef {
namespace {

// cervo's wrapper: this magic, three zeros, a byte for the kind of model, and then the model.
constexpr std::string_view cervo_magic = "CRVO";
constexpr std::size_t cervo_header_size = 8;
enum class CervoKind : std::uint8_t { onnx = 1, nnef = 2 };

bool is_cervo(std::span<const std::byte> bytes) {
  return std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()).starts_with(cervo_magic);
}

std::optional<cook::Bytes> unwrap_cervo(const cook::Bytes& file, CervoKind kind) {
  if (!is_cervo(file.data) || file.data.size() < cervo_header_size) return std::nullopt;
  if (file.data[cervo_header_size - 1] != static_cast<std::byte>(kind)) return std::nullopt;
  return cook::Bytes{file.owner, file.data.subspan(cervo_header_size)};
}

Model parse_model(const cook::Bytes& graph, const cook::Resolver& resolver, const graph::Limits& limits) {
  Model model{Text(graph_file, graph)};
  model.document = parse_document(model.graph_text, limits);
  if (const std::optional<cook::Bytes> file = resolver ? resolver(quantization_file) : std::nullopt) {
    model.quantization_text = Text(quantization_file, *file);
    model.quantizations = parse_quantizations(model.quantization_text, limits);
  }
  return model;
}

class Source final : public cook::Source {
 public:
  Source(const cook::Bytes& graph, const cook::Resolver& resolver, const graph::Limits& limits)
      : model_(parse_model(graph, resolver, limits)),
        variables_(resolver, limits),
        signature_(read_signature(model_, variables_, limits)) {}

  std::vector<cook::DeclaredInput> inputs() const override {
    std::vector<cook::DeclaredInput> declared;
    for (const Input& input : signature_.inputs) declared.push_back(input.declared);
    return declared;
  }

  cook::Metadata metadata() const override { return read_metadata(model_.document); }
  std::size_t node_count() const override { return model_.document.body.size(); }
  cook::StateNames states() const override { return states_; }

  std::vector<graph::Port> import(Builder& builder, const Values& inputs,
                                  std::span<const std::string> outputs) override {
    const std::vector<std::string_view> names =
        outputs.empty() ? signature_.outputs : std::vector<std::string_view>(outputs.begin(), outputs.end());
    Interpreter interpreter(model_, variables_, builder);
    interpreter.carried_state().is_pulsed = is_pulsed(model_.document);
    for (std::size_t i = 0; i < signature_.inputs.size(); ++i)
      bind(interpreter, builder, signature_.inputs[i], inputs[i]);
    for (const Assignment* assignment : needed_for(names)) interpreter.execute(*assignment);

    std::vector<graph::Port> ports;
    for (const std::string_view name : names) {
      const Item* item = interpreter.find(name);
      if (!item) {
        fail(outputs.empty() ? Fault::invalid_model : Fault::bad_option, "the model has no tensor '{}'", name);
      }
      builder.set_name(std::string(name));
      ports.push_back({std::string(name), as_stored(builder, *item)});
    }
    const CarriedState& carried = interpreter.carried_state();
    ports.insert(ports.end(), carried.outputs().begin(), carried.outputs().end());
    states_ = carried.pairs();
    for (const Input& input : signature_.inputs) {
      if (std::ranges::count(names, input.update) > 0) states_.emplace_back(input.update, input.declared.name);
    }
    return ports;
  }

 private:
  static void bind(Interpreter& interpreter, Builder& builder, const Input& input, Value value) {
    const std::vector<cook::Dimension>& dimensions = *input.declared.shape;
    const Shape& shape = builder.shape(value);
    for (std::size_t axis = 0; axis < std::min(dimensions.size(), shape.size()); ++axis) {
      if (!dimensions[axis].name.empty()) interpreter.define_symbol(dimensions[axis].name, shape[axis]);
    }
    builder.set_name(input.declared.name);
    if (!input.update.empty()) {
      const Operand initial(builder, to_tensor(builder, interpreter.evaluate(input.declaration->value)));
      value = interpreter.carried_state().resume_variable(input.declared.name, {builder, value}, initial);
    }
    const bool converts = input.datum_type.type == Type::f16 || input.datum_type.quantization;
    interpreter.define(input.declaration->target.text,
                       converts ? cast_to(builder, value, input.datum_type) : TensorItem{value});
  }

  static Value as_stored(Builder& builder, const Item& item) {
    const auto* tensor = item.find<TensorItem>();
    if (!tensor) return to_tensor(builder, item);
    if (tensor->quantized) return tensor->quantized->codes;
    return tensor->half ? builder.cast(tensor->value, Type::f16) : tensor->value;
  }

  // In their order, and without the inputs' declarations. tract may assign a name more than once.
  std::vector<const Assignment*> needed_for(std::span<const std::string_view> names) const {
    std::unordered_set<std::string_view> wanted(names.begin(), names.end());
    std::unordered_set<const Assignment*> declarations;
    for (const Input& input : signature_.inputs) declarations.insert(input.declaration);
    std::vector<const Assignment*> needed;
    for (auto assignment = model_.document.body.rbegin(); assignment != model_.document.body.rend(); ++assignment) {
      bool defines_wanted = false;
      for_each_identifier(assignment->target, [&](std::string_view name) { defines_wanted |= wanted.erase(name) > 0; });
      if (!defines_wanted || declarations.contains(&*assignment)) continue;
      for_each_identifier(assignment->value, [&](std::string_view name) { wanted.insert(name); });
      needed.push_back(&*assignment);
    }
    std::ranges::reverse(needed);
    return needed;
  }

  Model model_;
  Variables variables_;
  Signature signature_;
  cook::StateNames states_;
};

}  // namespace

bool recognize(std::span<const std::byte> bytes) {
  if (is_cervo(bytes) || cook::is_gzip(bytes) || cook::is_tar(bytes)) return true;
  const std::string_view start = skip_blanks(Text("the file", {nullptr, bytes}).characters());
  return std::ranges::any_of(std::array{"version", "extension", "fragment", "graph"},
                             [&](const char* keyword) { return start.starts_with(keyword); });
}

std::optional<cook::Bytes> unwrap_onnx(const cook::Bytes& file) { return unwrap_cervo(file, CervoKind::onnx); }

std::unique_ptr<cook::Source> open(const cook::Bytes& file, const cook::Resolver& resolver,
                                   const graph::Limits& limits) {
  cook::Bytes bytes = unwrap_cervo(file, CervoKind::nnef).value_or(file);
  if (is_cervo(bytes.data)) fail(Fault::invalid_model, "the .crvo file holds neither ONNX nor NNEF");
  if (cook::is_gzip(bytes.data)) {
    bytes = cook::gunzip(bytes.data, limits);
    if (!cook::is_tar(bytes.data)) fail(Fault::invalid_model, "the gzip stream holds no tar archive");
  }
  if (!cook::is_tar(bytes.data)) return std::make_unique<Source>(bytes, resolver, limits);
  const cook::Resolver archive = open_tar(bytes, limits);
  return std::make_unique<Source>(archive(graph_file).value_or(cook::Bytes{}), archive, limits);
}

}  // namespace jink::nnef
