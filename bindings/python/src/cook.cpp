#include "jink/cook.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/src/bindings.hpp"

namespace jink::python {
namespace {

using Names = std::vector<std::string>;
using Shape = std::vector<std::int64_t>;
using Range = std::pair<std::int64_t, std::int64_t>;
using Tensors = std::map<std::string, std::tuple<int, Shape, Bytes>>;
using Files = std::map<std::string, Bytes>;
using Source = std::variant<std::string, Bytes>;  // A path, or the file itself.

// Owns all that jink_cook_options points to.
struct Recipe {
  std::vector<std::uint32_t> batch;
  std::map<std::string, Shape> shapes;
  std::vector<std::tuple<std::string, std::size_t, std::string>> axis_names;  // Input, axis and name.
  std::map<std::string, Range> dims;
  std::int64_t bound = 0;
  std::optional<std::pair<std::string, Range>> stream;
  Tensors frozen;
  Names outputs;
  std::map<std::string, std::string> state;
  Names noise;
  std::optional<Files> files;
  int weights = JINK_WEIGHTS_F32;
  bool winograd = true;
  bool strip_names = false;
  int precision = JINK_PRECISION_F32;
  double max_error = 0;
  bool measure_error = false;
  bool keep_state = false;
  Tensors samples;

  std::string accuracy;  // What the cook reported.
};

std::vector<jink_cook_value> values_of(const Tensors& tensors) {
  std::vector<jink_cook_value> values;
  for (const auto& [name, tensor] : tensors) {
    const auto& [type, shape, data] = tensor;
    values.push_back({name.c_str(), nullptr, jink_type(type), shape.data(), shape.size(), data.data(), data.size()});
  }
  return values;
}

std::vector<const char*> pointers(const Names& names) {
  std::vector<const char*> result;
  for (const std::string& name : names) result.push_back(name.c_str());
  return result;
}

bool fetch(void* context, const char* path, const void** bytes, std::size_t* size) {
  const Files& files = *static_cast<const Files*>(context);
  const auto found = files.find(path);
  if (found == files.end()) return false;
  *bytes = found->second.data();
  *size = found->second.size();
  return true;
}

Cooked cook_source(const Source& source, Recipe& recipe) {
  std::vector<jink_cook_shape> shapes;
  for (const auto& [name, shape] : recipe.shapes) shapes.push_back({name.c_str(), shape.data(), shape.size()});
  std::vector<jink_cook_axis_name> axis_names;
  for (const auto& [input, axis, name] : recipe.axis_names) axis_names.push_back({input.c_str(), axis, name.c_str()});
  std::vector<jink_cook_dim> dims;
  for (const auto& [name, range] : recipe.dims) dims.push_back({name.c_str(), range.first, range.second});
  jink_cook_dim stream{};
  if (recipe.stream) stream = {recipe.stream->first.c_str(), recipe.stream->second.first, recipe.stream->second.second};
  const auto frozen = values_of(recipe.frozen);
  const auto samples = values_of(recipe.samples);
  std::vector<jink_cook_state> states;
  for (const auto& [output, input] : recipe.state) states.push_back({output.c_str(), input.c_str()});
  const auto outputs = pointers(recipe.outputs);
  const auto noise = pointers(recipe.noise);

  std::string explanation;
  const jink_cook_options options{
      .plan_rows = recipe.batch.data(),
      .plan_count = recipe.batch.size(),
      .shapes = shapes.data(),
      .shape_count = shapes.size(),
      .frozen = frozen.data(),
      .frozen_count = frozen.size(),
      .outputs = outputs.data(),
      .output_count = outputs.size(),
      .states = states.data(),
      .state_count = states.size(),
      .noise = noise.data(),
      .noise_count = noise.size(),
      .resolver = recipe.files ? jink_resolver{fetch, &*recipe.files} : jink_resolver{},
      .explain = [](void* context, const char* message) { *static_cast<std::string*>(context) = message; },
      .explain_context = &explanation,
      .weights = jink_weights(recipe.weights),
      .strip_names = recipe.strip_names,
      .skip_winograd = !recipe.winograd,
      .dims = dims.data(),
      .dim_count = dims.size(),
      .axis_names = axis_names.data(),
      .axis_name_count = axis_names.size(),
      .bound = recipe.bound,
      .stream = recipe.stream ? &stream : nullptr,
      .precision = jink_precision(recipe.precision),
      .measure_error = recipe.measure_error,
      .keep_state = recipe.keep_state,
      .max_error = recipe.max_error,
      .samples = samples.data(),
      .sample_count = samples.size()};

  jink_error error;
  const auto* bytes = std::get_if<Bytes>(&source);
  Cooked cooked = bytes ? Cooked::from_bytes(bytes->data(), bytes->size(), options, &error)
                        : Cooked::from_file(std::get<std::string>(source).c_str(), options, &error);
  if (!cooked) throw Error(explanation.empty() ? error.message : explanation);
  return cooked;
}

nb::bytes cook(const Source& source, Recipe& recipe, const std::optional<std::string>& output) {
  Cooked cooked;
  {
    const nb::gil_scoped_release release;
    cooked = cook_source(source, recipe);
    recipe.accuracy = cooked.info().accuracy;
    for (std::size_t i = 0; i < cooked.info().note_count; ++i) {
      recipe.accuracy += std::string("note: ") + cooked.info().notes[i] + '\n';
    }
    if (output) checked(jink_cooked_save, cooked.get(), output->c_str());
  }
  return nb::bytes(cooked.info().bytes, cooked.info().size);
}

}  // namespace

void bind_cook(nb::module_& module) {
  nb::class_<Recipe>(module, "Recipe")
      .def(nb::init<>())
      .def_rw("batch", &Recipe::batch)
      .def_rw("shapes", &Recipe::shapes)
      .def_rw("axis_names", &Recipe::axis_names)
      .def_rw("dims", &Recipe::dims)
      .def_rw("bound", &Recipe::bound)
      .def_rw("stream", &Recipe::stream)
      .def_rw("frozen", &Recipe::frozen)
      .def_rw("outputs", &Recipe::outputs)
      .def_rw("state", &Recipe::state)
      .def_rw("noise", &Recipe::noise)
      .def_rw("files", &Recipe::files)
      .def_rw("weights", &Recipe::weights)
      .def_rw("precision", &Recipe::precision)
      .def_rw("max_error", &Recipe::max_error)
      .def_rw("measure_error", &Recipe::measure_error)
      .def_rw("keep_state", &Recipe::keep_state)
      .def_rw("samples", &Recipe::samples)
      .def_ro("accuracy", &Recipe::accuracy)
      .def_rw("winograd", &Recipe::winograd)
      .def_rw("strip_names", &Recipe::strip_names);
  module.def("cook", cook, nb::arg("source"), nb::arg("recipe"), nb::arg("output").none());
  module.def("is_cooked", [](const Bytes& bytes) { return jink_is_cooked(bytes.data(), bytes.size()); });
}

}  // namespace jink::python
