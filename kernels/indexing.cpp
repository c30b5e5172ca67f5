// Gather and scatter. A negative index counts from the end. Out of range, a gather takes the nearest element and a
// scatter writes nothing.
#include <cstring>

#include "kernels/convert.hpp"
#include "kernels/define.hpp"
#include "kernels/nest.hpp"
#include "kernels/plane.hpp"
#include "kernels/primitives.hpp"
#include "kernels/scalar.hpp"

namespace jink::kernels {
namespace {

using linalg::Function;

// What the two share. One of the first two operands has the indexed axis at its end, and the third holds the indices.
struct Indexing {
  const linalg::Isa* isa;
  Type type;
  bool wide_indices;
  std::int32_t size;
  std::int32_t extent;
  std::int32_t index_bytes;  // From one indexed element to the next.
  std::int32_t line;         // How many elements share each index.
  std::int32_t element_bytes[2];
  Nest<3> nest;

  const char* prepare_indexing(const StepSpec& spec, const linalg::Isa& table, std::size_t indexed) {
    const Layout& indices = spec.operands[2];
    type = spec.operands[0].type;
    wide_indices = indices.type == Type::i64;
    if (spec.operands[1].type != type || (!wide_indices && indices.type != Type::i32)) return wrong_types;
    Loops loops(spec.operands, 0, indices.axes.size());
    if (!loops || spec.operands[indexed].axes.size() != indices.axes.size() + 1) return wrong_shapes;
    isa = &table;
    size = loops.element_bytes(0);
    const Axis axis = spec.operands[indexed].axes.back();
    extent = axis.extent;
    index_bytes = extent > 1 ? axis.stride * size : 0;
    const Loops::Loop inner = loops.innermost().strides[2] == 0 ? loops.take_innermost() : Loops::Loop{};
    line = inner.extent;
    for (int i = 0; i < 2; ++i) element_bytes[i] = inner.strides[i] * size;
    nest.assign(loops, 6 + 0.2F * static_cast<float>(line));
    return nullptr;
  }

  std::int64_t index(const Run<3>& run, int position) const {
    const std::byte* at = run.at[2] + position * run.stride[2];
    const std::int64_t raw =
        wide_indices ? *reinterpret_cast<const std::int64_t*>(at) : *reinterpret_cast<const std::int32_t*>(at);
    return raw < 0 ? raw + extent : raw;
  }

  void copy_line(std::byte* to, std::byte* from) const {
    if (line == 1 && size == 4) {
      std::memmove(to, from, 4);
    } else {
      copy_plane(*isa, {to, 0, element_bytes[0]}, {from, 0, element_bytes[1]}, 1, line, size);
    }
  }

  static std::uint64_t operations() { return 0; }
  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    print(text, "%ux%d of %d", nest.positions(), line, extent);
  }
};

struct Gather : Indexing {
  const char* prepare(const StepSpec& spec, const linalg::Isa& table) {
    return has_counts(spec, 1, 2) ? prepare_indexing(spec, table, 1) : wrong_counts;
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    nest.walk(call, begin, end, [this](const Run<3>& run) {
      for (int i = 0; i < run.count; ++i) {
        const std::int64_t nearest = std::clamp<std::int64_t>(index(run, i), 0, extent - 1);
        copy_line(run.at[0] + i * run.stride[0], run.at[1] + i * run.stride[1] + nearest * index_bytes);
      }
    });
  }

  Binding bind(std::uint32_t rows) const { return nest.bind(run_step<Gather>, rows); }
};

struct Scatter : Indexing {
  using Parameters = ScatterParameters;

  Function combine;

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
    if (!has_counts(spec, 1, 2)) return wrong_counts;
    combine = parameters.combine;
    if (const char* problem = prepare_indexing(spec, table, 0)) return problem;
    nest.make_one_unit();  // Indices may repeat.
    return nullptr;
  }

  void combine_line(std::byte* to, const std::byte* from) const {
    with_number(domain_of(type), [&](auto zero) {
      using Number = decltype(zero);
      for (std::ptrdiff_t i = 0; i < line; ++i) {
        std::byte* target = to + i * element_bytes[0];
        store_element(type, target,
                      compute(combine, load_element<Number>(type, target),
                              load_element<Number>(type, from + i * element_bytes[1])));
      }
    });
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    nest.walk(call, begin, end, [this](const Run<3>& run) {
      for (int i = 0; i < run.count; ++i) {
        const std::int64_t at = index(run, i);
        if (at < 0 || at >= extent) continue;
        std::byte* to = run.at[0] + i * run.stride[0] + at * index_bytes;
        std::byte* from = run.at[1] + i * run.stride[1];
        combine == Function::copy ? copy_line(to, from) : combine_line(to, from);
      }
    });
  }

  Binding bind(std::uint32_t rows) const { return nest.bind(run_step<Scatter>, rows); }
};

}  // namespace

constinit const Kernel gather_kernel = define_kernel<Gather>("gather");
constinit const Kernel scatter_kernel = define_kernel<Scatter>("scatter");

}  // namespace jink::kernels
