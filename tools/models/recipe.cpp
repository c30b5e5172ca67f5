#include "tools/models/recipe.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <list>

#include "tools/models/signature.hpp"
#include "tools/program/choices.hpp"
#include "tools/program/files.hpp"
#include "tools/text/escape.hpp"
#include "tools/text/failure.hpp"
#include "tools/text/parse.hpp"

namespace jink::tools {
namespace {

Failure failure_of(const jink_cook_failure& reported) {
  Failure failure(reported.message);
  for (const jink_cook_remedy& remedy : std::span(reported.remedies, reported.remedy_count)) {
    const std::string_view option = remedy.option;
    const char* const unknown = option == "shape"                         ? "N,SIZE"
                                : option == "freeze" || option == "limit" ? "VALUE"
                                                                          : "SIZE";
    failure.remedies.push_back(
        {.flag = fmt::format("--{}", option), .name = remedy.name, .value = *remedy.value ? remedy.value : unknown});
  }
  return failure;
}

// The API's view of a recipe, which must outlive it.
class ApiOptions {
 public:
  explicit ApiOptions(const Recipe& recipe) : options_(recipe.plain) {
    for (const auto& [input, sizes] : recipe.shapes) add_shape(input, sizes);
    for (const auto& [name, least, most] : recipe.dims) dims_.push_back({name.c_str(), least, most});
    if (recipe.stream) {
      stream_ = {recipe.stream->name.c_str(), recipe.stream->least, recipe.stream->most};
      options_.stream = &stream_;
    }
    for (const auto& [input, text] : recipe.frozen) frozen_.push_back({input.c_str(), text.c_str()});
    examples_ = values_of(recipe.examples);
    samples_ = recipe.samples.empty() && recipe.plain.max_error > 0 ? examples_ : values_of(recipe.samples);
    for (const std::string& name : recipe.outputs) outputs_.push_back(name.c_str());
    for (const auto& [output, input] : recipe.states) states_.push_back({output.c_str(), input.c_str()});
    for (const std::string& name : recipe.noise) noise_.push_back(name.c_str());

    point_at(recipe.plan_rows, options_.plan_rows, options_.plan_count);
    point_at(shapes_, options_.shapes, options_.shape_count);
    point_at(axis_names_, options_.axis_names, options_.axis_name_count);
    point_at(dims_, options_.dims, options_.dim_count);
    point_at(frozen_, options_.frozen, options_.frozen_count);
    point_at(examples_, options_.examples, options_.example_count);
    point_at(samples_, options_.samples, options_.sample_count);
    point_at(outputs_, options_.outputs, options_.output_count);
    point_at(states_, options_.states, options_.state_count);
    point_at(noise_, options_.noise, options_.noise_count);
    if (recipe.shows_progress) options_.on_progress = show_progress;
    options_.on_failure = [](void* kept, const jink_cook_failure* failure) {
      *static_cast<std::optional<Failure>*>(kept) = failure_of(*failure);
    };
    options_.explain_context = &failure_;
  }
  ApiOptions(const ApiOptions&) = delete;
  ApiOptions& operator=(const ApiOptions&) = delete;

  template <class Call>
  Cooked cook(Call call) {
    jink_error error;
    Cooked cooked = call(options_, &error);
    if (!cooked) throw failure_.value_or(Failure(error.message));
    return cooked;
  }

 private:
  static std::vector<jink_cook_value> values_of(const Arrays& arrays) {
    std::vector<jink_cook_value> values;
    for (const auto& [name, type, shape, data] : arrays) {
      values.push_back({name.c_str(), nullptr, api_type(type), shape.data(), shape.size(), data.data(), data.size()});
    }
    return values;
  }

  // At the start, and then at each tenth of the way.
  static void show_progress(void* /*context*/, std::size_t done, std::size_t total) {
    if (done == 0 || done * 10 / total > (done - 1) * 10 / total) {
      note(fmt::format("choosing precisions: trial {} of {}", done, total));
    }
  }

  void add_shape(const std::string& input, const std::vector<Recipe::Size>& sizes) {
    Shape& extents = extents_.emplace_back();
    for (const Recipe::Size& size : sizes) {
      const auto* name = std::get_if<std::string>(&size);
      if (name) axis_names_.push_back({input.c_str(), extents.size(), name->c_str()});
      extents.push_back(name ? 0 : std::get<std::int64_t>(size));
    }
    shapes_.push_back({input.c_str(), extents.data(), extents.size()});
  }

  template <class Item>
  static void point_at(const std::vector<Item>& items, const Item*& first, std::size_t& count) {
    first = items.data();
    count = items.size();
  }

