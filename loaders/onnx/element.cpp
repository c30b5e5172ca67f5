#include "loaders/onnx/element.hpp"

#include <iterator>
#include <optional>

#include "engine/cook/graph/error.hpp"

namespace jink::onnx {
namespace {

struct Description {
  const char* name;
  std::optional<Type> carrier;
  int bits;
};

// Indexed by Element.
constexpr Description descriptions[] = {
    {"undefined"},
    {"float", Type::f32, 32},
    {"uint8", Type::u8, 8},
    {"int8", Type::i8, 8},
    {"uint16", Type::u16, 16},
    {"int16", Type::i16, 16},
    {"int32", Type::i32, 32},
    {"int64", Type::i64, 64},
    {"string"},
    {"bool", Type::boolean, 8},
    {"float16", Type::f32, 16},
    {"double", Type::f64, 64},
    {"uint32", Type::u32, 32},
    {"uint64", Type::u64, 64},
    {"complex64"},
    {"complex128"},
    {"bfloat16", Type::f32, 16},
    {"float8e4m3fn"},
    {"float8e4m3fnuz"},
    {"float8e5m2"},
    {"float8e5m2fnuz"},
    {"uint4", Type::u8, 4},
    {"int4", Type::i8, 4},
    {"float4e2m1"},
    {"float8e8m0"},
    {"uint2", Type::u8, 2},
    {"int2", Type::i8, 2},
};

const Description* find_description(Element element) {
  const auto index = static_cast<std::size_t>(element);
  return index < std::size(descriptions) ? &descriptions[index] : nullptr;
}

const Description& describe_carried(Element element) {
  const Description* description = find_description(element);
  if (!description || !description->carrier) {
    graph::fail(graph::Fault::unsupported, "{} tensors are not supported", name_of(element));
  }
  return *description;
}

}  // namespace

std::string name_of(Element element) {
  const Description* description = find_description(element);
  return description ? description->name : fmt::format("element type {}", static_cast<std::int32_t>(element));
}

Element element_of(Type type) {
  using enum Element;
  constexpr Element elements[kernels::type_count] = {f32, f16, f64, boolean, i8, u8, i16, u16, i32, u32, i64, u64};
  return elements[static_cast<int>(type)];
}

Type carrier_of(Element element) { return *describe_carried(element).carrier; }

Type exact_type_of(Element element) {
  const Type type = element == Element::f16 ? Type::f16 : carrier_of(element);
  if (element_of(type) != element) {
    graph::fail(graph::Fault::unsupported, "{} is supported for weights only", name_of(element));
  }
  return type;
}

int bits_of(Element element) { return describe_carried(element).bits; }

Element element_of(const Operand& operand) {
  return operand.tag() == 0 ? element_of(operand.type()) : static_cast<Element>(operand.tag());
}

Operand declared(const Operand& operand, Element element) { return operand.tagged(static_cast<int>(element)); }

Operand converted(const Operand& operand, Element element) {
  if (element_of(operand) == element) return declared(operand, element);
  return declared(operand.cast(exact_type_of(element)).cast(carrier_of(element)), element);
}

}  // namespace jink::onnx
