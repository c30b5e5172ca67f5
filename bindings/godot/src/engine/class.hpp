// Shows a C++ class to Godot, with the signatures that its member functions have:
//
//     Class<Crowd>()
//         .property<&Crowd::set_seed, &Crowd::seed>({"seed"})
//         .method<&Crowd::read>("read", {"id", {"output", ""}});
//
// A member function may throw, as `fail` does. One that returns void gives scripts an Error. If the class has a static
// `mutex`, every call from the engine holds it.
#pragma once

#include <mutex>
#include <utility>

#include "bindings/godot/src/engine/instance.hpp"
#include "bindings/godot/src/engine/method.hpp"

namespace jink::godot {

// How a C++ type is declared, read from an argument and made a result. Objects are taken as a Variant, because only
// there does a freed one show.
template <class Value>
struct Conversion;

template <Type type>
struct PlainConversion {
  static constexpr Declaration declaration{type};
  static Variant write(Variant value) { return value; }
};

template <>
struct Conversion<Variant> : PlainConversion<GDEXTENSION_VARIANT_TYPE_NIL> {
  static Variant read(const Variant& value) { return value; }
};

template <>
struct Conversion<bool> : PlainConversion<GDEXTENSION_VARIANT_TYPE_BOOL> {
  static bool read(const Variant& value) { return value.to_bool(); }
};

template <>
struct Conversion<std::int64_t> : PlainConversion<GDEXTENSION_VARIANT_TYPE_INT> {
  static std::int64_t read(const Variant& value) { return value.to_int(); }
};

template <>
struct Conversion<std::string> : PlainConversion<GDEXTENSION_VARIANT_TYPE_STRING> {
  static std::string read(const Variant& value) { return value.to_text(); }
};

template <Type type>
struct Conversion<Typed<type>> : PlainConversion<type> {
  static Typed<type> read(const Variant& value) { return Typed<type>(value); }
};

template <class Node>
struct Conversion<Node*> {
  static constexpr Declaration declaration{GDEXTENSION_VARIANT_TYPE_OBJECT, Node::class_name};
  static Variant write(const Node* node) { return node ? node->self() : Variant(); }
};

template <class Resource>
struct Conversion<Ref<Resource>> {
  static constexpr Declaration declaration{GDEXTENSION_VARIANT_TYPE_OBJECT, Resource::class_name, true};
  static Variant write(const Ref<Resource>& resource) { return resource ? resource->self() : Variant(); }
};

template <class Function>
struct Signature;

template <class Owner, class Returned, class... Parameters>
struct Signature<Returned (Owner::*)(Parameters...)> {
  using Result = Returned;
  static_assert(sizeof...(Parameters) <= most_parameters);

  static std::vector<Declaration> parameters() { return {Conversion<std::remove_cvref_t<Parameters>>::declaration...}; }

  template <auto function>
  static Result call(Owner& owner, [[maybe_unused]] const Variant* arguments) {
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      return (owner.*function)(Conversion<std::remove_cvref_t<Parameters>>::read(arguments[i])...);
    }(std::index_sequence_for<Parameters...>());
  }
};

template <class Owner, class Result, class... Parameters>
struct Signature<Result (Owner::*)(Parameters...) const> : Signature<Result (Owner::*)(Parameters...)> {};

template <class Owner>
class Class {
 public:
  // As with a script that is no @tool, the editor holds only the properties of a node, and never runs it.
  Class() {
    GDExtensionClassCreationInfo5 info{.is_exposed = true, .is_runtime = is_node};
    info.create_instance_func = [](void*, GDExtensionBool notify) { return create_instance<Owner>(notify)->object; };
    info.free_instance_func = [](void*, void* instance) {
      const auto lock = hold_mutex();
      delete static_cast<Owner*>(instance);
    };
    if constexpr (is_node) info.notification_func = notify_node;
    if constexpr (requires { Owner::virtual_name; }) info.get_virtual_func = find_virtual;
    add_class(Owner::class_name, Owner::base_name, info);
  }

  template <auto function>
  Class& method(const char* name, std::vector<Parameter> parameters = {}) {
    constexpr bool is_void = std::is_void_v<typename Signature<decltype(function)>::Result>;
    add<function>(name, std::move(parameters), is_void ? Method::Returns::error : Method::Returns::value);
    return *this;
  }

  template <auto setter, auto getter>
  Class& property(const Property& property) {
    add<setter>(join("set_", property.name), {"value"}, Method::Returns::nothing);
    add<getter>(join("get_", property.name), {}, Method::Returns::value);
    add_property(Owner::class_name, property, Conversion<typename Signature<decltype(getter)>::Result>::declaration);
    return *this;
  }

  Class& signal(const char* name) {
    add_signal(Owner::class_name, name);
    return *this;
  }

 private:
  static constexpr bool is_node = std::is_base_of_v<NodeInstance, Owner>;

  static std::unique_lock<std::recursive_mutex> hold_mutex() {
    if constexpr (requires { Owner::mutex; }) return std::unique_lock(Owner::mutex);
    return {};
  }

  static void notify_node(void* instance, std::int32_t notification, GDExtensionBool /*reversed*/) {
    try {
      const auto lock = hold_mutex();
      static_cast<Owner*>(instance)->notify(notification);
    } catch (const std::exception& failure) {
      report(Owner::class_name, failure.what());
    }
  }

  // A class may override one virtual method of its base, `virtual_name`, by a function `call_virtual`.
  static GDExtensionClassCallVirtual find_virtual(void* /*class*/, const void* name, std::uint32_t /*hash*/) {
    if (Variant(GDEXTENSION_VARIANT_TYPE_STRING_NAME, name).to_text() != Owner::virtual_name) return nullptr;
    return [](void* instance, const void* const* arguments, void* result) {
      static_cast<Owner*>(instance)->call_virtual(arguments, result);
    };
  }

  template <auto function>
  static Variant invoke(void* instance, const Variant* arguments) {
    using Function = Signature<decltype(function)>;
    const auto lock = hold_mutex();
    Owner& owner = *static_cast<Owner*>(instance);
    if constexpr (std::is_void_v<typename Function::Result>) {
      Function::template call<function>(owner, arguments);
      return {};
    } else {
      return Conversion<typename Function::Result>::write(Function::template call<function>(owner, arguments));
    }
  }

  template <auto function>
  static void add(const std::string& name, std::vector<Parameter> parameters, Method::Returns returns) {
    using Function = Signature<decltype(function)>;
    const std::vector<Declaration> declarations = Function::parameters();
    for (std::size_t i = 0; i < declarations.size(); ++i) parameters.at(i).declaration = declarations[i];
    Method method{.class_name = Owner::class_name,
                  .name = name,
                  .parameters = std::move(parameters),
                  .returns = returns,
                  .invoke = invoke<function>};
    if constexpr (!std::is_void_v<typename Function::Result>) {
      method.result = Conversion<typename Function::Result>::declaration;
    }
    add_method(std::move(method));
  }
};

}  // namespace jink::godot
