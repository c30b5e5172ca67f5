// A method as Godot sees it, whatever its C++ signature. class.hpp makes these from member functions.
#pragma once

#include <vector>

#include "bindings/godot/src/engine/variant.hpp"

namespace jink::godot {

// How a parameter, a result or a property is declared.
struct Declaration {
  Type type = GDEXTENSION_VARIANT_TYPE_NIL;  // NIL takes any value.
  const char* class_name = "";               // Of an object, or of an integer's enum.
  bool is_counted = false;                   // An object that lives by its references.
};

struct Parameter {
  Parameter(const char* required) : name(required) {}
  Parameter(const char* optional, Variant value) : name(optional), fallback(std::move(value)), has_fallback(true) {}

  const char* name;
  Variant fallback;
  bool has_fallback = false;
  Declaration declaration;
};

inline constexpr std::size_t most_parameters = 4;

struct Method {
  enum class Returns {
    value,    // An empty one after a failure.
    error,    // OK, or FAILED after a failure.
    nothing,  // For the setter of a property.
  };

  const char* class_name;
  std::string name;
  std::vector<Parameter> parameters;
  Returns returns;
  Declaration result;

  // The arguments have their declared types. It may throw.
  Variant (*invoke)(void* instance, const Variant* arguments);
};

// Godot's PropertyHint and PropertyUsageFlags, as far as they are needed.
enum class Hint : std::uint32_t { none = 0, range = 1, resource_type = 17, node_type = 34 };
enum class Usage : std::uint32_t { stored = 2, stored_and_shown = 6 };

struct Property {
  const char* name;
  Hint hint = Hint::none;
  const char* hint_text = "";
  Usage usage = Usage::stored_and_shown;
};

void add_class(const char* name, const char* base_name, const GDExtensionClassCreationInfo5& info);
void add_method(Method method);
void add_signal(const char* class_name, const char* name);

// Its methods are called set_NAME and get_NAME, and have been added.
void add_property(const char* class_name, const Property& property, const Declaration& declaration);

void remove_classes();

}  // namespace jink::godot
