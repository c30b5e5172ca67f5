// What the parts of jink._native share. The module is the C API with owners and exceptions: shapes, types and names are
// handled in the Python package around it.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "jink/jink.hpp"
#include "jink/pool.hpp"

namespace jink::python {

namespace nb = nanobind;

// Raised in Python as jink.Error.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Calls a function whose last parameter is a jink_error, and throws if it fails.
template <class Function, class... Arguments>
auto checked(Function function, const Arguments&... arguments) {
  jink_error error{};
  auto result = function(arguments..., &error);
  if (error.status != JINK_OK) throw Error(error.message);
  return result;
}

using Bytes = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Numbers = nb::ndarray<const std::uint64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Integers = std::vector<std::int64_t>;  // A shape, or lengths.

void bind_cook(nb::module_& module);
void bind_model(nb::module_& module);
void bind_crowd(nb::module_& module);

}  // namespace jink::python
