#include "bindings/godot/src/classes/audio_effect.hpp"

#include <algorithm>

#include "bindings/godot/src/classes/monitors.hpp"
#include "bindings/godot/src/engine/class.hpp"

namespace jink::godot {

void AudioEffectInstance::call_virtual(const void* const* arguments, void* /*result*/) {
  const std::span source(*static_cast<const AudioFrame* const*>(arguments[0]),
                         static_cast<std::size_t>(*static_cast<const std::int64_t*>(arguments[2])));
  AudioFrame* target = *static_cast<AudioFrame* const*>(arguments[1]);

  // The audio thread never waits. The buffer that meets a change of model goes through as it is.
  const std::unique_lock lock(slot->mutex, std::try_to_lock);
  if (lock && slot->stream) {
    const Stopwatch stopwatch(audio_time);
    slot->stream->process(source, target);
  } else {
    std::ranges::copy(source, target);
  }
}

void AudioEffect::add_to_engine() {
  Class<AudioEffectInstance>();
  Class<AudioEffect>()
      .property<&AudioEffect::set_model, &AudioEffect::model>({"model", Hint::resource_type, Model::class_name})
      .method<&AudioEffect::latency_frames>("get_latency_frames")
      .method<&AudioEffect::restart>("restart");
}

void AudioEffect::call_virtual(const void* const* /*arguments*/, void* result) {
  const std::scoped_lock lock(mutex);
  const AudioEffectInstance* instance = create_instance<AudioEffectInstance>();
  engine.ref_set_object(result, instance->object);
  try {
    std::erase_if(slots_, [](const auto& slot) { return slot.expired(); });
    slots_.push_back(instance->slot);
    instance->slot->stream = make_stream();
  } catch (const std::exception& failure) {
    report(class_name, failure.what());
  }
}

std::unique_ptr<AudioStream> AudioEffect::make_stream() const {
  return version_ ? std::make_unique<AudioStream>(version_) : nullptr;
}

void AudioEffect::set_model(const Variant& value) {
  Model* model = expect_instance<Model>(value);
  switch_to(model);
  const Variant on_change = Variant::make(GDEXTENSION_VARIANT_TYPE_CALLABLE, {self(), "restart"});
  if (model_) model_->self().call("disconnect", {"changed", on_change});
  model_ = model;
  if (model_) model_->self().call("connect", {"changed", on_change});
}

void AudioEffect::switch_to(const Model* model) {
  SharedModel version = model ? model->loaded() : nullptr;
  if (version) const AudioStream trial(version);  // A model that does not suit changes nothing.
  version_ = std::move(version);
  for (const auto& weak_slot : slots_) {
    const std::shared_ptr<StreamSlot> slot = weak_slot.lock();
    if (!slot) continue;
    std::unique_ptr<AudioStream> stream = make_stream();
    const std::scoped_lock lock(slot->mutex);
    slot->stream.swap(stream);
  }
}

}  // namespace jink::godot
