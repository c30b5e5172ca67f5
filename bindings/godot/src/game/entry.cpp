// The library that an exported game holds: the runtime alone.
#include "bindings/godot/src/classes/library.hpp"

JINK_GODOT_ENTRY GDExtensionBool jink_godot_open(GDExtensionInterfaceGetProcAddress get_proc_address,
                                                 GDExtensionClassLibraryPtr library,
                                                 GDExtensionInitialization* initialization) {
  return jink::godot::open_library(get_proc_address, library, initialization, jink::godot::add_runtime_classes);
}
