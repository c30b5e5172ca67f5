// The editor's library: the runtime, the cook and the class reference.
#include "bindings/godot/src/classes/library.hpp"
#include "bindings/godot/src/editor/cook.hpp"
#include "godot/reference_pages.hpp"

namespace jink::godot {
namespace {

void add_all_classes(void* userdata, GDExtensionInitializationLevel level) {
  add_runtime_classes(userdata, level);
  if (level == GDEXTENSION_INITIALIZATION_SCENE) Cook::add_to_engine();
  if (level == GDEXTENSION_INITIALIZATION_EDITOR) {
    // Only the editor has this function.
    const auto add_page = reinterpret_cast<GDExtensionsInterfaceEditorHelpLoadXmlFromUtf8Chars>(
        engine.get_proc_address("editor_help_load_xml_from_utf8_chars"));
    for (const char* page : reference_pages) add_page(page);
  }
}

}  // namespace
}  // namespace jink::godot

JINK_GODOT_ENTRY GDExtensionBool jink_godot_open(GDExtensionInterfaceGetProcAddress get_proc_address,
                                                 GDExtensionClassLibraryPtr library,
                                                 GDExtensionInitialization* initialization) {
  return jink::godot::open_library(get_proc_address, library, initialization, jink::godot::add_all_classes);
}
