// Reading what a step wrote, from inside a step callback.
#include <cstring>

#include "engine/format/steps.hpp"
#include "engine/runtime/canonical.hpp"
#include "engine/runtime/plan/prepare.hpp"
#include "engine/runtime/run/batch.hpp"
#include "engine/runtime/run/elements.hpp"

using namespace jink;

namespace {

// What a step wrote for one row.
class Written {
 public:
  Written(const jink_step_event& front, std::size_t row)
      : event_(static_cast<const runtime::StepEvent&>(front)), view_(*event_.source, event_.sizes), row_(row) {}

  std::size_t outputs() const { return row_ < event_.rows ? static_cast<std::size_t>(view_.spec().outputs) : 0; }
  const kernels::Layout& layout(std::size_t output) const { return view_.spec().operands[output]; }
  const std::byte* data(std::size_t output) const {
    return event_.call->data[output] + static_cast<std::ptrdiff_t>(row_) * event_.call->row_stride[output];
  }

 private:
  const runtime::StepEvent& event_;
  format::StepView view_;
  std::size_t row_;
};

std::uint64_t canonical_bits(kernels::Type type, const std::byte* element) {
  std::uint64_t bits = 0;
  runtime::copy_canonical(type, element, reinterpret_cast<std::byte*>(&bits), kernels::size_of(type));
  return bits;
}

}  // namespace

size_t jink_step_read(const jink_step_event* event, size_t output, size_t row, void* bytes, size_t capacity) {
  if (!event) return 0;
  const Written written(*event, row);
  if (output >= written.outputs()) return 0;
  const kernels::Layout& layout = written.layout(output);
  const std::size_t element_bytes = kernels::size_of(layout.type);
  const auto size = static_cast<std::size_t>(plan::element_count(layout) * element_bytes);
  if (!bytes || size > capacity) return size;

  auto* to = static_cast<std::byte*>(bytes);
  runtime::for_each_element(written.data(output), layout, [&](const std::byte* from) {
    std::memcpy(to, from, element_bytes);
    to += element_bytes;
  });
  return size;
}

// FNV-1a over whole elements, with a shift that lets high bits reach low ones.
uint64_t jink_step_hash(const jink_step_event* event, size_t row) {
  if (!event) return 0;
  const Written written(*event, row);
  std::uint64_t hash = 0xcbf2'9ce4'8422'2325;
  for (std::size_t output = 0; output < written.outputs(); ++output) {
    const kernels::Layout& layout = written.layout(output);
    runtime::for_each_element(written.data(output), layout, [&](const std::byte* element) {
      hash = (hash ^ canonical_bits(layout.type, element)) * 0x100'0000'01b3;
      hash ^= hash >> 32;
    });
  }
  return written.outputs() == 0 ? 0 : hash;
}
