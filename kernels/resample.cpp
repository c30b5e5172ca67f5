// Interpolation along one axis: each output is a weighted sum of a few inputs that a table names.
#include "kernels/define.hpp"
#include "kernels/nest.hpp"
#include "kernels/primitives.hpp"

namespace jink::kernels {
namespace {

constexpr int max_taps = 256;

struct Resample {
  const linalg::Isa* isa;
  int taps;
  int channels;  // Neighbouring floats that share their taps.
  Axis source;
  Nest<4> nest;

  const char* prepare(const StepSpec& spec, const linalg::Isa& table) {
    if (!has_counts(spec, 1, 3)) return wrong_counts;
    const Layout &output = spec.operands[0], &input = spec.operands[1], &indices = spec.operands[2],
                 &weights = spec.operands[3];
    const std::size_t rank = output.axes.size();
    Loops loops(spec.operands, 0, rank);
    if (!loops || input.axes.size() != rank + 1 || indices.axes.size() != rank + 1 || weights.axes.size() != rank + 1)
      return wrong_shapes;
    if (output.type != Type::f32 || input.type != Type::f32 || indices.type != Type::i32) return wrong_types;
    isa = &table;
    source = input.axes.back();
    taps = indices.axes.back().extent;
    if (taps > max_taps || !is_contiguous(indices.axes.back()) || !ends_in_floats(weights, taps)) return wrong_shapes;
    const Loops::Loop inner = loops.innermost();
    const bool shares_taps =
        inner.strides[0] == 1 && inner.strides[1] == 1 && inner.strides[2] == 0 && inner.strides[3] == 0;
    channels = shares_taps ? loops.take_innermost().extent : 1;
    nest.assign(loops,
                static_cast<float>(taps) * (4 + 2 * static_cast<float>(channels) / static_cast<float>(table.width)));
    return nullptr;
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    nest.walk(call, begin, end, [this](const Run<4>& run) {
      isa->blend({{run.floats(0), run.floats(1), run.count, channels, run.float_stride(0), run.float_stride(1)},
                  reinterpret_cast<const std::int32_t*>(run.at[2]),
                  run.floats(3),
                  run.float_stride(2),
                  run.float_stride(3),
                  taps,
                  source.extent,
                  source.stride});
    });
  }

  Binding bind(std::uint32_t rows) const { return nest.bind(run_step<Resample>, rows); }
  std::uint64_t operations() const {
    return std::uint64_t{2} * nest.positions() * static_cast<std::uint64_t>(channels) *
           static_cast<std::uint64_t>(taps);
  }
  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    print(text, "%ux%d from %d taps", nest.positions(), channels, taps);
  }
};

}  // namespace

constinit const Kernel resample_kernel = define_kernel<Resample>("resample");

}  // namespace jink::kernels
