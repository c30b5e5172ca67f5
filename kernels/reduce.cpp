// Reductions and pooling. The operands' strides alone decide the order of a sum, so it is the same on every CPU.
#include "kernels/convert.hpp"
#include "kernels/define.hpp"
#include "kernels/nest.hpp"
#include "kernels/primitives.hpp"
#include "kernels/scalar.hpp"

namespace jink::kernels {
namespace {

using linalg::Reduction;

constexpr std::int32_t max_offsets = 1 << 20;
constexpr int taps_at_once = 64;  // Types without vector loops are converted so many at a time.

// The taps of an output are `length` elements `stride` apart at each of the offsets, which follow.
struct Reduce {
  using Parameters = ReduceParameters;

  const linalg::Isa* isa;
  Reduction reduction;
  Type type;
  // The taps are contiguous, and lanes run along them. Otherwise lanes run across `channels` outputs.
  bool along_lines;
  int channels;
  int offset_count;
  int length;
  std::int32_t stride;
  Nest<2> nest;

  static constexpr std::int32_t most_listed = 64;

  static Loops offsets_of(const StepSpec& spec, Loops::Loop& inner) {
    const std::size_t kept = spec.operands[0].axes.size();
    Loops loops(spec.operands.subspan(1, 1), kept, spec.operands[1].axes.size() - kept);
    const bool contiguous = loops.depth() == 1 && loops.innermost().strides[0] == 1;
    inner = contiguous || loops.positions() > most_listed ? loops.take_innermost() : Loops::Loop{};
    return loops;
  }

  static std::size_t table_bytes(const StepSpec& spec) {
    if (spec.operands.size() < 2) return 0;
    Loops::Loop inner;
    const std::int32_t listed = std::min(offsets_of(spec, inner).positions(), max_offsets);
    // The room must also do at shorter lengths, where other loops may be listed.
    return sizeof(std::int32_t) * static_cast<std::size_t>(std::max(listed, most_listed));
  }

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
    if (!has_counts(spec, 1, 1)) return wrong_counts;
    if (spec.operands[0].type != spec.operands[1].type) return wrong_types;
    Loops::Loop inner;
    const Loops offsets = offsets_of(spec, inner);
    Loops loops(spec.operands, 0, spec.operands[0].axes.size());
    if (!offsets || !loops || offsets.positions() > max_offsets) return wrong_shapes;
    isa = &table;
    reduction = parameters.reduction;
    type = spec.operands[0].type;
    offset_count = offsets.positions();
    length = inner.extent;
    stride = inner.strides[0];
    offsets.list_offsets(table_after<std::int32_t>(this));

    const bool across = type == Type::f32 && loops.innermost().strides[0] == 1 && loops.innermost().strides[1] == 1;
    along_lines = type == Type::f32 && !across && offset_count == 1 && stride == 1;
    channels = across ? loops.take_innermost().extent : 1;
    const auto taps = static_cast<float>(offset_count * length);
    const float cycles =
        along_lines ? 15 + taps / 6 : taps * static_cast<float>(linalg::divide_up(channels, table.width));
    nest.assign(loops, type == Type::f32 ? cycles : 10 * taps, 4);
    return nullptr;
  }

  template <class Number>
  void reduce_one(std::byte* output, const std::byte* input) const {
    const auto size = static_cast<std::ptrdiff_t>(size_of(type));
    auto total = load_element<Number>(type, input);
    for (int offset = 0; offset < offset_count; ++offset) {
      for (std::ptrdiff_t i = offset == 0 ? 1 : 0; i < length; i += taps_at_once) {
        const std::byte* first = input + (table_after<std::int32_t>(this)[offset] + i * stride) * size;
        const int count = std::min(taps_at_once, static_cast<int>(length - i));
        Number taps[taps_at_once];
        load_elements(type, first, stride, taps, static_cast<std::size_t>(count));
        total = fold_line(combiner_of(reduction), total, taps, count);
      }
    }
    store_element<Number>(type, output,
                          reduction == Reduction::mean ? total / static_cast<Number>(offset_count * length) : total);
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    const auto kind = static_cast<int>(reduction);
    nest.walk(call, begin, end, [&](const Run<2>& run) {
      if (along_lines) {
        isa->reduce[kind]({run.floats(0), run.floats(1), run.count, length, run.float_stride(0), run.float_stride(1)});
      } else if (type == Type::f32) {
        isa->pool[kind]({run.floats(0), run.floats(1), run.count, channels, run.float_stride(0), run.float_stride(1),
                         table_after<std::int32_t>(this), offset_count, length, stride});
      } else {
        with_number(domain_of(type), [&](auto zero) {
          for (int i = 0; i < run.count; ++i)
            reduce_one<decltype(zero)>(run.at[0] + i * run.stride[0], run.at[1] + i * run.stride[1]);
        });
      }
    });
  }

  Binding bind(std::uint32_t rows) const { return nest.bind(run_step<Reduce>, rows); }

  std::uint64_t operations() const {
    return std::uint64_t{nest.positions()} * static_cast<std::uint64_t>(channels) *
           static_cast<std::uint64_t>(offset_count * length);
  }

  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    static constexpr const char* names[] = {"sum", "mean", "product", "min", "max"};
    print(text, "%ux%d, %s of %d", nest.positions(), channels, names[static_cast<int>(reduction)],
          offset_count * length);
  }
};

}  // namespace

constinit const Kernel reduce_kernel = define_kernel<Reduce>("reduce");

}  // namespace jink::kernels
