// Quantized operators are imported as Dequantize, the float operator, and Quantize. The builder does not fold a
// Dequantize of a constant, so weights stay 8-bit, provided that any slicing and reshaping comes before it.
#pragma once

#include "loaders/onnx/call.hpp"

namespace jink::onnx {

// (values - zero) * scale, where the scale and the zero broadcast to the values.
struct Quantized {
  Operand values, scale, zero;

  Operand dequantized() const;
};

// Constants whose scale and zero have an entry for each block along the axis, the last of which may be short. The
// result has the form in which the optimizer keeps blocks narrow. See graph::Dequantize for the flag.
Operand dequantize_blocks(const Quantized& weights, int axis, std::int64_t block, bool allows_byte_inputs = false);

// A scale or zero point that is one number, or one for each element of an axis of a tensor of this rank.
Operand spread_along(const Operand& parameter, std::int64_t axis, int rank);

// The zero point is 0 if it is left out. Parameters of rank 1 lie along `axis`.
Quantized with_parameters(const Operand& values, const Operand& scale, const std::optional<Operand>& zero,
                          std::int64_t axis = -1);

// The inputs `first` to `first + 2` are the values, the scale and the zero point.
Quantized quantized_input(Call& call, std::size_t first, std::int64_t axis = -1);

// The inputs `first` and `first + 1` are the scale and the zero point. Without one, the result has the type `fallback`.
Operand quantized_result(Call& call, const Operand& real, std::size_t first, Type fallback);

// To u8, with the range that each row of x has in this run.
Quantized quantize_dynamically(const Operand& x);

}  // namespace jink::onnx
