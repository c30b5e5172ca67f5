// From a cooked file's bytes to a model.
#include <algorithm>
#include <cstring>

#include "engine/format/file.hpp"
#include "engine/platform/status.hpp"
#include "engine/runtime/isa.hpp"
#include "engine/runtime/model.hpp"
#include "engine/runtime/plan/prepare.hpp"

namespace jink::runtime {
namespace {

static_assert(JINK_MAX_PLAN_ROWS == kernels::max_plan_rows && JINK_ALIGNMENT == format::alignment);

constexpr std::size_t spare_alignment = 16;

// Distinct, and ascending.
struct PlanRows {
  std::uint32_t rows[JINK_MAX_PLANS];
  std::size_t count = 0;

  [[nodiscard]] bool assign(std::span<const std::uint32_t> given) {
    if (given.empty() || given.size() > JINK_MAX_PLANS) return false;
    std::uint32_t* end = std::partial_sort_copy(given.begin(), given.end(), rows, std::end(rows));
    count = static_cast<std::size_t>(std::unique(rows, end) - rows);
    return rows[0] >= 1 && rows[count - 1] <= JINK_MAX_PLAN_ROWS;
  }
};

jink_status choose_plan_rows(const format::File& file, const jink_load_options& options, PlanRows& plans,
                             jink_error* error) {
  if (!plans.assign(format::elements(file.model->batch_sizes()))) {
    return format::fail_damaged(error, "its batch sizes are invalid");
  }
  if (options.plan_count == 0 || (options.plan_rows && plans.assign({options.plan_rows, options.plan_count}))) {
    return JINK_OK;
  }
  return fail(error, JINK_ERROR_ARGUMENT,
              {"plan_rows takes up to ", JINK_MAX_PLANS, " row counts, each from 1 to ", JINK_MAX_PLAN_ROWS});
}

jink_tensor_info describe(const schema::Tensor& tensor) {
  const auto bytes = static_cast<std::size_t>(format::row_bytes(tensor));
  const auto shape = format::elements(tensor.shape());
  return {
      .name = tensor.name()->c_str(),
      .type = static_cast<jink_type>(tensor.type()),
      .batching = static_cast<jink_batching>(tensor.batching()),
      .batch_axis = tensor.batching() == schema::Batching::axis ? tensor.batch_axis() : JINK_NONE,
      .rank = shape.size(),
      .shape = shape.empty() ? nullptr : shape.data(),
      .row_elements = bytes / kernels::size_of(static_cast<kernels::Type>(tensor.type())),
      .row_bytes = bytes,
      .state_partner = JINK_NONE,
  };
}

void read_tensors(jink_model& model) {
  std::size_t index = 0;
  std::uint64_t spare = 0;
  for (const auto* tensors : {model.structure->inputs(), model.structure->outputs()}) {
    for (const schema::Tensor* tensor : *tensors) {
      const jink_tensor_info& info = model.tensors[index] = describe(*tensor);
      model.ports[index++] = {.row_bytes = info.row_bytes,
                              .spare_offset = static_cast<std::size_t>(spare),
                              .misalignment = static_cast<std::uint8_t>(jink_type_size(info.type) - 1),
                              .shared = info.batching == JINK_BATCHING_NONE};
      spare += round_up(info.row_bytes, spare_alignment);
    }
  }
  model.spare_row_bytes = static_cast<std::size_t>(round_up(spare, JINK_ALIGNMENT));
}

jink_status read_bindings(jink_model& model, jink_error* error) {
  for (const schema::State& state : format::elements(model.structure->states())) {
    std::size_t& output = model.tensors[state.input()].state_partner;
    std::size_t& input = model.tensors[model.input_count + state.output()].state_partner;
    if (input != JINK_NONE || output != JINK_NONE) return format::fail_damaged(error, "a state is paired twice");
    output = state.output();
    input = state.input();
  }
  for (const schema::Noise& noise : format::elements(model.structure->noise())) {
    jink_tensor_info& info = model.tensors[noise.input()];
    if (info.state_partner != JINK_NONE) return format::fail_damaged(error, "an input is both state and noise");
    Port& port = model.ports[noise.input()];
    info.noise = port.noise = true;
    port.distribution = static_cast<kernels::Distribution>(noise.distribution());
    port.noise_ordinal = noise.ordinal();
  }
  return JINK_OK;
}

void describe_whole(jink_model& model, const format::File& file, const plan::Totals& totals) {
  const std::uint64_t identity[] = {file.header.structure_checksum, arithmetic_version};
  jink_model_info& info = model.info;
  info.input_count = model.input_count;
  info.output_count = model.ports.size() - model.input_count;
  info.metadata_count = format::count(file.model->metadata());
  info.step_count = model.catalog.steps.size();
  info.plan_count = model.catalog.plans.size();
  info.fingerprint = linalg::hash_bytes(*model.isa, identity, sizeof identity);
  info.operations = totals.operations;
  info.work = std::max<std::uint64_t>(totals.work, 1);
  info.file_bytes = static_cast<std::size_t>(file.header.file_bytes);
  info.weight_bytes = file.weights.size();
  info.row_arena_bytes = model.catalog.row_arena_bytes;
  info.format_version = file.header.version;
}

jink_status build(const format::File& file, const linalg::Isa& isa, const jink_load_options& options,
                  std::uint64_t work_limit, InBlock<jink_model>& model, jink_error* error) {
  PlanRows plans;
  if (const jink_status status = choose_plan_rows(file, options, plans, error)) return status;

  const std::size_t step_count = file.model->steps()->size();
  const std::size_t port_count = std::size_t{file.model->inputs()->size()} + file.model->outputs()->size();
  const std::uint64_t prepared_bytes = plan::prepared_bytes(file);
  std::byte* prepared = nullptr;
  std::span<plan::BoundStep> bound;
  std::span<std::uint32_t> plan_rows;
  const auto lay_out = [&](jink_model& made, Carver& carver) {
    made.ports = carver.take<Port>(port_count);
    made.catalog.plans = carver.take<plan::Plan>(plans.count);
    prepared = carver.take_bytes(prepared_bytes, kernels::prepared_alignment);
    bound = carver.take<plan::BoundStep>(plans.count * step_count);
    made.catalog.steps = carver.take<const plan::Step*>(step_count);
    made.tensors = carver.take<jink_tensor_info>(port_count);
    plan_rows = carver.take<std::uint32_t>(plans.count);
  };
  if (const jink_status status = create_in_block(options.allocator, "a model", lay_out, model, error)) return status;

  model->input_count = file.model->inputs()->size();
  model->weights = file.weights;
  model->catalog.row_arena_bytes = static_cast<std::size_t>(file.model->arena_bytes());
  model->isa = &isa;
  model->structure = file.model;
  read_tensors(*model);
  if (const jink_status status = read_bindings(*model, error)) return status;

  plan::Totals totals;
  if (const jink_status status =
          plan::prepare_steps(file, isa, work_limit, prepared, model->catalog.steps, totals, error)) {
    return status;
  }
  for (std::size_t index = 0; index < plans.count; ++index) {
    plan::Plan& plan = model->catalog.plans[index];
    plan.steps = bound.subspan(index * step_count, step_count);
    plan::bind(plan, model->catalog.steps, plan_rows[index] = plans.rows[index]);
  }
  model->info.plan_rows = plan_rows.data();
  describe_whole(*model, file, totals);
  return JINK_OK;
}

jink_status load(std::span<const std::byte> bytes, const jink_load_options& options, jink_model*& result,
                 jink_error* error) {
  if (const jink_status status = check_reserved(options.reserved, "jink_load_options", error)) return status;
  if (const jink_status status = check_reserved(options.limits.reserved, "jink_load_limits", error)) return status;
  linalg::IsaChoice isa;
  if (const jink_status status = choose_isa(options.isa, isa, error)) return status;

  const jink_load_limits limits = format::resolve(options.limits);
  if (const jink_status status = format::check_header(bytes, limits, error)) return status;

  Block copy;
  if (options.copy || !is_aligned(bytes.data())) {
    if (const jink_status status = copy.allocate(options.allocator, bytes.size(), "a file's copy", error))
      return status;
    std::memcpy(copy.data(), bytes.data(), bytes.size());
    bytes = {copy.data(), bytes.size()};
  }

  format::File file;
  InBlock<jink_model> model;
  if (const jink_status status =
          format::check_contents(bytes, *isa.isa, limits, !options.skip_weights_checksum, file, error)) {
    return status;
  }
  if (const jink_status status = build(file, *isa.isa, options, limits.work, model, error)) return status;

  model->bytes = bytes;
  model->info.isa = to_public(isa.id);
  model->info.in_place = !copy.data();
  model->info.heap_bytes = model->block.bytes().size() + copy.bytes().size();
  model->copy = std::move(copy);
  result = model.release();
  return JINK_OK;
}

}  // namespace
}  // namespace jink::runtime

