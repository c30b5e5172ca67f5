// The contract between the primitives and whoever runs them.
//
// A step is a primitive, its operands and its parameters. Each operand is a strided view of one row's data, and a
// kernel touches nothing outside its operands' views. So the caller checks `footprint` against the memory behind each
// operand, `prepare` checks that the operands fit each other, and after that no step can stray.
//
//     prepare (once per model)  ->  bind (once per plan)  ->  run (any range of units, on any thread)
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "kernels/type.hpp"

namespace jink::linalg {
struct Isa;
}

namespace jink::kernels {

// Cooked files store these numbers, so new ones go at the end. Their operands are described in primitives.hpp, or
// in a header of their own name.
enum class Primitive : std::uint8_t {
  control,  // No kernel: a repeat, a check and the like, which the runtime carries out itself.
  copy,
  border,
  expression,
  matmul,
  depthwise,
  reduce,
  softmax,
  normalize,
  gather,
  scatter,
  top_k,
  accumulate,
  random,
  winograd_input,
  winograd_output,
  resample,
  integer_matmul,
  range,
  nonzero,
  suppress,
  trees,
  recurrent,
  quantize,
  scaled_matmul,
  block_matmul,
  dense_chain,
  sample,
};

inline constexpr int max_operands = 12;
inline constexpr int max_axes = 12;
inline constexpr std::int64_t max_positions = std::int64_t{1} << 50;  // A view may visit its elements many times.

struct Axis {
  std::int32_t extent;
  std::int32_t stride;  // In elements. May be zero or negative.

  bool operator==(const Axis&) const = default;
};

struct Layout {
  Type type = Type::f32;
  std::span<const Axis> axes;  // Outermost first.
};

// The bytes [begin, end) that a view spans, counted from its first element.
struct Footprint {
  std::int64_t begin;
  std::int64_t end;
};

// Empty for a layout that no kernel takes: an unknown type, an extent below 1, too many axes or too many elements.
std::optional<Footprint> footprint(const Layout& layout);

struct StepSpec {
  Primitive primitive = Primitive::copy;
  int outputs = 1;  // The first `outputs` operands are written, and the rest are only read.
  std::span<const Layout> operands;
  std::span<const std::int32_t> parameters;
};

// What keys the random draws of a call. Row r of the call has the key `keys ? keys[r] : first_key + r`.
struct Draws {
  std::uint64_t seed = 0;
  const std::uint64_t* keys = nullptr;
  const std::uint64_t* ticks = nullptr;  // One per row, or null where all rows have `tick`.
  std::uint64_t first_key = 0;
  std::uint64_t tick = 0;
  std::uint64_t iteration = 0;  // Of the repeats around the step, as one mixed-radix number.
  bool enabled = true;          // Otherwise each draw is its distribution's centre.
};

// Where a step's operands are during one run. Addresses and strides are multiples of the element size.
struct Call {
  std::byte* data[max_operands];            // Row 0's first element.
  std::ptrdiff_t row_stride[max_operands];  // In bytes; 0 where all rows share the operand.
  std::uint32_t rows;                       // From 1 to the bound row count. Rows past it are never touched.
  const Draws* draws;
  const std::byte* weights_end;  // Of all the model's weights, for prefetching. May be null.

  // A hint that changes from run to run. A layer that is a little too large for the cache then starts with the weights
  // that it read last, which are still there.
  bool backwards = false;
};

// Runs the units [begin, end) of a prepared step.
using RunUnits = void(const void* prepared, std::uint32_t variant, const Call& call, std::uint32_t begin,
                      std::uint32_t end);

// A step bound for a row count. Its work is `units` pieces that are independent of each other: any split of
// [0, units) into ranges, in any order and on any threads, gives the same bits.
struct Binding {
  RunUnits* run;
  std::uint32_t variant;  // The kernel's own choice for this row count, such as a tile.
  std::uint32_t units;
  float cycles;  // An estimate for all units on this instruction set. It steers splitting and never changes a result.
};

inline constexpr std::uint32_t max_plan_rows = 1024;
inline constexpr std::size_t prepared_alignment = 16;

struct Kernel {
  const char* name;

  // The room that `prepare` needs: a multiple of `prepared_alignment`. Safe on any spec whose operands have footprints.
  std::size_t (*prepared_bytes)(const StepSpec& spec);

  // Checks the step and fills `prepared`, which then refers to `isa` but not to `spec`, and needs no destructor.
  // Returns null, or what is wrong with the step.
  const char* (*prepare)(const StepSpec& spec, const linalg::Isa& isa, void* prepared);

  Binding (*bind)(const void* prepared, std::uint32_t rows);

  // The arithmetic operations of one row, counting a multiply-add as two. The same on every machine.
  std::uint64_t (*operations)(const void* prepared);

  // Writes a line for people, such as "64x256 relu, avx2 1x64", cut to fit and terminated.
  void (*describe)(const void* prepared, std::uint32_t variant, std::span<char> text);
};

// Null for `control`, and for a primitive that this version does not know.
const Kernel* find_kernel(Primitive primitive);

}  // namespace jink::kernels
