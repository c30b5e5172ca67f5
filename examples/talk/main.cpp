// A character answers a prompt token by token, within 2 ms of each frame. Then it is rewound, and says the same again.
//
// The model is a decoder with the inputs input_ids and attention_mask and the output logits, cooked with its cache as
// state. Turning text into tokens and back is not Jink's job.
#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <jink/agents.hpp>
#include <string_view>
#include <vector>

namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;
using Tokens = std::vector<std::int64_t>;

constexpr std::uint64_t character = 1;
constexpr std::chrono::milliseconds budget(2);
constexpr std::size_t answer_tokens = 12;

struct Talker {
  // Gives the model more tokens, and waits for as many frames as it needs to score the next one.
  bool feed(const Tokens& tokens) {
    heard += tokens.size();
    if (crowd.observe(character, model.find_input("input_ids"), tokens, &error) != JINK_OK ||
        crowd.observe(character, model.find_input("attention_mask"), Tokens(heard, 1), &error) != JINK_OK) {
      return false;
    }
    jink::Status status = JINK_PAUSED;
    while (status == JINK_PAUSED) {  // A game would call run_for once in each of its frames.
      const auto start = std::chrono::steady_clock::now();
      status = scheduler.run_for(budget, nullptr, nullptr, &error);
      frame_times.emplace_back(std::chrono::steady_clock::now() - start);
    }
    return status == JINK_OK;
  }

  // Takes the likeliest token each time. Empty after a failure.
  Tokens answer(std::int64_t last_of_prompt) {
    const std::size_t logits = model.find_output("logits");
    Tokens said;
    for (std::int64_t token = last_of_prompt; said.size() < answer_tokens; said.push_back(token)) {
      if (!feed({token})) return {};
      const std::size_t count = crowd.output_size(character, logits) / sizeof(float);
      const float* scores = crowd.read_in_place(character, logits, count, &error);
      if (!scores) return {};
      token = std::max_element(scores, scores + count) - scores;
    }
    return said;
  }

  bool rewind_to(std::size_t tokens) {
    heard = tokens;
    return crowd.truncate_cache(character, tokens, &error) == JINK_OK;
  }

  jink_error error{};
  jink::Model model;
  jink::Crowd crowd;
  jink::Scheduler scheduler;
  std::size_t heard = 0;  // The tokens in the character's cache.
  std::vector<Milliseconds> frame_times;
};

int fail(const char* subject, const char* cause) {
  std::fprintf(stderr, "talk: %s: %s\n", subject, cause);
  return 1;
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 4) return fail("usage", "talk DECODER.jink TOKEN_ID TOKEN_ID...");
  const char* path = arguments[1];
  Tokens prompt;
  for (int index = 2; index < count; ++index) {
    const std::string_view text = arguments[index];
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), prompt.emplace_back());
    if (status != std::errc{} || *end != '\0') return fail(arguments[index], "that is not a token id");
  }
  const std::int64_t last = prompt.back();
  prompt.pop_back();

  Talker talker;
  jink_error* error = &talker.error;
  talker.model = jink::Model::load_file(path, {}, error);
  if (!talker.model) return fail(path, error->message);
  talker.crowd = jink::Crowd::create(talker.model, 1, {}, error);
  talker.scheduler = jink::Scheduler::create({}, error);
  if (!talker.crowd || !talker.scheduler || talker.crowd.add(character, error) != JINK_OK ||
      talker.scheduler.add(talker.crowd, error) != JINK_OK || !talker.feed(prompt)) {
    return fail(path, error->message);
  }

  const Tokens first = talker.answer(last);
  if (first.empty() || !talker.rewind_to(prompt.size())) return fail(path, error->message);
  const Tokens second = talker.answer(last);
  if (second != first) return fail(path, second.empty() ? error->message : "it said something else after the rewind");

  for (const std::int64_t token : first) std::printf("%lld ", static_cast<long long>(token));
  std::vector<Milliseconds>& times = talker.frame_times;
  std::ranges::sort(times);
  std::printf("\nTwice the same, in %zu frames: the median took %.2f ms, and the longest %.2f ms\n", times.size(),
              times[times.size() / 2].count(), times.back().count());
}
