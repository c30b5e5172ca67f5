#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "tests/linalg/fixtures.hpp"

namespace jink::test {
namespace {

using namespace linalg;

// Runs `loop` on three lines of every awkward length. The portable result must be near `expected`, and the rest equal
// it.
template <class Loop, class Expected>
void check_lines(bool one_output, Loop loop, Expected expected) {
  const FloatMode mode;
  RandomNumbers numbers;
  for (int count = 1; count <= 50; ++count) {
    const int outputs = one_output ? 1 : count;
    const GuardedFloats input(3 * count, numbers), portable(3 * outputs, numbers);
    loop(portable_isa, {portable.data(), input.data(), 3, count, outputs, count});
    for (int i = 0; i < 3 * outputs; ++i) {
      const std::vector<double> line(&input[i / outputs * count], &input[i / outputs * count] + count);
      REQUIRE(portable[i] == doctest::Approx(expected(line, line[i % outputs])).epsilon(1e-5));
    }
    for (const Isa* isa : available_isas()) {
      const GuardedFloats output(3 * outputs, numbers);
      loop(*isa, {output.data(), input.data(), 3, count, outputs, count});
      CHECK(std::ranges::equal(output, portable, same_bits));
    }
  }
}

template <class Term>
double sum_of(const std::vector<double>& line, Term term) {
  return std::accumulate(line.begin(), line.end(), 0.0, [&](double sum, double x) { return sum + term(x); });
}

double reduced(Reduction kind, const std::vector<double>& line) {
  if (kind == Reduction::min) return std::ranges::min(line);
  if (kind == Reduction::max) return std::ranges::max(line);
  if (kind == Reduction::product) return std::accumulate(line.begin(), line.end(), 1.0, std::multiplies());
  return sum_of(line, std::identity()) / (kind == Reduction::mean ? static_cast<double>(line.size()) : 1);
}

TEST_CASE("reductions along lines") {
  for (int kind = 0; kind < reduction_count; ++kind) {
    check_lines(
        true, [=](const Isa& isa, const LineJob& job) { isa.reduce[kind](job); },
        [=](const std::vector<double>& line, double) { return reduced(static_cast<Reduction>(kind), line); });
  }
}

TEST_CASE("softmax and its logarithm") {
  for (const bool log : {false, true}) {
    check_lines(
        false, [=](const Isa& isa, const LineJob& job) { isa.softmax(job, log); },
        [=](const std::vector<double>& line, double x) {
          const double share = std::exp(x) / sum_of(line, [](double y) { return std::exp(y); });
          return log ? std::log(share) : share;
        });
  }
}

TEST_CASE("normalization, centered or not") {
  for (const bool centered : {false, true}) {
    check_lines(
        false, [=](const Isa& isa, const LineJob& job) { isa.normalize(job, 0.01F, centered); },
        [=](const std::vector<double>& line, double x) {
          const double mean = centered ? reduced(Reduction::mean, line) : 0;
          const double squares = sum_of(line, [=](double y) { return (y - mean) * (y - mean); });
          return (x - mean) / std::sqrt(squares / static_cast<double>(line.size()) + 0.01);
        });
  }
}

TEST_CASE("copies and splats") {
  check_lines(
      false, [](const Isa& isa, const LineJob& job) { isa.copy(job); }, [](const auto&, double x) { return x; });
  check_lines(
      false, [](const Isa& isa, const LineJob& job) { isa.splat(job); },
      [](const auto& line, double) { return line[0]; });
}

TEST_CASE("transposition at every edge size") {
  RandomNumbers numbers;
  for (const Isa* isa : available_isas()) {
    for (int lines = 1; lines <= 35; ++lines) {
      const int count = 1 + lines * 11 % 35;
      const GuardedFloats input(lines * count, numbers), output(lines * count, numbers);
      isa->transpose({output.data(), input.data(), lines, count, lines, count});
      int wrong = 0;
      for (int i = 0; i < lines * count; ++i) wrong += output[i % count * lines + i / count] != input[i];
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE("depthwise windows and pools equal the plain formula") {
  const FloatMode mode;
  RandomNumbers numbers;
  for (const Isa* isa : available_isas()) {
    for (int channels = 1; channels <= 35; ++channels) {
      const int pixels = 1 + channels * 5 % 17, panels = divide_up(channels, panel_width);
      const std::int32_t offsets[] = {0, channels, 2 * channels};
      const GuardedFloats input((pixels + 2) * channels, numbers), sums(pixels * channels, numbers),
          largest(pixels * channels, numbers);
      const GuardedFloats weights(panels * 3 * panel_width, numbers), bias(panels * panel_width, numbers);
      isa->depthwise({sums.data(),
                      input.data(),
                      pixels,
                      channels,
                      channels,
                      channels,
                      offsets,
                      3,
                      channels % 2 * 2 + 1,
                      0,
                      weights.data(),
                      std::ptrdiff_t{3} * panel_width,
                      bias.data(),
                      {Function::clamp, -1, 1}});
      isa->pool[static_cast<int>(Reduction::max)](
          {largest.data(), input.data(), pixels, channels, channels, channels, offsets, 1, 3, channels});
      int wrong = 0;
      for (int i = 0; i < pixels * channels; ++i) {
        const int c = i % channels;
        float sum = bias[c];
        for (int tap = 0; tap < 3; ++tap)
          sum = exact_fma(input[i + offsets[tap]], weights[(c / panel_width * 3 + tap) * panel_width + c % panel_width],
                          sum);
        wrong += !same_bits(sums[i], std::clamp(sum, -1.0F, 1.0F));
        wrong += largest[i] != std::max({input[i], input[i + offsets[1]], input[i + offsets[2]]});
      }
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE("the list of nonzeros leaves out both zeros, and keeps NaN") {
  const FloatMode mode;
  RandomNumbers numbers;
  for (int count = 1; count <= 70; ++count) {
    const GuardedFloats line(count, numbers);
    std::vector<std::uint16_t> expected;
    for (int i = 0; i < count; ++i) {
      line[i] = std::array{0.0F, -0.0F, NAN, line[i]}[numbers.bits() % 4];
      if (line[i] != 0) expected.push_back(static_cast<std::uint16_t>(i));
    }
    for (const Isa* isa : available_isas()) {
      const GuardedBytes room(sizeof(std::uint16_t) * static_cast<std::size_t>(count + nonzeros_slack));
      auto* const indices = reinterpret_cast<std::uint16_t*>(room.data());
      CHECK(std::vector(indices, indices + isa->list_nonzeros(indices, line.data(), count)) == expected);
    }
  }
}

TEST_CASE("every instruction set hashes alike") {
  RandomNumbers numbers;
  const GuardedFloats data(1234, numbers);
  for (const Isa* isa : available_isas()) {
    CHECK(hash_bytes(*isa, data.data(), 0) == 0x2D06800538D394C2);
    CHECK(hash_bytes(*isa, data.data(), data.size_bytes()) == hash_bytes(portable_isa, data.data(), data.size_bytes()));
  }
}

}  // namespace
}  // namespace jink::test
