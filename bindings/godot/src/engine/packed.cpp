#include "bindings/godot/src/engine/packed.hpp"

namespace jink::godot {
namespace {

// How to reach one type of packed array. The methods are looked up once, since every run calls them.
struct PackedAccess {
  std::size_t element_bytes;
  const void* (*read)(const void* array);
  void* (*write)(void* array);
  GDExtensionPtrBuiltInMethod size;
  GDExtensionPtrBuiltInMethod resize;
};

template <auto index_const, auto index>
const PackedAccess& access_by(Type type) {
  // Godot tells a method's versions apart by a hash of the signature, as `--dump-extension-api` lists it.
  static const PackedAccess access{
      .element_bytes = sizeof(*(engine.*index)(nullptr, 0)),
      .read = [](const void* array) -> const void* { return (engine.*index_const)(array, 0); },
      .write = [](void* array) -> void* { return (engine.*index)(array, 0); },
      .size = engine.variant_get_ptr_builtin_method(type, StringName("size").get(), 3173160232),
      .resize = engine.variant_get_ptr_builtin_method(type, StringName("resize").get(), 848867239)};
  return access;
}

const PackedAccess& access_to(Type type) {
  using I = Interface;
  switch (type) {
    case GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY:
      return access_by<&I::packed_byte_array_operator_index_const, &I::packed_byte_array_operator_index>(type);
    case GDEXTENSION_VARIANT_TYPE_PACKED_INT32_ARRAY:
      return access_by<&I::packed_int32_array_operator_index_const, &I::packed_int32_array_operator_index>(type);
    case GDEXTENSION_VARIANT_TYPE_PACKED_INT64_ARRAY:
      return access_by<&I::packed_int64_array_operator_index_const, &I::packed_int64_array_operator_index>(type);
    case GDEXTENSION_VARIANT_TYPE_PACKED_FLOAT32_ARRAY:
      return access_by<&I::packed_float32_array_operator_index_const, &I::packed_float32_array_operator_index>(type);
    case GDEXTENSION_VARIANT_TYPE_PACKED_FLOAT64_ARRAY:
      return access_by<&I::packed_float64_array_operator_index_const, &I::packed_float64_array_operator_index>(type);
    default: fail("expected a packed array of numbers, not ", type_name(type));
  }
}

// An empty array has no address, and to Jink a null buffer means one that was left out.
alignas(8) std::byte no_elements[1];

}  // namespace

NewArray::NewArray(Type type, std::size_t size_in_bytes) : array(Variant::make(type)), bytes(no_elements, 0) {
  if (size_in_bytes == 0) return;
  const PackedAccess& access = access_to(type);
  const auto count = static_cast<std::int64_t>(size_in_bytes / access.element_bytes);
  const void* const arguments[] = {&count};
  std::int64_t error = 0;
  access.resize(array.payload(), arguments, &error, 1);
  if (error != 0) fail("there is no memory for ", size_in_bytes, " bytes");
  bytes = {static_cast<std::byte*>(access.write(array.payload())), size_in_bytes};
}

std::span<const std::byte> bytes_of(const Variant& array) {
  const PackedAccess& access = access_to(array.type());
  std::int64_t count = 0;
  access.size(array.payload(), nullptr, &count, 0);
  if (count == 0) return {no_elements, 0};
  return {static_cast<const std::byte*>(access.read(array.payload())), count * access.element_bytes};
}

}  // namespace jink::godot
