#include "bindings/godot/src/classes/model.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "bindings/godot/src/classes/monitors.hpp"
#include "bindings/godot/src/engine/class.hpp"

namespace jink::godot {
namespace {

Dictionary describe(const jink_tensor_info& tensor) {
  const Dictionary result;
  result.set("name", tensor.name);
  result.set("type", jink_type_name(tensor.type));
  result.set("shape",
             pack(GDEXTENSION_VARIANT_TYPE_PACKED_INT64_ARRAY, std::as_bytes(std::span(tensor.shape, tensor.rank))));
  result.set("size", static_cast<std::int64_t>(tensor.row_elements));
  result.set("varies", tensor.varies);
  result.set("state", tensor.state_partner != JINK_NONE);
  result.set("noise", tensor.noise);
  return result;
}

// The shape of an input of which one axis varies, from its size.
std::vector<std::int64_t> shape_from_size(const jink_tensor_info& input, std::size_t bytes) {
  std::vector<std::int64_t> shape(input.shape, input.shape + input.rank);
  std::vector<std::size_t> varying_axes;
  std::size_t slice_bytes = jink_type_size(input.type);
  for (std::size_t axis = 0; axis < input.rank; ++axis) {
    if (input.dimensions[axis]) {
      varying_axes.push_back(axis);
    } else {
      slice_bytes *= shape[axis];
    }
  }
  if (varying_axes.size() != 1 || slice_bytes == 0) {
    fail("the size of input '", input.name, "' does not tell its shape, so give that to run_named()");
  }
  shape[varying_axes.front()] = static_cast<std::int64_t>(bytes / slice_bytes);
  return shape;
}

std::size_t rows_of(const jink_tensor_info& tensor, std::size_t rows) {
  return tensor.batching == JINK_BATCHING_NONE ? 1 : rows;
}

}  // namespace

void Model::add_to_engine() {
  Class<Model>()
      .property<&Model::set_cooked, &Model::cooked>({.name = "cooked", .usage = Usage::stored})
      .method<&Model::is_loaded>("is_loaded")
      .method<&Model::set_noise>("set_noise", {"enabled", {"seed", std::int64_t{0}}})
      .method<&Model::run>("run", {"input", {"output", ""}})
      .method<&Model::run_named>("run_named", {"inputs", {"shapes", Dictionary()}})
      .method<&Model::inputs>("get_inputs")
      .method<&Model::outputs>("get_outputs")
      .method<&Model::metadata>("get_metadata")
      .method<&Model::fingerprint>("get_fingerprint")
      .method<&Model::work>("get_work");
}

SharedModel Model::loaded() const {
  const std::scoped_lock lock(loaded_mutex_);
  if (!loaded_) fail("the model is empty. Load an imported file, or set `cooked`");
  return loaded_;
}

bool Model::is_loaded() const {
  const std::scoped_lock lock(loaded_mutex_);
  return loaded_ != nullptr;
}

void Model::load(std::span<const std::byte> cooked) {
  if (cooked.empty() && !is_loaded()) return;  // As when an empty model is duplicated.
  SharedModel version = std::make_shared<LoadedModel>(cooked);
  {
    const std::scoped_lock lock(loaded_mutex_);
    loaded_.swap(version);
  }
  self().call("emit_changed");
}

PackedBytes Model::cooked() const {
  if (!is_loaded()) return {};
  return PackedBytes(pack(GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY, loaded()->cooked()));
}

void Model::set_noise(bool enabled, std::int64_t seed) {
  const std::scoped_lock lock(runner_mutex_);
  noise_ = enabled;
  seed_ = seed;
  runner_ = {};  // A new runner counts its ticks from 0.
}

PackedFloats Model::run(const Variant& input, const std::string& output) {
  const SharedModel model = loaded();
  const std::size_t wanted = model->find_output(output);
  if (const jink_tensor_info& tensor = model->output(wanted); tensor.type != JINK_TYPE_F32) {
    fail("output '", tensor.name, "' is ", jink_type_name(tensor.type), ", so use run_named()");
  }
  const std::size_t index = model->only_observation();
  if (index == JINK_NONE) fail("this is for models with one input besides state and noise, so use run_named()");
  std::vector<Given> inputs(model->info().input_count);
  inputs[index].array = array_for(model->input(index), input);
  return PackedFloats(std::move(run_arrays(model, inputs, wanted)[wanted]));
}

Dictionary Model::run_named(const Dictionary& inputs, const Dictionary& shapes) {
  const SharedModel model = loaded();
  std::vector<Given> given(model->info().input_count);
  for (const Variant& name : elements_of(inputs.call("keys"))) {
    const std::size_t index = model->find_input(name.to_text());
    given[index].array = array_for(model->input(index), inputs.at(name));
  }
  for (const Variant& name : elements_of(shapes.call("keys"))) {
    const std::size_t index = model->find_input(name.to_text());
    for (const Variant& extent : elements_of(shapes.at(name))) given[index].shape.push_back(extent.to_int());
    if (const std::size_t rank = model->input(index).rank; given[index].shape.size() != rank) {
      fail("input '", name.to_text(), "' has ", rank, " axes, but its shape was given ", given[index].shape.size());
    }
  }

  const std::vector<Variant> arrays = run_arrays(model, given, JINK_NONE);
  const Dictionary outputs;
  for (std::size_t i = 0; i < arrays.size(); ++i) outputs.set(model->output(i).name, arrays[i]);
  return outputs;
}

std::vector<std::int64_t> Model::infer_lengths(const LoadedModel& model, std::vector<Given>& inputs) {
  std::vector<std::int64_t> lengths(model.info().length_count);
  if (lengths.empty()) return lengths;
  std::vector<const std::int64_t*> shapes(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    auto& [array, shape] = inputs[i];
    if (!model.input(i).varies || array.is_nil()) continue;
    if (shape.empty()) shape = shape_from_size(model.input(i), bytes_of(array).size());
    shapes[i] = shape.data();
  }
  checked(jink_model_infer_lengths, model.get(), shapes.data(), lengths.data());
  return lengths;
}

std::vector<Variant> Model::run_arrays(const SharedModel& model, std::vector<Given>& inputs, std::size_t wanted) {
  // The first array with rows tells how many there are. With lengths its size tells those instead, of a single row.
  std::size_t rows = JINK_NONE;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const jink_tensor_info& input = model->input(i);
    if (inputs[i].array.is_nil()) {
      if (input.state_partner == JINK_NONE && !input.noise) fail("input '", input.name, "' is missing");
    } else if (rows == JINK_NONE && input.batching != JINK_BATCHING_NONE && input.row_bytes > 0) {
      rows = (bytes_of(inputs[i].array).size() + input.row_bytes - 1) / input.row_bytes;
    }
  }
  std::vector<std::int64_t> lengths = infer_lengths(*model, inputs);
  if (rows == JINK_NONE || !lengths.empty()) rows = 1;

