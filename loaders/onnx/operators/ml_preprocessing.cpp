// The operators of the ai.onnx.ml domain that prepare features and look labels up.
#include <algorithm>

#include "loaders/onnx/operators/classifier.hpp"

namespace jink::onnx {
namespace {

// An attribute that lists numbers, as a constant of rank 1. Nothing if it is missing or empty.
std::optional<Operand> find_floats(Call& call, std::string_view name) {
  const auto values = call.get<Floats>(name, Floats{});
  if (values.empty()) return std::nullopt;
  return call.constant(Tensor::from_floats({std::ssize(values)}, values));
}

std::optional<Operand> find_integers(Call& call, std::string_view name) {
  const Ints values = call.integers(name, {});
  if (values.empty()) return std::nullopt;
  return call.constant(Tensor::from_ints({std::ssize(values)}, values));
}

// Equality, except that a NaN matches a NaN.
Operand matches(const Operand& a, const Operand& b) {
  const Operand same = equal(a, b);
  if (!is_float(a.type())) return same;
  const Operand a_is_nan = apply(Function::not_equal, a, a);
  return maximum(same, both(a_is_nan, apply(Function::not_equal, b, b)));
}

// In f32, unless narrowing would lose digits that a subtraction could expose.
Operand as_real(const Operand& x) { return x.type() == Type::f64 ? x : x.cast(Type::f32); }

Results scaler(Call& call) {
  Operand x = as_real(call.input(0));
  if (const std::optional<Operand> offset = find_floats(call, "offset")) x = x - offset->cast(x.type());
  if (const std::optional<Operand> scale = find_floats(call, "scale")) x = x * scale->cast(x.type());
  return declared(x.cast(Type::f32), Element::f32);
}

Results imputer(Call& call) {
  const Operand x = call.input(0);
  const std::optional<Operand> floats = find_floats(call, "imputed_value_floats");
  const std::optional<Operand> integers = find_integers(call, "imputed_value_int64s");
  const Tensor missing_float = Tensor::from_floats({}, {call.number("replaced_value_float", 0)});
  const Tensor missing_integer = Tensor::from_ints({}, Ints{call.integer("replaced_value_int64", 0)});
  if (floats.has_value() == integers.has_value()) invalid("it must list its imputed values, as floats or as integers");
  const Operand is_missing = matches(x, call.constant(floats ? missing_float : missing_integer).cast(x.type()));
  return select(is_missing, (floats ? *floats : *integers).cast(x.type()), x);
}

Results binarizer(Call& call) {
  const Operand x = call.input(0);
  return less(call.number("threshold", 0), is_float(x.type()) ? x : x.cast(Type::f64)).cast(x.type());
}

Results normalizer(Call& call) {
  using Norm = Operand (*)(const Operand&);
  const auto norm = call.choice<Norm>(
      "norm", {{"MAX", [](const Operand& x) { return x.reduce(Reduction::max, {-1}); }},
               {"L1", [](const Operand& x) { return apply(Function::abs, x).reduce(Reduction::sum, {-1}); }},
               {"L2", [](const Operand& x) { return apply(Function::sqrt, (x * x).reduce(Reduction::sum, {-1})); }}});
  const Operand x = as_real(call.input(0));
  const Operand size = norm(x);
  return declared((x / select(equal(size, 0), 1, size)).cast(Type::f32), Element::f32);
}

Results feature_vectorizer(Call& call) {
  const Ints widths = call.get<Ints>("inputdimensions");
  if (widths.size() != call.input_count()) invalid("inputdimensions must have an entry for each input");
  Operands parts;
  for (const std::int64_t width : widths) {
    const Operand given = call.input(parts.size()).cast(Type::f32);
    const Operand x = given.rank() == 1 ? given.unsqueeze({0}) : given;
    const std::int64_t features = x.count(1, x.rank());
    parts.push_back(x.reshape_axes(1, x.rank(), {features}).pad_axis(1, 0, checked_size(width, "a width") - features));
  }
  return concat(parts, 1);
}

Results array_feature_extractor(Call& call) {
  const Operand x = call.input(0);
  const Operand picked = call.checked_gather(x, call.input(1).reshape({call.input(1).count()}), -1);
  return x.rank() == 1 ? picked.unsqueeze({0}) : picked;
}

// For each element of x, the position of the last key that matches it, or -1.
Operand find_keys(const Operand& x, const Operand& keys) {
  const Operand found = matches(x.unsqueeze({-1}), keys);
  return select(found, iota(x.builder(), keys.count()), -1).reduce(Reduction::max, {-1}, false);
}

Results one_hot_encoder(Call& call) {
  if (!call.get<Names>("cats_strings", Names{}).empty()) unsupported("categories that are texts are not supported");
  const std::optional<Operand> categories = find_integers(call, "cats_int64s");
  if (!categories) invalid("it lists no categories");
  const Operand x = call.input(0).cast(Type::i64);
  if (call.flag("zeros", true)) return equal(x.unsqueeze({-1}), *categories).cast(Type::f32);
  // An unknown category must fail the run, as an index that is out of range does.
  const Operand position = find_keys(x, *categories);
  const Operand index = select(less(position, 0), static_cast<double>(categories->count()), position);
  return equal(call.checked_gather(*categories, index, 0).unsqueeze({-1}), *categories).cast(Type::f32);
}

std::optional<Item> find_texts(Call& call, std::string_view name) {
  const auto texts = call.get<Names>(name, Names{});
  if (texts.empty()) return std::nullopt;
  return Texts{.indices = iota(call.builder(), std::ssize(texts)), .texts = {texts.begin(), texts.end()}};
}

// The keys or the values of a LabelEncoder, from whichever of its four attributes lists them.
Item read_encoder_list(Call& call, std::string_view prefix) {
  const auto name = [&](std::string_view suffix) { return fmt::format("{}_{}", prefix, suffix); };
  if (const auto* weight = call.find<std::shared_ptr<Weight>>(name("tensor"))) return item_of(call.builder(), **weight);
  if (const std::optional<Operand> integers = find_integers(call, name("int64s"))) return *integers;
  if (const std::optional<Operand> floats = find_floats(call, name("floats"))) return *floats;
  if (const std::optional<Item> texts = find_texts(call, name("strings"))) return *texts;
  invalid("it lists no {}", prefix);
}

// What an input that is not among the keys becomes. It is of the same kind as the values.
Item read_encoder_default(Call& call, const Item& values) {
  const std::string text(call.get<std::string_view>("default_string", "_Unused"));
  const Tensor integer = Tensor::from_ints({1}, Ints{call.integer("default_int64", -1)});
  const Tensor real = Tensor::from_floats({1}, {call.number("default_float", -0.0F)});
  if (const auto* weight = call.find<std::shared_ptr<Weight>>("default_tensor"))
    return item_of(call.builder(), **weight);
  const auto* numbers = std::get_if<Operand>(&values);
  if (!numbers) return Texts{.indices = iota(call.builder(), 1), .texts = {text}};
  return call.constant(is_float(numbers->type()) ? real : integer).cast(numbers->type());
}

// As find_keys, for texts. Each text is looked up while cooking.
Operand find_text_keys(const Texts& x, const std::vector<std::string>& keys) {
  const Operand positions = tabulate(x.indices.builder(), Type::i64, {std::ssize(x.texts)}, [&](std::int64_t i) {
    const auto found = std::find(keys.rbegin(), keys.rend(), x.texts[static_cast<std::size_t>(i)]);
    return static_cast<double>(keys.rend() - found - 1);
  });
  return positions.gather(x.indices, 0);
}

std::int64_t length_of(const Item& list) {
  const auto* texts = std::get_if<Texts>(&list);
  return with_rank(texts ? texts->indices : as_tensor(list, "a list"), 1, "a list").count();
}

// Replaces each element of input 0 by the value beside its key. The default follows the values, at position -1.
Item encode(Call& call, const Item& keys, const Item& values) {
  const std::int64_t count = length_of(keys);
  if (length_of(values) != count) invalid("it has {} keys and {} values", count, length_of(values));
  const Item x = call.item(0);
  const auto* text_input = std::get_if<Texts>(&x);
  const auto* text_keys = std::get_if<Texts>(&keys);
  if ((text_input != nullptr) != (text_keys != nullptr)) invalid("its input and its keys differ in type");
  const Operand position = text_input ? find_text_keys(*text_input, text_keys->texts)
                                      : find_keys(call.input(0), std::get<Operand>(keys).cast(call.input(0).type()));
  const Item fallback = read_encoder_default(call, values);
  if (fallback.index() != values.index()) invalid("its values and its default differ in type");
  if (const auto* numbers = std::get_if<Operand>(&values)) {
    return concat({*numbers, std::get<Operand>(fallback).reshape({1})}, 0).gather(position, 0);
  }
  std::vector<std::string> texts = std::get<Texts>(values).texts;
  if (std::get<Texts>(fallback).texts.size() != 1) invalid("its default must be one text");
  texts.push_back(std::get<Texts>(fallback).texts[0]);
  return Texts{.indices = select(less(position, 0), static_cast<double>(count), position), .texts = std::move(texts)};
}

// From texts to the numbers beside them, or the other way.
Item encode_either_way(Call& call, const std::optional<Item>& texts, const std::optional<Operand>& numbers) {
  if (!texts || !numbers) invalid("it lists no categories");
  return std::holds_alternative<Texts>(call.item(0)) ? encode(call, *texts, *numbers) : encode(call, *numbers, *texts);
}

Results category_mapper(Call& call) {
  const std::optional<Item> texts = find_texts(call, "cats_strings");
  return encode_either_way(call, texts, find_integers(call, "cats_int64s"));
}

Results label_encoder(Call& call) {
  if (call.opset() < 2) {
    const std::optional<Item> texts = find_texts(call, "classes_strings");
    return encode_either_way(call, texts, iota(call.builder(), texts ? length_of(*texts) : 0));
  }
  const Item keys = read_encoder_list(call, "keys");
  return encode(call, keys, read_encoder_list(call, "values"));
}

Results zip_map(Call& call) {
  const Operand scores = call.input(0);
  const std::int64_t columns = scores.extent(-1);
  if (columns != class_count(call)) invalid("it has {} labels for {} scores", class_count(call), columns);
  return Item(ScoreMaps{.scores = scores, .labels = class_names(call)});
}

constexpr Operator ml_preprocessing_table[] = {
    {"ArrayFeatureExtractor", 1, array_feature_extractor, "", ml},
    {"Binarizer", 1, binarizer, "", ml},
    {"CategoryMapper", 1, category_mapper, "", ml},
    {"FeatureVectorizer", 1, feature_vectorizer, "", ml},
    {"Imputer", 1, imputer, "", ml},
    {"LabelEncoder", 1, label_encoder, "", ml},
    {"Normalizer", 1, normalizer, "`MAX` divides by the largest value, not the largest size, as in ONNX Runtime.", ml},
    {"OneHotEncoder", 1, one_hot_encoder, "Of numbers. Unless `zeros` is set, an unknown category fails the run.", ml},
    {"Scaler", 1, scaler, "", ml},
    {"ZipMap", 1, zip_map, "Gives its tensor of scores. The labels of the columns are in the metadata.", ml},
};

}  // namespace

Family ml_preprocessing_operators() { return ml_preprocessing_table; }

}  // namespace jink::onnx
