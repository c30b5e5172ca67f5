// Speaks a line with a Piper voice, a few milliseconds in each frame, as a game would while it goes on drawing.
//
// The line is a list of phoneme ids, of any length up to the one that the voice was cooked for. The voice decides how
// long the sound is. Turning text into phonemes is not Jink's job: a game does that offline, or with espeak-ng.
#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <jink/agents.hpp>
#include <sndfile.hh>
#include <string_view>
#include <vector>

namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr std::uint64_t speaker = 1;
constexpr std::chrono::milliseconds budget(3);

// Piper's defaults: how much the sound varies, how slow the speech is, and how much the rhythm varies.
constexpr std::array scales = {0.667F, 1.0F, 0.8F};

int fail(const char* subject, const char* cause) {
  std::fprintf(stderr, "speak: %s: %s\n", subject, cause);
  return 1;
}

template <class Integer>
bool parse(std::string_view text, Integer& number) {
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), number);
  return status == std::errc{} && end == text.data() + text.size();
}

// The size of `phonemes` sets the length of this run.
bool ask_to_speak(jink::Crowd& crowd, const jink::Model& voice, const std::vector<std::int64_t>& phonemes,
                  jink_error* error) {
  const std::array count = {static_cast<std::int64_t>(phonemes.size())};
  return crowd.observe(speaker, voice.find_input("input"), phonemes, error) == JINK_OK &&
         crowd.observe(speaker, voice.find_input("input_lengths"), count, error) == JINK_OK &&
         crowd.observe(speaker, voice.find_input("scales"), scales, error) == JINK_OK;
}

// A game would call run_for once in each of its frames.
bool run_frames(jink::Scheduler& scheduler, jink_error* error) {
  std::vector<Milliseconds> times;
  jink::Status status = JINK_PAUSED;
  while (status == JINK_PAUSED) {
    const auto start = std::chrono::steady_clock::now();
    status = scheduler.run_for(budget, nullptr, nullptr, error);
    times.emplace_back(std::chrono::steady_clock::now() - start);
  }
  std::ranges::sort(times);
  std::printf("%zu frames: the median took %.1f ms, and the longest %.1f ms\n", times.size(),
              times[times.size() / 2].count(), times.back().count());
  return status == JINK_OK;
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 5) return fail("usage", "speak VOICE.jink SAMPLE_RATE OUT.wav PHONEME_ID...");
  const char* voice_path = arguments[1];
  const char* output_path = arguments[3];
  int sample_rate = 0;
  if (!parse(arguments[2], sample_rate) || sample_rate <= 0) return fail(arguments[2], "that is not a sample rate");
  std::vector<std::int64_t> phonemes;
  for (int index = 4; index < count; ++index) {
    if (!parse(arguments[index], phonemes.emplace_back())) return fail(arguments[index], "that is not a phoneme id");
  }

  jink_error error;
  const auto voice = jink::Model::load_file(voice_path, {}, &error);
  if (!voice) return fail(voice_path, error.message);
  auto crowd = jink::Crowd::create(voice, 1, {}, &error);
  auto scheduler = jink::Scheduler::create({}, &error);
  if (!crowd || !scheduler || crowd.add(speaker, &error) != JINK_OK || scheduler.add(crowd, &error) != JINK_OK ||
      !ask_to_speak(crowd, voice, phonemes, &error) || !run_frames(scheduler, &error)) {
    return fail(voice_path, error.message);
  }

  const std::size_t sample_count = crowd.output_size(speaker, 0) / sizeof(float);
  const float* samples = crowd.read_in_place(speaker, 0, sample_count, &error);
  if (!samples) return fail(voice_path, error.message);

  SndfileHandle output(output_path, SFM_WRITE, SF_FORMAT_WAV | SF_FORMAT_FLOAT, 1, sample_rate);
  const auto size = static_cast<sf_count_t>(sample_count);
  if (output.error() || output.write(samples, size) != size) return fail(output_path, output.strError());
  std::printf("%s: %.2f seconds\n", output_path, static_cast<double>(sample_count) / sample_rate);
}
