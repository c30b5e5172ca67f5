// A row has only a few actions, so the lines of several rows lie end to end and share their vectors.
#include "kernels/sample.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/define.hpp"
#include "kernels/random.hpp"

namespace jink::kernels {
namespace {

constexpr int block_length = SampleParameters::max_actions;

// As `top_k` has it: the first of equals, and NaN counts as the largest.
std::int64_t argmax(const float* line, int count) {
  int best = 0;
  for (int i = 1; i < count; ++i) best = !(line[i] <= line[best]) && !std::isnan(line[best]) ? i : best;
  return best;
}

// A unit is one row.
struct Sample {
  using Parameters = SampleParameters;
  enum Output : std::uint8_t { drawn, likeliest };

  const linalg::Isa* isa;
  Parameters parameters;
  int actions;
  int outputs;  // The logits follow them.
  bool has_mask;

  JINK_COLD const char* prepare(const StepSpec& spec, const Parameters& given, const linalg::Isa& table) {
    outputs = spec.outputs;
    has_mask = has_counts(spec, outputs, 2);
    if (outputs < 1 || outputs > 2 || (!has_mask && !has_counts(spec, outputs, 1))) return wrong_counts;
    for (const Layout& index : spec.operands.first(static_cast<std::size_t>(outputs))) {
      if (index.type != Type::i64) return wrong_types;
    }
    if (spec.operands.back().axes.size() != 1) return wrong_shapes;
    actions = spec.operands.back().axes[0].extent;
    for (const Layout& line : spec.operands.subspan(static_cast<std::size_t>(outputs))) {
      if (line.axes.size() != 1 || !ends_in_floats(line, actions)) return wrong_shapes;
    }
    isa = &table;
    parameters = given;
    return actions <= Parameters::max_actions ? nullptr : wrong_shapes;
  }

  void run_block(const Call& call, std::uint32_t first_row, int rows) const {
    const auto address = [&](int operand, std::ptrdiff_t row) {
      return call.data[operand] + (static_cast<std::ptrdiff_t>(first_row) + row) * call.row_stride[operand];
    };
    float scores[block_length], noise[block_length];
    const auto choose = [&](Output output) {
      for (std::ptrdiff_t row = 0; row < rows; ++row) {
        *reinterpret_cast<std::int64_t*>(address(output, row)) = argmax(scores + row * actions, actions);
      }
    };
    const int count = rows * actions;
    draw(*isa, Distribution::gumbel, parameters.ordinal, *call.draws,
         {.first_row = first_row,
          .rows = static_cast<std::uint32_t>(rows),
          .values = noise,
          .row_stride = actions,
          .count = static_cast<std::size_t>(actions)});

    for (std::ptrdiff_t row = 0; row < rows; ++row) {
      const auto* logits = reinterpret_cast<const float*>(address(outputs, row));
      const auto* mask = reinterpret_cast<const float*>(address(outputs + has_mask, row));
      for (int i = 0; i < actions; ++i) {
        scores[row * actions + i] = has_mask ? logits[i] * mask[i] - parameters.penalty * (1 - mask[i]) : logits[i];
      }
    }
    if (parameters.normalizes) isa->softmax({scores, scores, rows, actions, actions, actions}, false);
    if (outputs > likeliest) choose(likeliest);
    const linalg::Lines all{.data = scores, .stride = 0, .step = 1};
    if (parameters.normalizes) isa->maps[static_cast<int>(linalg::Function::log)](all, all, all, all, 1, count);
    for (int i = 0; i < count; ++i) scores[i] += noise[i];
    choose(drawn);
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    const auto block_rows = static_cast<std::uint32_t>(block_length / actions);
    end = std::min(end, call.rows);
    for (; begin < end; begin += block_rows)
      run_block(call, begin, static_cast<int>(std::min(end - begin, block_rows)));
  }

  Binding bind(std::uint32_t rows) const {
    const float cycles = 300 + static_cast<float>(rows) * (80 + 14 * static_cast<float>(actions));
    return {.run = run_step<Sample>, .units = rows, .cycles = cycles};
  }
  std::uint64_t operations() const { return std::uint64_t{12} * static_cast<std::uint64_t>(actions); }
  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    print(text, "1 of %d%s%s%s", actions, has_mask ? " masked" : "", parameters.normalizes ? " softmax" : "",
          outputs > likeliest ? ", and the likeliest" : "");
  }
};

}  // namespace

constinit const Kernel sample_kernel = define_kernel<Sample>("sample");

}  // namespace jink::kernels
