// The C++ half of an object whose class is one of Jink's. Godot owns the other half, and frees both together.
#pragma once

#include "bindings/godot/src/engine/variant.hpp"

namespace jink::godot {

// Every class derives from this, and names itself and its base in Godot: `class_name` and `base_name`.
struct Instance {
  // Not for constructors and destructors: the first and the last reference to a resource decide when it is freed.
  Variant self() const { return Variant::of_object(object); }

  GDExtensionObjectPtr object = nullptr;
};

// Its address is the key under which an object keeps its instance, so one of another class is never found.
template <class Class>
inline char binding_token;

// Null for an object of any other class.
template <class Class>
Class* instance_of(GDExtensionObjectPtr object) {
  if (!object) return nullptr;
  return static_cast<Class*>(engine.object_get_instance_binding(object, &binding_token<Class>, nullptr));
}

// What a script assigns to a property of this class. Null stays null.
template <class Class>
Class* expect_instance(const Variant& value) {
  const bool is_object = value.type() == GDEXTENSION_VARIANT_TYPE_OBJECT;
  if (value.is_nil() || (is_object && engine.variant_get_object_instance_id(value.get()) == 0)) return nullptr;
  if (Class* instance = instance_of<Class>(value.to_object())) return instance;
  const std::string given = !is_object          ? type_name(value.type())
                            : value.to_object() ? value.call("get_class").to_text()
                                                : "a freed object";
  fail("expected a ", Class::class_name, ", not ", given);
}

// Makes an object and its instance. Godot does this for `new()`, and then sends the notification itself if it must.
template <class Class>
Class* create_instance(bool notify = true) {
  auto* instance = new Class;
  instance->object = engine.classdb_construct_object2(StringName(Class::base_name).get());
  engine.object_set_instance(instance->object, StringName(Class::class_name).get(), instance);
  const GDExtensionInstanceBindingCallbacks no_callbacks{};
  engine.object_set_instance_binding(instance->object, &binding_token<Class>, instance, &no_callbacks);
  if (notify) {
    const std::int64_t postinitialize = 0;
    const GDExtensionBool reversed = false;
    const void* const arguments[] = {&postinitialize, &reversed};
    const auto* notification =
        engine.classdb_get_method_bind(StringName("Object").get(), StringName("notification").get(), 4023243586);
    engine.object_method_bind_ptrcall(notification, instance->object, arguments, nullptr);
  }
  return instance;
}

// Keeps a resource alive.
template <class Class>
class Ref {
 public:
  Ref(Class* instance = nullptr) : instance_(instance), reference_(instance ? instance->self() : Variant()) {}

  Class* get() const { return instance_; }
  Class* operator->() const { return instance_; }
  explicit operator bool() const { return instance_ != nullptr; }

 private:
  Class* instance_;
  Variant reference_;
};

// Refers to a node, which a script may free at any time. It is null from then on.
template <class Class>
class Weak {
 public:
  Weak(Class* instance = nullptr) : id_(instance ? engine.object_get_instance_id(instance->object) : 0) {}

  Class* get() const { return instance_of<Class>(engine.object_get_instance_from_id(id_)); }
  bool was_set() const { return id_ != 0; }

 private:
  GDObjectInstanceID id_;
};

struct NodeInstance : Instance {
  static constexpr const char* base_name = "Node";

  // Those of Node's NOTIFICATION_ constants that Jink's nodes answer.
  enum Notification { enter_tree = 10, exit_tree = 11, internal_physics_process = 26 };

  template <class Class>
  Class* nearest_ancestor() const {
    for (Variant node = self().call("get_parent"); node.to_object(); node = node.call("get_parent")) {
      if (Class* found = instance_of<Class>(node.to_object())) return found;
    }
    return nullptr;
  }
};

}  // namespace jink::godot
