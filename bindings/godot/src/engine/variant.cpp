#include "bindings/godot/src/engine/variant.hpp"

#include <cstring>
#include <utility>

namespace jink::godot {
namespace {

std::string to_utf8(const String& string) {
  std::string text(engine.string_to_utf8_chars(string.get(), nullptr, 0), '\0');
  engine.string_to_utf8_chars(string.get(), text.data(), std::ssize(text));
  return text;
}

std::vector<const void*> pointers_to(std::initializer_list<Variant> values) {
  std::vector<const void*> pointers;
  for (const Variant& value : values) pointers.push_back(value.get());
  return pointers;
}

template <class Scalar>
Scalar to_scalar(const Variant& value, Type type) {
  if (!engine.variant_can_convert_strict(value.type(), type)) {
    fail("expected ", type_name(type), ", not ", type_name(value.type()));
  }
  return *static_cast<const Scalar*>(value.type() == type ? value.payload() : Variant::make(type, {value}).payload());
}

}  // namespace

std::string type_name(Type type) {
  const String name("");
  engine.variant_get_type_name(type, name.get());  // An empty String owns nothing, so it may be overwritten.
  return to_utf8(name);
}

Variant::Variant(Type type, const void* value) {
  if (type == GDEXTENSION_VARIANT_TYPE_NIL) {
    engine.variant_new_copy(get(), value);
  } else {
    engine.get_variant_from_type_constructor(type)(get(), const_cast<void*>(value));
  }
}

// A Variant holds no pointer into itself, so its bytes may move.
Variant::Variant(Variant&& other) noexcept {
  std::memcpy(opaque_, other.opaque_, sizeof opaque_);
  engine.variant_new_nil(other.get());
}

Variant& Variant::operator=(Variant other) noexcept {
  std::swap(opaque_, other.opaque_);
  return *this;
}

Variant Variant::make(Type type, std::initializer_list<Variant> arguments) {
  Variant result;
  GDExtensionCallError error{};
  engine.variant_construct(type, result.get(), pointers_to(arguments).data(), std::ssize(arguments), &error);
  if (error.error != GDEXTENSION_CALL_OK) fail("cannot make a ", type_name(type), " of that");
  return result;
}

bool Variant::to_bool() const { return to_scalar<bool>(*this, GDEXTENSION_VARIANT_TYPE_BOOL); }
std::int64_t Variant::to_int() const { return to_scalar<std::int64_t>(*this, GDEXTENSION_VARIANT_TYPE_INT); }
double Variant::to_float() const { return to_scalar<double>(*this, GDEXTENSION_VARIANT_TYPE_FLOAT); }

std::string Variant::to_text() const {
  const String text("");
  engine.variant_stringify(get(), text.get());
  return to_utf8(text);
}

GDExtensionObjectPtr Variant::to_object() const {
  if (type() != GDEXTENSION_VARIANT_TYPE_OBJECT) return nullptr;
  return engine.object_get_instance_from_id(engine.variant_get_object_instance_id(get()));
}

Variant Variant::call(const char* method, std::initializer_list<Variant> arguments) const {
  Variant result;
  GDExtensionCallError error{};
  engine.variant_call(get(), StringName(method).get(), pointers_to(arguments).data(), std::ssize(arguments),
                      result.get(), &error);
  if (error.error != GDEXTENSION_CALL_OK) fail("cannot call ", method, "() on ", type_name(type()));
  return result;
}

Variant Variant::at(const Variant& key) const {
  Variant result;
  GDExtensionBool found = false;
  engine.variant_get(get(), key.get(), result.get(), &found);
  return found ? result : Variant();
}

void Variant::set(const Variant& key, const Variant& value) const {
  GDExtensionBool done = false;
  engine.variant_set(get(), key.get(), value.get(), &done);
  if (!done) fail("cannot set ", key.to_text(), " in ", type_name(type()));
}

std::vector<Variant> elements_of(const Variant& array) {
  // Godot numbers the packed arrays last, after Array.
  if (array.type() < GDEXTENSION_VARIANT_TYPE_ARRAY) fail("expected an array, not ", type_name(array.type()));
  std::vector<Variant> elements(array.size());
  for (std::int64_t i = 0; i < std::ssize(elements); ++i) elements[i] = array.at(i);
  return elements;
}

}  // namespace jink::godot
