// The steps before and after the products of a Winograd convolution. A position is one patch of an image.
//
// The method mixes all the pixels of a patch, so each output gets a rounding error in proportion to the largest one,
// and one infinity makes them all NaN. The second step therefore checks each patch's sums. If one is not finite, or one
// pixel dwarfs another, it convolves that patch directly. The verdict depends on the patch's own data alone, and is the
// same on every CPU.
#include "kernels/activation.hpp"
#include "kernels/define.hpp"
#include "kernels/nest.hpp"
#include "kernels/primitives.hpp"
#include "kernels/tile_choice.hpp"

namespace jink::kernels {
namespace {

using linalg::PatchJob;

struct Patches {
  int size;  // Of a patch of outputs.
  int height, width, channels;
  int patches_down, patches_across;
  Axis points[4];
  std::uint32_t units_per_row;  // One for each line of patches.

  // `margin` is how much larger than the convolution's output the image is.
  const char* prepare_patches(const Layout& image, const Layout& point_layout, int margin) {
    if (image.axes.size() != 4 || point_layout.axes.size() != 4) return wrong_shapes;
    std::ranges::copy(point_layout.axes, points);
    size = points[0].extent == 16 ? 2 : 4;
    height = image.axes[1].extent;
    width = image.axes[2].extent;
    channels = image.axes[3].extent;
    if (!ends_in_floats(image, channels) || !ends_in_floats(point_layout, channels) ||
        channels % linalg::panel_width != 0 || points[0].extent != (size + 2) * (size + 2) ||
        points[1].extent != image.axes[0].extent || height <= margin || width <= margin) {
      return wrong_shapes;
    }
    patches_down = (height - margin - 1) / size + 1;
    patches_across = (width - margin - 1) / size + 1;
    const std::int64_t lines = std::int64_t{points[1].extent} * patches_down;
    units_per_row = static_cast<std::uint32_t>(lines);
    return points[2].extent == std::int64_t{patches_down} * patches_across && lines <= 1 << 20 ? nullptr : wrong_shapes;
  }

  struct Patch {
    std::ptrdiff_t row, image, y, x;
  };

  PatchJob::Image locate(const Call& call, int operand, const Axis* axes, const Patch& patch) const {
    auto* data = reinterpret_cast<float*>(call.data[operand] + patch.row * call.row_stride[operand]);
    return {data + patch.image * axes[0].stride + (patch.y * axes[1].stride + patch.x * axes[2].stride) * size,
            axes[1].stride, axes[2].stride};
  }

  // Calls `visit(job, patch)` with what the two transforms have in common filled in.
  template <class Visitor>
  void walk(const Call& call, int point_operand, int span, std::uint32_t begin, std::uint32_t end,
            Visitor visit) const {
    PatchJob job{{}, 0, 0, channels, nullptr, points[0].stride};
    for (std::uint32_t unit = begin; unit < std::min(end, call.rows * units_per_row); ++unit) {
      const auto line = static_cast<int>(unit % units_per_row);
      for (Patch patch{static_cast<std::ptrdiff_t>(unit / units_per_row), line / patches_down, line % patches_down, 0};
           patch.x < patches_across; ++patch.x) {
        job.height = std::min(span, height - static_cast<int>(patch.y) * size);
        job.width = std::min(span, width - static_cast<int>(patch.x) * size);
        job.points = reinterpret_cast<float*>(call.data[point_operand] + patch.row * call.row_stride[point_operand]) +
                     patch.image * points[1].stride + (patch.y * patches_across + patch.x) * points[2].stride;
        visit(job, patch);
      }
    }
  }

  std::uint64_t point_count() const {
    return std::uint64_t{units_per_row} * static_cast<std::uint64_t>(patches_across) *
           static_cast<std::uint64_t>(channels) * static_cast<std::uint64_t>(points[0].extent);
  }
  Binding bind_patches(decltype(Binding::run) run, std::uint32_t rows) const {
    return {run, 0, rows * units_per_row, 0.4F * static_cast<float>(rows) * static_cast<float>(point_count())};
  }
  std::uint64_t operations() const { return 6 * point_count(); }
  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    print(text, "%dx%dx%d in patches of %dx%d", height, width, channels, size, size);
  }
};

struct ToPoints : Patches {
  void (*transform)(const PatchJob& job);
  Axis input[3];

  const char* prepare(const StepSpec& spec, const linalg::Isa& isa) {
    if (!has_counts(spec, 1, 1)) return wrong_counts;
    if (const char* problem = prepare_patches(spec.operands[1], spec.operands[0], 2)) return problem;
    std::copy_n(spec.operands[1].axes.begin(), 3, input);
    transform = isa.patch_to_points[size / 4];
    return nullptr;
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    walk(call, 0, size + 2, begin, end, [&](PatchJob& job, const Patch& patch) {
      job.pixels = locate(call, 1, input, patch);
      transform(job);
    });
  }

  Binding bind(std::uint32_t rows) const { return bind_patches(run_step<ToPoints>, rows); }
};

// The plain convolution of one patch.
struct DirectPatch {
  const linalg::Isa* isa;
  int tile_rows, tile_panels;
  int depth;  // The input's channels.
  std::int32_t taps[9];
  std::ptrdiff_t panel_bytes;
  Axis input[3];

