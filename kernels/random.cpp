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

  // Whole vectors pass from one map to the next faster than parts of one.
  void flush() {
    if (count_ == 0) return;
    for (float* numbers : {values_, angles_}) std::fill_n(numbers + count_, linalg::panel_width, 0.5F);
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
    isa_.maps[static_cast<int>(function)](first, first, {b != nullptr ? b : a, 0, 1}, first, 1,
                                          (count_ + isa_.width - 1) & -isa_.width);
  }

  const linalg::Isa& isa_;
  Distribution distribution_;
  int count_ = 0;
  float values_[block_length + linalg::panel_width];
  float angles_[block_length + linalg::panel_width];
  float* targets_[block_length];
};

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
    if (begin >= call.rows) return;
    draw(*isa, distribution, ordinal, *call.draws,
         {.first_row = begin,
          .rows = std::min(end, call.rows) - begin,
          .values = reinterpret_cast<float*>(call.data[0] + begin * call.row_stride[0]),
          .row_stride = call.row_stride[0] >> 2,
          .count = count});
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
          const DrawnRows& out) {
  Block block(isa, distribution);
  for (std::uint32_t row = 0; row < out.rows; ++row) {
    const std::span line(out.values + row * out.row_stride, out.count);
    if (draws.enabled) {
      block.draw(stream_of(ordinal, draws, out.first_row + row), line);
    } else {
      std::ranges::fill(line, distribution == Distribution::uniform ? 0.5F : 0.0F);
    }
  }
  block.flush();
}

constinit const Kernel random_kernel = define_kernel<Random>("random");

}  // namespace jink::kernels
