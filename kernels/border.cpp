#include <cstring>

#include "kernels/define.hpp"
#include "kernels/nest.hpp"
#include "kernels/plane.hpp"
#include "kernels/primitives.hpp"

namespace jink::kernels {
namespace {

struct Slab {
  std::int32_t count;
  std::int32_t element_bytes;
  Nest<1> nest;
};

// A unit is one row. A Slab for each output follows.
struct Border {
  using Parameters = BorderParameters;

  const linalg::Isa* isa;
  std::uint64_t value;
  std::uint64_t elements;
  int slab_count;
  std::int32_t size;

  static std::size_t table_bytes(const StepSpec& spec) { return spec.operands.size() * sizeof(Slab); }

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
    if (spec.operands.empty() || !has_counts(spec, static_cast<int>(spec.operands.size()), 0)) return wrong_counts;
    isa = &table;
    value = parameters.value_bits;
    elements = 0;
    slab_count = spec.outputs;
    size = static_cast<std::int32_t>(size_of(spec.operands[0].type));
    for (std::size_t i = 0; i < spec.operands.size(); ++i) {
      if (spec.operands[i].type != spec.operands[0].type) return wrong_types;
      Loops loops(spec.operands.subspan(i, 1), 0, spec.operands[i].axes.size());
      if (!loops) return wrong_shapes;
      elements += static_cast<std::uint64_t>(loops.positions());
      const Loops::Loop inner = loops.take_innermost();
      Slab& slab = *new (table_after<Slab>(this) + i) Slab;
      slab.count = inner.extent;
      slab.element_bytes = inner.strides[0] * size;
      slab.nest.assign(loops, 1);
    }
    return nullptr;
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    alignas(8) std::byte source[sizeof value];
    std::memcpy(source, &value, sizeof value);
    for (std::uint32_t row = begin; row < std::min(end, call.rows); ++row) {
      for (int i = 0; i < slab_count; ++i) {
        const Slab& slab = table_after<Slab>(this)[i];
        Run<1> origin{{call.data[i] + row * call.row_stride[i]}, {0}, 1};
        slab.nest.walk_positions(origin, 0, slab.nest.positions(), [&](const Run<1>& run) {
          copy_plane(*isa, {run.at[0], run.stride[0], slab.element_bytes}, {source, 0, 0}, run.count, slab.count, size);
        });
      }
    }
  }

  Binding bind(std::uint32_t rows) const {
    const float cycles = 20 * static_cast<float>(slab_count) + 0.1F * static_cast<float>(elements);
    return {run_step<Border>, 0, rows, cycles * static_cast<float>(rows)};
  }
  static std::uint64_t operations() { return 0; }
  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    print(text, "%llu", static_cast<unsigned long long>(elements));
  }
};

}  // namespace

constinit const Kernel border_kernel = define_kernel<Border>("border");

}  // namespace jink::kernels