  bool prepare(const Layout& y, const Layout& x, const Layout& weights, int size, const linalg::Isa& table) {
    if (x.axes.size() != 4 || weights.axes.size() != 3 || !ends_in_floats(weights, linalg::panel_width)) return false;
    depth = x.axes[3].extent;
    const int panels = y.axes[3].extent / linalg::panel_width;
    const bool agree = ends_in_floats(x, depth) && x.axes[0].extent == y.axes[0].extent &&
                       x.axes[1].extent - 2 == y.axes[1].extent && x.axes[2].extent - 2 == y.axes[2].extent &&
                       depth < 1 << 20 && weights.axes[0].extent == panels && is_panel_rows(weights.axes[1], 9 * depth);
    if (!agree) return false;
    std::copy_n(x.axes.begin(), 3, input);
    for (int tap = 0; tap < 9; ++tap) taps[tap] = tap / 3 * input[1].stride + tap % 3 * input[2].stride;
    panel_bytes = panels > 1 ? weights.axes[0].stride * std::ptrdiff_t{sizeof(float)} : 0;
    isa = &table;
    const linalg::Tile& tile = choose_tile(table, {linalg::WeightType::f32, size * size, panels, 9 * depth});
    tile_rows = tile.rows;
    tile_panels = tile.panels;
    return true;
  }

  // Writes what `patch` describes, from the pixels `x`.
  void run(const PatchJob& patch, const PatchJob::Image& x, const std::byte* weights) const {
    constexpr int most_rows = 16 + linalg::max_tile_rows;
    const float* inputs[most_rows];
    const float* residuals[most_rows];
    float* outputs[most_rows];
    const int rows = patch.height * patch.width;
    for (int row = 0; row < rows + tile_rows; ++row) {
      const int pixel = std::min(row, rows - 1);
      const auto at = [&](const PatchJob::Image& image) {
        return image.data + pixel / patch.width * image.y_stride + pixel % patch.width * image.x_stride;
      };
      inputs[row] = at(x);
      outputs[row] = at(patch.pixels);
      residuals[row] = at(patch.residual);
    }
    for (int column = 0; column < patch.channels; column += tile_panels * linalg::panel_width) {
      const int columns = std::min(tile_panels * linalg::panel_width, patch.channels - column);
      fitting_tile(*isa, linalg::WeightType::f32, tile_rows, columns / linalg::panel_width)
          .run({.inputs = inputs,
                .outputs = outputs,
                .residuals = patch.residual.data != nullptr ? residuals : nullptr,
                .rows = rows,
                .segments = taps,
                .segment_count = 9,
                .depth = depth,
                .weights = weights + column / linalg::panel_width * panel_bytes,
                .panel_bytes = panel_bytes,
                .bias = patch.bias != nullptr ? patch.bias + column : nullptr,
                .first_column = column,
                .columns = columns,
                .activation = patch.activation,
                .ahead = reinterpret_cast<std::uintptr_t>(weights)});
    }
  }
};

struct ToPixels : Patches {
  using Parameters = WinogradOutputParameters;

  bool (*transform)(const PatchJob& job);
  PreparedActivation activation;
  bool has_bias;
  int residual_operand;  // 0 where there is none.
  int input_operand;     // Likewise. The weights follow it.
  Axis output[3], residual[3];
  DirectPatch direct;

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& isa) {
    has_bias = parameters.has_bias;
    residual_operand = parameters.has_residual ? 2 + has_bias : 0;
    const unsigned inputs = 1U + has_bias + parameters.has_residual;
    input_operand = has_counts(spec, 1, inputs + 2) ? static_cast<int>(inputs) + 1 : 0;
    if (input_operand == 0 && !has_counts(spec, 1, inputs)) return wrong_counts;
    if (!activation.prepare(parameters.activation, isa)) return wrong_parameter;
    if (const char* problem = prepare_patches(spec.operands[0], spec.operands[1], 0)) return problem;
    const Layout images[] = {spec.operands[0], spec.operands[static_cast<std::size_t>(residual_operand)]};
    if (images[1].axes.size() != 4 || !Loops(images, 0, 4) || !ends_in_floats(images[1], channels)) return wrong_shapes;
    if (has_bias && !ends_in_floats(spec.operands[2], channels)) return wrong_shapes;
    const auto last_two = spec.operands.last(2);
    if (input_operand != 0 && !direct.prepare(images[0], last_two[0], last_two[1], size, isa)) return wrong_shapes;
    std::copy_n(images[0].axes.begin(), 3, output);
    std::copy_n(images[1].axes.begin(), 3, residual);
    transform = isa.points_to_patch[size / 4];
    return nullptr;
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    walk(call, 1, size, begin, end, [&](PatchJob& job, const Patch& patch) {
      job.pixels = locate(call, 0, output, patch);
      if (residual_operand != 0) job.residual = locate(call, residual_operand, residual, patch);
      if (has_bias) job.bias = reinterpret_cast<const float*>(call.data[2] + patch.row * call.row_stride[2]);
      job.activation = activation.activation;
      if (!transform(job) && input_operand != 0) {
        direct.run(job, locate(call, input_operand, direct.input, patch),
                   call.data[input_operand + 1] + patch.row * call.row_stride[input_operand + 1]);
      }
      for (int y = 0; activation.map != nullptr && y < job.height; ++y) {
        activation.finish(job.pixels.data + y * job.pixels.y_stride, job.pixels.x_stride, job.width, channels);
      }
    });
  }

  Binding bind(std::uint32_t rows) const { return bind_patches(run_step<ToPixels>, rows); }
};

}  // namespace

constinit const Kernel winograd_input_kernel = define_kernel<ToPoints>("winograd_input");
constinit const Kernel winograd_output_kernel = define_kernel<ToPixels>("winograd_output");

}  // namespace jink::kernels
