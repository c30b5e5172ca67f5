#include "engine/cook/api/c_options.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "engine/cook/graph/error.hpp"
#include "engine/platform/status.hpp"

namespace jink::cook {
namespace {

using graph::Fault;

template <class Item>
std::span<const Item> items(const Item* first, std::size_t count, const char* name) {
  if (count > 0) require(first, name);
  return {first, count};
}

std::string text(const char* characters, const char* name) {
  require(characters, name);
  return characters;
}

graph::Shape shape_of(const std::int64_t* extents, std::size_t rank) {
  const std::span<const std::int64_t> list = items(extents, rank, "a shape");
  return {list.begin(), list.end()};
}

graph::Tensor tensor_of(const jink_cook_value& value) {
  if (jink_type_size(value.type) == 0) fail(Fault::bad_option, "the value of '{}' has an unknown type", value.input);
  const std::span<const std::byte> bytes =
      items(static_cast<const std::byte*>(value.data), value.size, "a value's data");
  const graph::Shape shape = shape_of(value.shape, value.rank);
  try {
    return graph::Tensor::from_bytes(static_cast<graph::Type>(value.type), shape, bytes);
  } catch (const graph::Error& error) {
    fail(Fault::bad_option, "the value of '{}': {}", value.input, error.what());
  }
}

template <class Value>
void add_once(std::map<std::string, Value>& map, const std::string& input, Value value, const char* kind) {
  if (!map.emplace(input, std::move(value)).second) fail(Fault::bad_option, "the input '{}' has two {}", input, kind);
}

graph::Limits limits_of(const jink_cook_limits& given) {
  graph::Limits limits;
  const auto set = [](std::int64_t& limit, std::uint64_t value) {
    if (value > 0) limit = static_cast<std::int64_t>(std::min<std::uint64_t>(value, std::uint64_t{1} << 56));
  };
  set(limits.file_bytes, given.file_bytes);
  set(limits.tensor_bytes, given.tensor_bytes);
  set(limits.arena_bytes, given.arena_bytes);
  set(limits.fold_bytes, given.fold_bytes);
  set(limits.rank, given.rank);
  set(limits.nodes, given.nodes);
  set(limits.nesting, given.nesting);
  set(limits.repeat_count, given.repeat_count);
  return limits;
}

Range range_of(const jink_cook_dim& dim, std::int64_t smallest, const char* flag) {
  require(dim.name, "a dimension's name");
  constexpr std::int64_t largest = std::numeric_limits<std::int32_t>::max();
  if (dim.least < smallest || dim.least > dim.most || dim.most > largest) {
    fail(Fault::bad_option, "{} {}={}..{}: sizes go from {} to {}, and the smaller comes first", flag, dim.name,
         dim.least, dim.most, smallest, largest);
  }
  return {.least = dim.least, .most = dim.most};
}

void copy_sizes(const jink_cook_options& given, Options& options) {
  for (const jink_cook_shape& shape : items(given.shapes, given.shape_count, "shapes")) {
    const std::span<const std::int64_t> extents = items(shape.extents, shape.rank, "a shape");
    add_once(options.shapes, text(shape.input, "a shape's input"), {extents.begin(), extents.end()}, "shapes");
  }
  for (const jink_cook_axis_name& named : items(given.axis_names, given.axis_name_count, "axis_names")) {
    const auto shape = options.shapes.find(text(named.input, "a named axis's input"));
    if (shape == options.shapes.end() || named.axis >= shape->second.size()) {
      fail(Fault::bad_option, "axis {} of '{}' is given a name, but is in none of the shapes", named.axis, named.input);
    }
    shape->second[named.axis] = text(named.name, "an axis's name");
  }
  for (const jink_cook_dim& dim : items(given.dims, given.dim_count, "dims")) {
    const Range range = range_of(dim, 0, "--dim");
    if (!options.dims.emplace(dim.name, range).second) fail(Fault::bad_option, "--dim names '{}' twice", dim.name);
  }
  if (given.bound < 0) fail(Fault::bad_option, "--bound is negative");
  options.bound = given.bound;
  if (given.stream) {
    const Range block = range_of(*given.stream, 1, "--stream");
    options.stream = Stream{.dimension = given.stream->name, .block = block};
    if (options.dims.contains(given.stream->name)) {
      fail(Fault::bad_option, "--dim and --stream both name '{}'; keep one", given.stream->name);
    }
  }
}

void copy_values(const jink_cook_options& given, Options& options) {
  for (const jink_cook_value& value : items(given.frozen, given.frozen_count, "frozen")) {
    const std::string input = text(value.input, "a value's input");
    add_once(options.frozen, input, value.text ? Given(value.text) : Given(tensor_of(value)), "values");
  }
  for (const jink_cook_value& value : items(given.examples, given.example_count, "examples")) {
    const std::string input = text(value.input, "an example's input");
    if (value.text) fail(Fault::bad_option, "the example for '{}' must be a tensor, not text", input);
    add_once(options.examples, input, tensor_of(value), "examples");
  }
}

void copy_precision(const jink_cook_options& given, Options& options) {
  if (given.precision < JINK_PRECISION_F32 || given.precision > JINK_PRECISION_AUTO) {
    fail(Fault::bad_option, "unknown precision");
  }
  if (!(given.max_error >= 0)) fail(Fault::bad_option, "--max-error must be a number, and not a negative one");
  if (given.precision == JINK_PRECISION_AUTO && given.max_error == 0) {
    fail(Fault::bad_option, "--precision auto needs the error that it may spend, such as --max-error 0.01");
  }
  if (given.precision == JINK_PRECISION_INT16 && given.weights >= JINK_WEIGHTS_INT8) {
    fail(Fault::bad_option, "--precision int16 needs 16-bit weights; leave out --weights, or use --precision int8");
  }
  options.precision = static_cast<Precision>(given.precision);
  options.measure_error = given.measure_error;
  options.max_error = given.max_error;
  for (const jink_cook_value& value : items(given.samples, given.sample_count, "samples")) {
    const std::string input = text(value.input, "a sample's input");
    if (value.text) fail(Fault::bad_option, "the samples for '{}' must be a tensor, not text", input);
    add_once(options.samples, input, tensor_of(value), "samples");
  }
  if (given.on_progress) {
    options.progress = [report = given.on_progress, context = given.explain_context](
                           std::size_t done, std::size_t total) { report(context, done, total); };
  }
}

}  // namespace

jink_status check_version(const jink_cook_options& options, jink_error* error) {
  if (const jink_status status = check_reserved(options.reserved, "jink_cook_options", error)) return status;
  return check_reserved(options.limits.reserved, "jink_cook_limits", error);
}

Options from_c(const jink_cook_options& given) {
  if (given.weights < JINK_WEIGHTS_F32 || given.weights > JINK_WEIGHTS_INT4) fail(Fault::bad_option, "unknown weights");
  if (given.target != JINK_TARGET_JINK && given.target != JINK_TARGET_NNEF) fail(Fault::bad_option, "unknown target");
  if (given.target == JINK_TARGET_NNEF &&
      (given.weights != JINK_WEIGHTS_F32 || given.precision != JINK_PRECISION_F32)) {
    fail(Fault::bad_option, "--weights and --precision apply to cooked files, not to NNEF");
  }
  Options options{.weights = static_cast<Weights>(given.weights),
                  .strip_names = given.strip_names,
                  .optimize = !given.skip_optimizer,
                  .winograd = !given.skip_winograd,
                  .conventions = !given.skip_conventions,
                  .draw = given.draw,
                  .limits = limits_of(given.limits)};
  const auto rows = items(given.plan_rows, given.plan_count, "plan_rows");
  options.plan_rows.assign(rows.begin(), rows.end());
  options.keep_state = given.keep_state;
  copy_sizes(given, options);
  copy_values(given, options);
  copy_precision(given, options);
  for (const char* name : items(given.outputs, given.output_count, "outputs")) {
    options.outputs.push_back(text(name, "an output's name"));
  }
  for (const jink_cook_state& state : items(given.states, given.state_count, "states")) {
    options.states.emplace_back(text(state.output, "a state's name"), text(state.input, "a state's name"));
  }
  for (const char* name : items(given.noise, given.noise_count, "noise")) {
    options.noise.push_back(text(name, "a noise input's name"));
  }
  return options;
}

void require(const void* pointer, const char* name) {
  if (!pointer) fail(Fault::bad_option, "{} is null", name);
}

}  // namespace jink::cook
