// Gives each buffer of a draft its address.
//
// A buffer is live from the first step that uses it to the last. The steps are walked in order: a buffer takes the
// smallest gap of the arena that holds it when it is born, and gives the gap back after its last use. For three layers
// whose results a, b and c take 256 bytes each:
//
//     step 0   a = f(input)    a is born at 0
//     step 1   b = g(a)        b is born at 256, and then a dies
//     step 2   c = h(b)        c is born at 0, where a was
//
// So the arena is 512 bytes, however many layers follow. A buffer whose size varies takes the room of its longest.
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

std::size_t buffer_of(const Draft& draft, Space space, std::size_t index) {
  const auto is_port = [&](const Buffer& buffer) { return buffer.space == space && buffer.index == index; };
  return static_cast<std::size_t>(std::ranges::find_if(draft.buffers, is_port) - draft.buffers.begin());
}

// The caller may pass one buffer for both ends of a state. An output that would be written before its input's last read
// is made in the arena, and copied out at the end.
void protect_state(Draft& draft, std::span<const StatePorts> states) {
  if (states.empty()) return;
  const std::vector<Life> lives = find_lives(draft);
  for (const StatePorts& state : states) {
    const std::size_t input = buffer_of(draft, Space::input, state.input),
                      output = buffer_of(draft, Space::output, state.output);
    if (!lives[input].is_used() || !lives[output].is_used()) continue;
    const std::size_t read = lives[input].last, written = lives[output].first;
    if (read < written || (read == written && works_in_place(draft.steps[read], input))) continue;
    draft.buffers[output].space = Space::arena;
    const Type type = draft.buffers[output].type;
    const Shape shape{draft.buffers[output].count};
    draft.name = draft.steps[written].name;
    draft.copy(draft.port(Space::output, state.output, type, shape), View::dense(output, type, shape, {0}));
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

// The kept ports come first, with both ends of each in one place, and then the buffers that are appended to.
void lay_out_kept_state(Draft& draft, const Graph& graph, Ints& addresses, Program& program) {
  const auto kept_ports = static_cast<std::size_t>(std::ranges::count(graph.states, true, &StatePorts::is_kept));
  std::vector<std::size_t> parts;
  const auto add = [&](std::initializer_list<std::size_t> buffers) {
    for (const std::size_t buffer : buffers) addresses[parts.emplace_back(buffer)] = program.kept_bytes;
    program.kept_bytes += linalg::divide_up(draft.buffers[parts.back()].bytes, cache_line) * cache_line;
  };
  for (const StatePorts& state : graph.states) {
    if (state.is_kept)
      add({buffer_of(draft, Space::input, state.input), buffer_of(draft, Space::output, state.output)});
  }
  program.undo_bytes = program.kept_bytes;
  for (std::size_t buffer = 0; buffer < draft.buffers.size(); ++buffer) {
    if (draft.buffers[buffer].is_kept) add({buffer});
  }
  for (const std::size_t buffer : parts) {
    draft.buffers[buffer].space = Space::output;
    draft.buffers[buffer].index = static_cast<std::uint32_t>(graph.outputs.size() - kept_ports);
  }
}

}  // namespace

Program finish(Draft draft, const Graph& graph) {
  protect_state(draft, graph.states);
  Program program;
  Ints addresses(draft.buffers.size());
  program.arena_bytes = lay_out_arena(draft, addresses);
  lay_out_kept_state(draft, graph, addresses, program);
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
