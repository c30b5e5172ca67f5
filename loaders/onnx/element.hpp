// ONNX's element types, and the graph types that carry them.
#pragma once

#include <cstdint>
#include <string>

#include "engine/cook/compose/operand.hpp"

namespace jink::onnx {

using graph::Operand;
using graph::Operands;
using graph::Type;

// The numbers of TensorProto.DataType. A file may hold any other number too.
enum class Element : std::int32_t {
  undefined,
  f32,
  u8,
  i8,
  u16,
  i16,
  i32,
  i64,
  string,
  boolean,
  f16,
  f64,
  u32,
  u64,
  bf16 = 16,
  u4 = 21,
  i4,
  u2 = 25,
  i2,
};

std::string name_of(Element element);
Element element_of(Type type);

// The type that holds the element inside the graph: f32 for the 16-bit floats, and 8 bits for narrower integers.
// Throws if there is none.
Type carrier_of(Element element);

// The type that is exactly the element, as a model's inputs and outputs need. Throws if there is none.
Type exact_type_of(Element element);

// The bits that one element takes in a file. Throws unless it has a carrier.
int bits_of(Element element);

// An operand's tag is its element type. An operator need not declare that of its results: they inherit it from the
// first input with the same carrier, so that what is computed from float16 is float16.
Element element_of(const Operand& operand);
Operand declared(const Operand& operand, Element element);
Operand converted(const Operand& operand, Element element);  // As the Cast operator does.

}  // namespace jink::onnx
