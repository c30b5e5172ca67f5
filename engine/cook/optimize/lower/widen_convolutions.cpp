// A convolution with few output channels leaves most of its panel idle. This computes a block of neighbouring pixels as
// the channels of one, with a window that covers them all and gaps in the weights outside each one's own.
#include <algorithm>

#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

// Costs are in cycles, taking one for each multiply-add of a panel.
constexpr double pixel_cycles = 6;  // To start and store a panel.
constexpr double copy_cycles = 2;   // For an element.
constexpr double copy_step_cycles = 300;
constexpr double required_gain = 1.25;
constexpr std::int64_t max_weights = 1 << 16;

struct Line {
  Extent extent = 1;         // Of the output.
  std::int64_t outputs = 1;  // Its typical size.
  std::int64_t taps = 1, stride = 1, dilation = 1;
  std::int64_t block = 1;

  std::int64_t blocks() const { return (outputs + block - 1) / block; }
  std::int64_t window() const { return taps + (block - 1) * stride; }

  // The last block may reach past the input. Where the length varies, this leaves room for any remainder.
  std::int64_t padding(const Extent& input) const {
    if (!input.is_fixed()) return (block - 1) * stride;
    return std::max<std::int64_t>((blocks() - 1) * block * stride + (window() - 1) * dilation + 1 - input, 0);
  }
};

struct Geometry {
  std::int64_t inputs, outputs;  // Channels.
  Line y, x;

  std::int64_t wide_outputs() const { return outputs * y.block * x.block; }
  double terms() const { return static_cast<double>(inputs) * static_cast<double>(y.window() * x.window()); }

  // Only whole blocks along a row leave the pixels in their order.
  bool is_reordered() const { return y.block > 1 || !exact_quotient(x.extent, x.block); }

  double cycles() const {
    const auto panels = static_cast<double>(y.blocks() * x.blocks() * panels_for(wide_outputs()));
    const auto elements = static_cast<double>(y.outputs * x.outputs * outputs);
    return panels * (terms() + pixel_cycles) + (is_reordered() ? copy_step_cycles + elements * copy_cycles : 0);
  }
};

Geometry read_geometry(const Rewriter& graph, const Product& product, const Shape& result) {
  const Shape& weights = graph.shape(product.weights);
  const auto line = [&](std::size_t axis) {
    return Line{result[axis], typical(result[axis]), weights[axis], product.conv()->strides[axis - 2],
                product.conv()->dilations[axis - 2]};
  };
  return {weights[1], weights[0], result.size() == 4 ? line(2) : Line{}, line(result.size() - 1)};
}

Geometry choose_blocks(const Geometry& plain) {
  const auto most = [](const Line& line) {
    return line.dilation == 1 && line.stride <= line.taps ? std::min(line.outputs, panel_outputs) : 1;
  };
  Geometry best = plain;
  Geometry trial = plain;
  for (trial.y.block = 1; trial.y.block <= most(plain.y); ++trial.y.block) {
    for (trial.x.block = 1; trial.x.block <= most(plain.x) && trial.wide_outputs() <= panel_outputs; ++trial.x.block) {
      if (trial.terms() * panel_outputs <= max_weights && trial.cycles() < best.cycles()) best = trial;
    }
  }
  return best;
}

Tensor widen_weights(const Geometry& geometry, const Product& product, std::span<const float> weights) {
  const auto& [inputs, outputs, y, x] = geometry;
  const NewWeights result({geometry.wide_outputs(), inputs, y.window(), x.window()}, gap_weight);
  for (std::int64_t pixel = 0; pixel < y.block * x.block; ++pixel) {
    for (std::int64_t plane = 0; plane < outputs * inputs; ++plane) {
      for (std::int64_t tap = 0; tap < y.taps; ++tap) {
        const std::int64_t row = (pixel * outputs * inputs + plane) * y.window() + pixel / x.block * y.stride + tap;
        std::ranges::transform(weights.subspan((plane * y.taps + tap) * x.taps, x.taps),
                               result.elements.begin() + row * x.window() + pixel % x.block * x.stride,
                               [&](float weight) { return beside_gaps(product, weight); });
      }
    }
  }
  return result.tensor;
}

// [N, block y * block x * O, blocks y, blocks x] -> [N, O, y, x]
Value spread_blocks(Rewriter& graph, const Geometry& geometry, Value blocks) {
  const auto& [inputs, outputs, y, x] = geometry;
  const Extent batch = graph.shape(blocks)[0], down = graph.shape(blocks)[2], across = graph.shape(blocks)[3];
  Value pixels = reshape(graph, blocks, {batch, y.block, x.block, outputs, down, across});
  pixels = transpose(graph, pixels, {0, 4, 1, 5, 2, 3});
  pixels = reshape(graph, pixels, {batch, down * y.block, across * x.block, outputs});
  pixels = slice(graph, slice(graph, pixels, 1, 0, y.extent), 2, 0, x.extent);
  return transpose(graph, pixels, {0, 3, 1, 2});
}

Rewrite widen(Rewriter& graph, const Node& node) {
  const Shape& result = graph.shape(node.outputs[0]);
  if (!std::holds_alternative<Conv>(node.op) || result.size() < 3 || result.size() > 4) return {};
  const Product product = *as_product(graph, node);
  if (product.groups() > 1 || 2 * result[1] > panel_outputs || !has_own_weights(graph, product)) return {};
  const Geometry plain = read_geometry(graph, product, result);
  const Geometry geometry = choose_blocks(plain);
  const double after = geometry.cycles() +
                       (product.residual ? copy_step_cycles + static_cast<double>(typical(element_count(result))) : 0);
  if (after * required_gain > plain.cycles()) return {};
  if (!graph.afford(static_cast<std::int64_t>(geometry.terms()) * geometry.wide_outputs() *
                    std::int64_t{sizeof(float)}))
    return {};

  const auto& [inputs, outputs, y, x] = geometry;
  Product wide = product.residual ? without_finish(product) : product;
  wide.op = Conv{
      .strides = {y.block * y.stride, x.block * x.stride}, .dilations = {y.dilation, x.dilation}, .has_gaps = true};
  wide.weights = graph.constant(widen_weights(geometry, product, graph.find_constant(product.weights)->floats()));
  if (wide.bias) wide.bias = concat(graph, Values(y.block * x.block, *wide.bias), 0);

  const Shape& source = graph.shape(product.x);
  const Ints missing{0, 0, source.size() == 4 ? y.padding(source[2]) : 0, x.padding(source.back())};
  Pad pad{Ints(source.size(), 0), Ints(missing.end() - std::ssize(source), missing.end())};
  wide.x = pad.after == pad.before ? product.x : graph.add(pad, {product.x});
  if (source.size() == 3) wide.x = reshape(graph, wide.x, {source[0], inputs, 1, graph.shape(wide.x)[2]});

  const Value pixels = reshape(graph, spread_blocks(graph, geometry, add(graph, wide)), result);
  return product.residual ? finish_apart(graph, product, pixels) : pixels;
}

}  // namespace

void widen_convolutions(Rewriter& graph) { graph.sweep(first_of<collapse_view, simplify_join, widen>); }

}  // namespace jink::optimize