  jink_cook_options options_;
  std::list<Shape> extents_;
  std::vector<jink_cook_shape> shapes_;
  std::vector<jink_cook_axis_name> axis_names_;
  std::vector<jink_cook_dim> dims_;
  jink_cook_dim stream_{};
  std::vector<jink_cook_value> frozen_;
  std::vector<jink_cook_value> examples_;
  std::vector<jink_cook_value> samples_;
  std::vector<const char*> outputs_;
  std::vector<jink_cook_state> states_;
  std::vector<const char*> noise_;
  std::optional<Failure> failure_;
};

constexpr std::int64_t largest_size = 0x7fff'ffff;

std::int64_t parse_count(std::string_view text) {
  return static_cast<std::int64_t>(parse_integer(text, 0, largest_size));
}

bool is_number(std::string_view text) { return !text.empty() && text.find_first_not_of("0123456789") == text.npos; }

bool is_batch(std::string_view text) { return text == "N" || text == "n" || text == "-1"; }

// "N,3,height,width", or "1x3x224x224". A name may hold an x, so x separates sizes only after a leading number or N.
std::vector<Recipe::Size> parse_shape(std::string text) {
  const std::string_view first = trim(std::string_view(text).substr(0, text.find_first_of("xX")));
  if (text.find(',') == std::string::npos && (is_number(first) || is_batch(first))) {
    std::ranges::replace_if(text, [](char letter) { return letter == 'x' || letter == 'X'; }, ',');
  }
  std::vector<Recipe::Size> sizes;
  for (const std::string& item : split_list(text)) {
    if (is_batch(item)) {
      sizes.emplace_back(JINK_BATCH);
    } else if (is_number(item)) {
      sizes.emplace_back(parse_count(item));
    } else if (item.find_first_of("0123456789+-.?*") != 0 && item != "None") {
      sizes.emplace_back(item);
    } else {
      fail("expected sizes or names between commas, with N for the batch axis, not {}", quote(item));
    }
  }
  return sizes;
}

Recipe::Dim parse_dim(std::string_view assignment) {
  const auto [name, sizes] = split_assignment(assignment, "NAME=32 or NAME=1..128");
  const std::size_t dots = sizes.find("..");
  const std::int64_t least = parse_count(sizes.substr(0, dots));
  const std::int64_t most = dots == std::string::npos ? least : parse_count(sizes.substr(dots + 2));
  if (least > most) fail("expected the smaller size first, not {}", quote(sizes));
  return {.name = name, .least = least, .most = most};
}

void set_limit(Recipe& recipe, const std::string& assignment) {
  static const std::array<std::string, 10> names = {"file-bytes", "tensor-bytes", "arena-bytes",  "fold-bytes", "rank",
                                                    "nodes",      "nesting",      "repeat-count", "steps",      "work"};
  jink_cook_limits& limits = recipe.plain.limits;
  const std::array fields = {&limits.file_bytes, &limits.tensor_bytes, &limits.arena_bytes, &limits.fold_bytes,
                             &limits.rank,       &limits.nodes,        &limits.nesting,     &limits.repeat_count,
                             &recipe.most_steps, &recipe.most_work};
  auto [name, value] = split_assignment(assignment, "NAME=VALUE");
  std::ranges::replace(name, '_', '-');  // As the API spells them.
  *fields[parse_choice(name, names)] = parse_size(value);
}

jink_weights parse_weights(std::string_view text) {
  return static_cast<jink_weights>(parse_choice(text, std::array<std::string, 4>{"f32", "f16", "int8", "int4"}));
}

jink_precision parse_precision(std::string_view text) {
  return static_cast<jink_precision>(parse_choice(text, std::array<std::string, 4>{"f32", "int16", "int8", "auto"}));
}

// To the API, 0 is no limit.
double parse_max_error(std::string_view text) {
  return std::max(parse_number(text, 0, 1e9), double{std::numeric_limits<float>::min()});
}

}  // namespace

void Recipe::add_dim(std::string_view assignment) { dims.push_back(parse_dim(assignment)); }

void Recipe::add_shape(std::string_view assignment) {
  const auto [input, text] = split_assignment(assignment, "INPUT=N,576");
  shapes.emplace_back(input, parse_shape(text));
}

void Recipe::add_frozen(std::string_view assignment) { frozen.push_back(split_assignment(assignment, "INPUT=VALUE")); }

bool Recipe::needs_source() const {
  return !shapes.empty() || !dims.empty() || stream || plain.bound != 0 || !frozen.empty() || !outputs.empty() ||
         !states.empty() || !noise.empty() || plain.weights != JINK_WEIGHTS_F32 ||
         plain.precision != JINK_PRECISION_F32 || plain.strip_names || plain.skip_optimizer || plain.skip_winograd ||
         plain.skip_conventions || plain.keep_state;
}

void define_precision_flags(Command command, jink_cook_options& options) {
  command.option("--weights", "f32|f16|int8|int4", "How weights are stored", into(options.weights, parse_weights));
  command.option("--precision", "f32|int16|int8|auto", "The arithmetic of layers. auto spends --max-error on speed",
                 into(options.precision, parse_precision));
  command.option("--max-error", "ERROR", "The most error against f32, relative to each value plus its output's RMS",
                 into(options.max_error, parse_max_error));
}

void define_recipe_flags(Command command, Recipe& recipe) {
  command.option("--batch", "1,2,4,8", "The row counts to make plans for",
                 into_list(recipe.plan_rows, integer_in<std::uint32_t>(1, JINK_MAX_PLAN_ROWS)));
  command.option("--shape", "INPUT=N,576", "An input's shape, with N for the batch axis, and names for --dim",
                 [&](const std::string& text) { recipe.add_shape(text); });
  command.option("--dim", "NAME=32|1..128", "Fix a named dimension, or let it change from run to run between bounds",
                 [&](const std::string& text) { recipe.add_dim(text); });
  command.option("--bound", "N", "The most for each length or loop that the data decide",
                 into(recipe.plain.bound, integer_in<std::int64_t>(1, largest_size)));
  command.option("--stream", "NAME=64|1..512", "Run a named dimension a block at a time", [&](const std::string& text) {
    if (recipe.stream) fail("only one dimension can be streamed");
    recipe.stream = parse_dim(text);
  });
  command.option("--freeze", "INPUT=VALUE", "Turn an input into a constant",
                 [&](const std::string& text) { recipe.add_frozen(text); });
  command.option("--output", "TENSOR", "Replace the outputs by the named tensors, inner ones included",
                 [&](const std::string& text) { recipe.outputs.push_back(text); });
  command.option("--state", "OUTPUT=INPUT", "Recurrent state: the output is the input's next value",
                 [&](const std::string& text) { recipe.states.push_back(split_assignment(text, "OUTPUT=INPUT")); });
  command.flag("--keep-state", "Lay the pairs of --state out as rings, which are never shifted",
               recipe.plain.keep_state);
  command.option("--noise", "INPUT", "An input that Jink can fill with standard normal noise",
                 [&](const std::string& text) { recipe.noise.push_back(text); });
  define_precision_flags(command, recipe.plain);
  command.flag("--strip-names", "Leave out the names of the source's nodes", recipe.plain.strip_names);
  command.flag("--no-conventions", "Take no state or noise from the names of inputs", recipe.plain.skip_conventions);
  command.flag("--no-winograd", "Keep the weights of 3x3 convolutions small, at a cost in speed",
               recipe.plain.skip_winograd);
  command.flag("--no-optimize", "Keep the graph node for node, to compare with", recipe.plain.skip_optimizer);
  command.option("--limit", "NAME=VALUE",
                 "Change a limit: file-bytes, tensor-bytes, arena-bytes, fold-bytes, rank, nodes, nesting, "
                 "repeat-count, steps, work",
                 [&](const std::string& text) { set_limit(recipe, text); });
}

jink_load_limits load_limits(const Recipe& recipe, bool just_cooked) {
  constexpr std::uint64_t default_bytes = std::uint64_t{4} << 30;
  const auto bytes = [&](std::uint64_t given) { return just_cooked ? std::max(given, default_bytes) : given; };
  const jink_cook_limits& limits = recipe.plain.limits;
  return {.file_bytes = bytes(limits.file_bytes),
          .arena_bytes = bytes(limits.arena_bytes),
          .steps = recipe.most_steps,
          .repeat_count = limits.repeat_count,
          .work = recipe.most_work};
}

void fail_loading(const jink_error& error) {
  constexpr std::string_view marker = " (jink_load_limits.";
  const std::string_view message = error.message;
  const std::size_t at = message.rfind(marker);
  if (at == std::string_view::npos || !message.ends_with(')')) throw Failure(error.message);
  std::string name(message.begin() + at + marker.size(), message.end() - 1);
  std::ranges::replace(name, '_', '-');
  fail("{}; raise it with --limit {}=VALUE", message, name);
}

Cooked cook_file(const std::string& path, const Recipe& recipe) {
  return ApiOptions(recipe).cook(
      [&](const auto& options, jink_error* error) { return Cooked::from_file(path.c_str(), options, error); });
}

Cooked cook_bytes(std::span<const std::byte> bytes, const Recipe& recipe) {
  return ApiOptions(recipe).cook([&](const auto& options, jink_error* error) {
    return Cooked::from_bytes(bytes.data(), bytes.size(), options, error);
  });
}

}  // namespace jink::tools
