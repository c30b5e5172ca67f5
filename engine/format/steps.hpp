// A file's steps, as the kernels see them.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/format/control.hpp"
#include "engine/format/formulas.hpp"
#include "kernels/kernel.hpp"

namespace jink::format {

// The passes of the innermost repeat in which a step may run, both included.
struct Iterations {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
};

// The offsets at which an operand lies inside its memory, both included. It fits nowhere if the first is the larger.
struct OffsetRange {
  std::int64_t lowest;
  std::int64_t highest;
};

// A step whose operands are well formed, with numbers in place of its formulas. It refers to the file.
class StepView {
 public:
  StepView(const schema::Step& step, const Sizes& sizes);
  StepView(const StepView&) = delete;
  StepView& operator=(const StepView&) = delete;

  const kernels::StepSpec& spec() const { return spec_; }
  const schema::Operand& source(std::size_t operand) const { return *sources_[operand]; }
  std::int64_t offset(std::size_t operand) const { return offsets_[operand]; }
  std::int64_t iteration_stride(std::size_t operand) const { return iteration_strides_[operand]; }

  // Whether some formula has made an extent 0, so that there is nothing to do.
  bool is_empty() const { return is_empty_; }

  // Whether a kernel may be shown the spec.
  bool has_footprints() const;

  // Empty if the operand has no footprint. Without `port_bytes`, inputs and outputs are taken at their largest.
  std::optional<OffsetRange> offset_range(std::size_t operand, const schema::Model& model,
                                          const std::size_t* port_bytes) const;

  // Returns null if every operand is aligned and stays inside its memory in these iterations, or else what is wrong.
  const char* check_reach(const schema::Model& model, Iterations iterations,
                          const std::size_t* port_bytes = nullptr) const;

  // Adds 1 to each extent that has a formula. False if there is none.
  bool widen();

 private:
  kernels::StepSpec spec_;
  bool is_empty_ = false;
  const schema::Operand* sources_[kernels::max_operands];
  kernels::Layout layouts_[kernels::max_operands];
  std::int64_t offsets_[kernels::max_operands];
  std::int64_t iteration_strides_[kernels::max_operands];
  kernels::Axis axes_[kernels::max_operands][kernels::max_axes];  // Only of the operands that have formulas for them.
};

// When a step's numbers are known.
struct StepDependence {
  Dependence shapes;     // Its operands' extents and strides, which its kernel prepares.
  Dependence addresses;  // Where the operands lie, and whether they fit there. Never known sooner than the shapes.
};

// For a step whose operands are well formed. `nesting` has its repeats at their most.
StepDependence dependence_of(const schema::Step& step, const schema::Model& model, const Nesting& nesting);

inline constexpr const char* reaches_outside = "an operand reaches outside its memory";

inline const char* name_of(const schema::Step& step) { return text_of(step.name()); }

// "the cooked file is damaged: step <index> (<name>): <what>".
[[nodiscard]] jink_status fail_step(jink_error* error, const schema::Model& model, std::uint32_t index,
                                    const char* what);

}  // namespace jink::format
