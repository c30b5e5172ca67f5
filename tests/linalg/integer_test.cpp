#include "linalg/integer_isa.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>

#include "kernels/convert.hpp"
#include "kernels/integer_matmul_packing.hpp"
#include "kernels/scalar.hpp"
#include "tests/linalg/fixtures.hpp"

namespace jink::test {
namespace {

using namespace linalg;

std::vector<const IntegerIsa*> integer_tables() {
  std::vector<const IntegerIsa*> tables;
  while (const IntegerIsa* next = find_integers(*available_isas().back(), static_cast<int>(tables.size()))) {
    tables.push_back(next);
  }
  return tables;
}

std::span<const NarrowTile> tiles_of(const NarrowTiles& set) {
  const auto* const fitting = &set.fitting[0][0];
  return {set.tiles, *std::max_element(fitting, fitting + sizeof set.fitting) + 1U};
}

// Every fourth number is an extreme, where a saturating product would go wrong.
template <class Whole>
std::vector<Whole> draw_wholes(int count, int least, int most, RandomNumbers& numbers) {
  std::vector<Whole> wholes(static_cast<std::size_t>(count));
  for (Whole& whole : wholes) {
    const int extreme = numbers.below(2) == 0 ? least : most;
    whole = static_cast<Whole>(numbers.below(4) == 0 ? extreme : least + numbers.below(most - least + 1));
  }
  return wholes;
}

template <class Input, class Weight>
void check_integer_tile(const NarrowTile& tile, int depth, int most_weight) {
  constexpr int size = sizeof(Input), most_input = std::numeric_limits<Input>::max();
  RandomNumbers numbers(depth);
  const int columns = tile.panels * panel_width;
  const auto x = draw_wholes<Input>(tile.rows + 4 + depth, size == 1 ? 0 : -most_input, most_input, numbers);
  const auto weights =
      draw_wholes<Weight>(columns * 2 * depth, most_weight == 127 ? -128 : -most_weight, most_weight, numbers);
  const auto panel_bytes = static_cast<int>(kernels::word_panel_bytes(2, depth * size));
  const GuardedBytes input(x.size() * size), packed(tile.panels * panel_bytes);
  std::memcpy(input.data(), x.data(), x.size() * size);
  std::memset(packed.data(), 0, tile.panels * panel_bytes);
  kernels::pack_words(packed.data(), panel_bytes, {std::as_bytes(std::span(weights)).data(), columns, 2, depth * size});

  const std::int32_t segments[] = {5 * size, 0};
  const std::byte* rows[max_narrow_rows];
  std::vector<std::uint32_t> want(max_narrow_rows * sums_stride), got = want;
  for (int row = 0; row < tile.rows; ++row) {
    rows[row] = input.data() + row * size;
    for (int i = 0; i < columns * 2 * depth; ++i) {
      want[row * sums_stride + i / (2 * depth)] += x[row + segments[i / depth % 2] / size + i % depth] * weights[i];
    }
  }
  tile.run({got.data(), rows, segments, 2, depth * size, packed.data(), panel_bytes});
  CHECK(got == want);
}

TEST_CASE("every integer tile is exact at every depth") {
  for (const IntegerIsa* isa : integer_tables()) {
    INFO(std::string(isa->name));
    const auto tiles = [&](Factors factors) { return tiles_of(*isa->tiles[static_cast<int>(factors)]); };
    for (const int depth : {1, 2, 3, 4, 5, 7, 8, 66}) {
      for (const auto& tile : tiles(Factors::bytes)) check_integer_tile<std::uint8_t, std::int8_t>(tile, depth, 127);
      for (const auto& tile : tiles(Factors::paired_bytes)) {
        check_integer_tile<std::uint8_t, std::int8_t>(tile, depth, paired_weight_limit / 2);
      }
      for (const auto& tile : tiles(Factors::shorts)) {
        check_integer_tile<std::int16_t, std::int16_t>(tile, 2 * depth, INT16_MAX);
      }
    }
  }
}

// Inputs are whole numbers and scales are powers of two, so that every order of summation gives the same.
void check_block_tile(const NarrowTile& tile, int size, bool takes_bytes) {
  constexpr int blocks = 3;
  RandomNumbers numbers(size);
  const int columns = tile.panels * panel_width, depth = blocks * size;
  const auto bytes = draw_wholes<std::int8_t>(tile.rows * depth, -127, 127, numbers);
  const auto values = draw_wholes<std::uint8_t>(columns * depth, 0, 15, numbers);
  const auto zeros = draw_wholes<std::int8_t>(columns * blocks, 0, 15, numbers);
  const std::vector<float> scales = draw_wholes<float>(columns * blocks, 1, 2, numbers);
  const auto panel_bytes = static_cast<int>(kernels::block_panel_bytes(blocks, size));
  const GuardedBytes packed(tile.panels * panel_bytes);
  kernels::pack_blocks(packed.data(), panel_bytes, {values.data(), scales.data(), columns, blocks, size});

  std::vector<float> floats(bytes.begin(), bytes.end()), want(max_narrow_rows * sums_stride), got = want;
  std::vector<Grid> grids(tile.rows * blocks, {.scale = 0.5F, .offset = 0});
  const std::byte *rows[max_narrow_rows], *row_grids[max_narrow_rows];
  for (int i = 0; i < tile.rows * depth; ++i) {
    floats[i] /= 2;
    grids[i / size].offset -= bytes[i];
    for (int c = 0, block = i % depth / size; c < columns; ++c) {
      const int weight = values[c * depth + i % depth] - zeros[block * columns + c];
      want[i / depth * sums_stride + c] += floats[i] * static_cast<float>(weight) * scales[c * blocks + block];
    }
  }
  for (int row = 0; row < tile.rows; ++row) {
    rows[row] = takes_bytes ? reinterpret_cast<const std::byte*>(&bytes[row * depth])
                            : reinterpret_cast<const std::byte*>(&floats[row * depth]);
    row_grids[row] = reinterpret_cast<const std::byte*>(&grids[row * blocks]);
  }
  tile.run({got.data(), rows, nullptr, blocks, size, packed.data(), panel_bytes, 0, zeros.data(), panel_width, columns,
            row_grids});
  CHECK(got == want);
}

TEST_CASE("every block tile follows its formula") {
  const FloatMode mode;
  for (const int size : {8, 32, kernels::max_block_size}) {
    for (const IntegerIsa* isa : integer_tables()) {
      for (const NarrowTile& tile : tiles_of(*isa->block_tiles)) check_block_tile(tile, size, true);
    }
    for (const Isa* isa : available_isas()) {
      for (const NarrowTile& tile : tiles_of(*isa->block_tiles)) check_block_tile(tile, size, false);
    }
  }
}

TEST_CASE("a fixed grid rounds ties to even, clamps, and stores only its columns") {
  const FloatMode mode;
  std::int32_t sums[sums_stride], offset[sums_stride];
  float scale[sums_stride], bias[sums_stride];
  for (int c = 0; c < sums_stride; ++c) {
    sums[c] = 3 * c;
    offset[c] = -40;
    scale[c] = 0.5F;
    bias[c] = static_cast<float>(c % 2);
  }
  for (const IntegerIsa* isa : integer_tables()) {
    for (int columns = 1; columns <= 40; ++columns) {
      const GuardedBytes bytes(columns), floats(4 * columns);
      std::byte* const outputs[] = {bytes.data(), floats.data()};
      isa->conversions->fixed_to_bytes({outputs, sums, 1, 0, columns, offset, scale, bias, -15, 30, 3});
      isa->conversions->fixed_to_floats({outputs + 1, sums, 1, 0, columns, offset, scale, bias, -15, 30, 3});
      for (int c = 0; c < columns; ++c) {
        const float y = std::clamp(static_cast<float>(3 * c - 40) / 2 + bias[c], -15.0F, 30.0F);
        CHECK(reinterpret_cast<float*>(floats.data())[c] == y);
        CHECK(static_cast<std::int8_t>(bytes.data()[c]) == std::nearbyint(y) + 3);
      }
    }
  }
}

struct QuantizedLine {
  std::vector<int> values;
  Grid grid;
};

bool is_unsigned(Rounding rounding) { return rounding == Rounding::bytes || rounding == Rounding::quick_bytes; }

QuantizedLine quantize_line(const IntegerIsa& isa, Rounding rounding, const GuardedFloats& line, int levels) {
  const auto count = static_cast<int>(line.size());
  const GuardedBytes values(rounding == Rounding::shorts ? 2 * count : count);
  QuantizedLine result;
  isa.conversions->quantize[static_cast<int>(rounding)]({.values = values.data(),
                                                         .grids = reinterpret_cast<std::byte*>(&result.grid),
                                                         .floats = reinterpret_cast<const std::byte*>(line.data()),
                                                         .lines = 1,
                                                         .count = count,
                                                         .levels = static_cast<float>(levels)});
  for (int i = 0; i < count; ++i) {
    const int byte =
        is_unsigned(rounding) ? std::to_integer<int>(values.data()[i]) : static_cast<std::int8_t>(values.data()[i]);
    result.values.push_back(rounding == Rounding::shorts ? reinterpret_cast<std::int16_t*>(values.data())[i] : byte);
  }
  return result;
}

TEST_CASE("a quantized line is within half a step of its floats, on a grid that just spans it") {
  const FloatMode mode;
  RandomNumbers numbers;
  for (const Rounding rounding : {Rounding::shorts, Rounding::bytes, Rounding::signed_bytes, Rounding::quick_bytes}) {
    const int levels = rounding == Rounding::shorts ? INT16_MAX : INT8_MAX;
    for (int count = 1; count <= 70; ++count) {
      const GuardedFloats line(count, numbers);
      const QuantizedLine want = quantize_line(portable_integers, rounding, line, levels);
      const int zero = is_unsigned(rounding) ? want.grid.offset : 0;
      int sum = 0;
      for (int i = 0; i < count; ++i) {
        CHECK(std::abs(static_cast<float>(want.values[i] - zero) * want.grid.scale - line[i]) <=
              0.51F * want.grid.scale);
        sum += want.values[i];
      }
      const auto [least, most] = std::ranges::minmax(want.values);
      if (is_unsigned(rounding)) CHECK(std::max(most, zero) - std::min(least, zero) >= 254);
      if (!is_unsigned(rounding)) CHECK(std::max(most, -least) == levels);
      if (rounding == Rounding::signed_bytes) CHECK(want.grid.offset == -sum);
      for (const IntegerIsa* isa : integer_tables()) {
        const QuantizedLine got = quantize_line(*isa, rounding, line, levels);
        CHECK((got.values == want.values && got.grid.scale == want.grid.scale && got.grid.offset == want.grid.offset));
      }
      line[numbers.below(count)] = count % 2 == 0 ? -NAN : INFINITY;
      for (const IntegerIsa* isa : integer_tables())
        CHECK(std::isnan(quantize_line(*isa, rounding, line, 9).grid.scale));
    }
  }
}

TEST_CASE("the loops on 64-bit integers agree with single elements") {
  constexpr std::int64_t a[] = {INT64_MIN, INT64_MAX, -1, 0, 7, 1LL << 40, -3, 5};
  constexpr std::int64_t b[] = {-1, INT64_MAX, INT64_MIN, 9, 7, 1LL << 30, 2, -6};
  for (const IntegerIsa* isa : integer_tables()) {
    int known = 0;
    for (int index = 0; index < function_count; ++index) {
      const auto function = static_cast<Function>(index);
      std::int64_t got[8];
      if (!isa->conversions->compute_i64(function, got, a, b, a, 8)) continue;
      ++known;
      for (int i = 0; i < 8; ++i) CHECK(got[i] == kernels::compute(function, a[i], b[i], a[i]));
    }
    CHECK(known > 10);
  }
}

TEST_CASE("bytes widen and narrow as single elements do") {
  constexpr float odd[] = {std::numeric_limits<float>::quiet_NaN(), -std::numeric_limits<float>::infinity(), 3e9F,
                           -0.9F};
  RandomNumbers numbers;
  for (const IntegerIsa* isa : integer_tables()) {
    for (const kernels::Type type : {kernels::Type::u8, kernels::Type::i8}) {
      for (int count = 1; count <= 35; ++count) {
        const GuardedFloats floats(count, numbers);
        for (float& number : floats) number = numbers.below(3) == 0 ? odd[numbers.below(4)] : number * 150;
        const GuardedBytes bytes(count);
        std::vector<std::byte> want(count);
        kernels::store_elements(type, want.data(), 1, floats.data(), want.size());
        isa->conversions->narrow({floats.data(), bytes.data(), 0, 0, 1, count, type == kernels::Type::i8});
        CHECK(std::equal(want.begin(), want.end(), bytes.data()));
        isa->conversions->widen({floats.data(), bytes.data(), 0, 0, 1, count, type == kernels::Type::i8});
        for (int i = 0; i < count; ++i) CHECK(floats[i] == kernels::load_element<float>(type, &want[i]));
      }
    }
  }
}

}  // namespace
}  // namespace jink::test
