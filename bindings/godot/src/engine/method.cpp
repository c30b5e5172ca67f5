#include "bindings/godot/src/engine/method.hpp"

#include <algorithm>
#include <array>
#include <list>

namespace jink::godot {
namespace {

// Godot keeps a pointer to each method.
std::list<Method> added_methods;
std::vector<const char*> added_classes;

using Arguments = std::array<Variant, most_parameters>;

// Owns the texts that a GDExtensionPropertyInfo points to.
class PropertyInfo {
 public:
  PropertyInfo(const Property& property, const Declaration& declaration)
      : name_(property.name), class_name_(declaration.class_name), hint_text_(property.hint_text) {
    constexpr std::uint32_t class_is_enum = 1 << 16;
    constexpr std::uint32_t nil_is_variant = 1 << 17;
    auto usage = static_cast<std::uint32_t>(property.usage);
    if (declaration.type == GDEXTENSION_VARIANT_TYPE_NIL) usage |= nil_is_variant;
    if (declaration.type == GDEXTENSION_VARIANT_TYPE_INT && *declaration.class_name) usage |= class_is_enum;
    info = {.type = declaration.type,
            .name = name_.get(),
            .class_name = class_name_.get(),
            .hint = static_cast<std::uint32_t>(property.hint),
            .hint_string = hint_text_.get(),
            .usage = usage};
  }

  GDExtensionPropertyInfo info{};

