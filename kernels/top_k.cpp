// The k best of each line, best first. Ties go to the lower index, and NaN counts as the largest number.
#include <cmath>
#include <cstring>
#include <numeric>

#include "kernels/convert.hpp"
#include "kernels/define.hpp"
#include "kernels/nest.hpp"
#include "kernels/primitives.hpp"

namespace jink::kernels {
namespace {

template <class Number>
bool exceeds(Number a, Number b) {
  if constexpr (std::is_floating_point_v<Number>) return !(a <= b) && !std::isnan(b);
  return a > b;
}

struct TopK {
  using Parameters = TopKParameters;

  Type type;
  bool largest;
  int k;
  int count;
  std::ptrdiff_t value_bytes;  // From element to element of a line.
  std::ptrdiff_t input_bytes;
  Nest<3> nest;

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& /*isa*/) {
    if (!has_counts(spec, 2, 1)) return wrong_counts;
    const Layout& values = spec.operands[0];
    const Layout& indices = spec.operands[1];
    const Layout& input = spec.operands[2];
    if (values.type != input.type || indices.type != Type::i64) return wrong_types;
    const std::size_t rank = values.axes.size();
    const Loops loops(spec.operands, 0, rank - 1);
    if (!loops || indices.axes.size() != rank || input.axes.size() != rank) return wrong_shapes;
    type = input.type;
    largest = parameters.largest;
    k = values.axes.back().extent;
    count = input.axes.back().extent;
    if (k > count || indices.axes.back().extent != k || !is_contiguous(indices.axes.back())) return wrong_shapes;
    value_bytes = values.axes.back().stride * static_cast<std::ptrdiff_t>(size_of(type));
    input_bytes = input.axes.back().stride * static_cast<std::ptrdiff_t>(size_of(type));
    nest.assign(loops, 3 * static_cast<float>(count) + 40 * static_cast<float>(k));
    return nullptr;
  }

  // In a damaged file the heap may overlap another operand, so an index that is read back from it is clamped.
  const std::byte* element(const std::byte* line, std::int64_t index) const {
    return line + std::clamp<std::int64_t>(index, 0, count - 1) * input_bytes;
  }

  template <class Number>
  bool beats(Number a, Number b) const {
    return largest ? exceeds(a, b) : exceeds(b, a);
  }

  template <class Number>
  bool precedes(const std::byte* line, std::int64_t a, std::int64_t b) const {
    const auto first = load_element<Number>(type, element(line, a)),
               second = load_element<Number>(type, element(line, b));
    return a < b ? !beats(second, first) : beats(first, second);
  }

  // One type for every kind of number, so that the heap's code is compiled once.
  struct Order {
    const TopK& step;
    const std::byte* line;
    bool (TopK::*precedes)(const std::byte* line, std::int64_t a, std::int64_t b) const;

    bool operator()(std::int64_t a, std::int64_t b) const { return (step.*precedes)(line, a, b); }
  };

  // The first index from `next` on whose element beats that of `worst`, or `count`.
  template <class Number>
  int find_better(const std::byte* line, int next, std::int64_t worst) const {
    const auto bar = load_element<Number>(type, element(line, worst));
    while (next < count && !beats(load_element<Number>(type, line + next * input_bytes), bar)) ++next;
    return next;
  }

  // The output's own indices are the heap, with the worst kept element on top.
  void rank_line(std::byte* values, std::int64_t* indices, const std::byte* line) const {
    const Order order{*this, line,
                      with_number(domain_of(type), [](auto zero) { return &TopK::precedes<decltype(zero)>; })};
    const auto find = with_number(domain_of(type), [](auto zero) { return &TopK::find_better<decltype(zero)>; });
    std::iota(indices, indices + k, 0);
    std::make_heap(indices, indices + k, order);
    for (int i = (this->*find)(line, k, indices[0]); i < count; i = (this->*find)(line, i + 1, indices[0])) {
      std::pop_heap(indices, indices + k, order);
      indices[k - 1] = i;
      std::push_heap(indices, indices + k, order);
    }
    std::sort_heap(indices, indices + k, order);
    for (int i = 0; i < k; ++i) std::memmove(values + i * value_bytes, element(line, indices[i]), size_of(type));
  }

  // The common case, which is a policy's choice of action.
  void find_largest_float(std::byte* value, std::int64_t* index, const std::byte* input) const {
    const auto number = [&](std::ptrdiff_t i) { return load_element<float>(Type::f32, input + i * input_bytes); };
    int best = 0;
    for (int i = 1; i < count; ++i) best = exceeds(number(i), number(best)) ? i : best;
    std::memmove(value, input + best * input_bytes, sizeof(float));
    *index = best;
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    nest.walk(call, begin, end, [this](const Run<3>& run) {
      for (int i = 0; i < run.count; ++i) {
        std::byte* values = run.at[0] + i * run.stride[0];
        auto* indices = reinterpret_cast<std::int64_t*>(run.at[1] + i * run.stride[1]);
        const std::byte* input = run.at[2] + i * run.stride[2];
        if (k == 1 && largest && type == Type::f32) {
          find_largest_float(values, indices, input);
        } else {
          rank_line(values, indices, input);
        }
      }
    });
  }

  Binding bind(std::uint32_t rows) const { return nest.bind(run_step<TopK>, rows); }
  std::uint64_t operations() const { return std::uint64_t{nest.positions()} * static_cast<std::uint64_t>(count); }
  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    print(text, "%ux%d of %d", nest.positions(), k, count);
  }
};

}  // namespace

constinit const Kernel top_k_kernel = define_kernel<TopK>("top_k");

}  // namespace jink::kernels
