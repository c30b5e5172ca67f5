// The primitives that turn each line of their input into a line of output: softmax, normalize and accumulate.
#include "kernels/convert.hpp"
#include "kernels/define.hpp"
#include "kernels/nest.hpp"
#include "kernels/primitives.hpp"
#include "kernels/scalar.hpp"

namespace jink::kernels {
namespace {

template <class Step>
struct Lines {  // NOLINT(bugprone-crtp-constructor-accessibility): a step must stay an aggregate.
  const linalg::Isa* isa;
  int count;
  Nest<2> nest;

  const char* prepare_lines(const StepSpec& spec, const linalg::Isa& table, float cycles_per_element) {
    const Loops loops(spec.operands, 0, spec.operands[0].axes.size() - 1);
    if (!loops || spec.operands[1].axes.size() != spec.operands[0].axes.size()) return wrong_shapes;
    isa = &table;
    count = spec.operands[0].axes.back().extent;
    nest.assign(loops, 50 + cycles_per_element * static_cast<float>(count));
    return spec.operands[1].axes.back().extent == count ? nullptr : wrong_shapes;
  }

  const char* prepare_float_lines(const StepSpec& spec, const linalg::Isa& table, float cycles_per_vector) {
    if (const char* problem = prepare_lines(spec, table, cycles_per_vector / static_cast<float>(table.width)))
      return problem;
    return ends_in_floats(spec.operands[0], count) && ends_in_floats(spec.operands[1], count) ? nullptr : wrong_shapes;
  }

  linalg::LineJob job(const Run<2>& run) const {
    return {run.floats(0), run.floats(1), run.count, count, run.float_stride(0), run.float_stride(1)};
  }

  Binding bind(std::uint32_t rows) const { return nest.bind(run_step<Step>, rows); }
  std::uint64_t operations() const {
    return std::uint64_t{nest.positions()} * static_cast<std::uint64_t>(count) * Step::passes;
  }
  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    print(text, "%ux%d", nest.positions(), count);
  }
};

struct Softmax : Lines<Softmax> {
  using Parameters = SoftmaxParameters;

  static constexpr unsigned passes = 4;
  bool log;

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
    if (!has_counts(spec, 1, 1)) return wrong_counts;
    log = parameters.log;
    return prepare_float_lines(spec, table, 14);
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    nest.walk(call, begin, end, [this](const Run<2>& run) { isa->softmax(job(run), log); });
  }
};

struct Normalize : Lines<Normalize> {
  using Parameters = NormalizeParameters;

  static constexpr unsigned passes = 4;
  float epsilon;
  bool centered;

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
    if (!has_counts(spec, 1, 1)) return wrong_counts;
    epsilon = parameters.epsilon;
    centered = parameters.centered;
    return prepare_float_lines(spec, table, 7);
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    nest.walk(call, begin, end, [this](const Run<2>& run) { isa->normalize(job(run), epsilon, centered); });
  }
};

struct Accumulate : Lines<Accumulate> {
  using Parameters = AccumulateParameters;

  static constexpr unsigned passes = 1;
  linalg::Function combine;
  Type type;
  std::ptrdiff_t element_bytes[2];

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
    if (!has_counts(spec, 1, 1)) return wrong_counts;
    combine = combiner_of(parameters.reduction);
    type = spec.operands[0].type;
    if (spec.operands[1].type != type) return wrong_types;
    if (const char* problem = prepare_lines(spec, table, 12)) return problem;
    for (std::size_t i = 0; i < 2; ++i)
      element_bytes[i] = spec.operands[i].axes.back().stride * static_cast<std::ptrdiff_t>(size_of(type));
    return nullptr;
  }

  template <class Number>
  void accumulate(std::byte* output, const std::byte* input) const {
    Number total{};
    for (int i = 0; i < count; ++i) {
      const auto next = load_element<Number>(type, input + i * element_bytes[1]);
      total = i == 0 ? next : compute(combine, total, next);
      store_element(type, output + i * element_bytes[0], total);
    }
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    nest.walk(call, begin, end, [this](const Run<2>& run) {
      with_number(domain_of(type), [&](auto zero) {
        for (int i = 0; i < run.count; ++i)
          accumulate<decltype(zero)>(run.at[0] + i * run.stride[0], run.at[1] + i * run.stride[1]);
      });
    });
  }
};

}  // namespace

constinit const Kernel softmax_kernel = define_kernel<Softmax>("softmax");
constinit const Kernel normalize_kernel = define_kernel<Normalize>("normalize");
constinit const Kernel accumulate_kernel = define_kernel<Accumulate>("accumulate");

}  // namespace jink::kernels
