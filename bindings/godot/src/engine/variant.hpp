// Godot's values: the Variant, which holds any of them, and the two kinds of text that the C interface asks for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "bindings/godot/src/engine/interface.hpp"

namespace jink::godot {

using Type = GDExtensionVariantType;

// As a script spells it.
std::string type_name(Type type);

// A String or a StringName, for as long as a call into the engine needs it.
template <Type type>
class EngineText {
 public:
  explicit EngineText(const char* text) {
    constexpr bool is_name = type == GDEXTENSION_VARIANT_TYPE_STRING_NAME;
    (is_name ? engine.string_name_new_with_utf8_chars : engine.string_new_with_utf8_chars)(&opaque_, text);
  }
  EngineText(const EngineText&) = delete;
  EngineText& operator=(const EngineText&) = delete;
  ~EngineText() { engine.variant_get_ptr_destructor(type)(&opaque_); }

  void* get() const { return &opaque_; }

 private:
  mutable void* opaque_ = nullptr;
};
using String = EngineText<GDEXTENSION_VARIANT_TYPE_STRING>;
using StringName = EngineText<GDEXTENSION_VARIANT_TYPE_STRING_NAME>;

// As in GDScript, copies share an array, a dictionary or an object. None may outlive the engine, so none is static.
class Variant {
 public:
  Variant() { engine.variant_new_nil(get()); }
  Variant(bool value) : Variant(GDEXTENSION_VARIANT_TYPE_BOOL, &value) {}
  Variant(std::int64_t value) : Variant(GDEXTENSION_VARIANT_TYPE_INT, &value) {}
  Variant(double value) : Variant(GDEXTENSION_VARIANT_TYPE_FLOAT, &value) {}
  Variant(const char* text) : Variant(GDEXTENSION_VARIANT_TYPE_STRING, String(text).get()) {}
  Variant(const std::string& text) : Variant(text.c_str()) {}

  // Copies the engine's own form of a value. With the type NIL, that is a Variant.
  Variant(Type type, const void* value);

  Variant(const Variant& other) { engine.variant_new_copy(get(), other.get()); }
  Variant(Variant&& other) noexcept;
  Variant& operator=(Variant other) noexcept;
  ~Variant() { engine.variant_destroy(get()); }

  // As `Type(arguments...)` in GDScript.
  static Variant make(Type type, std::initializer_list<Variant> arguments = {});
  static Variant of_object(GDExtensionObjectPtr object) { return {GDEXTENSION_VARIANT_TYPE_OBJECT, &object}; }
  static Variant singleton(const char* name) { return of_object(engine.global_get_singleton(StringName(name).get())); }

  void* get() const { return opaque_; }
  Type type() const { return engine.variant_get_type(get()); }
  bool is_nil() const { return type() == GDEXTENSION_VARIANT_TYPE_NIL; }

  // The engine's own form of the value, which is not NIL.
  void* payload() const { return engine.variant_get_ptr_internal_getter(type())(get()); }

  // These three convert as GDScript does for a typed argument, and fail where it would.
  bool to_bool() const;
  std::int64_t to_int() const;
  double to_float() const;

  // As `str(value)`.
  std::string to_text() const;

  // Null unless it is an object that has not been freed.
  GDExtensionObjectPtr to_object() const;

  Variant call(const char* method, std::initializer_list<Variant> arguments = {}) const;

  // For an array, packed or not, or a dictionary. What is absent is nil.
  std::int64_t size() const { return call("size").to_int(); }
  Variant at(const Variant& key) const;
  void set(const Variant& key, const Variant& value) const;

 private:
  // Enough for a double-precision build of Godot too.
  alignas(8) mutable std::byte opaque_[40];
};

// Of an array, packed or not.
std::vector<Variant> elements_of(const Variant& array);

// A Variant that a method's signature shows as one type. Only a value of that type may be wrapped.
template <Type held>
struct Typed : Variant {
  Typed() : Variant(make(held)) {}
  explicit Typed(Variant value) : Variant(std::move(value)) {}
};
using Array = Typed<GDEXTENSION_VARIANT_TYPE_ARRAY>;
using Dictionary = Typed<GDEXTENSION_VARIANT_TYPE_DICTIONARY>;
using PackedBytes = Typed<GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY>;
using PackedFloats = Typed<GDEXTENSION_VARIANT_TYPE_PACKED_FLOAT32_ARRAY>;
using PackedIntegers = Typed<GDEXTENSION_VARIANT_TYPE_PACKED_INT64_ARRAY>;

}  // namespace jink::godot
