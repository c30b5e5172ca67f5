#include "bindings/godot/src/editor/cook.hpp"

#include "bindings/godot/src/editor/recipe.hpp"
#include "bindings/godot/src/engine/class.hpp"
#include "jink/cook.hpp"

namespace jink::godot {
namespace {

// The message speaks of the `cook` program's flags, so the remedies are spelled out for the dock.
void explain(void* context, const jink_cook_failure* failure) {
  std::string& message = *static_cast<std::string*>(context);
  message = failure->message;
  for (const jink_cook_remedy& remedy : std::span(failure->remedies, failure->remedy_count)) {
    const std::string value = join(remedy.name, *remedy.name ? "=" : "", *remedy.value ? remedy.value : "VALUE");
    message += Recipe::has_option(remedy.option)
                   ? join("\nIn the Import dock, give the option '", remedy.option, "' this: ", value)
                   : join("\nRun `cook` with --", remedy.option, " ", value, ", and import the .jink file instead.");
  }
}

Cooked cook_source(const std::string& path, const Dictionary& settings) {
  const Recipe recipe(settings);
  std::string explanation;
  jink_cook_options options = recipe.options();
  options.on_failure = explain;
  options.explain_context = &explanation;

  const std::string file = Variant::singleton("ProjectSettings").call("globalize_path", {path}).to_text();
  jink_error error;
  Cooked cooked = Cooked::from_file(file.c_str(), options, &error);
  if (!cooked) fail(explanation.empty() ? error.message : explanation);
  return cooked;
}

}  // namespace

void Cook::add_to_engine() {
  Class<Cook>().method<&Cook::cook>("cook", {"path", {"options", Dictionary()}}).method<&Cook::notes>("get_notes");
}

Ref<Model> Cook::cook(const std::string& path, const Dictionary& options) try {
  notes_.clear();
  const Cooked cooked = cook_source(path, options);
  const jink_cooked_info& info = cooked.info();
  for (const char* note : std::span(info.notes, info.note_count)) notes_ += join(note, "\n");
  notes_ += info.accuracy;

  Ref<Model> model = create_instance<Model>();
  model->load({static_cast<const std::byte*>(info.bytes), info.size});
  return model;
} catch (const std::exception& failure) {
  fail(path, ": ", failure.what());
}

}  // namespace jink::godot
