// What the primitives' source files share: making a Kernel from a struct, and the checks that most of them need.
#pragma once

#include <bit>
#include <cstdio>
#include <new>
#include <type_traits>

#include "kernels/kernel.hpp"
#include "kernels/parameters.hpp"
#include "linalg/generic/compiler.hpp"
#include "linalg/isa.hpp"

namespace jink::kernels {

template <class Step>
const char* prepare_step(const StepSpec& spec, const linalg::Isa& isa, void* room) {
  if constexpr (requires { typename Step::Parameters; }) {
    typename Step::Parameters parameters;
    if (const char* problem = read_parameters(spec.parameters, parameters)) return problem;
    return (new (room) Step)->prepare(spec, parameters, isa);
  } else {
    return spec.parameters.empty() ? (new (room) Step)->prepare(spec, isa) : wrong_counts;
  }
}

template <class Step>
JINK_COLD void describe_step(const void* step, std::uint32_t variant, std::span<char> text) {
  static_cast<const Step*>(step)->describe(variant, text);
}

// `Step` is a prepared step, with the members `prepare`, `bind`, `operations` and `describe`. If it names its
// `Parameters`, they are read for its `prepare`. If it has a static `table_bytes(spec)`, that much room follows it.
template <class Step>
constexpr Kernel define_kernel(const char* name) {
  static_assert(std::is_trivially_destructible_v<Step> && alignof(Step) <= prepared_alignment);
  return {
      name,
      []([[maybe_unused]] const StepSpec& spec) {
        std::size_t size = sizeof(Step);
        if constexpr (requires { Step::table_bytes(spec); }) size += Step::table_bytes(spec);
        return linalg::divide_up(size, prepared_alignment) * prepared_alignment;
      },
      prepare_step<Step>,
      [](const void* step, std::uint32_t rows) { return static_cast<const Step*>(step)->bind(rows); },
      [](const void* step) { return static_cast<const Step*>(step)->operations(); },
      describe_step<Step>,
  };
}

// A Binding's `run` that calls `step.run(call, begin, end)`.
template <class Step>
void run_step(const void* step, std::uint32_t /*variant*/, const Call& call, std::uint32_t begin, std::uint32_t end) {
  static_cast<const Step*>(step)->run(call, begin, end);
}

// The room that follows a prepared step.
template <class Element, class Step>
auto* table_after(Step* step) {
  return reinterpret_cast<std::conditional_t<std::is_const_v<Step>, const Element, Element>*>(step + 1);
}

template <class... Arguments>
void print(std::span<char> text, const char* format, Arguments... arguments) {
  static_cast<void>(std::snprintf(text.data(), text.size(), format, arguments...));
}

inline constexpr const char* wrong_types = "an operand has the wrong type";
inline constexpr const char* wrong_shapes = "the shapes of its operands do not agree";

inline bool has_counts(const StepSpec& spec, int outputs, std::size_t inputs) {
  return spec.outputs == outputs && spec.operands.size() == static_cast<std::size_t>(outputs) + inputs;
}

inline bool is_contiguous(Axis axis) { return axis.stride == 1 || axis.extent == 1; }

inline bool is_panel_rows(Axis axis, std::int32_t count) {
  return axis.extent == count && (axis.stride == linalg::panel_width || count == 1);
}

// Whether the last axis is `count` contiguous floats.
inline bool ends_in_floats(const Layout& layout, std::int64_t count) {
  return layout.type == Type::f32 && !layout.axes.empty() && layout.axes.back().extent == count &&
         is_contiguous(layout.axes.back());
}

}  // namespace jink::kernels
