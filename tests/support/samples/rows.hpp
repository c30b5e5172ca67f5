// Buffers for running any model, and an executor that needs no threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "engine/platform/allocator.hpp"
#include "engine/runtime/run/executor.hpp"
#include "jink/jink.hpp"

namespace jink::test {

using ByteVector = std::vector<std::byte>;

// A buffer for each input and output, with every row its own. A row's inputs depend only on its key, which is also its
// key in the run. Noise inputs are left for Jink to draw.
class Rows {
 public:
  Rows(const Model& model, std::vector<std::uint64_t> keys);
  Rows(const Model& model, std::size_t rows);  // With the keys 0, 1, 2...
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;

  // All of one row's outputs, joined.
  ByteVector result(std::size_t row) const;
  std::vector<ByteVector> results() const;

  template <class Element>
  std::span<Element> input(std::size_t index) {
    return elements<Element>(input_bytes_[index]);
  }
  template <class Element>
  std::vector<Element> output(std::size_t index) {
    const std::span<Element> values = elements<Element>(output_bytes_[index]);
    return {values.begin(), values.end()};
  }

  std::vector<jink_input> inputs;
  std::vector<jink_output> outputs;
  jink_run run{};  // Its ticks are all 0.

 private:
  template <class Element>
  static std::span<Element> elements(ByteVector& bytes) {
    return {reinterpret_cast<Element*>(bytes.data()), bytes.size() / sizeof(Element)};
  }

  std::vector<std::uint64_t> keys_, ticks_;
  std::vector<ByteVector> input_bytes_, output_bytes_;
};

// Spreads everything, and does the pieces one at a time, last first, as if each fell to another thread.
struct BackwardExecutor : jink_executor {
  BackwardExecutor();

  std::size_t step_pieces = 0;
  std::size_t row_pieces = 0;
  Block workspace;
};

// Counts what passes through it, and fails its call number `failing_call`, counted from 1.
struct CountingAllocator {
  jink_allocator allocator();

  std::size_t failing_call = 0;
  std::size_t calls = 0;
  std::size_t live_bytes = 0;
};

}  // namespace jink::test