 private:
  StringName name_;
  StringName class_name_;
  String hint_text_;
};

// No exception gets past this into the engine.
Variant invoke_and_report(const Method& method, void* instance, const Arguments& arguments) {
  constexpr std::int64_t ok = 0;
  constexpr std::int64_t failed = 1;
  try {
    Variant result = method.invoke(instance, arguments.data());
    return method.returns == Method::Returns::error ? Variant(ok) : std::move(result);
  } catch (const std::exception& failure) {
    report(join(method.class_name, ".", method.name), failure.what());
  }
  if (method.returns == Method::Returns::error) return failed;
  return method.result.type == GDEXTENSION_VARIANT_TYPE_OBJECT ? Variant() : Variant::make(method.result.type);
}

// The call from a script whose types were not known beforehand. Godot words the errors in its arguments.
void call_with_variants(void* userdata, void* instance, const void* const* given, GDExtensionInt count, void* result,
                        GDExtensionCallError* error) {
  const Method& method = *static_cast<const Method*>(userdata);
  const auto most = static_cast<std::int32_t>(method.parameters.size());
  const auto least = static_cast<std::int32_t>(std::ranges::count(method.parameters, false, &Parameter::has_fallback));
  if (count < least) {
    *error = {.error = GDEXTENSION_CALL_ERROR_TOO_FEW_ARGUMENTS, .expected = least};
    return;
  }
  if (count > most) {
    *error = {.error = GDEXTENSION_CALL_ERROR_TOO_MANY_ARGUMENTS, .expected = most};
    return;
  }

  Arguments arguments;
  for (std::int32_t i = 0; i < most; ++i) {
    const Parameter& parameter = method.parameters[i];
    const Type wanted = parameter.declaration.type;
    Variant& argument = arguments[i];
    argument = i < count ? Variant(GDEXTENSION_VARIANT_TYPE_NIL, given[i]) : parameter.fallback;
    if (wanted == GDEXTENSION_VARIANT_TYPE_NIL || wanted == argument.type()) continue;

    Variant converted;
    if (engine.variant_can_convert_strict(argument.type(), wanted)) {
      engine.variant_construct(wanted, converted.get(), &given[i], 1, error);
    }
    if (converted.type() != wanted) {
      *error = {.error = GDEXTENSION_CALL_ERROR_INVALID_ARGUMENT, .argument = i, .expected = wanted};
      return;
    }
    argument = std::move(converted);
  }
  engine.variant_new_copy(result, invoke_and_report(method, instance, arguments).get());
}

// Replaces the value at `place`, which has the engine's own form.
void store(const Variant& value, const Declaration& declaration, void* place) {
  if (declaration.type == GDEXTENSION_VARIANT_TYPE_NIL) {
    engine.variant_destroy(place);
    engine.variant_new_copy(place, value.get());
  } else if (declaration.is_counted) {
    engine.ref_set_object(place, value.to_object());
  } else if (declaration.type == GDEXTENSION_VARIANT_TYPE_OBJECT) {
    *static_cast<GDExtensionObjectPtr*>(place) = value.to_object();
  } else {
    if (const auto destroy = engine.variant_get_ptr_destructor(declaration.type)) destroy(place);
    engine.get_variant_to_type_constructor(declaration.type)(place, value.get());
  }
}

// The call whose types Godot has checked.
void call_with_pointers(void* userdata, void* instance, const void* const* given, void* result) {
  const Method& method = *static_cast<const Method*>(userdata);
  Arguments arguments;
  for (std::size_t i = 0; i < method.parameters.size(); ++i) {
    arguments[i] = Variant(method.parameters[i].declaration.type, given[i]);
  }
  const Variant value = invoke_and_report(method, instance, arguments);
  if (method.returns != Method::Returns::nothing) store(value, method.result, result);
}

}  // namespace

void add_class(const char* name, const char* base_name, const GDExtensionClassCreationInfo5& info) {
  engine.classdb_register_extension_class5(engine.library, StringName(name).get(), StringName(base_name).get(), &info);
  added_classes.push_back(name);
}

void add_method(Method method) {
  if (method.returns == Method::Returns::error) method.result = {GDEXTENSION_VARIANT_TYPE_INT, "Error"};
  Method& kept = added_methods.emplace_back(std::move(method));

  std::list<PropertyInfo> texts;
  std::vector<GDExtensionPropertyInfo> parameters;
  std::vector<void*> fallbacks;
  for (const Parameter& parameter : kept.parameters) {
    parameters.push_back(texts.emplace_back(Property{parameter.name}, parameter.declaration).info);
    if (parameter.has_fallback) fallbacks.push_back(parameter.fallback.get());
  }
  std::array<GDExtensionClassMethodArgumentMetadata, most_parameters> no_metadata{};
  PropertyInfo result({""}, kept.result);
  const StringName name(kept.name.c_str());
  const GDExtensionClassMethodInfo info{.name = name.get(),
                                        .method_userdata = &kept,
                                        .call_func = call_with_variants,
                                        .ptrcall_func = call_with_pointers,
                                        .method_flags = GDEXTENSION_METHOD_FLAGS_DEFAULT,
                                        .has_return_value = kept.returns != Method::Returns::nothing,
                                        .return_value_info = &result.info,
                                        .argument_count = static_cast<std::uint32_t>(parameters.size()),
                                        .arguments_info = parameters.data(),
                                        .arguments_metadata = no_metadata.data(),
                                        .default_argument_count = static_cast<std::uint32_t>(fallbacks.size()),
                                        .default_arguments = fallbacks.data()};
  engine.classdb_register_extension_class_method(engine.library, StringName(kept.class_name).get(), &info);
}

void add_signal(const char* class_name, const char* name) {
  engine.classdb_register_extension_class_signal(engine.library, StringName(class_name).get(), StringName(name).get(),
                                                 nullptr, 0);
}

void add_property(const char* class_name, const Property& property, const Declaration& declaration) {
  const PropertyInfo info(property, declaration);
  engine.classdb_register_extension_class_property(engine.library, StringName(class_name).get(), &info.info,
                                                   StringName(join("set_", property.name).c_str()).get(),
                                                   StringName(join("get_", property.name).c_str()).get());
}

void remove_classes() {
  for (; !added_classes.empty(); added_classes.pop_back()) {
    engine.classdb_unregister_extension_class(engine.library, StringName(added_classes.back()).get());
  }
  added_methods.clear();
}

}  // namespace jink::godot
