// Checks all that describes a model's outside: tensors, state, noise, and the memory that a row needs.
#include <algorithm>

#include "engine/format/file.hpp"
#include "engine/format/formulas.hpp"
#include "engine/platform/status.hpp"
#include "kernels/random.hpp"

namespace jink::format {
namespace {

constexpr std::uint32_t max_rank = 32;
constexpr std::uint64_t absurd_bytes = std::uint64_t{1} << 62;

bool is_valid(const schema::Tensor& tensor) {
  if (!is_aligned_vector(tensor.shape())) return false;
  const auto shape = elements(tensor.shape());
  return tensor.type() < kernels::type_count && shape.size() <= max_rank &&
         std::ranges::all_of(
             shape, [](std::int64_t extent) { return extent >= 0; }) &&
         tensor.stream_axis() < std::ssize(shape) && tensor.delay() >= 0 &&
         tensor.batching() <= schema::Batching::MAX &&
         (tensor.batching() != schema::Batching::axis || tensor.batch_axis() < shape.size());
}

// An input's shape must be known before the run.
bool has_valid_formulas(const schema::Tensor& tensor, const Formulas& formulas, bool is_input) {
  const auto axes = elements(tensor.formulas());
  if (axes.size() != count(tensor.formula_texts())) return false;
  if (axes.empty()) return true;
  const auto exists = [&](Formula formula) { return formulas.has(formula); };
  return axes.size() == count(tensor.shape()) && !tensor.kept() && std::ranges::all_of(axes, exists) &&
         (!is_input || formulas.dependence(tensor) != Dependence::computed);
}

jink_status check_tensors(const schema::Model& model, const jink_load_limits& limits, jink_error* error) {
  std::uint64_t total = model.arena_bytes();
  if (total % alignment != 0) return fail_damaged(error, "its arena is misaligned");
  for (const auto* tensors : {model.inputs(), model.outputs()}) {
    for (const schema::Tensor* tensor : *tensors) {
      if (!is_valid(*tensor) || !has_valid_formulas(*tensor, Formulas(model), tensors == model.inputs())) {
        return fail_damaged(error, "an input or an output has an invalid type or shape");
      }
      if (total <= limits.arena_bytes) total += row_bytes(*tensor);
    }
  }
  if (total <= limits.arena_bytes) return JINK_OK;
  return fail_limit(error, "the memory for one row", total, "arena_bytes", limits.arena_bytes);
}

bool is_valid(const schema::State& state, const schema::Model& model) {
  if (state.input() >= count(model.inputs()) || state.output() >= count(model.outputs())) return false;
  const schema::Tensor& input = *model.inputs()->Get(state.input());
  const schema::Tensor& output = *model.outputs()->Get(state.output());
  return input.type() == output.type() && row_bytes(input) == row_bytes(output) && input.kept() == output.kept() &&
         output.undo_bytes() <= row_bytes(output) && input.cache() == output.cache() &&
         (!output.cache() || (output.kept() && output.undo_bytes() >= sizeof(std::int64_t)));
}

bool is_valid(const schema::Noise& noise, const schema::Model& model) {
  return noise.input() < count(model.inputs()) &&
         noise.distribution() <= static_cast<std::uint32_t>(kernels::Distribution::gumbel) &&
         static_cast<kernels::Type>(model.inputs()->Get(noise.input())->type()) == kernels::Type::f32;
}

}  // namespace

std::uint64_t row_bytes(const schema::Tensor& tensor) {
  std::uint64_t bytes = kernels::size_of(static_cast<kernels::Type>(tensor.type()));
  for (const std::int64_t signed_extent : elements(tensor.shape())) {
    const auto extent = static_cast<std::uint64_t>(signed_extent);
    bytes = extent != 0 && bytes > absurd_bytes / extent ? absurd_bytes : bytes * extent;
  }
  return bytes;
}

jink_status check_signature(const schema::Model& model, const jink_load_limits& limits, jink_error* error) {
  if (const jink_status status = check_tensors(model, limits, error)) return status;

  const auto fits = [&model](const auto& binding) { return is_valid(binding, model); };
  if (!std::ranges::all_of(elements(model.states()), fits)) return fail_damaged(error, "a state pair does not match");
  if (!std::ranges::all_of(elements(model.noise()), fits)) return fail_damaged(error, "a noise input is invalid");
  return JINK_OK;
}

}  // namespace jink::format
