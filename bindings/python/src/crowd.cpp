#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/src/bindings.hpp"
#include "jink/agents.hpp"

namespace jink::python {
namespace {

using Id = std::uint64_t;
using WritableBytes = nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// Python may drop the model first, so the crowd holds on to it.
struct OwningCrowd {
  OwningCrowd(const Model& first, std::size_t capacity, std::uint64_t seed, bool noise)
      : model(nb::find(first)),
        crowd(checked(Crowd::create, first, capacity, jink_crowd_options{.seed = seed, .noise_off = !noise})) {}

  void reload(const Model& next) {
    checked(jink_crowd_reload, crowd.get(), next.get());
    model = nb::find(next);
  }

  void reset(std::optional<Id> id) {
    if (id) {
      checked(jink_crowd_reset, crowd.get(), *id);
    } else {
      crowd.reset_all();
    }
  }

  void truncate_cache(Id id, std::size_t tokens) const { checked(jink_crowd_truncate_cache, crowd.get(), id, tokens); }
  void copy_state(Id from, Id to) const { checked(jink_crowd_copy_state, crowd.get(), from, to); }

  std::vector<Id> ids() const {
    std::vector<Id> result(crowd.info().agents);
    crowd.list(result);
    return result;
  }

  void observe(Id id, std::size_t input, const Integers& shape, const Bytes& data) const {
    checked(jink_crowd_observe_shaped, crowd.get(), id, input, shape.data(), shape.size(), data.data(), data.size());
  }

  std::optional<std::string> failure(Id id) const {
    jink_agent_info info{};
    checked(jink_crowd_describe_agent, crowd.get(), id, &info);
    return info.status == JINK_OK ? std::nullopt : std::optional(jink_status_text(info.status));
  }

  void run(const Pool* pool) const {
    const nb::gil_scoped_release release;
    checked(jink_crowd_run, crowd.get(), pool ? pool->executor() : nullptr);
  }

  // Zeros if the output cannot be read, and `read` then says why.
  Integers output_shape(Id id, std::size_t output) const {
    const jink_tensor_info* tensor = jink_model_output(crowd.info().model, output);
    Integers shape(tensor ? tensor->rank : 0);
    crowd.output_size(id, output, shape.data());
    return shape;
  }

  void read(Id id, std::size_t output, const WritableBytes& data) const {
    checked(jink_crowd_read, crowd.get(), id, output, data.data(), data.size());
  }

  nb::bytes save(std::optional<Id> id) const {
    std::vector<std::byte> bytes(id ? crowd.snapshot_bytes(1) : crowd.snapshot_bytes());
    if (id) {
      checked(jink_crowd_save_agent, crowd.get(), *id, bytes.data(), bytes.size(), nullptr);
    } else {
      checked(jink_crowd_save, crowd.get(), bytes.data(), bytes.size(), nullptr);
    }
    return nb::bytes(bytes.data(), bytes.size());
  }

  void restore(const Bytes& bytes, std::optional<Id> id) const {
    if (id) {
      checked(jink_crowd_restore_agent, crowd.get(), *id, *id, bytes.data(), bytes.size());
    } else {
      checked(jink_crowd_restore, crowd.get(), bytes.data(), bytes.size());
    }
  }

  nb::object model;
  Crowd crowd;
};

template <auto function>
void on_agent(OwningCrowd& self, Id id) {
  checked(function, self.crowd.get(), id);
}

}  // namespace

void bind_crowd(nb::module_& module) {
  nb::class_<OwningCrowd>(module, "Crowd")
      .def(nb::init<const Model&, std::size_t, std::uint64_t, bool>())
      .def("reload", &OwningCrowd::reload)
      .def("add", on_agent<jink_crowd_add>)
      .def("remove", on_agent<jink_crowd_remove>)
      .def("reset", &OwningCrowd::reset, nb::arg("agent").none())
      .def("truncate_cache", &OwningCrowd::truncate_cache)
      .def("copy_state", &OwningCrowd::copy_state)
      .def("ids", &OwningCrowd::ids)
      .def("observe", &OwningCrowd::observe)
      .def("failure", &OwningCrowd::failure)
      .def("output_shape", &OwningCrowd::output_shape)
      .def("ask", on_agent<jink_crowd_ask>)
      .def("run", &OwningCrowd::run, nb::arg("pool").none())
      .def("read", &OwningCrowd::read, nb::arg("agent"), nb::arg("output"), nb::arg("data").noconvert())
      .def("save", &OwningCrowd::save, nb::arg("agent").none())
      .def("restore", &OwningCrowd::restore, nb::arg("snapshot"), nb::arg("agent").none());
}

}  // namespace jink::python
