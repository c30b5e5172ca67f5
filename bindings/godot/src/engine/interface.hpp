// The part of GDExtension's C interface that Jink uses, and how it reports errors through it.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "godot/gdextension_interface.h"
#include "jink/base.h"

namespace jink::godot {

// Each function's name, and the end of its type's name.
#define JINK_GODOT_FUNCTIONS(X)                                                       \
  X(array_operator_index_const, ArrayOperatorIndexConst)                              \
  X(callable_custom_create2, CallableCustomCreate2)                                   \
  X(classdb_construct_object2, ClassdbConstructObject2)                               \
  X(classdb_get_method_bind, ClassdbGetMethodBind)                                    \
  X(classdb_register_extension_class5, ClassdbRegisterExtensionClass5)                \
  X(classdb_register_extension_class_method, ClassdbRegisterExtensionClassMethod)     \
  X(classdb_register_extension_class_property, ClassdbRegisterExtensionClassProperty) \
  X(classdb_register_extension_class_signal, ClassdbRegisterExtensionClassSignal)     \
  X(classdb_unregister_extension_class, ClassdbUnregisterExtensionClass)              \
  X(get_variant_from_type_constructor, GetVariantFromTypeConstructor)                 \
  X(get_variant_to_type_constructor, GetVariantToTypeConstructor)                     \
  X(global_get_singleton, GlobalGetSingleton)                                         \
  X(object_get_instance_binding, ObjectGetInstanceBinding)                            \
  X(object_get_instance_from_id, ObjectGetInstanceFromId)                             \
  X(object_get_instance_id, ObjectGetInstanceId)                                      \
  X(object_method_bind_ptrcall, ObjectMethodBindPtrcall)                              \
  X(object_set_instance, ObjectSetInstance)                                           \
  X(object_set_instance_binding, ObjectSetInstanceBinding)                            \
  X(packed_byte_array_operator_index, PackedByteArrayOperatorIndex)                   \
  X(packed_byte_array_operator_index_const, PackedByteArrayOperatorIndexConst)        \
  X(packed_float32_array_operator_index, PackedFloat32ArrayOperatorIndex)             \
  X(packed_float32_array_operator_index_const, PackedFloat32ArrayOperatorIndexConst)  \
  X(packed_float64_array_operator_index, PackedFloat64ArrayOperatorIndex)             \
  X(packed_float64_array_operator_index_const, PackedFloat64ArrayOperatorIndexConst)  \
  X(packed_int32_array_operator_index, PackedInt32ArrayOperatorIndex)                 \
  X(packed_int32_array_operator_index_const, PackedInt32ArrayOperatorIndexConst)      \
  X(packed_int64_array_operator_index, PackedInt64ArrayOperatorIndex)                 \
  X(packed_int64_array_operator_index_const, PackedInt64ArrayOperatorIndexConst)      \
  X(print_error, PrintError)                                                          \
  X(ref_set_object, RefSetObject)                                                     \
  X(register_main_loop_callbacks, RegisterMainLoopCallbacks)                          \
  X(string_name_new_with_utf8_chars, StringNameNewWithUtf8Chars)                      \
  X(string_new_with_utf8_chars, StringNewWithUtf8Chars)                               \
  X(string_to_utf8_chars, StringToUtf8Chars)                                          \
  X(variant_call, VariantCall)                                                        \
  X(variant_can_convert_strict, VariantCanConvertStrict)                              \
  X(variant_construct, VariantConstruct)                                              \
  X(variant_destroy, VariantDestroy)                                                  \
  X(variant_get, VariantGet)                                                          \
  X(variant_get_object_instance_id, VariantGetObjectInstanceId)                       \
  X(variant_get_ptr_builtin_method, VariantGetPtrBuiltinMethod)                       \
  X(variant_get_ptr_destructor, VariantGetPtrDestructor)                              \
  X(variant_get_ptr_internal_getter, GetVariantGetInternalPtrFunc)                    \
  X(variant_get_type, VariantGetType)                                                 \
  X(variant_get_type_name, VariantGetTypeName)                                        \
  X(variant_new_copy, VariantNewCopy)                                                 \
  X(variant_new_nil, VariantNewNil)                                                   \
  X(variant_set, VariantSet)                                                          \
  X(variant_stringify, VariantStringify)

struct Interface {
  void load(GDExtensionInterfaceGetProcAddress find, GDExtensionClassLibraryPtr this_library) {
    get_proc_address = find;
    library = this_library;
#define JINK_LOAD(name, Type) name = reinterpret_cast<GDExtensionInterface##Type>(find(#name));
    JINK_GODOT_FUNCTIONS(JINK_LOAD)
#undef JINK_LOAD
  }

  GDExtensionInterfaceGetProcAddress get_proc_address;
  GDExtensionClassLibraryPtr library;
#define JINK_DECLARE(name, Type) GDExtensionInterface##Type name;
  JINK_GODOT_FUNCTIONS(JINK_DECLARE)
#undef JINK_DECLARE
};

// Filled in once, when Godot opens the library.
inline Interface engine;

// Texts and whole numbers, one after another.
template <class... Parts>
std::string join(const Parts&... parts) {
  const auto text = []<class Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part>) {
      return std::to_string(part);
    } else {
      return std::string(part);
    }
  };
  return (text(parts) + ...);
}

// Shows an error in the Output and Debugger panels, with the calling script's line.
inline void report(const std::string& where, const std::string& message) {
  engine.print_error(join(where, ": ", message).c_str(), where.c_str(), "addons/jink", 0, false);
}

// Ends the method that a script called. The message is reported, and the script gets FAILED or an empty value.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw std::runtime_error(join(parts...));
}

inline void expect_within(std::int64_t value, std::int64_t least, std::int64_t most) {
  if (value < least) fail("expected at least ", least, ", not ", value);
  if (value > most) fail("expected at most ", most, ", not ", value);
}

// Calls a function of Jink's C API that ends in a jink_error, and fails with its message.
template <class Function, class... Arguments>
void checked(Function function, Arguments... arguments) {
  jink_error error;
  const jink_status status = function(arguments..., &error);
  if (status != JINK_OK && status != JINK_PAUSED) fail(error.message);
}

}  // namespace jink::godot
