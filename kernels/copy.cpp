#include <cstring>

#include "kernels/define.hpp"
#include "kernels/nest.hpp"
#include "kernels/plane.hpp"
#include "kernels/primitives.hpp"

namespace jink::kernels {
namespace {

// The innermost loop is taken out of the nest, so that each run is a plane. A long one stays, to be cut into units.
struct Copy {
  const linalg::Isa* isa;
  std::int32_t count;
  std::int32_t size;
  std::int32_t element_bytes[2];
  bool transposes;
  bool has_one_layout;
  Nest<2> nest;

  const char* prepare(const StepSpec& spec, const linalg::Isa& table) {
    if (!has_counts(spec, 1, 1)) return wrong_counts;
    if (spec.operands[0].type != spec.operands[1].type) return wrong_types;
    Loops loops(spec.operands, 0, spec.operands[0].axes.size());
    if (!loops) return wrong_shapes;
    isa = &table;
    has_one_layout = std::ranges::equal(spec.operands[0].axes, spec.operands[1].axes);
    size = loops.element_bytes(0);

    int read_in_order = -1;  // The outer loop along which the input is contiguous.
    for (int d = 0; d + 1 < loops.depth(); ++d) {
      if (loops[d].strides[1] == 1) read_in_order = d;
    }
    const std::int32_t inner_stride = loops.innermost().strides[1];
    transposes = read_in_order >= 0 && inner_stride != 0 && inner_stride != 1;
    constexpr std::int32_t longest_line = 8192;
    const Loops::Loop inner =
        transposes || loops.innermost().extent <= longest_line ? loops.take_innermost() : Loops::Loop{};
    if (transposes) loops.make_innermost(read_in_order);
    count = inner.extent;
    for (int i = 0; i < 2; ++i) element_bytes[i] = inner.strides[i] * size;
    const float cycles = static_cast<float>(count) * (inner_stride == 0 || inner_stride == 1 ? 0.15F : 0.6F);
    nest.assign(loops, cycles, transposes ? linalg::panel_width : 1);
    return nullptr;
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    // State that is updated in place, such as a cache that a scatter writes to, is where it belongs already.
    if (has_one_layout && call.data[0] == call.data[1] && call.row_stride[0] == call.row_stride[1]) return;
    nest.walk(call, begin, end, [this](const Run<2>& run) {
      copy_plane(*isa, {run.at[0], run.stride[0], element_bytes[0]}, {run.at[1], run.stride[1], element_bytes[1]},
                 run.count, count, size);
    });
  }

  // One short line of 32-bit elements for each row, as a policy's concatenations and constant outputs are.
  static void run_lines(const void* prepared, std::uint32_t /*variant*/, const Call& call, std::uint32_t begin,
                        std::uint32_t end) {
    const auto& step = *static_cast<const Copy*>(prepared);
    if (begin >= call.rows) return;
    const auto line = [&](int operand) {
      return reinterpret_cast<float*>(call.data[operand] + begin * call.row_stride[operand]);
    };
    if (step.count == 1 && call.rows == 1) {
      std::memmove(line(0), line(1), sizeof(float));
      return;
    }
    step.isa->copy({line(0), line(1), static_cast<int>(std::min(end, call.rows) - begin), step.count,
                    call.row_stride[0] >> 2, call.row_stride[1] >> 2});
  }

  Binding bind(std::uint32_t rows) const {
    const bool is_one_line =
        nest.positions() == 1 && size == 4 && (count == 1 || (element_bytes[0] == 4 && element_bytes[1] == 4));
    return nest.bind(is_one_line ? run_lines : run_step<Copy>, rows);
  }
  static std::uint64_t operations() { return 0; }
  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    print(text, "%ux%d%s", nest.positions(), count, transposes ? " transposed" : "");
  }
};

}  // namespace

constinit const Kernel copy_kernel = define_kernel<Copy>("copy");

}  // namespace jink::kernels
