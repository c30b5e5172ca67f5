#include "bindings/godot/src/classes/library.hpp"

#include "bindings/godot/src/classes/agent.hpp"
#include "bindings/godot/src/classes/audio_effect.hpp"
#include "bindings/godot/src/classes/monitors.hpp"
#include "bindings/godot/src/engine/method.hpp"

namespace jink::godot {

GDExtensionBool open_library(GDExtensionInterfaceGetProcAddress get_proc_address, GDExtensionClassLibraryPtr library,
                             GDExtensionInitialization* initialization, GDExtensionInitializeCallback initialize) {
  engine.load(get_proc_address, library);
  initialization->minimum_initialization_level = GDEXTENSION_INITIALIZATION_SCENE;
  initialization->initialize = initialize;
  initialization->deinitialize = [](void*, GDExtensionInitializationLevel level) {
    if (level == GDEXTENSION_INITIALIZATION_SCENE) remove_classes();
  };
  return true;
}

void add_runtime_classes(void* /*userdata*/, GDExtensionInitializationLevel level) {
  if (level != GDEXTENSION_INITIALIZATION_SCENE) return;
  Model::add_to_engine();
  Scheduler::add_to_engine();
  Crowd::add_to_engine();
  Agent::add_to_engine();
  AudioEffect::add_to_engine();
  add_monitors_to_engine();
}

}  // namespace jink::godot
