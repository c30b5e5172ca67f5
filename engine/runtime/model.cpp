// A loaded model's lifetime, and what it tells about itself.
#include "engine/runtime/model.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "engine/format/steps.hpp"
#include "engine/platform/memory.hpp"
#include "engine/platform/status.hpp"
#include "engine/runtime/plan/prepare.hpp"
#include "engine/runtime/run/executor.hpp"

using namespace jink;

namespace {

std::span<const jink_tensor_info> inputs_of(const jink_model* model) {
  return model ? model->tensors.first(model->input_count) : std::span<jink_tensor_info>();
}

std::span<const jink_tensor_info> outputs_of(const jink_model* model) {
  return model ? model->tensors.subspan(model->input_count) : std::span<jink_tensor_info>();
}

const jink_tensor_info* tensor_at(std::span<const jink_tensor_info> tensors, std::size_t index) {
  return index < tensors.size() ? &tensors[index] : nullptr;
}

std::size_t find_tensor(std::span<const jink_tensor_info> tensors, const char* name) {
  for (std::size_t index = 0; name && index < tensors.size(); ++index) {
    if (std::strcmp(tensors[index].name, name) == 0) return index;
  }
  return JINK_NONE;
}

std::uint64_t weight_bytes_of(const schema::Step& step, const format::Sizes& sizes) {
  const format::StepView view(step, sizes);
  std::uint64_t bytes = 0;
  for (std::uint32_t index = 0; index < view.spec().operands.size(); ++index) {
    if (step.operands()->Get(index)->space() != schema::Space::weights) continue;
    const kernels::Layout& layout = view.spec().operands[index];
    const kernels::Footprint footprint = *kernels::footprint(layout);
    bytes += std::min(static_cast<std::uint64_t>(footprint.end - footprint.begin),
                      plan::element_count(layout) * kernels::size_of(layout.type));
  }
  return bytes;
}

void describe_control(const jink_model& model, const schema::Step& source, const format::Control& control,
                      jink_step_info& info) {
  using format::Action;
  info.primitive = schema::EnumNameAction(control.action);
  if (control.action == Action::repeat) {
    const bool varies =
        model.formulas.dependence(control.value) != format::Dependence::fixed || format::count(source.operands()) != 0;
    compose(info.text, {"the next ", control.steps, " steps, ", varies ? "up to " : "", control.max_count, " times"});
  } else if (control.action == Action::guard) {
    compose(info.text, {"the next ", control.steps, " steps, for the rows that take them"});
  } else if (control.action == Action::set_length) {
    compose(info.text, {model.lengths[static_cast<std::size_t>(control.length)].name});
  } else {
    compose(info.text, {control.text});
  }
}

}  // namespace

runtime::Watch runtime::watch(const jink_model& model, jink_executor& executor) {
  if (std::ranges::any_of(model.watchers, [&](const auto& slot) { return slot.load() == &executor; })) {
    return Watch::already;
  }
  for (auto& slot : model.watchers) {
    jink_executor* holder = nullptr;
    if (slot.compare_exchange_strong(holder, &executor)) return Watch::added;
    if (holder == &executor) return Watch::already;
  }
  return Watch::full;
}

bool runtime::unwatch(const jink_model& model, jink_executor& executor) {
  return std::ranges::any_of(model.watchers, [&](auto& slot) {
    jink_executor* holder = &executor;
    return slot.compare_exchange_strong(holder, nullptr);
  });
}

jink_model::~jink_model() {
  for (auto& slot : watchers) {
    if (jink_executor* executor = slot.exchange(nullptr)) executor->forget(*executor, *this);
  }
}

void jink_model_destroy(jink_model* model) {
  if (model && model->locked) {
    platform::unlock_pages(model->bytes);
    platform::unlock_pages(model->block.bytes());
  }
  DestroyInBlock()(model);
}

jink_status jink_model_lock(jink_model* model, jink_error* error) {
  if (!model) return fail_null(error, "model");
  if (model->locked) return JINK_OK;

  platform::Failure failure = platform::lock_pages(model->bytes);
  if (failure == platform::Failure::none) {
    failure = platform::lock_pages(model->block.bytes());
    if (failure != platform::Failure::none) platform::unlock_pages(model->bytes);
  }
  if (failure != platform::Failure::none) {
    return fail(error, JINK_ERROR_SYSTEM,
                {"cannot lock ", model->bytes.size(), " bytes in memory: ", platform::describe(failure)});
  }
  model->locked = true;
  return JINK_OK;
}

const jink_model_info* jink_model_describe(const jink_model* model) { return model ? &model->info : nullptr; }

const char* jink_model_metadata_key(const jink_model* model, size_t index) {
  if (!model || index >= model->info.metadata_count) return nullptr;
  return model->structure->metadata()->Get(static_cast<std::uint32_t>(index))->key()->c_str();
}

const char* jink_model_metadata(const jink_model* model, const char* key) {
  if (!model || !key || model->info.metadata_count == 0) return nullptr;
  for (const schema::Entry* entry : *model->structure->metadata()) {
    if (std::string_view(entry->key()->c_str(), entry->key()->size()) == key) return entry->value()->c_str();
  }
  return nullptr;
}

const jink_tensor_info* jink_model_input(const jink_model* model, size_t index) {
  return tensor_at(inputs_of(model), index);
}

const jink_tensor_info* jink_model_output(const jink_model* model, size_t index) {
  return tensor_at(outputs_of(model), index);
}

size_t jink_model_find_input(const jink_model* model, const char* name) { return find_tensor(inputs_of(model), name); }

size_t jink_model_find_output(const jink_model* model, const char* name) {
  return find_tensor(outputs_of(model), name);
}

jink_status jink_model_describe_step(const jink_model* model, size_t step, uint32_t plan_rows, jink_step_info* info,
                                     jink_error* error) {
  if (!model || !info) return fail_null(error, model ? "info" : "model");
  if (step >= model->info.step_count) {
    return fail(error, JINK_ERROR_ARGUMENT, {"there is no step ", step, ": the model has ", model->info.step_count});
  }
  if (plan_rows < 1 || plan_rows > JINK_MAX_PLAN_ROWS) {
    return fail(error, JINK_ERROR_ARGUMENT, {"a plan has from 1 to ", JINK_MAX_PLAN_ROWS, " rows"});
  }

  const auto [prepared, times] = model->catalog.steps[step];
  const schema::Step& source = *model->structure->steps()->Get(static_cast<std::uint32_t>(step));
  *info = {.name = format::name_of(source), .repeats = times};
  const kernels::Kernel* kernel = prepared->kernel;
  if (!kernel) {
    describe_control(*model, source, prepared->control(), *info);
    return JINK_OK;
  }
  info->primitive = kernel->name;
  info->output_count = source.outputs();
  if (prepared->is_prepared) {
    const std::uint32_t rows = prepared->addresses == format::Dependence::computed ? 1 : plan_rows;
    info->operations = kernel->operations(prepared->prepared());
    info->weight_bytes = weight_bytes_of(source, model->longest);
    kernel->describe(prepared->prepared(), kernel->bind(prepared->prepared(), rows).variant, std::span(info->text));
  }
  return JINK_OK;
}