using namespace jink;

bool jink_is_cooked(const void* bytes, size_t size) {
  return bytes && size >= format::magic.size() && std::memcmp(bytes, format::magic.data(), format::magic.size()) == 0;
}

jink_status jink_model_load(const void* bytes, size_t size, const jink_load_options* options, jink_model** model,
                            jink_error* error) {
  if (!model) return fail_null(error, "model");
  *model = nullptr;
  if (!bytes && size != 0) return fail_null(error, "bytes");
  return runtime::load({static_cast<const std::byte*>(bytes), size}, options ? *options : jink_load_options{}, *model,
                       error);
}

jink_status jink_model_load_file(const char* path, const jink_load_options* options, jink_model** model,
                                 jink_error* error) {
  if (!model) return fail_null(error, "model");
  *model = nullptr;
  if (!path) return fail_null(error, "path");

  platform::MappedFile mapping;
  if (const platform::Failure failure = mapping.open(path); failure != platform::Failure::none) {
    return fail(error, JINK_ERROR_FILE, {path, ": ", platform::describe(failure)});
  }
  jink_error cause;
  if (jink_model_load(mapping.bytes().data(), mapping.bytes().size(), options, model, &cause)) {
    return fail(error, cause.status, {path, ": ", cause.message});
  }
  if ((*model)->info.in_place) (*model)->mapping = std::move(mapping);
  return JINK_OK;
}
