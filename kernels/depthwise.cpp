#include "kernels/activation.hpp"
#include "kernels/define.hpp"
#include "kernels/nest.hpp"
#include "kernels/primitives.hpp"

namespace jink::kernels {
namespace {

using linalg::panel_width;

constexpr std::int32_t max_taps = 1 << 20;

// The taps' offsets follow.
struct Depthwise {
  using Parameters = DepthwiseParameters;

  const linalg::Isa* isa;
  PreparedActivation activation;
  int channels;
  int tap_count;
  Axis tap_run;  // The innermost loop of the taps.
  std::int32_t panel_stride;
  bool has_bias;
  Nest<2> pixels;

  static Loops taps_of(const StepSpec& spec) {
    const std::size_t rank = spec.operands[0].axes.size();
    return {spec.operands.subspan(1, 1), rank - 1, spec.operands[1].axes.size() - rank};
  }

  static std::size_t table_bytes(const StepSpec& spec) {
    if (spec.operands.size() < 2) return 0;
    return sizeof(std::int32_t) * static_cast<std::size_t>(std::min(taps_of(spec).positions(), max_taps));
  }

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
    has_bias = spec.operands.size() == 4;
    if (!has_counts(spec, 1, has_bias ? 3 : 2)) return wrong_counts;
    if (!activation.prepare(parameters.activation, table)) return wrong_parameter;
    const Loops taps = taps_of(spec);
    const Loops loops(spec.operands.first(2), 0, spec.operands[0].axes.size() - 1);
    if (!taps || !loops || taps.positions() > max_taps) return wrong_shapes;
    isa = &table;
    channels = spec.operands[0].axes.back().extent;
    tap_count = taps.positions();
    tap_run = {taps.innermost().extent, taps.innermost().strides[0]};

    const int panels = (channels - 1) / panel_width + 1;
    const auto weights = spec.operands[2].axes;
    if (!ends_in_floats(spec.operands[0], channels) || !ends_in_floats(spec.operands[1], channels) ||
        !ends_in_floats(spec.operands[2], panel_width) || weights.size() != 3 || weights[0].extent != panels ||
        !is_panel_rows(weights[1], tap_count) ||
        (has_bias && !ends_in_floats(spec.operands[3], std::int64_t{panels} * panel_width))) {
      return wrong_shapes;
    }
    panel_stride = weights[0].stride;
    taps.list_offsets(table_after<std::int32_t>(this));
    const auto vectors = static_cast<float>(linalg::divide_up(channels, table.width));
    constexpr std::int32_t longest_whole_line = 256;
    pixels.assign(loops, vectors * (0.7F * static_cast<float>(tap_count) + 1 + activation.cycles_per_vector()),
                  std::min(loops.innermost().extent, longest_whole_line));
    return nullptr;
  }

  // The weights are row 0's: a depthwise step is only made for constant ones.
  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    pixels.walk(call, begin, end, [&](const Run<2>& run) {
      isa->depthwise({run.floats(0), run.floats(1), run.count, channels, run.float_stride(0), run.float_stride(1),
                      table_after<std::int32_t>(this), tap_count,
                      tap_run.stride == run.float_stride(1) ? tap_run.extent : 1, 0,
                      reinterpret_cast<const float*>(call.data[2]), panel_stride,
                      has_bias ? reinterpret_cast<const float*>(call.data[3]) : nullptr, activation.activation});
      if (activation.map != nullptr) activation.finish(run.floats(0), run.float_stride(0), run.count, channels);
    });
  }

  Binding bind(std::uint32_t rows) const { return pixels.bind(run_step<Depthwise>, rows); }

  std::uint64_t operations() const {
    return std::uint64_t{2} * pixels.positions() * static_cast<std::uint64_t>(channels) *
           static_cast<std::uint64_t>(tap_count);
  }

  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    char activation_text[16];
    activation.describe(activation_text);
    print(text, "%ux%dx%d%s, %s", pixels.positions(), tap_count, channels, activation_text, name_of(isa->id));
  }
};

}  // namespace

constinit const Kernel depthwise_kernel = define_kernel<Depthwise>("depthwise");

}  // namespace jink::kernels
