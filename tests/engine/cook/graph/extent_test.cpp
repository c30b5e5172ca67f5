#include "engine/cook/graph/extent.hpp"

#include <doctest/doctest.h>

#include <random>

#include "engine/cook/graph/error.hpp"

namespace jink::test {
namespace {

using graph::Extent;

const Extent tokens(graph::Length{.index = 0, .name = "T", .least = 1, .most = 128});
const Extent past(graph::Length{.index = 1, .name = "P", .least = 0, .most = 20});

TEST_CASE("two ways of computing a size give one form") {
  CHECK((tokens + 2 - 3) / 1 + 1 == tokens);
  CHECK(((tokens - 1) / 2) / 2 + 1 == (tokens + 3) / 4);
  CHECK(minimum(tokens, 512) == tokens);
  CHECK((tokens * tokens + tokens) / tokens == tokens + 1);
  CHECK((tokens + past) * (tokens - past) / (tokens + past) == tokens - past);
  CHECK(to_string(2 * tokens * past - tokens + 1) == "2 * T * P - T + 1");
}

TEST_CASE("comparisons follow from the bounds, or throw") {
  CHECK(tokens / 2 <= tokens);
  CHECK(tokens <= tokens * tokens);
  CHECK(maximum(5 - tokens, 0) + 2 * tokens - 1 <= 9 + 2 * maximum(tokens - 5, 0));
  CHECK_THROWS_AS(static_cast<void>(tokens < past), graph::NeedsFixedSize);
  CHECK_THROWS_AS(static_cast<void>(std::int64_t{tokens}), graph::NeedsFixedSize);
  CHECK_THROWS_AS(static_cast<void>(tokens / (past + 1)), graph::NeedsFixedSize);
}

// An extent, and what plain integer arithmetic gives for it at each point of `points`.
struct Sample {
  Extent extent;
  std::vector<std::int64_t> values;
};

const std::vector<std::array<std::int64_t, 2>> points = [] {
  std::vector<std::array<std::int64_t, 2>> all;
  for (const std::int64_t t : {1, 2, 3, 4, 5, 6, 7, 8, 13, 64, 127, 128}) {
    for (const std::int64_t p : {0, 1, 2, 7, 20}) all.push_back({t, p});
  }
  return all;
}();

Sample random_sample(std::mt19937& random, int depth) {
  const auto number = static_cast<std::int64_t>(random() % 9) - 2;
  const std::int64_t divisor = std::abs(number) + 1;
  const auto choice = random() % (depth == 0 ? 3 : 9);
  const Sample a = choice < 3 ? Sample{} : random_sample(random, depth - 1),
               b = choice < 3 ? Sample{} : random_sample(random, depth - 1);
  const auto combine = [&](const auto& x, const auto& y, const auto& t, const auto& p) -> Extent {
    switch (choice) {
      case 0: return number;
      case 1: return t;
      case 2: return p;
      case 3: return x + y;
      case 4: return x - y;
      case 5: return x * y;
      case 6: return x / divisor;
      case 7: return graph::minimum(x, y);
      default: return graph::maximum(x, y);
    }
  };
  Sample sample{.extent = combine(a.extent, b.extent, tokens, past)};
  for (std::size_t i = 0; i < points.size(); ++i) {
    sample.values.push_back(
        combine(choice < 3 ? 0 : a.values[i], choice < 3 ? 0 : b.values[i], points[i][0], points[i][1]));
  }
  return sample;
}

TEST_CASE("random extents have the values, the bounds and the order of plain arithmetic") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 150; ++trial) {
    const Sample a = random_sample(random, 3), b = random_sample(random, 2);
    INFO(to_string(a.extent) << " and " << to_string(b.extent));
    const bool is_at_most = always_at_most(a.extent, b.extent);
    const std::int64_t least = a.extent.least(), most = a.extent.most();
    for (std::size_t i = 0; i < points.size(); ++i) {
      REQUIRE(value_at(a.extent, points[i]) == a.values[i]);
      REQUIRE((least <= a.values[i] && a.values[i] <= most));
      REQUIRE((!is_at_most || a.values[i] <= b.values[i]));
    }
  }
}

}  // namespace
}  // namespace jink::test
