#include "engine/runtime/pool/handoff.hpp"

#include <algorithm>
#include <cstdint>
#include <span>

#include "engine/platform/memory.hpp"
#include "engine/runtime/run/runner.hpp"

namespace jink::pool {
namespace {

// Past this much of a buffer, the hardware's own prefetcher has caught on.
constexpr std::size_t most_bytes = 8 * cache_line;

}  // namespace

void RecentBuffers::remember(const jink_runner& runner, const jink_run& run) {
  count_ = 0;
  add(&run, sizeof run);
  add(run.inputs, run.input_count * sizeof(jink_input));
  add(run.outputs, run.output_count * sizeof(jink_output));
  add(&runner, sizeof runner.request + sizeof runner.planner + cache_line);
  add(runner.buffers.data(), runner.buffers.size_bytes());
  for (const jink_input& input : std::span(run.inputs, run.input_count)) add(input.data, input.size);
  for (const jink_output& output : std::span(run.outputs, run.output_count)) add(output.data, output.size);
}

void RecentBuffers::add(const void* data, std::size_t size) {
  const auto begin = reinterpret_cast<std::uintptr_t>(data);
  const std::uintptr_t end = data != nullptr ? begin + std::min(size, most_bytes) : 0;
  for (std::uintptr_t line = begin - begin % cache_line; line < end && count_ < lines_.size(); line += cache_line) {
    lines_[count_++] = reinterpret_cast<const std::byte*>(line);
  }
}

void RecentBuffers::prefetch() const {
  for (const std::byte* line : std::span(lines_).first(count_)) platform::prefetch(line);
}

}  // namespace jink::pool
