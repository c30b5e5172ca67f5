#include "kernels/kernel.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <limits>
#include <memory>

#include "kernels/convert.hpp"
#include "kernels/dense_chain.hpp"
#include "kernels/primitives.hpp"
#include "kernels/random.hpp"
#include "kernels/recurrent.hpp"
#include "kernels/sample.hpp"
#include "kernels/scalar.hpp"
#include "kernels/trees.hpp"
#include "tests/linalg/fixtures.hpp"

namespace jink::test {
namespace {

using namespace kernels;
using linalg::Function;

struct Operand {
  std::vector<Axis> axes;
  Type type = Type::f32;
};

struct Example {
  Primitive primitive;
  int outputs;
  std::vector<Operand> operands;
  std::vector<std::int32_t> parameters;
};

constexpr auto word(Function function) { return static_cast<std::int32_t>(function); }

const Operand square{{{200, 150}, {150, 1}}}, turned{{{200, 1}, {150, 200}}}, column{{{200, 1}}};

std::vector<Example> product_examples() {
  const Operand grids{{{200, 2}, {2, 1}}, Type::i32};
  return {
      {Primitive::matmul,
       1,
       {{{{2, 70}, {30, 140}, {70, 1}}},
        {{{2, 9}, {30, 20}, {3, 40}, {9, 1}}},
        {{{2, 2160}, {5, 432}, {27, 16}, {16, 1}}},
        {{{2, 80}, {80, 1}}}},
       {1, 0, 0, 1, 0, 0, word(Function::tanh), 0, 0}},
      {Primitive::matmul,
       1,
       {{{{150, 1}}}, {{{33, 1}}}, {{{10, 528}, {33, 16}, {16, 1}}}, {{{150, 1}}}},
       {0, 1, 0, 0, 1, 1, word(Function::swish), 0, 0}},
      {Primitive::integer_matmul,
       1,
       {{{{400, 70}, {70, 1}}},
        {{{400, 3}, {2, 90}, {37, 1}}, Type::u8},
        {{{5, 1280}, {1280, 1}}, Type::i8},
        {{{80, 1}}, Type::i32},
        {{{80, 1}}},
        {{{80, 1}}}},
       {std::bit_cast<std::int32_t>(-1e9F), std::bit_cast<std::int32_t>(1e9F), 0}},
      {Primitive::quantize, 2, {{square.axes, Type::i16}, grids, square}, {0, 3000}},
      {Primitive::scaled_matmul,
       3,
       {square,
        {square.axes, Type::u8},
        grids,
        {{{200, 3}, {2, 90}, {38, 1}}, Type::i16},
        grids,
        {{{10, 2432}, {2432, 1}}, Type::i8},
        {{{160, 1}}},
        {{{160, 1}}},
        square},
       {2, 1, word(Function::leaky_relu), 0x3F000000, 0, 1, 0}},
      {Primitive::block_matmul,
       1,
       {square,
        {{{200, 64}, {64, 1}}},
        {{{10, 640}, {640, 1}}, Type::i8},
        {{{10, 32}, {2, 16}, {16, 1}}, Type::i8},
        {{{160, 1}}}},
       {0, 0, word(Function::copy), 0, 0}},
      {Primitive::depthwise,
       1,
       {{{{20, 1000}, {50, 20}, {20, 1}}}, {{{20, 1100}, {50, 20}, {3, 20}, {20, 1}}}, {{{2, 48}, {3, 16}, {16, 1}}}},
       {word(Function::gelu), 0, 0}},
      {Primitive::matmul,
       1,
       {{{{200, 3}, {3, 1}}}, square, {{{3, 160}, {10, 16}, {16, 1}}}, {{{16, 1}}}},
       {0, 1, 0, 1, 0, 2, word(Function::sigmoid), 0, 0}},
      // Weights that lie as a row-major matrix, and as its transpose.
      {Primitive::matmul,
       1,
       {{{{3, 48}, {48, 1}}}, {{{3, 70}, {70, 1}}}, {{{3, 16}, {70, 100}, {16, 1}}}},
       words_of(MatMulParameters{.shared_weights = false})},
      {Primitive::matmul,
       1,
       {{{{3, 150}, {150, 1}}}, {{{3, 32}, {32, 1}}}, {{{150, 40}, {2, 16}, {16, 1}}}},
       words_of(MatMulParameters{.shared_weights = false, .method = Method::dots})},
  };
}

// A layer on two joined inputs, and then one of dot products with a residual.
Example chain_example() {
  const auto line = [](std::int32_t length) { return Operand{{{length, 1}}}; };
  DenseChainParameters chain;
  chain.layers.push_back({.parts = {2, {2, 3}}, .weights = 4, .bias = 5, .activation = {Function::swish}});
  chain.layers.push_back({.parts = {1, {0}}, .weights = 6, .residual = 3, .by_dots = true});
  const Operand panels{{{10, 640}, {40, 16}, {16, 1}}}, columns{{{3, 160}, {10, 16}, {16, 1}}};
  return {.primitive = Primitive::dense_chain,
          .outputs = 2,
          .operands = {line(150), line(3), line(37), line(3), panels, line(160), columns},
          .parameters = words_of(chain)};
}

// Windows of 8 at a stride of 4, in lines that are shorter and longer than the stretches of a sliding tile.
std::vector<Example> sliding_examples() {
  std::vector<Example> all;
  for (const std::int32_t pixels : {4, 5, 7, 20, 23}) {
    const std::int32_t width = 4 * pixels + 4;
    const Operand output{{{9, pixels * 13}, {pixels, 13}, {13, 1}}}, by_column{{{16, 1}}};
    const std::vector<Axis> windows{{9, 4 * width}, {pixels, 4}, {6, width}, {8, 1}};
    all.push_back({.primitive = Primitive::matmul,
                   .outputs = 1,
                   .operands = {output, {windows}, {{{1, 0}, {48, 16}, {16, 1}}}, by_column},
                   .parameters = words_of(MatMulParameters{.has_bias = true, .activation = {Function::clamp, 0, 6}})});
    const Operand bytes{{{1, 0}, {768, 1}}, Type::i8};
    all.push_back({.primitive = Primitive::integer_matmul,
                   .outputs = 1,
                   .operands = {output, {windows, Type::u8}, bytes, {by_column.axes, Type::i32}, by_column, by_column},
                   .parameters = {std::bit_cast<std::int32_t>(-1e9F), std::bit_cast<std::int32_t>(1e9F), 0}});
  }
  return all;
}

std::vector<Example> other_examples() {
  const Operand image{{{1, 0}, {7, 288}, {9, 32}, {32, 1}}}, points{{{36, 192}, {1, 0}, {6, 32}, {32, 1}}};
  const Operand indices{{{200, 1}, {150, 0}}, Type::i64};
  return {
      {Primitive::copy, 1, {square, turned}, {}},
      {Primitive::border, 2, {square, column}, {7, 0}},
      {Primitive::expression,
       1,
       {square, turned, {{{200, 1}, {150, 0}}, Type::u8}},
       {0, 1, 1, 0x3F000000, word(Function::add), 3, 1, 4, 0, word(Function::multiply), 0, 3, 2, 0}},
      {Primitive::resample,
       1,
       {square,
        {{{200, 0}, {150, 1}, {9, 150}}},
        {{{200, 3}, {150, 0}, {3, 1}}, Type::i32},
        {{{200, 3}, {150, 0}, {3, 1}}}},
       {}},
      {Primitive::reduce, 1, {column, square}, {0}},
      {Primitive::reduce, 1, {column, turned}, {4}},
      {Primitive::softmax, 1, {square, square}, {0}},
      {Primitive::normalize, 1, {square, square}, {0x3A000000, 1}},
      {Primitive::gather, 1, {square, {{{200, 0}, {150, 1}, {9, 150}}}, indices}, {}},
      {Primitive::scatter, 1, {{{{200, 0}, {150, 1}, {9, 150}}}, square, indices}, {word(Function::add)}},
      {Primitive::top_k, 2, {{{{200, 3}, {3, 1}}}, {{{200, 3}, {3, 1}}, Type::i64}, square}, {1}},
      {Primitive::accumulate, 1, {square, turned}, {0}},
      {Primitive::random, 1, {column}, {1, 5}},
      {Primitive::sample,
       2,
       {{{{1, 1}}, Type::i64}, {{{1, 1}}, Type::i64}, column, column},
       words_of(SampleParameters{.ordinal = 5, .normalizes = true, .penalty = 2})},
      {Primitive::range, 1, {{column.axes, Type::i64}}, {}},
      {Primitive::trees,
       2,
       {square, {square.axes, Type::u32}, turned, {{{90, 4}, {4, 1}}, Type::u32}, {{{30, 3}, {3, 1}}}},
       words_of(TreesParameters{.trees = 11, .depth = 5})},
      {Primitive::recurrent,
       1,
       {{{{3, 64}, {5, 192}, {64, 1}}},
        {{{3, 92}, {5, 276}, {92, 1}}},
        {{{3, 64}, {64, 1}}},
        {{{2, 1344}, {21, 64}, {4, 16}, {16, 1}}}},
       words_of(RecurrentParameters{.cell = linalg::Cell::lstm, .gate_columns = {0, 40, 60, 20}})},
      {Primitive::winograd_input, 1, {points, {{{1, 0}, {9, 352}, {11, 32}, {32, 1}}}}, {}},
      {Primitive::winograd_output,
       1,
       {image, points, image, {{{1, 0}, {9, 33}, {11, 3}, {3, 1}}}, {{{2, 432}, {27, 16}, {16, 1}}}},
       {0, 1, word(Function::copy), 0, 0}},
      {Primitive::winograd_output, 1, {image, points, {{{32, 1}}}, image}, {1, 1, word(Function::swish), 0, 0}},
  };
}

// A step of each primitive, most of them large enough for several units.
std::vector<Example> examples() {
  std::vector<Example> all = product_examples();
  all.push_back(chain_example());
  std::ranges::move(sliding_examples(), std::back_inserter(all));
  std::ranges::move(other_examples(), std::back_inserter(all));
  return all;
}

// Runs two rows of a step, each operand against a guard page, and returns a hash of the outputs. Empty if it is
// refused.
std::optional<std::uint64_t> run(const Example& example, const linalg::Isa& isa, std::uint32_t plan_rows,
                                 bool piecemeal) {
  const linalg::FloatMode mode;
  RandomNumbers numbers;
  const Draws draws;
  Call call{.rows = 2, .draws = &draws, .backwards = piecemeal};
  std::vector<Layout> layouts;
  std::vector<std::unique_ptr<GuardedFloats>> memory;
  for (const Operand& operand : example.operands) {
    const std::size_t i = layouts.size();
    layouts.push_back({operand.type, operand.axes});
    const std::optional<Footprint> span = footprint(layouts.back());
    if (!span) return std::nullopt;
    call.row_stride[i] = (span->end - span->begin + 7) / 8 * 8;
    memory.push_back(std::make_unique<GuardedFloats>(call.row_stride[i] / 2, numbers));
    call.data[i] = reinterpret_cast<std::byte*>(memory.back()->data()) - span->begin;
    for (std::ptrdiff_t at = 0; operand.type == Type::i64 && at < call.row_stride[i] / 4; ++at) {
      reinterpret_cast<std::int64_t*>(memory.back()->data())[at] = numbers.below(24) - 12;
    }
  }
  const StepSpec spec{example.primitive, example.outputs, layouts, example.parameters};
  const Kernel& kernel = *find_kernel(example.primitive);
  const GuardedBytes prepared(kernel.prepared_bytes(spec));
  if (kernel.prepare(spec, isa, prepared.data()) != nullptr) return std::nullopt;
  const Binding binding = kernel.bind(prepared.data(), plan_rows);
  for (std::uint32_t end = binding.units, step = piecemeal ? 1 : end; end > 0; end -= step) {
    binding.run(prepared.data(), binding.variant, call, end - step, end);
  }
  std::uint64_t hash = 0;
  for (int i = 0; i < example.outputs; ++i) hash += hash_bytes(isa, memory[i]->data(), memory[i]->size_bytes());
  return hash;
}

TEST_CASE("a step's bits do not depend on the instruction set, the plan, or how its units are split") {
  for (const Example& example : examples()) {
    INFO("primitive ", static_cast<int>(example.primitive));
    const auto expected = run(example, linalg::portable_isa, 2, false);
    REQUIRE(expected);
    for (const linalg::Isa* isa : available_isas()) {
      CHECK(run(example, *isa, 2, true) == expected);
      CHECK(run(example, *isa, 8, true) == expected);
    }
  }
}

TEST_CASE("a damaged step is refused, or stays within its operands") {
  RandomNumbers numbers;
  for (const Example& whole : examples()) {
    int refused = 0;
    for (int trial = 0; trial < 16; ++trial) {
      Example example = whole;
      Operand& operand = example.operands[numbers.bits() % example.operands.size()];
      Axis& axis = operand.axes[numbers.bits() % operand.axes.size()];
      if (trial % 4 == 0) axis.extent += numbers.below(3) * 2 - 1;
      if (trial % 4 == 1) axis.stride = numbers.below(9) - 4;
      if (trial % 4 == 2) operand.axes.pop_back();
      if (trial % 4 == 3) operand.type = static_cast<Type>(numbers.below(type_count + 1));
      if (trial == 15) example.parameters.push_back(0);
      refused += !run(example, *linalg::choose_isa().isa, 2, false);
    }
    CHECK(refused > 0);
  }
}

TEST_CASE("footprints") {
  const Axis reversed[] = {{3, -10}, {4, 1}};
  CHECK(footprint({Type::f32, reversed})->begin == -80);
  CHECK(footprint({Type::f32, reversed})->end == 16);
  for (const Axis axis :
       {Axis{0, 1}, Axis{-1, 1}, Axis{1 << 30, 1}, Axis{3, std::numeric_limits<std::int32_t>::min()}}) {
    CHECK(!footprint({Type::f32, {&axis, 1}}));
  }
}

TEST_CASE("halves convert exactly, and round to even") {
  int wrong = 0;
  for (std::uint16_t bits = 0; bits < 0x7C00; ++bits) {
    const auto next = static_cast<std::uint16_t>(bits + 1);
    const float between = bits == 0x7BFF ? 65520.0F : (from_half(bits) + from_half(next)) / 2;
    wrong += to_half(-from_half(bits)) != (bits | 0x8000) || to_half(between) != (bits % 2 == 0 ? bits : next);
  }
  CHECK(wrong == 0);
  CHECK(from_half(1) == 0x1p-24F);
  CHECK(std::isnan(from_half(to_half(NAN))));
}

TEST_CASE("floats saturate into integers, and integer arithmetic is total") {
  const float values[] = {NAN, 1e20F, -1e20F, -2.9F};
  std::int32_t stored[4];
  store_elements(Type::i32, reinterpret_cast<std::byte*>(stored), 1, values, 4);
  CHECK(std::ranges::equal(stored, std::vector{0, INT32_MAX, INT32_MIN, -2}));
  CHECK(compute<std::int64_t>(Function::divide, 5, 0) == 0);
  CHECK(compute<std::int64_t>(Function::divide, INT64_MIN, -1) == INT64_MIN);
  CHECK(compute<std::int64_t>(Function::remainder, INT64_MIN, -1) == 0);
  CHECK(compute<std::int64_t>(Function::modulo, -7, 3) == 2);
  CHECK(compute<std::int64_t>(Function::power, -3, 3) == -27);
  CHECK(compute<std::uint64_t>(Function::shift_left, 1, 64) == 0);
}

TEST_CASE("draws follow their distributions") {
  const linalg::FloatMode mode;
  const std::pair<Distribution, double (*)(double)> cumulative[] = {
      {Distribution::uniform, [](double x) { return x; }},
      {Distribution::normal, [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }},
      {Distribution::gumbel, [](double x) { return std::exp(-std::exp(-x)); }}};
  for (const auto& [distribution, share_below] : cumulative) {
    std::vector<float> values(10000);
    draw(*linalg::choose_isa().isa, distribution, 0, {},
         {.first_row = 0, .rows = 1000, .values = values.data(), .row_stride = 10, .count = 10});
    std::ranges::sort(values);
    double distance = 0;
    for (std::size_t i = 0; i < values.size(); ++i)
      distance = std::max(distance, std::fabs(share_below(values[i]) - static_cast<double>(i) / 1e4));
    CHECK(distance < 0.0163);  // Kolmogorov and Smirnov's bound at 1%.
  }
}

}  // namespace
}  // namespace jink::test
