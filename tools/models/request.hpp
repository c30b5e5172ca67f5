#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "jink/jink.hpp"
#include "tools/arrays/array.hpp"
#include "tools/models/input_rows.hpp"

namespace jink::tools {

// Memory that starts on a cache line.
class AlignedBytes {
 public:
  explicit AlignedBytes(std::size_t size) : lines_(size / sizeof(Line) + 1), size_(size) {}
  explicit AlignedBytes(std::span<const std::byte> bytes) : AlignedBytes(bytes.size()) {
    std::ranges::copy(bytes, span().begin());
  }

  [[nodiscard]] std::span<std::byte> span() { return {reinterpret_cast<std::byte*>(lines_.data()), size_}; }
  [[nodiscard]] std::span<const std::byte> span() const {
    return {reinterpret_cast<const std::byte*>(lines_.data()), size_};
  }

 private:
  struct alignas(JINK_ALIGNMENT) Line {
    std::byte bytes[JINK_ALIGNMENT];
  };
  std::vector<Line> lines_;
  std::size_t size_;
};

// A run of so many rows, with its own buffers, which hold any lengths. The model must outlive it.
class Request {
 public:
  Request(const Model& model, std::size_t rows);
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  // Copies rows in, from `first_row` on, and goes round again if there are too few. The run takes their lengths.
  // Kept state is updated in place, in its output's buffer. Allocates nothing.
  void fill(const InputRows& source, std::size_t first_row = 0);

  // Fails with the runtime's message.
  void run(Runner& runner) const;

  // At their real sizes, and without kept state or the noise that Jink draws. Where the rows of an output differ in
  // shape, each is an array of its own: "boxes[0]", "boxes[1]".
  [[nodiscard]] Arrays inputs() const;
  [[nodiscard]] Arrays outputs() const;

  // What the state outputs hold, as arrays for their inputs.
  [[nodiscard]] Arrays next_state() const;

  // For the seed, the executor and the step callback.
  jink_run settings{};

 private:
  struct Buffer {
    jink_tensor_info tensor;
    std::size_t rows;
    AlignedBytes bytes;
  };

  static std::vector<Buffer> allocate(const std::vector<jink_tensor_info>& tensors, std::size_t rows,
                                      bool holds_kept_state);

  [[nodiscard]] Arrays output_arrays(std::size_t index) const;

  const Model& model_;
  Lengths lengths_;
  Lengths row_lengths_;
  std::vector<Buffer> input_buffers_;
  std::vector<Buffer> output_buffers_;
  std::vector<jink_input> inputs_;
  std::vector<jink_output> outputs_;
};

// Fails with the runtime's message.
Runner create_runner(const Model& model, const jink_runner_options& options = {});

}  // namespace jink::tools