  std::vector<jink_input> sources(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const jink_tensor_info& input = model->input(i);
    Variant& array = inputs[i].array;
    if (array.is_nil() && input.noise) continue;
    const std::size_t row_bytes = jink_model_input_size(model->get(), i, lengths.data(), nullptr);
    if (array.is_nil()) array = NewArray(array_type_of(input), rows_of(input, rows) * row_bytes).array;
    sources[i] = jink::input(bytes_of(array));
    expect_size(input, sources[i].size, rows_of(input, rows), row_bytes);
  }

  std::vector<Variant> results(model->info().output_count);
  std::vector<jink_output> targets(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const jink_tensor_info& output = model->output(i);
    if (wanted != JINK_NONE && i != wanted && !output.kept) continue;  // A run works in its kept state.
    const std::size_t row_bytes =
        output.computed ? output.row_bytes : jink_model_output_size(model->get(), i, lengths.data(), nullptr);
    NewArray result(array_type_of(output), rows_of(output, rows) * row_bytes);
    targets[i] = jink::output(result.bytes);
    results[i] = std::move(result.array);
  }

  std::vector<std::int64_t> found_lengths(lengths.size());
  jink_run run = make_run(rows, sources, targets);
  run.length_count = static_cast<std::uint32_t>(lengths.size());
  run.lengths = lengths.data();
  run.row_lengths = found_lengths.data();
  run_buffers(model, run);

  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].is_nil() || !model->output(i).computed) continue;
    const std::size_t used = jink_model_output_size(model->get(), i, found_lengths.data(), nullptr);
    results[i] = pack(results[i].type(), bytes_of(results[i]).first(used));
  }
  return results;
}

void Model::run_buffers(const SharedModel& model, jink_run run) {
  const std::scoped_lock lock(runner_mutex_);
  if (!runner_ || runner_model_ != model) {
    jink_error error;
    runner_ = Runner::create(model->model(), {}, &error);
    runner_model_ = model;
    if (!runner_) fail(error.message);
  }
  run.seed = seed_;
  run.noise_off = !noise_;
  const Stopwatch stopwatch(run_time);
  rows_run.add(run.rows);
  checked(jink_runner_run, runner_.get(), &run);
}

Array Model::inputs() const {
  const SharedModel model = loaded();
  const Array result;
  for (std::size_t i = 0; i < model->info().input_count; ++i) result.call("append", {describe(model->input(i))});
  return result;
}

Array Model::outputs() const {
  const SharedModel model = loaded();
  const Array result;
  for (std::size_t i = 0; i < model->info().output_count; ++i) result.call("append", {describe(model->output(i))});
  return result;
}

Dictionary Model::metadata() const {
  const SharedModel model = loaded();
  const Dictionary result;
  for (std::size_t i = 0; i < model->info().metadata_count; ++i) {
    const char* key = model->model().metadata_key(i);
    result.set(key, model->model().metadata(key));
  }
  return result;
}

std::string Model::fingerprint() const {
  char digits[17];
  std::snprintf(digits, sizeof digits, "%016" PRIx64, loaded()->info().fingerprint);
  return digits;
}

}  // namespace jink::godot
