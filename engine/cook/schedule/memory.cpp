// Gives each buffer of a draft its address, from when it is live.
#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "engine/cook/schedule/draft.hpp"
#include "linalg/isa.hpp"

namespace jink::graph {
namespace {

using kernels::Primitive;

constexpr std::int64_t cache_line = 64;

// The steps from a buffer's first use to its last. One that outlives a repeat which uses it is live in all of it.
struct Life {
  std::size_t first = std::numeric_limits<std::size_t>::max();
  std::size_t last = 0;

  bool is_used() const { return first <= last; }
};

std::vector<Life> find_lives(const Draft& draft) {
  std::vector<Life> lives(draft.buffers.size());
  std::vector<Life> repeats;
  for (std::size_t at = 0; at < draft.steps.size(); ++at) {
    const Step& step = draft.steps[at];
    while (!repeats.empty() && repeats.back().last < at) repeats.pop_back();
    if (std::holds_alternative<Repeat>(step.control)) repeats.push_back({at, at + step.region_steps()});
    for (const StepOperand& operand : step.operands) {
      const std::size_t depth = draft.buffers[operand.index].depth;
      const Life use = depth < repeats.size() ? repeats[depth] : Life{at, at};
      Life& life = lives[operand.index];
      life = {std::min(life.first, use.first), std::max(life.last, use.last)};
    }
  }
  return lives;
}

// Whether the step reads each element of `input` only to write the same element of its one output.
bool works_in_place(const Step& step, std::size_t input) {
  if (step.outputs != 1 || (step.primitive != Primitive::copy && step.primitive != Primitive::expression)) return false;
  const StepOperand& output = step.operands[0];
  return std::ranges::all_of(step.operands, [&](const StepOperand& operand) {
    return operand.index != input || (operand.offset == output.offset && operand.axes == output.axes &&
                                      size_of(operand.type) == size_of(output.type));
  });
}

// The caller may pass one buffer as an input and as an output of the same size. An output that would be written before
// such an input's last read is made in the arena, and copied out at the end.
void protect_aliased_inputs(Draft& draft) {
  const std::vector<Life> lives = find_lives(draft);
  std::multimap<std::int64_t, std::size_t> inputs_by_size;
  for (std::size_t buffer = 0; buffer < lives.size(); ++buffer) {
    if (draft.buffers[buffer].space == Space::input && lives[buffer].is_used())
      inputs_by_size.emplace(draft.buffers[buffer].bytes, buffer);
  }
  for (std::size_t output = 0; output < lives.size(); ++output) {
    if (draft.buffers[output].space != Space::output || !lives[output].is_used()) continue;
    const std::size_t written = lives[output].first;
    const auto [first, last] = inputs_by_size.equal_range(draft.buffers[output].bytes);
    const bool is_safe = std::all_of(first, last, [&](const auto& input) {
      const std::size_t read = lives[input.second].last;
      return read < written || (read == written && works_in_place(draft.steps[read], input.second));
    });
    if (is_safe) continue;
    Buffer& staged = draft.buffers[output];
    staged.space = Space::arena;
    const Type type = staged.type;
    const Shape shape{staged.bytes / static_cast<std::int64_t>(size_of(type))};
    draft.name = draft.steps[written].name;
    draft.copy(draft.port(Space::output, staged.index, type, shape), View::dense(output, type, shape, {0}));
  }
}

// Best fit, with neighbouring gaps joined.
class Arena {
 public:
  std::int64_t size() const { return size_; }

  std::int64_t take(std::int64_t bytes) {
    auto gap = by_size_.lower_bound({bytes, 0});
    if (gap == by_size_.end()) {
      const bool ends_in_gap = !by_start_.empty() && by_start_.rbegin()->first + by_start_.rbegin()->second == size_;
      const std::int64_t start = ends_in_gap ? by_start_.rbegin()->first : size_;
      if (ends_in_gap) remove_gap(start);
      size_ = start + bytes;
      return start;
    }
    const std::int64_t start = gap->second;
    const std::int64_t rest = remove_gap(start) - bytes;
    if (rest > 0) add_gap(start + bytes, rest);
    return start;
  }

  void release(std::int64_t start, std::int64_t bytes) {
    if (by_start_.contains(start + bytes)) bytes += remove_gap(start + bytes);
    const auto before = std::make_reverse_iterator(by_start_.lower_bound(start));
    if (before != by_start_.rend() && before->first + before->second == start) {
      start = before->first;
      bytes += remove_gap(start);
    }
    add_gap(start, bytes);
  }

 private:
  void add_gap(std::int64_t start, std::int64_t bytes) {
    by_start_.emplace(start, bytes);
    by_size_.emplace(bytes, start);
  }

  std::int64_t remove_gap(std::int64_t start) {
    const std::int64_t bytes = by_start_.extract(start).mapped();
    by_size_.erase({bytes, start});
    return bytes;
  }

  std::map<std::int64_t, std::int64_t> by_start_;
  std::set<std::pair<std::int64_t, std::int64_t>> by_size_;
  std::int64_t size_ = 0;
};

// Returns the arena's size, and sets the address of each buffer in it.
std::int64_t lay_out_arena(const Draft& draft, Ints& addresses) {
  const std::vector<Life> lives = find_lives(draft);
  std::vector<std::pair<std::size_t, std::size_t>> events;  // Even times are births, and odd ones deaths.
  for (std::size_t buffer = 0; buffer < lives.size(); ++buffer) {
    if (draft.buffers[buffer].space != Space::arena || !lives[buffer].is_used()) continue;
    events.emplace_back(2 * lives[buffer].first, buffer);
    events.emplace_back(2 * lives[buffer].last + 1, buffer);
  }
  std::ranges::sort(events);
  Arena arena;
  for (const auto& [time, buffer] : events) {
    const std::int64_t bytes = linalg::divide_up(draft.buffers[buffer].bytes, cache_line) * cache_line;
    if (time % 2 == 0) {
      addresses[buffer] = arena.take(bytes);
    } else {
      arena.release(addresses[buffer], bytes);
    }
  }
  // With an odd number of lines, the rows of a tile fall into different cache sets.
  return arena.size() == 0 ? 0 : arena.size() | cache_line;
}

}  // namespace

Program finish(Draft draft) {
  protect_aliased_inputs(draft);
  Program program;
  Ints addresses(draft.buffers.size());
  program.arena_bytes = lay_out_arena(draft, addresses);
  std::vector<bool> is_stored(draft.buffers.size());
  for (Step& step : draft.steps) {
    for (StepOperand& operand : step.operands) {
      Buffer& buffer = draft.buffers[operand.index];
      if (buffer.space == Space::weights && !is_stored[operand.index]) {
        is_stored[operand.index] = true;
        buffer.index = static_cast<std::uint32_t>(program.blobs.size());
        program.blobs.push_back(std::move(buffer.blob));
      }
      operand.offset += addresses[operand.index];
      operand.space = buffer.space;
      operand.index = buffer.space == Space::arena ? 0 : buffer.index;
    }
  }
  program.steps = std::move(draft.steps);
  return program;
}

}  // namespace jink::graph
