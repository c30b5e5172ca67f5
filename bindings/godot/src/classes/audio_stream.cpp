#include "bindings/godot/src/classes/audio_stream.hpp"

#include <algorithm>

namespace jink::godot {
namespace {

// At most one axis is longer than 1, so no two channels are mixed up in it.
bool is_mono_block(const jink_tensor_info& tensor) {
  const auto long_axes = std::count_if(tensor.shape, tensor.shape + tensor.rank, [](auto size) { return size != 1; });
  return tensor.type == JINK_TYPE_F32 && long_axes <= 1 && tensor.row_elements > 0 && !tensor.computed;
}

// 'x' is f32 [1, 2, 64]
std::string summary_of(const jink_tensor_info& tensor) {
  std::string shape;
  for (std::size_t axis = 0; axis < tensor.rank; ++axis) shape += join(axis ? ", " : "", tensor.shape[axis]);
  return join("'", tensor.name, "' is ", jink_type_name(tensor.type), tensor.computed ? " up to [" : " [", shape, "]");
}

}  // namespace

AudioStream::AudioStream(SharedModel model)
    : model_(std::move(model)), input_(model_->only_observation()), output_(model_->only_action()) {
  if (input_ == JINK_NONE || output_ == JINK_NONE) {
    fail("an audio effect's model has one input and one output, besides its state");
  }
  const jink_tensor_info& input = model_->input(input_);
  const jink_tensor_info& output = model_->output(output_);
  if (!is_mono_block(input) || !is_mono_block(output) || input.row_elements != output.row_elements) {
    fail("an audio effect's model turns a block of mono f32 samples into as many, but ", summary_of(input), " and ",
         summary_of(output));
  }

  jink_error error;
  crowd_ = jink::Crowd::create(model_->model(), channels_.size(), {}, &error);
  if (!crowd_) fail(error.message);
  for (std::size_t id = 0; id < channels_.size(); ++id) {
    checked(jink_crowd_add, crowd_.get(), id);
    channels_[id].gathered.resize(input.row_elements);
    channels_[id].playing.resize(input.row_elements);
  }
  frames_to_mute_ = latency();
}

std::int64_t AudioStream::latency() const { return std::ssize(channels_[0].playing) + model_->output(output_).delay; }

void AudioStream::process(std::span<const AudioFrame> source, AudioFrame* target) noexcept {
  auto& [left, right] = channels_;
  for (const AudioFrame frame : source) {
    left.gathered[position_] = frame[0];
    right.gathered[position_] = frame[1];
    *target++ = frames_to_mute_ > 0 ? AudioFrame{} : AudioFrame{left.playing[position_], right.playing[position_]};
    if (frames_to_mute_ > 0) --frames_to_mute_;
    if (++position_ == left.gathered.size()) {
      run_block();
      position_ = 0;
    }
  }
}

void AudioStream::run_block() {
  bool succeeded = true;
  for (std::size_t id = 0; id < channels_.size(); ++id) {
    succeeded &= crowd_.observe(id, input_, channels_[id].gathered) == JINK_OK;
  }
  succeeded &= crowd_.run() == JINK_OK;
  for (std::size_t id = 0; id < channels_.size(); ++id) {
    std::vector<float>& playing = channels_[id].playing;
    if (!succeeded || crowd_.read(id, output_, playing) != JINK_OK) std::ranges::fill(playing, 0.0f);
  }
}

}  // namespace jink::godot
