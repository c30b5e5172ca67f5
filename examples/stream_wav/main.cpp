// Streams a sound file through a stateful model, a block at a time, as an audio callback would.
//
// The model's first input is a block of samples, and its first output is the processed block. Its other inputs are
// state: the source's own, or the histories that `cook --stream` made. Each channel is an agent, so Jink keeps them.
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <jink/agents.hpp>
#include <sndfile.hh>
#include <vector>

namespace {

int fail(const char* subject, const char* cause) {
  std::fprintf(stderr, "stream_wav: %s: %s\n", subject, cause);
  return 1;
}

// Replaces a block of interleaved samples by the model's output. It allocates nothing and takes no lock.
bool process(jink::Crowd& crowd, std::size_t channels, std::vector<float>& samples, jink_error* error) {
  const std::size_t frames = samples.size() / channels;
  for (std::size_t channel = 0; channel < channels; ++channel) {
    float* block = crowd.observe_in_place(channel, 0, frames, error);
    if (!block) return false;
    for (std::size_t i = 0; i < frames; ++i) block[i] = samples[i * channels + channel];
  }
  if (crowd.run(nullptr, error) != JINK_OK) return false;
  for (std::size_t channel = 0; channel < channels; ++channel) {
    const float* block = crowd.read_in_place(channel, 0, frames, error);
    if (!block) return false;
    for (std::size_t i = 0; i < frames; ++i) samples[i * channels + channel] = block[i];
  }
  return true;
}

bool holds_samples(const jink_tensor_info* tensor) {
  return tensor && tensor->type == JINK_TYPE_F32 && tensor->row_elements > 0;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return fail("usage", "stream_wav MODEL.jink IN.wav OUT.wav");
  const char* model_path = arguments[1];
  const char* input_path = arguments[2];
  const char* output_path = arguments[3];

  jink_error error;
  const auto model = jink::Model::load_file(model_path, {}, &error);
  if (!model) return fail(model_path, error.message);
  if (!holds_samples(jink_model_input(model.get(), 0)) || !holds_samples(jink_model_output(model.get(), 0)) ||
      model.input(0).row_elements != model.output(0).row_elements) {
    return fail(model_path, "its first input and its first output must be f32 blocks of the same size");
  }

  SndfileHandle input(input_path);
  if (input.error()) return fail(input_path, input.strError());
  const auto channels = static_cast<std::size_t>(input.channels());
  auto crowd = jink::Crowd::create(model, channels, {}, &error);
  if (!crowd) return fail(model_path, error.message);
  for (std::size_t channel = 0; channel < channels; ++channel) {
    if (crowd.add(channel, &error) != JINK_OK) return fail(model_path, error.message);
  }

  std::error_code absent;
  if (std::filesystem::equivalent(input_path, output_path, absent)) return fail(output_path, "it is also the input");
  SndfileHandle output(output_path, SFM_WRITE, SF_FORMAT_WAV | SF_FORMAT_FLOAT, input.channels(), input.samplerate());
  if (output.error()) return fail(output_path, output.strError());

  std::vector<float> samples(model.input(0).row_elements * channels);
  while (const sf_count_t size = input.read(samples.data(), std::ssize(samples))) {
    std::fill(samples.begin() + size, samples.end(), 0.0f);
    if (!process(crowd, channels, samples, &error)) return fail(model_path, error.message);
    if (output.write(samples.data(), size) != size) return fail(output_path, output.strError());
  }
  return input.error() ? fail(input_path, input.strError()) : 0;
}
