// Reading what a step wrote, from inside a step callback.
#include <cstring>

#include "engine/format/steps.hpp"
#include "engine/runtime/canonical.hpp"
#include "engine/runtime/plan/prepare.hpp"
#include "engine/runtime/run/batch.hpp"

using namespace jink;

namespace {

struct View {
  kernels::Layout layout;
  const std::byte* data = nullptr;  // Null if there is no such output.
};

View view_of(const jink_step_event* front, std::size_t output, std::size_t row) {
  if (!front || row >= front->rows) return {};
  const auto& event = static_cast<const runtime::StepEvent&>(*front);
  const schema::Step& step = *event.model->structure->steps()->Get(static_cast<std::uint32_t>(event.step));
  if (output >= step.outputs()) return {};
  return {format::layout_of(*step.operands()->Get(static_cast<std::uint32_t>(output))),
          event.call->data[output] + static_cast<std::ptrdiff_t>(row) * event.call->row_stride[output]};
}

// Calls `visit` with each element's address, in row-major order.
template <class Visitor>
void for_each_element(const std::byte* data, std::span<const kernels::Axis> axes, std::ptrdiff_t element_bytes,
                      Visitor&& visit) {
  if (axes.empty()) return visit(data);
  for (std::ptrdiff_t index = 0; index < axes[0].extent; ++index) {
    for_each_element(data + index * axes[0].stride * element_bytes, axes.subspan(1), element_bytes, visit);
  }
}

std::uint64_t canonical_bits(kernels::Type type, const std::byte* element) {
  std::uint64_t bits = 0;
  runtime::copy_canonical(type, element, reinterpret_cast<std::byte*>(&bits), kernels::size_of(type));
  return bits;
}

}  // namespace

size_t jink_step_read(const jink_step_event* event, size_t output, size_t row, void* bytes, size_t capacity) {
  const View view = view_of(event, output, row);
  if (!view.data) return 0;
  const std::size_t element_bytes = kernels::size_of(view.layout.type);
  const auto size = static_cast<std::size_t>(plan::element_count(view.layout) * element_bytes);
  if (!bytes || size > capacity) return size;

  auto* to = static_cast<std::byte*>(bytes);
  for_each_element(view.data, view.layout.axes, static_cast<std::ptrdiff_t>(element_bytes), [&](const std::byte* from) {
    std::memcpy(to, from, element_bytes);
    to += element_bytes;
  });
  return size;
}

// FNV-1a over whole elements, with a shift that lets high bits reach low ones.
uint64_t jink_step_hash(const jink_step_event* event, size_t row) {
  std::uint64_t hash = 0xcbf2'9ce4'8422'2325;
  for (std::size_t output = 0;; ++output) {
    const View view = view_of(event, output, row);
    if (!view.data) return output == 0 ? 0 : hash;
    const auto element_bytes = static_cast<std::ptrdiff_t>(kernels::size_of(view.layout.type));
    for_each_element(view.data, view.layout.axes, element_bytes, [&](const std::byte* element) {
      hash = (hash ^ canonical_bits(view.layout.type, element)) * 0x100'0000'01b3;
      hash ^= hash >> 32;
    });
  }
}
