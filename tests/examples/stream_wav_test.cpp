#include <doctest/doctest.h>

#include <array>
#include <sndfile.hh>
#include <vector>

// CTest runs the first case, then stream_wav with each model, then the other cases.
namespace {

// Three blocks and a part of one. Both channels hiss, and the left is loud in its first block.
constexpr std::size_t block = 256;
constexpr sf_count_t frames = 3 * block + 10;
constexpr float hiss = 0.01f;
constexpr float loud = 0.3f;

TEST_CASE("write the input" * doctest::skip()) {
  std::vector<float> samples(2 * frames, hiss);
  for (std::size_t i = 0; i < block; ++i) samples[2 * i] = loud;
  SndfileHandle file("hiss.wav", SFM_WRITE, SF_FORMAT_WAV | SF_FORMAT_FLOAT, 2, 8000);
  CHECK(file.writef(samples.data(), frames) == frames);

  std::vector<float> click(13000);
  click[0] = 1;
  SndfileHandle click_file("click.wav", SFM_WRITE, SF_FORMAT_WAV | SF_FORMAT_FLOAT, 1, 8000);
  CHECK(click_file.write(click.data(), std::ssize(click)) == std::ssize(click));
}

TEST_CASE("a click comes back twice from the cave" * doctest::skip()) {
  std::vector<float> heard(13000), expected(13000);
  REQUIRE(SndfileHandle("cave.wav").read(heard.data(), std::ssize(heard)) == std::ssize(heard));
  expected[0] = 1;
  std::fill_n(expected.begin() + 6000, 4, 0.125F);
  std::fill_n(expected.begin() + 12000, 4, 0.0625F);
  CHECK(heard == expected);
}

TEST_CASE("each channel's gate closes in its own time" * doctest::skip()) {
  SndfileHandle file("gated.wav");
  REQUIRE(file.frames() == frames);
  std::vector<float> samples(2 * frames);
  REQUIRE(file.readf(samples.data(), frames) == frames);

  // The left level halves with each block: 0.3, 0.15, 0.075, 0.0375.
  constexpr std::array left = {loud, hiss, hiss / 2, 0.0f};
  for (std::size_t i = 0; i < frames; ++i) {
    CHECK(samples[2 * i] == doctest::Approx(left[i / block]));
    CHECK(samples[2 * i + 1] == 0);
  }
}

}  // namespace
