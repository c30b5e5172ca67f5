#include "kernels/random.hpp"

#include <algorithm>

#include "kernels/define.hpp"
#include "kernels/primitives.hpp"

namespace jink::kernels {
namespace {

using linalg::Function;

constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
constexpr int block_length = 128;

// The output function of SplitMix64: a bijection in which every input bit reaches every output bit.
std::uint64_t mix(std::uint64_t x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

std::uint64_t stream_of(std::uint32_t ordinal, const Draws& draws, std::uint32_t row) {
  const std::uint64_t key = draws.keys != nullptr ? draws.keys[row] : draws.first_key + row;
  const std::uint64_t tick = draws.ticks != nullptr ? draws.ticks[row] : draws.tick;
  std::uint64_t stream = 0;
  for (const std::uint64_t part : {draws.seed, key, tick, draws.iteration << 32 | ordinal})
    stream = mix(stream + golden_ratio + part);
  return stream;
}

// The middle of one of 2^23 equal parts of (0, 1).
float unit_interval(std::uint64_t bits) {
  return (static_cast<float>(static_cast<std::int32_t>(bits & 0x7FFFFF)) + 0.5F) * 0x1p-23F;
}

// Uniform numbers, which wait until there are enough to turn into the distribution with full vectors.
class Block {
 public:
  Block(const linalg::Isa& isa, Distribution distribution) : isa_(isa), distribution_(distribution) {}

  void draw(std::uint64_t stream, std::span<float> out) {
    for (float& target : out) {
      const std::uint64_t bits = mix(stream += golden_ratio);
      values_[count_] = unit_interval(bits);
      angles_[count_] = unit_interval(bits >> 32) * 0x1.921fb6p2F;
      targets_[count_] = &target;
      if (++count_ == block_length) flush();
    }
  }

  void flush() {
    if (distribution_ == Distribution::normal) {  // Box and Muller: sqrt(-2 log u) cos(2 pi v).
      apply(Function::log, values_);
      apply(Function::cos, angles_);
      apply(Function::abs, values_);
      apply(Function::add, values_);
      apply(Function::sqrt, values_);
      apply(Function::multiply, values_, angles_);
    } else if (distribution_ == Distribution::gumbel) {  // -log(-log u)
      for (const Function function : {Function::log, Function::negate, Function::log, Function::negate})
        apply(function, values_);
    }
    for (int i = 0; i < count_; ++i) *targets_[i] = values_[i];
    count_ = 0;
  }

 private:
  void apply(Function function, float* a, float* b = nullptr) const {
    const linalg::Lines first{a, 0, 1};
    isa_.maps[static_cast<int>(function)](first, first, {b != nullptr ? b : a, 0, 1}, first, 1, count_);
  }

  const linalg::Isa& isa_;
  Distribution distribution_;
  int count_ = 0;
  float values_[block_length];
  float angles_[block_length];
  float* targets_[block_length];
};

// Draws the rows [begin, end), where `line(row)` says where each goes.
template <class Line>
void draw_rows(const linalg::Isa& isa, Distribution distribution, std::uint32_t ordinal, const Draws& draws,
               std::uint32_t begin, std::uint32_t end, Line line) {
  Block block(isa, distribution);
  for (std::uint32_t row = begin; row < end; ++row) {
    if (draws.enabled) {
      block.draw(stream_of(ordinal, draws, row), line(row));
    } else {
      std::ranges::fill(line(row), distribution == Distribution::uniform ? 0.5F : 0.0F);
    }
  }
  block.flush();
}

// A unit is one row.
struct Random {
  using Parameters = RandomParameters;

  const linalg::Isa* isa;
  Distribution distribution;
  std::uint32_t ordinal;
  std::uint32_t count;

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
    if (!has_counts(spec, 1, 0)) return wrong_counts;
    const Layout& output = spec.operands[0];
    if (output.axes.size() != 1 || !ends_in_floats(output, output.axes[0].extent)) return wrong_shapes;
    isa = &table;
    distribution = parameters.distribution;
    ordinal = parameters.ordinal;
    count = static_cast<std::uint32_t>(output.axes[0].extent);
    return nullptr;
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    draw_rows(*isa, distribution, ordinal, *call.draws, begin, std::min(end, call.rows), [&](std::uint32_t row) {
      return std::span(reinterpret_cast<float*>(call.data[0] + row * call.row_stride[0]), count);
    });
  }

  Binding bind(std::uint32_t rows) const {
    return {run_step<Random>, 0, rows, 200 + static_cast<float>(rows) * (30 + 8 * static_cast<float>(count))};
  }
  std::uint64_t operations() const { return count; }
  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    static constexpr const char* names[] = {"uniform", "normal", "gumbel"};
    print(text, "%u %s", count, names[static_cast<int>(distribution)]);
  }
};

}  // namespace

void draw(const linalg::Isa& isa, Distribution distribution, std::uint32_t ordinal, const Draws& draws,
          std::uint32_t row, std::span<float> out) {
  draw_rows(isa, distribution, ordinal, draws, row, row + 1, [out](std::uint32_t) { return out; });
}

constinit const Kernel random_kernel = define_kernel<Random>("random");

}  // namespace jink::kernels
