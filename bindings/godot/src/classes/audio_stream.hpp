// Runs a mono model over both channels of a stereo signal, whatever the sizes of the buffers that it comes in.
#pragma once

#include <array>

#include "bindings/godot/src/classes/tensor.hpp"
#include "jink/agents.hpp"

namespace jink::godot {

// Godot's AudioFrame: left, then right.
using AudioFrame = std::array<float, 2>;

// The output is one block late: while a block is gathered, the one before it is played.
class AudioStream {
 public:
  // Fails unless the model turns a block of samples into as many.
  explicit AudioStream(SharedModel model);

  // Allocates nothing. A block whose run fails is silent.
  void process(std::span<const AudioFrame> source, AudioFrame* target) noexcept;

  // How many frames the output is behind: the block, and what the model looks ahead.
  std::int64_t latency() const;

 private:
  struct Channel {
    std::vector<float> gathered;
    std::vector<float> playing;
  };

  void run_block();

  SharedModel model_;
  std::size_t input_;
  std::size_t output_;
  jink::Crowd crowd_;  // An agent for each channel, which carries its state.
  std::array<Channel, 2> channels_;
  std::size_t position_ = 0;     // In the block.
  std::int64_t frames_to_mute_;  // At the start, where the output means nothing yet.
};

}  // namespace jink::godot
