#include "bindings/godot/src/editor/recipe.hpp"

#include <algorithm>
#include <charconv>

namespace jink::godot {
namespace {

constexpr std::string_view list_options[] = {"shape", "dim", "stream", "freeze", "output", "state", "noise"};
constexpr std::string_view single_options[] = {"bound",       "weights",     "precision", "max_error",
                                               "conventions", "strip_names", "winograd",  "keep_state"};

// In the order of jink_weights and jink_precision.
constexpr std::string_view weights_names[] = {"f32", "f16", "int8", "int4"};
constexpr std::string_view precision_names[] = {"f32", "int16", "int8", "auto"};

bool is_among(std::string_view name, std::span<const std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::pair<std::string_view, std::string_view> split_assignment(std::string_view entry, const char* example) {
  const std::size_t sign = entry.rfind('=');
  if (sign == std::string_view::npos) fail("expected ", example, ", not '", entry, "'");
  return {trim(entry.substr(0, sign)), trim(entry.substr(sign + 1))};
}

std::int64_t parse_size(std::string_view text) {
  text = trim(text);
  std::int32_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error != std::errc() || end != text.data() + text.size() || size < 0) fail("expected a size, not '", text, "'");
  return size;
}

std::ptrdiff_t parse_choice(const Variant& value, std::span<const std::string_view, 4> names) {
  const auto found = std::ranges::find(names, value.to_text());
  if (found == names.end()) {
    fail("expected ", names[0], ", ", names[1], ", ", names[2], " or ", names[3], ", not '", value.to_text(), "'");
  }
  return found - names.begin();
}

}  // namespace

bool Recipe::has_option(std::string_view name) {
  return is_among(name, list_options) || is_among(name, single_options);
}

Recipe::Recipe(const Dictionary& settings) {
  for (const Variant& key : elements_of(settings.call("keys"))) {
    const std::string name = key.to_text();
    if (!has_option(name)) fail("there is no option '", name, "'");
    try {
      apply(name, settings.at(key));
    } catch (const std::exception& failure) {
      fail("option '", name, "': ", failure.what());
    }
  }
}

void Recipe::apply(const std::string& name, const Variant& value) {
  if (name == "bound") plain_.bound = value.to_int();
  if (name == "weights") plain_.weights = static_cast<jink_weights>(parse_choice(value, weights_names));
  if (name == "precision") plain_.precision = static_cast<jink_precision>(parse_choice(value, precision_names));
  if (name == "max_error") plain_.max_error = value.to_float();
  if (name == "keep_state") plain_.keep_state = value.to_bool();
  if (name == "conventions") plain_.skip_conventions = !value.to_bool();
  if (name == "strip_names") plain_.strip_names = value.to_bool();
  if (name == "winograd") plain_.skip_winograd = !value.to_bool();
  if (!is_among(name, list_options)) return;

  // A lone String is a list of one. The dock adds entries as blank lines.
  const bool is_text = value.type() == GDEXTENSION_VARIANT_TYPE_STRING;
  for (const Variant& element : is_text ? std::vector{value} : elements_of(value)) {
    if (const std::string entry = element.to_text(); !trim(entry).empty()) add_entry(name, trim(entry));
  }
}

void Recipe::add_entry(const std::string& name, std::string_view entry) {
  if (name == "shape") add_shape(entry);
  if (name == "dim") dims_.push_back(parse_dim(entry));
  if (name == "output") outputs_.push_back(keep(entry));
  if (name == "noise") noise_.push_back(keep(entry));
  if (name == "stream") {
    if (stream_.name) fail("only one dimension can be streamed");
    stream_ = parse_dim(entry);
  }
  if (name == "freeze") {
    const auto [input, numbers] = split_assignment(entry, "INPUT=VALUE");
    frozen_.push_back({.input = keep(input), .text = keep(numbers)});
  }
  if (name == "state") {
    const auto [output, input] = split_assignment(entry, "OUTPUT=INPUT");
    states_.push_back({.output = keep(output), .input = keep(input)});
  }
}

void Recipe::add_shape(std::string_view entry) {
  const auto [name, sizes] = split_assignment(entry, "INPUT=N,576");
  const char* input = keep(name);
  std::vector<std::int64_t>& extents = extents_.emplace_back();
  for (std::size_t start = 0; start < sizes.size();) {
    const std::size_t comma = std::min(sizes.find(',', start), sizes.size());
    const std::string_view size = trim(sizes.substr(start, comma - start));
    if (size == "N" || size == "-1") {
      extents.push_back(JINK_BATCH);
    } else if (size.empty() || size.find_first_of("0123456789+-.?") == 0) {
      extents.push_back(parse_size(size));
    } else {
      axis_names_.push_back({.input = input, .axis = extents.size(), .name = keep(size)});
      extents.push_back(0);
    }
    start = comma + 1;
  }
  shapes_.push_back({.input = input, .extents = extents.data(), .rank = extents.size()});
}

jink_cook_dim Recipe::parse_dim(std::string_view entry) {
  const auto [name, sizes] = split_assignment(entry, "NAME=32 or NAME=1..128");
  const std::size_t dots = sizes.find("..");
  const std::int64_t least = parse_size(sizes.substr(0, dots));
  const std::int64_t most = dots == std::string_view::npos ? least : parse_size(sizes.substr(dots + 2));
  return {.name = keep(name), .least = least, .most = most};
}

jink_cook_options Recipe::options() const {
  const auto point_at = [](const auto& items, auto& first, std::size_t& count) {
    first = items.data();
    count = items.size();
  };
  jink_cook_options options = plain_;
  point_at(shapes_, options.shapes, options.shape_count);
  point_at(axis_names_, options.axis_names, options.axis_name_count);
  point_at(dims_, options.dims, options.dim_count);
  point_at(frozen_, options.frozen, options.frozen_count);
  point_at(outputs_, options.outputs, options.output_count);
  point_at(states_, options.states, options.state_count);
  point_at(noise_, options.noise, options.noise_count);
  options.stream = stream_.name ? &stream_ : nullptr;
  options.measure_error = options.weights != JINK_WEIGHTS_F32 || options.precision != JINK_PRECISION_F32;
  return options;
}

}  // namespace jink::godot
