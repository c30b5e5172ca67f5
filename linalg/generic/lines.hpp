// Reductions along contiguous lines. Element i goes to lane i % 16 of one logical vector, whose lanes are then combined
// in a fixed tree, so the order of operations is the same at every vector width.
#pragma once

#include "linalg/generic/reducer.hpp"
#include "linalg/isa.hpp"

namespace jink::linalg {

template <class V, class Rule, int Distance = V::width / 2>
JINK_INLINE V across_lanes(V total) {
  total = Rule::combine(total, total.template swapped<Distance>());
  if constexpr (Distance > 1) return across_lanes<V, Rule, Distance / 2>(total);
  return total;
}

// Combines the 16 lanes of `totals`, and gives the result in every lane.
template <class V, class Rule>
JINK_INLINE V across_panel(V* totals) {
  JINK_UNROLL for (int half = panel_width / V::width / 2; half > 0; half /= 2) {
    JINK_UNROLL for (int v = 0; v < half; ++v) totals[v] = Rule::combine(totals[v], totals[v + half]);
  }
  return across_lanes<V, Rule>(totals[0]);
}

// Reduces `term(x)` over a line, and gives the result in every lane.
template <class V, Reduction Kind, class Term>
JINK_INLINE V reduce_line(const float* line, int count, Term term) {
  using Rule = Reducer<V, Kind>;
  static constexpr float lane_numbers[panel_width] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  constexpr int vectors = panel_width / V::width;
  V totals[vectors];
  JINK_UNROLL for (V& total : totals) total = Rule::identity();
  int at = 0;
  for (; at + panel_width <= count; at += panel_width) {
    JINK_UNROLL for (int v = 0; v < vectors; ++v) {
      const int first = at + v * V::width;
      totals[v] = Rule::combine(totals[v], term(V::load(line + first), first, V::width));
    }
  }
  JINK_UNROLL for (int v = 0; v < vectors; ++v) {
    const int first = at + v * V::width;
    const int lanes = V::lanes_within(count - at, v);
    if (lanes == 0) break;
    const V next = Rule::combine(totals[v], term(V::load(line + first, lanes), first, lanes));
    totals[v] = where(V::load(lane_numbers) < static_cast<float>(lanes), next, totals[v]);
  }
  return Rule::finish(across_panel<V, Rule>(totals), static_cast<float>(count));
}

template <class V, Reduction Kind>
JINK_INLINE V reduce_line(const float* line, int count) {
  return reduce_line<V, Kind>(line, count, [](V x, int, int) { return x; });
}

template <class V, class Compute>
JINK_INLINE void map_line(float* out, const float* in, int count, Compute compute) {
  if (count < V::width) return compute(V::load(in, count)).store(out, count);
  // The last vector overlaps the one before. A partial store would hold up the next line's first load.
  const V last = compute(V::load(in + count - V::width));
  for (int at = 0; at + V::width < count; at += V::width) compute(V::load(in + at)).store(out + at);
  last.store(out + count - V::width);
}

// Calls `visit(output, input, count)` for each line.
template <class Visitor>
JINK_INLINE void for_each_line(const LineJob& shared_job, Visitor visit) {
  const LineJob job = shared_job;  // A copy that no store can alias.
  for (int line = 0; line < job.lines; ++line) {
    visit(job.output + line * job.output_stride, job.input + line * job.input_stride, job.count);
  }
}

template <class V, Reduction Kind>
JINK_FLATTEN void reduce_lines(const LineJob& job) {
  for_each_line(job, [](float* out, const float* in, int count) { reduce_line<V, Kind>(in, count).store(out, 1); });
}

// Makes each pass over several lines before the next, so that short lines do not wait for their own results. A pass is
// `pass(output, input, count, carried)`, with two vectors that it hands to the next.
template <class V, class... Passes>
JINK_INLINE void in_passes(const LineJob& shared_job, Passes... passes) {
  const LineJob job = shared_job;  // A copy that no store can alias.
  constexpr int most_lines = 8;
  const int at_once = job.count <= 256 ? most_lines : 1;
  V carried[most_lines][2];
  for (int first = 0; first < job.lines; first += at_once) {
    const auto run = [&](auto pass) {
      for (int line = first; line < first + at_once && line < job.lines; ++line) {
        pass(job.output + line * job.output_stride, job.input + line * job.input_stride, job.count,
             carried[line - first]);
      }
    };
    (run(passes), ...);
  }
}

template <class V>
JINK_FLATTEN void softmax_lines(const LineJob& job, bool log) {
  enum : std::uint8_t { largest, sum };
  const auto find_largest = [](float*, const float* in, int count, V* line) {
    line[largest] = reduce_line<V, Reduction::max>(in, count);
  };
  const auto weigh = [](float* out, const float* in, int count, V* line) {
    line[sum] = reduce_line<V, Reduction::sum>(in, count, [out, top = line[largest]](V x, int first, int lanes) {
      const V weight = maths::exp_negative(x - top);
      lanes == V::width ? weight.store(out + first) : weight.store(out + first, lanes);
      return weight;
    });
  };
  const auto share_out = [log](float* out, const float* in, int count, V* line) {
    if (log) {
      map_line<V>(out, in, count,
                  [top = line[largest], log_sum = maths::log(line[sum])](V x) { return (x - top) - log_sum; });
    } else {
      map_line<V>(out, out, count, [share = 1.0F / line[sum]](V weight) { return weight * share; });
    }
  };
  in_passes<V>(job, find_largest, weigh, share_out);
}

template <class V>
JINK_FLATTEN void normalize_lines(const LineJob& job, float epsilon, bool centered) {
  enum : std::uint8_t { mean, scale };
  const auto find_mean = [centered](float*, const float* in, int count, V* line) {
    line[mean] = centered ? reduce_line<V, Reduction::mean>(in, count) : V(0.0F);
  };
  const auto find_scale = [epsilon](float*, const float* in, int count, V* line) {
    const auto square = [centre = line[mean]](V x, int, int) { return (x - centre) * (x - centre); };
    line[scale] = 1.0F / sqrt(reduce_line<V, Reduction::mean>(in, count, square) + epsilon);
  };
  const auto apply = [](float* out, const float* in, int count, V* line) {
    map_line<V>(out, in, count, [centre = line[mean], factor = line[scale]](V x) { return (x - centre) * factor; });
  };
  in_passes<V>(job, find_mean, find_scale, apply);
}

}  // namespace jink::linalg
