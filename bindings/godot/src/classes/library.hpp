// What the game's library and the editor's share of starting up.
#pragma once

#include "bindings/godot/src/engine/interface.hpp"

#ifdef _WIN32
#define JINK_GODOT_ENTRY extern "C" __declspec(dllexport)
#else
#define JINK_GODOT_ENTRY extern "C" __attribute__((visibility("default")))
#endif

namespace jink::godot {

// Godot calls `initialize` at each level of its start, and that calls add_runtime_classes.
GDExtensionBool open_library(GDExtensionInterfaceGetProcAddress get_proc_address, GDExtensionClassLibraryPtr library,
                             GDExtensionInitialization* initialization, GDExtensionInitializeCallback initialize);

void add_runtime_classes(void* userdata, GDExtensionInitializationLevel level);

}  // namespace jink::godot
