#include "bindings/godot/src/classes/monitors.hpp"

#include <algorithm>
#include <utility>

#include "bindings/godot/src/engine/variant.hpp"

namespace jink::godot {
namespace {

constexpr Monitor* all_monitors[] = {&run_time, &audio_time, &rows_run, &agents_waiting};

void show_all() {
  for (Monitor* monitor : all_monitors) monitor->show();
}

void hide_all() {
  for (const Monitor* monitor : all_monitors) monitor->hide();
}

void end_frame_of_all() {
  static std::chrono::steady_clock::time_point second_began;
  const auto now = std::chrono::steady_clock::now();
  const bool ends_second = now - second_began >= std::chrono::seconds(1);
  if (ends_second) second_began = now;
  for (Monitor* monitor : all_monitors) monitor->end_frame(ends_second);
}

}  // namespace

void Monitor::show() {
  GDExtensionCallableCustomInfo2 reader{.callable_userdata = this, .token = engine.library};
  reader.call_func = [](void* userdata, const void* const*, GDExtensionInt, void* result, GDExtensionCallError* error) {
    const Monitor& monitor = *static_cast<const Monitor*>(userdata);
    const std::uint64_t worst = std::max(monitor.worst_this_second_, monitor.worst_last_second_);
    engine.variant_new_copy(result, Variant(static_cast<double>(worst) * monitor.scale_).get());
    error->error = GDEXTENSION_CALL_OK;
  };
  const Variant callable = Variant::make(GDEXTENSION_VARIANT_TYPE_CALLABLE);
  engine.callable_custom_create2(callable.payload(), &reader);  // An empty Callable owns nothing.
  Variant::singleton("Performance").call("add_custom_monitor", {name_, callable});
}

// A library that was added to a running editor has missed the start, and so has none.
void Monitor::hide() const {
  const Variant performance = Variant::singleton("Performance");
  if (performance.call("has_custom_monitor", {name_}).to_bool()) performance.call("remove_custom_monitor", {name_});
}

void Monitor::end_frame(bool ends_second) {
  worst_this_second_ = std::max(worst_this_second_, this_frame_.exchange(0, std::memory_order_relaxed));
  if (ends_second) worst_last_second_ = std::exchange(worst_this_second_, 0);
}

void add_monitors_to_engine() {
  const GDExtensionMainLoopCallbacks callbacks{
      .startup_func = show_all, .shutdown_func = hide_all, .frame_func = end_frame_of_all};
  engine.register_main_loop_callbacks(engine.library, &callbacks);
}

}  // namespace jink::godot
