// ONNX Runtime's operators on weights that are quantized in blocks, with several values to a byte.
#include <algorithm>
#include <cmath>

#include "loaders/onnx/operators/quantization.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

std::int64_t read_bits(Call& call) {
  const std::int64_t bits = call.integer("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) unsupported("bits {} is not supported", bits);
  return bits;
}

// The u8 fields of an input, which fill each byte from its low end. Each line of the result starts with a new byte.
Operand unpack_fields(Call& call, std::size_t input, const Shape& shape, std::int64_t bits) {
  const Tensor& packed = call.known_input(input, "packed weights");
  const std::int64_t count = shape.back(), line_bytes = (count * bits + 7) / 8;
  const std::int64_t lines = graph::element_count(std::span(shape).first(shape.size() - 1));
  if (packed.type() != Type::u8 || line_bytes == 0 || packed.count() % line_bytes != 0 ||
      packed.count() / line_bytes != lines) {
    invalid("input {} must hold {} fields of {} bits, in uint8", input, graph::to_string(shape), bits);
  }
  const std::shared_ptr<std::byte> fields = graph::allocate_uninitialized(static_cast<std::size_t>(lines * count));
  const auto mask = static_cast<std::byte>((1 << bits) - 1);
  std::byte* next = fields.get();
  for (std::int64_t line = 0; line < lines; ++line) {
    const std::byte* bytes = packed.bytes().data() + line * line_bytes;
    for (std::int64_t bit = 0; bit < count * bits; bit += bits) *next++ = bytes[bit >> 3] >> (bit & 7) & mask;
  }
  return call.constant(Tensor(Type::u8, shape, fields));
}

// Packed like the weights, or else floats, which must be whole numbers that the weights could be.
Operand read_zero_points(Call& call, std::size_t input, const Shape& shape, std::int64_t bits) {
  const std::optional<Operand> given = call.optional_input(input);
  if (!given) return call.constant(Tensor::scalar(Type::u8, 1 << (bits - 1)));
  if (given->type() == Type::u8) return unpack_fields(call, input, shape, bits);
  const auto is_field = [&](double zero) { return zero >= 0 && zero < 1 << bits && zero == std::floor(zero); };
  if (!std::ranges::all_of(call.known_input(input, "the zero points").to_doubles(), is_field)) {
    unsupported("zero points that are not whole numbers of {} bits are not supported", bits);
  }
  return given->cast(Type::u8).reshape(shape);
}

Results mat_mul_n_bits(Call& call) {
  constexpr std::int64_t int8_accuracy = 4;  // The other levels permit 16-bit floats, and get f32.
  if (call.flag("weight_prepacked")) {
    unsupported("its weights are packed for a GPU; export it without weight_prepacked");
  }
  const std::int64_t depth = checked_size(call.integer("K"), "K");
  const std::int64_t columns = checked_size(call.integer("N"), "N");
  const std::int64_t block = checked_size(call.integer("block_size"), "block_size");
  const std::int64_t bits = read_bits(call), blocks = (depth + block - 1) / block;
  const Quantized weights{unpack_fields(call, 1, {columns, blocks * block}, bits),
                          call.input(2).reshape({columns, blocks}), read_zero_points(call, 3, {columns, blocks}, bits)};
  const Operand matrix = dequantize_blocks(weights, 1, block, call.integer("accuracy_level", 0) == int8_accuracy);
  return biased(matmul(call.input(0), matrix.slice(1, 0, depth), true), call.optional_input(5));
}

// Its data are int4 or uint4, or else uint8 that is packed along the last axis.
Results gather_block_quantized(Call& call) {
  Quantized table{call.input(0), call.input(2), call.input(0).scalar(0)};
  const std::int64_t bits = read_bits(call);
  if (kernels::size_of(table.values.type()) != 1 || table.values.rank() == 0) {
    unsupported("its data must be a tensor of int4, uint4 or uint8");
  }
  if (element_of(table.values) == Element::u8) {
    Shape shape = table.values.shape();
    shape.back() *= 8 / bits;
    table.values = unpack_fields(call, 0, shape, bits);
    if (table.scale.rank() != table.values.rank()) invalid("the scales must have the rank of the data");
    table.zero = read_zero_points(call, 3, table.scale.shape(), bits);
  } else {
    table.zero = call.optional_input(3).value_or(table.zero);
  }
  const std::int64_t block = checked_size(call.integer("block_size", 128), "block_size");
  const Operand real = dequantize_blocks(table, table.values.axis(call.integer("quantize_axis", 1)), block);
  const std::int64_t axis = call.integer("gather_axis", 0);
  const Operand indices = call.operand(call.builder().checked_indices(call.input(1), real.extent(axis)));
  return declared(real.gather(indices, axis), element_of(table.scale));
}

constexpr Operator block_weights_table[] = {
    {"GatherBlockQuantized", 1, gather_block_quantized, "With integer data. An index must be in range.", microsoft},
    {"MatMulNBits", 1, mat_mul_n_bits, "Without `g_idx`. With `accuracy_level` 4, it rounds its input to 8 bits.",
     microsoft},
};

}  // namespace

Family block_weights_operators() { return block_weights_table; }

}  // namespace jink::onnx
