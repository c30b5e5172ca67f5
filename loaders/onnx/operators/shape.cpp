// Operators that rearrange or repeat all of a tensor's elements.
#include "engine/cook/compose/padding.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

Results reshape(Call& call) {
  const Operand x = call.input(0);
  Shape shape = call.extents("shape", 1);
  const bool zero_copies = !call.flag("allowzero");
  for (std::int64_t axis = 0; graph::Extent& extent : shape) {
    if (extent == 0 && zero_copies) extent = x.extent(axis);
    ++axis;
  }
  return x.reshape(std::move(shape));
}

Results flatten(Call& call) {
  const Operand x = call.input(0);
  const std::int64_t given = call.integer("axis", 1);
  const int axis = given == x.rank() ? x.rank() : x.axis(given);
  return x.reshape({x.count(0, axis), x.count(axis, x.rank())});
}

Results squeeze(Call& call) {
  const Operand x = call.input(0);
  const Ints axes = call.optional_list("axes", 1).value_or(Ints{});
  if (!axes.empty()) return x.squeeze(axes);
  Shape shape = x.shape();
  std::erase(shape, 1);
  return x.reshape(std::move(shape));
}

Results unsqueeze(Call& call) { return call.input(0).unsqueeze(call.list("axes", 1)); }

Results transpose(Call& call) {
  const Operand x = call.input(0);
  const Ints axes = x.axes_from(0);
  return x.transpose(call.integers("perm", {axes.rbegin(), axes.rend()}));
}

Results expand(Call& call) { return call.input(0).broadcast(call.extents("shape", 1)); }
Results tile(Call& call) {
  return call.operand(graph::tile(call.builder(), call.input(0), call.extents("repeats", 1)));
}

// Exporters join placeholders of shape [0] to tensors of any rank.
Results concatenate(Call& call) {
  Operands parts = call.inputs();
  std::erase_if(parts, [](const Operand& part) { return part.shape() == Shape{0}; });
  return concat(parts.empty() ? call.inputs() : parts, call.integer("axis"));
}

bool has_channels_outermost(Call& call) { return call.choice<bool>("mode", {{"DCR", false}, {"CRD", true}}); }

Results depth_to_space(Call& call) {
  const Operand x = with_rank(call.input(0), 4, "the input");
  const std::int64_t block = checked_size(call.integer("blocksize"), "blocksize");
  const Extent channels = x.extent(1) / (block * block);
  const Operand blocks = has_channels_outermost(call)
                             ? x.reshape_axes(1, 2, {channels, block, block}).transpose({0, 1, 4, 2, 5, 3})
                             : x.reshape_axes(1, 2, {block, block, channels}).transpose({0, 3, 4, 1, 5, 2});
  return blocks.reshape({x.extent(0), channels, blocks.count(2, 4), blocks.count(4, 6)});
}

Results space_to_depth(Call& call) {
  const Operand x = with_rank(call.input(0), 4, "the input");
  const std::int64_t block = checked_size(call.integer("blocksize"), "blocksize");
  const Operand blocks = x.reshape_axes(2, 4, {x.extent(2) / block, block, x.extent(3) / block, block})
                             .transpose(has_channels_outermost(call) ? Ints{0, 1, 3, 5, 2, 4} : Ints{0, 3, 5, 1, 2, 4});
  return blocks.reshape_axes(1, 4, {blocks.count(1, 4)});
}

constexpr Operator shape_table[] = {
    {"Concat", 4, concatenate},  {"DepthToSpace", 1, depth_to_space}, {"Expand", 8, expand},   {"Flatten", 1, flatten},
    {"Reshape", 1, reshape},     {"SpaceToDepth", 1, space_to_depth}, {"Squeeze", 1, squeeze}, {"Tile", 6, tile},
    {"Transpose", 1, transpose}, {"Unsqueeze", 1, unsqueeze},
};

}  // namespace

Family shape_operators() { return shape_table; }

}  // namespace jink::onnx
