#include "kernels/kernel.hpp"

#include <limits>

#include "kernels/dense_chain.hpp"
#include "kernels/primitives.hpp"
#include "kernels/recurrent.hpp"
#include "kernels/sample.hpp"
#include "kernels/trees.hpp"

namespace jink::kernels {

std::optional<Footprint> footprint(const Layout& layout) {
  if (static_cast<int>(layout.type) >= type_count || layout.axes.size() > max_axes) return std::nullopt;
  const auto size = static_cast<std::int64_t>(size_of(layout.type));
  constexpr std::int64_t most_bytes = std::numeric_limits<std::int32_t>::max();
  Footprint span{0, size};
  std::int64_t positions = 1;
  for (const Axis& axis : layout.axes) {
    const std::int64_t reach = std::int64_t{axis.stride} * (std::int64_t{axis.extent} - 1);
    if (axis.extent < 1 || reach > most_bytes || reach < -most_bytes) return std::nullopt;
    if (static_cast<double>(positions) * axis.extent > static_cast<double>(max_positions)) return std::nullopt;
    positions *= axis.extent;
    (reach < 0 ? span.begin : span.end) += reach * size;
  }
  if (span.end - span.begin > most_bytes) return std::nullopt;
  return span;
}

const Kernel* find_kernel(Primitive primitive) {
  switch (primitive) {
    case Primitive::control: return nullptr;
    case Primitive::copy: return &copy_kernel;
    case Primitive::border: return &border_kernel;
    case Primitive::expression: return &expression_kernel;
    case Primitive::matmul: return &matmul_kernel;
    case Primitive::depthwise: return &depthwise_kernel;
    case Primitive::reduce: return &reduce_kernel;
    case Primitive::softmax: return &softmax_kernel;
    case Primitive::normalize: return &normalize_kernel;
    case Primitive::gather: return &gather_kernel;
    case Primitive::scatter: return &scatter_kernel;
    case Primitive::top_k: return &top_k_kernel;
    case Primitive::accumulate: return &accumulate_kernel;
    case Primitive::random: return &random_kernel;
    case Primitive::winograd_input: return &winograd_input_kernel;
    case Primitive::winograd_output: return &winograd_output_kernel;
    case Primitive::resample: return &resample_kernel;
    case Primitive::integer_matmul: return &integer_matmul_kernel;
    case Primitive::range: return &range_kernel;
    case Primitive::nonzero: return &nonzero_kernel;
    case Primitive::suppress: return &suppress_kernel;
    case Primitive::trees: return &trees_kernel;
    case Primitive::recurrent: return &recurrent_kernel;
    case Primitive::quantize: return &quantize_kernel;
    case Primitive::scaled_matmul: return &scaled_matmul_kernel;
    case Primitive::block_matmul: return &block_matmul_kernel;
    case Primitive::dense_chain: return &dense_chain_kernel;
    case Primitive::sample: return &sample_kernel;
  }
  return nullptr;
}

}  // namespace jink::kernels
