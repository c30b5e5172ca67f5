#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/src/bindings.hpp"

namespace jink::python {
namespace {

// The bytes of one row after another. An absent buffer is noise to draw, or an output that is not wanted.
template <class Byte>
using Buffers = std::vector<std::optional<nb::ndarray<Byte, nb::ndim<2>, nb::device::cpu>>>;

template <class Buffer, class Byte>
std::vector<Buffer> describe(const Buffers<Byte>& buffers) {
  std::vector<Buffer> result(buffers.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (!buffers[i] || buffers[i]->size() == 0) continue;
    const auto& rows = *buffers[i];
    const std::int64_t stride = rows.shape(0) == 1 ? 0 : rows.stride(0);
    if (stride < 0 || (rows.shape(1) > 1 && rows.stride(1) != 1)) throw nb::value_error("rows must be dense");
    result[i] = {rows.data(), (rows.shape(0) - 1) * stride + rows.shape(1), static_cast<std::size_t>(stride)};
  }
  return result;
}

const std::uint64_t* one_per_row(const std::optional<Numbers>& numbers, std::size_t rows) {
  if (numbers && numbers->size() != rows) throw nb::value_error("keys and ticks need one entry for each row");
  return numbers ? numbers->data() : nullptr;
}

// Returns the lengths of one row after another.
Integers run(Runner& runner, std::size_t rows, const Integers& lengths, const Buffers<const std::uint8_t>& inputs,
             const Buffers<std::uint8_t>& outputs, std::uint64_t seed, const std::optional<Numbers>& keys,
             const std::optional<Numbers>& ticks, bool noise, const Pool* pool) {
  const auto input_buffers = describe<jink_input>(inputs);
  const auto output_buffers = describe<jink_output>(outputs);
  jink_run request = make_run(rows, input_buffers, output_buffers);
  request.seed = seed;
  request.keys = one_per_row(keys, rows);
  request.ticks = one_per_row(ticks, rows);
  request.noise_off = !noise;
  request.executor = pool ? pool->executor() : nullptr;
  Integers row_lengths(rows * lengths.size());
  request.length_count = static_cast<std::uint32_t>(lengths.size());
  request.lengths = lengths.data();
  request.row_lengths = row_lengths.data();

  const nb::gil_scoped_release release;
  checked(jink_runner_run, runner.get(), &request);
  return row_lengths;
}

// `shapes` has one row's shape for each input, or nothing.
Integers infer_lengths(const Model& model, const std::vector<std::optional<Integers>>& shapes) {
  std::vector<const std::int64_t*> pointers(model.info().input_count);
  for (std::size_t input = 0; input < pointers.size(); ++input) {
    if (!shapes.at(input)) continue;
    if (shapes[input]->size() != model.input(input).rank) throw nb::value_error("a shape has the wrong rank");
    pointers[input] = shapes[input]->data();
  }
  Integers lengths(model.info().length_count);
  checked(jink_model_infer_lengths, model.get(), pointers.data(), lengths.data());
  return lengths;
}

Integers output_shape(const Model& model, std::size_t output, const Integers& lengths) {
  if (output >= model.info().output_count || lengths.size() != model.info().length_count) throw nb::index_error();
  Integers shape(model.output(output).rank);
  if (model.output_size(output, lengths.data(), shape.data()) == JINK_NONE) {
    throw Error(std::string("'") + model.output(output).name + "' has no valid shape at these lengths");
  }
  return shape;
}

std::vector<std::optional<std::string>> dimensions(const jink_tensor_info& tensor) {
  std::vector<std::optional<std::string>> result(tensor.rank);
  for (std::size_t axis = 0; tensor.varies && axis < tensor.rank; ++axis) {
    if (tensor.dimensions[axis]) result[axis] = tensor.dimensions[axis];
  }
  return result;
}

jink_isa find_isa(const std::string& name) {
  std::string known;
  for (int isa = 0; jink_isa_name(jink_isa(isa)); ++isa) {
    if (name == jink_isa_name(jink_isa(isa))) return jink_isa(isa);
    known += std::string(isa == 0 ? "" : ", ") + jink_isa_name(jink_isa(isa));
  }
  throw nb::value_error(("isa must be one of " + known).c_str());
}

Model load(const Bytes& bytes, const std::string& isa) {
  return checked(Model::load, bytes.data(), bytes.size(), jink_load_options{.isa = find_isa(isa), .copy = true});
}

// `entry_at` gives null past the last one.
template <class Entry, auto entry_at>
std::vector<Entry> entries(const Model& model) {
  std::vector<Entry> result;
  while (const Entry* entry = entry_at(model.get(), result.size())) result.push_back(*entry);
  return result;
}

nb::dict metadata(const Model& model) {
  nb::dict result;
  for (std::size_t i = 0; const char* key = model.metadata_key(i); ++i) result[key] = model.metadata(key);
  return result;
}

std::optional<std::size_t> index_or_none(std::size_t index) {
  return index == JINK_NONE ? std::nullopt : std::optional(index);
}

}  // namespace

void bind_model(nb::module_& module) {
  using Tensor = jink_tensor_info;
  nb::class_<Tensor>(module, "Tensor")
      .def_ro("name", &Tensor::name)
      .def_ro("noise", &Tensor::noise)
      .def_ro("kept", &Tensor::kept)
      .def_ro("computed", &Tensor::computed)
      .def_prop_ro("dimensions", dimensions)
      .def_prop_ro("type", [](const Tensor& tensor) { return int{tensor.type}; })
      .def_prop_ro("shape", [](const Tensor& tensor) { return std::vector(tensor.shape, tensor.shape + tensor.rank); })
      .def_prop_ro("shared", [](const Tensor& tensor) { return tensor.batching == JINK_BATCHING_NONE; })
      .def_prop_ro("batch_axis", [](const Tensor& tensor) { return index_or_none(tensor.batch_axis); })
      .def_prop_ro("state_partner", [](const Tensor& tensor) { return index_or_none(tensor.state_partner); });

  nb::class_<jink_length_info>(module, "Length")
      .def_ro("name", &jink_length_info::name)
      .def_ro("min", &jink_length_info::min)
      .def_ro("max", &jink_length_info::max)
      .def_ro("computed", &jink_length_info::computed);

  nb::class_<Model>(module, "Model")
      .def(nb::new_(&load))
      .def_prop_ro("inputs", entries<Tensor, jink_model_input>)
      .def_prop_ro("outputs", entries<Tensor, jink_model_output>)
      .def_prop_ro("lengths", entries<jink_length_info, jink_model_length>)
      .def("infer_lengths", infer_lengths)
      .def("output_shape", output_shape)
      .def_prop_ro("metadata", metadata)
      .def_prop_ro("fingerprint", [](const Model& model) { return model.info().fingerprint; })
      .def_prop_ro("isa", [](const Model& model) { return jink_isa_name(model.info().isa); });

  nb::class_<Pool>(module, "Pool").def(nb::new_([](std::uint32_t threads) {
    return checked(Pool::create, jink_pool_options{.threads = threads});
  }));

  nb::class_<Runner>(module, "Runner")
      .def(
          "__init__",
          [](Runner* self, const Model& model) {
            new (self) Runner(checked(Runner::create, model, jink_runner_options{}));
          },
          nb::keep_alive<1, 2>())
      .def("run", run, nb::arg("rows"), nb::arg("lengths"), nb::arg("inputs").noconvert(),
           nb::arg("outputs").noconvert(), nb::arg("seed"), nb::arg("keys").none(), nb::arg("ticks").none(),
           nb::arg("noise"), nb::arg("pool").none());
}

}  // namespace jink::python
