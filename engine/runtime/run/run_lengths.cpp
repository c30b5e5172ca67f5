#include "engine/runtime/run/run_lengths.hpp"

#include <algorithm>

#include "engine/platform/status.hpp"

namespace jink::runtime {
namespace {

// Rows in a batch share the reading of the weights. That pays while the rows' own tensors are the smaller part, or
// while they all fit the cache. How much of the arena is in use is guessed from the work.
std::uint32_t worthwhile_rows(const jink_model& model, std::uint64_t row_work) {
  const double share = static_cast<double>(row_work) / static_cast<double>(model.info.work);
  const double row_bytes = share * static_cast<double>(model.catalog.row_arena_bytes) + 1;
  const double rows = static_cast<double>(std::max(plan::cache_bytes, model.weights.size())) / row_bytes;
  return static_cast<std::uint32_t>(std::clamp<double>(rows, 1, JINK_MAX_PLAN_ROWS));
}

std::byte* lay_out_scratch(const jink_model& model, LengthTables& tables, Carver& carver) {
  tables.lay_out(model, carver);
  return carver.take_bytes(model.largest_varying_record, kernels::prepared_alignment);
}

}  // namespace

void LengthTables::lay_out(const jink_model& model, Carver& carver) {
  lengths_ = carver.take<std::int64_t>(model.lengths.size());
  values_ = carver.take<std::int64_t>(model.formulas.size() + 1);
  port_bytes_ = carver.take<std::size_t>(model.ports.size());
  sizes_ = {.formulas = &model.formulas, .run_values = values_.data(), .port_bytes = port_bytes_.data()};
}

jink_status LengthTables::fill(const jink_model& model, const std::int64_t* given, jink_error* error) {
  for (std::size_t index = 0; index < lengths_.size(); ++index) {
    const jink_length_info& length = model.lengths[index];
    if (!length.computed && !given) {
      return fail(error, JINK_ERROR_ARGUMENT, {"the run gives no lengths, and the model needs '", length.name, "'"});
    }
    lengths_[index] = length.computed ? length.min : given[index];
    if (const jink_status status = check_bounds(length, lengths_[index], error)) return status;
  }
  for (format::Formula formula = 1; formula < values_.size(); ++formula) {
    if (model.formulas.dependence(formula) == format::Dependence::computed) continue;
    values_[formula] = model.formulas.evaluate(formula, lengths_.data());
  }
  if (const jink_status status = format::check_conditions(model.structure->conditions(), sizes_, error)) return status;

  for (std::size_t port = 0; port < port_bytes_.size(); ++port) {
    const jink_tensor_info& tensor = model.tensors[port];
    port_bytes_[port] = tensor.varies && !tensor.computed ? row_size(model, port, lengths_.data()) : tensor.row_bytes;
    if (port_bytes_[port] != JINK_NONE) continue;
    return fail(error, JINK_ERROR_LENGTH, {"'", tensor.name, "' has no valid shape at these lengths"});
  }
  return JINK_OK;
}

void RunLengths::lay_out(const jink_model& model, Carver& carver) {
  if (!model.has_lengths) return;
  tables_.lay_out(model, carver);
  records_ = carver.take_bytes(model.following_records_bytes, kernels::prepared_alignment);
  catalog_.steps = carver.take<plan::ListedStep>(model.catalog.steps.size());
  catalog_.plans = carver.take<plan::Plan>(model.catalog.plans.size());
  catalog_.row_arena_bytes = model.catalog.row_arena_bytes;
  for (std::size_t index = 0; index < model.catalog.plans.size(); ++index) {
    const auto steps = carver.take<plan::BoundStep>(model.catalog.steps.size());
    if (!catalog_.plans.empty()) catalog_.plans[index] = {.steps = steps, .rows = model.catalog.plans[index].rows};
  }
}

void RunLengths::build(const jink_model& model, plan::Planner& planner) {
  std::ranges::copy(model.catalog.steps, catalog_.steps.begin());
  planner.build_on(catalog_);
  planner.follow_steps(worthwhile_rows(model, model.info.work));
}

bool RunLengths::has_lengths(const jink_model& model, const std::int64_t* given) const {
  for (std::size_t index = 0; index < model.lengths.size(); ++index) {
    if (!model.lengths[index].computed && (!given || given[index] != tables_.lengths()[index])) return false;
  }
  return is_set_;
}

jink_status RunLengths::set(const jink_model& model, const std::int64_t* given, plan::Planner& planner,
                            jink_error* error) {
  if (has_lengths(model, given)) return JINK_OK;
  is_set_ = false;
  if (const jink_status status = tables_.fill(model, given, error)) return status;

  row_work_ = model.preparer.follow(model.catalog.steps, tables_.sizes(), records_, catalog_.steps).work;
  planner.follow_steps(worthwhile_rows(model, row_work_));
  if (const jink_status status = model.preparer.check_work(row_work_, error)) return status;
  is_set_ = true;
  return JINK_OK;
}

std::size_t row_work_scratch_bytes(const jink_model& model) {
  LengthTables tables;
  Carver carver;
  lay_out_scratch(model, tables, carver);
  return static_cast<std::size_t>(carver.size());
}

jink_status find_row_work(const jink_model& model, const std::int64_t* given, std::byte* scratch, std::uint64_t& work,
                          jink_error* error) {
  work = model.info.work;
  if (!model.has_lengths) return JINK_OK;
  LengthTables tables;
  Carver carver(scratch);
  std::byte* record = lay_out_scratch(model, tables, carver);
  if (const jink_status status = tables.fill(model, given, error)) return status;
  work = model.preparer.follow(model.catalog.steps, tables.sizes(), record, {}).work;
  return model.preparer.check_work(work, error);
}

}  // namespace jink::runtime
