// Non-maximum suppression. A class's candidates wait in a heap, so only those that are reached are ever sorted. Each is
// compared with the chosen boxes a block at a time, in a loop without branches that compilers vectorize.
#include <algorithm>

#include "kernels/define.hpp"
#include "kernels/primitives.hpp"

namespace jink::kernels {
namespace {

struct Box {
  float top, left, bottom, right, area;
};

// Unused lanes are empty boxes, which overlap nothing.
struct BoxBlock {
  static constexpr int lanes = 8;
  float top[lanes], left[lanes], bottom[lanes], right[lanes], area[lanes];

  void put(int lane, const Box& box) {
    top[lane] = box.top, left[lane] = box.left, bottom[lane] = box.bottom, right[lane] = box.right,
    area[lane] = box.area;
  }

  bool overlaps(const Box& box, float threshold) const {
    int found = 0;
    for (int i = 0; i < lanes; ++i) {
      const float height = std::min(bottom[i], box.bottom) - std::max(top[i], box.top);
      const float width = std::min(right[i], box.right) - std::max(left[i], box.left);
      const float shared = height * width;
      found |= int{height > 0} & int{width > 0} & int{shared / (area[i] + box.area - shared) > threshold};
    }
    return found != 0;
  }
};

struct Candidate {
  float score;
  std::int32_t index;

  // Ties go to the lower index.
  bool operator<(const Candidate& other) const {
    return score < other.score || (score == other.score && index > other.index);
  }
};

struct Suppress {
  using Parameters = SuppressParameters;
  enum Operand : std::uint8_t {
    triples,
    count,
    scratch,
    boxes,
    scores,
    most_per_class,
    overlap_threshold,
    score_threshold
  };

  bool centered;
  std::int32_t most_triples;
  Axis box_axes[3], score_axes[3];

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& /*isa*/) {
    if (!has_counts(spec, 3, 5)) return wrong_counts;
    for (int i = 0; i <= score_threshold; ++i) {
      const bool is_integer = i == triples || i == count || i == most_per_class;
      if (spec.operands[i].type != (is_integer ? Type::i64 : Type::f32)) return wrong_types;
    }
    const auto axes = [&](Operand operand) { return spec.operands[operand].axes; };
    if (axes(triples).size() != 2 || axes(scratch).size() != 1 || axes(boxes).size() != 3 || axes(scores).size() != 3)
      return wrong_shapes;
    centered = parameters.centered;
    most_triples = axes(triples)[0].extent;
    std::ranges::copy(axes(boxes), box_axes);
    std::ranges::copy(axes(scores), score_axes);
    const bool fits = axes(triples)[1] == Axis{3, 1} && (axes(triples)[0].stride == 3 || most_triples == 1) &&
                      axes(scratch)[0].stride == 1 && axes(scratch)[0].extent >= suppress_scratch(box_count()) &&
                      box_axes[0].extent == score_axes[0].extent && box_count() == score_axes[2].extent &&
                      box_axes[2].extent == 4;
    return fits ? nullptr : wrong_shapes;
  }

  std::int32_t box_count() const { return box_axes[1].extent; }

  Box read_box(const float* first) const {
    const std::ptrdiff_t step = box_axes[2].stride;
    const float a = first[0], b = first[step], c = first[2 * step], d = first[3 * step];
    if (centered) return {.top = b - d / 2, .left = a - c / 2, .bottom = b + d / 2, .right = a + c / 2, .area = c * d};
    Box box{.top = std::min(a, c), .left = std::min(b, d), .bottom = std::max(a, c), .right = std::max(b, d)};
    box.area = (box.bottom - box.top) * (box.right - box.left);
    return box;
  }

  // Calls `choose` with the index of each box that is kept, for one image and class.
  template <class At, class Choose>
  void choose_boxes(At at, std::ptrdiff_t image, std::ptrdiff_t kind, Choose choose) const {
    const auto floats = [&](Operand operand) { return reinterpret_cast<const float*>(at(operand)); };
    auto* const heap = reinterpret_cast<Candidate*>(at(scratch));
    auto* const chosen = reinterpret_cast<BoxBlock*>(heap + box_count());
    const float* line = floats(scores) + image * score_axes[0].stride + kind * score_axes[1].stride;
    const float least_score = *floats(score_threshold), threshold = *floats(overlap_threshold);
    Candidate* end = heap;
    for (std::int32_t i = 0; i < box_count(); ++i) {
      *end = {line[std::ptrdiff_t{i} * score_axes[2].stride], i};
      end += end->score > least_score ? 1 : 0;
    }
    std::make_heap(heap, end);
    const std::int64_t most = *reinterpret_cast<const std::int64_t*>(at(most_per_class));
    for (std::int32_t kept = 0; end != heap && kept < most;) {
      std::pop_heap(heap, end--);
      // In a damaged file the heap may overlap another operand, so what is read back from it is clamped.
      const std::ptrdiff_t index = std::clamp(end->index, 0, box_count() - 1);
      const Box box = read_box(floats(boxes) + image * box_axes[0].stride + index * box_axes[1].stride);
      const auto overlaps = [&](const BoxBlock& block) { return block.overlaps(box, threshold); };
      if (std::any_of(chosen, chosen + linalg::divide_up(kept, BoxBlock::lanes), overlaps)) continue;
      if (kept % BoxBlock::lanes == 0) chosen[kept / BoxBlock::lanes] = {};
      chosen[kept / BoxBlock::lanes].put(kept % BoxBlock::lanes, box);
      ++kept;
      choose(index);
    }
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    for (std::uint32_t row = begin; row < std::min(end, call.rows); ++row) {
      const auto at = [&](Operand operand) { return call.data[operand] + row * call.row_stride[operand]; };
      auto* const list = reinterpret_cast<std::int64_t*>(at(triples));
      std::fill_n(list, 3 * std::ptrdiff_t{most_triples}, 0);
      std::int64_t found = 0;
      for (std::ptrdiff_t image = 0; image < score_axes[0].extent; ++image) {
        for (std::ptrdiff_t kind = 0; kind < score_axes[1].extent; ++kind) {
          choose_boxes(at, image, kind, [&](std::int64_t index) {
            const std::int64_t triple[] = {image, kind, index};
            if (found < most_triples) std::ranges::copy(triple, list + 3 * found++);
          });
        }
      }
      *reinterpret_cast<std::int64_t*>(at(count)) = found;
    }
  }

  std::uint64_t operations() const {
    const auto lines =
        static_cast<std::uint64_t>(score_axes[0].extent) * static_cast<std::uint64_t>(score_axes[1].extent);
    const auto kept = static_cast<std::uint64_t>(std::min(most_triples, box_count()));
    return lines * static_cast<std::uint64_t>(box_count()) * (8 + kept / 8);
  }
  Binding bind(std::uint32_t rows) const {
    return {run_step<Suppress>, 0, rows, static_cast<float>(rows) * static_cast<float>(operations())};
  }
  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    print(text, "%d boxes, %d classes", box_count(), score_axes[1].extent);
  }
};

}  // namespace

constinit const Kernel suppress_kernel = define_kernel<Suppress>("suppress");

}  // namespace jink::kernels
