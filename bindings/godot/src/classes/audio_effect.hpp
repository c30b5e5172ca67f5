// JinkAudioEffect, and the instances that Godot makes of it for a bus.
#pragma once

#include "bindings/godot/src/classes/audio_stream.hpp"
#include "bindings/godot/src/classes/model.hpp"

namespace jink::godot {

// Hands a stream to the audio thread, which so neither makes nor frees one.
struct StreamSlot {
  std::mutex mutex;                     // Others hold it only to swap the pointer.
  std::unique_ptr<AudioStream> stream;  // Null lets the signal through.
};

class AudioEffectInstance : public Instance {
 public:
  static constexpr const char* class_name = "JinkAudioEffectInstance";
  static constexpr const char* base_name = "AudioEffectInstance";
  static constexpr const char* virtual_name = "_process";

  void call_virtual(const void* const* arguments, void* result);

  std::shared_ptr<StreamSlot> slot = std::make_shared<StreamSlot>();
};

class AudioEffect : public Instance {
 public:
  static constexpr const char* class_name = "JinkAudioEffect";
  static constexpr const char* base_name = "AudioEffect";
  static constexpr const char* virtual_name = "_instantiate";
  static inline std::recursive_mutex mutex;
  static void add_to_engine();

  void call_virtual(const void* const* arguments, void* result);

 private:
  void set_model(const Variant& value);
  Ref<Model> model() const { return model_; }
  std::int64_t latency_frames() const { return version_ ? AudioStream(version_).latency() : 0; }
  void restart() { switch_to(model_.get()); }

  void switch_to(const Model* model);
  std::unique_ptr<AudioStream> make_stream() const;

  Ref<Model> model_;
  SharedModel version_;  // The latest one that suits an effect.
  std::vector<std::weak_ptr<StreamSlot>> slots_;
};

}  // namespace jink::godot
