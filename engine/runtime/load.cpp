// From a cooked file's bytes to a model.
#include <algorithm>
#include <cstring>

#include "engine/format/file.hpp"
#include "engine/platform/readable_file.hpp"
#include "engine/platform/status.hpp"
#include "engine/runtime/isa.hpp"
#include "engine/runtime/model.hpp"
#include "engine/runtime/plan/prepare.hpp"
#include "linalg/float_mode.hpp"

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

// `texts` is room for the tensor's formulas as text, and is moved past them.
jink_tensor_info describe(const schema::Tensor& tensor, const format::Formulas& formulas, const char**& texts) {
  const auto bytes = static_cast<std::size_t>(format::row_bytes(tensor));
  const auto shape = format::elements(tensor.shape());
  const auto axes = format::elements(tensor.formulas());
  const char** dimensions = axes.empty() ? nullptr : texts;
  for (std::uint32_t axis = 0; axis < axes.size(); ++axis) {
    *texts++ = axes[axis] == format::no_formula ? nullptr : tensor.formula_texts()->Get(axis)->c_str();
  }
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
      .kept = tensor.kept(),
      .varies = !axes.empty(),
      .computed = formulas.dependence(tensor) == format::Dependence::computed,
      .dimensions = dimensions,
      .cache = tensor.cache(),
      .stream_axis = tensor.stream_axis() < 0 ? JINK_NONE : static_cast<std::size_t>(tensor.stream_axis()),
      .delay = tensor.delay(),
  };
}

void read_tensors(jink_model& model, const char** texts) {
  std::uint32_t index = 0;
  std::size_t kept = 0;
  std::uint64_t spare = 0;
  for (const auto* tensors : {model.structure->inputs(), model.structure->outputs()}) {
    for (const schema::Tensor* tensor : *tensors) {
      const jink_tensor_info& info = model.tensors[index] = describe(*tensor, model.formulas, texts);
      model.ports[index] = {.row_bytes = info.row_bytes,
                            .undo_bytes = static_cast<std::size_t>(tensor->undo_bytes()),
                            .spare_offset = static_cast<std::size_t>(spare),
                            .misalignment = static_cast<std::uint8_t>(jink_type_size(info.type) - 1),
                            .shared = info.batching == JINK_BATCHING_NONE,
                            .kept = info.kept};
      if (!info.kept) spare += round_up(info.row_bytes, spare_alignment);
      if (info.kept && index >= model.input_count) model.kept_ports[kept++] = index;
      ++index;
    }
  }
  model.spare_row_bytes = static_cast<std::size_t>(round_up(spare, JINK_ALIGNMENT));
}

// `maxima` has room for each length, and `values` for each formula.
void read_length_bounds(jink_model& model, std::span<std::int64_t> maxima, std::span<std::int64_t> values) {
  for (std::uint32_t index = 0; index < model.lengths.size(); ++index) {
    const schema::Length& length = *model.structure->lengths()->Get(index);
    model.lengths[index] = {length.name()->c_str(), length.min(), length.max(), length.computed()};
    maxima[index] = length.max();
  }
  for (format::Formula formula = 1; formula < values.size(); ++formula) {
    values[formula] = model.formulas.evaluate(formula, maxima.data());
  }
  model.longest = {.formulas = &model.formulas, .run_values = values.data()};
  model.has_lengths = !model.lengths.empty() || model.formulas.size() != 0;
}

// Finds what the steps ask of a runner.
void survey_steps(jink_model& model) {
  using format::Dependence;
  jink_model_info& info = model.info;
  info.rows_can_fail = model.has_lengths;
  for (const auto [step, times] : model.catalog.steps) {
    if (step->follows_lengths()) model.following_records_bytes += step->record_bytes();
    if (step->addresses != Dependence::fixed) {
      model.largest_varying_record = std::max(model.largest_varying_record, step->record_bytes());
    }
    info.data_decide_work |= step->shapes == Dependence::computed;
    if (step->kernel || step->control().is_plain_repeat) continue;

    const format::Control& control = step->control();
    info.rows_can_fail = true;
    info.data_decide_work |= control.is_region() && (step->operand_count != 0 ||
                                                     model.formulas.dependence(control.value) == Dependence::computed);
  }
  model.tracks_rows = info.rows_can_fail || !model.kept_ports.empty();
}

jink_status read_bindings(jink_model& model, jink_error* error) {
  for (const schema::State& state : format::elements(model.structure->states())) {
    std::size_t& output = model.tensors[state.input()].state_partner;
    std::size_t& input = model.tensors[model.input_count + state.output()].state_partner;
    if (input != JINK_NONE || output != JINK_NONE) return format::fail_damaged(error, "a state is paired twice");
    model.ports[state.input()].is_state = model.ports[model.input_count + state.output()].is_state = true;
    output = state.output();
    input = state.input();
  }
  const auto is_lone = [](const jink_tensor_info& tensor) { return tensor.kept && tensor.state_partner == JINK_NONE; };
  if (std::ranges::any_of(model.tensors, is_lone)) return format::fail_damaged(error, "kept state has no partner");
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
  const std::uint64_t arithmetic = linalg::flushes_denormals ? arithmetic_version : ~std::uint64_t{arithmetic_version};
  const std::uint64_t identity[] = {file.header.structure_checksum, arithmetic};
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
  info.length_count = model.lengths.size();
}

// The arrays of a model that only its load fills in.
struct LoadArrays {
  std::byte* records;
  std::span<plan::BoundStep> bound;
  std::span<std::uint32_t> plan_rows;
  std::span<std::int64_t> maxima, longest_values;
  std::span<const char*> dimension_texts;
};

LoadArrays lay_out_model(const schema::Model& structure, std::size_t plan_count, std::uint64_t records_bytes,
                         jink_model& model, Carver& carver) {
  const std::size_t step_count = structure.steps()->size();
  const std::size_t port_count = std::size_t{structure.inputs()->size()} + structure.outputs()->size();
  std::size_t kept_count = 0, text_count = 0;
  for (const auto* tensors : {structure.inputs(), structure.outputs()}) {
    for (const schema::Tensor* tensor : *tensors) text_count += format::count(tensor->formulas());
  }
  for (const schema::Tensor* output : *structure.outputs()) kept_count += output->kept() ? 1 : 0;

  LoadArrays arrays{};
  model.ports = carver.take<Port>(port_count);
  model.catalog.plans = carver.take<plan::Plan>(plan_count);
  arrays.records = carver.take_bytes(records_bytes, kernels::prepared_alignment);
  arrays.bound = carver.take<plan::BoundStep>(plan_count * step_count);
  model.catalog.steps = carver.take<plan::ListedStep>(step_count);
  model.kept_ports = carver.take<std::uint32_t>(kept_count);
  model.lengths = carver.take<jink_length_info>(format::count(structure.lengths()));
  model.tensors = carver.take<jink_tensor_info>(port_count);
  arrays.plan_rows = carver.take<std::uint32_t>(plan_count);
  arrays.maxima = carver.take<std::int64_t>(format::count(structure.lengths()));
  arrays.longest_values = carver.take<std::int64_t>(std::size_t{format::count(structure.formulas())} + 1);
  arrays.dimension_texts = carver.take<const char*>(text_count);
  return arrays;
}

jink_status build(const format::File& file, const linalg::Isa& isa, const jink_load_options& options,
                  std::uint64_t work_limit, InBlock<jink_model>& model, jink_error* error) {
  PlanRows plans;
  if (const jink_status status = choose_plan_rows(file, options, plans, error)) return status;

  const std::uint64_t records_bytes = plan::records_bytes(*file.model);
  LoadArrays arrays{};
  const auto lay_out = [&](jink_model& made, Carver& carver) {
    arrays = lay_out_model(*file.model, plans.count, records_bytes, made, carver);
  };
  if (const jink_status status = create_in_block(options.allocator, "a model", lay_out, model, error)) return status;

  model->input_count = file.model->inputs()->size();
  model->weights = file.weights;
  model->catalog.row_arena_bytes = static_cast<std::size_t>(file.model->arena_bytes());
  model->isa = &isa;
  model->structure = file.model;
  model->formulas = format::Formulas(*file.model);
  model->preparer = {file.model, &isa, work_limit};
  read_length_bounds(*model, arrays.maxima, arrays.longest_values);
  read_tensors(*model, arrays.dimension_texts.data());
  if (const jink_status status = read_bindings(*model, error)) return status;

  plan::Totals totals;
  constexpr float uncached_bytes_per_cycle = 16;
  const std::size_t uncached_bytes = model->weights.size() - std::min(model->weights.size(), plan::cache_bytes);
  model->catalog.weight_cycles = static_cast<float>(uncached_bytes) / uncached_bytes_per_cycle;
  const std::span<plan::ListedStep> steps = model->catalog.steps;
  if (const jink_status status = model->preparer.load(model->longest, arrays.records, steps, totals, error)) {
    return status;
  }
  survey_steps(*model);
  for (std::size_t index = 0; index < plans.count; ++index) {
    plan::Plan& plan = model->catalog.plans[index];
    plan = {.steps = arrays.bound.subspan(index * steps.size(), steps.size()), .rows = plans.rows[index]};
    plan::bind(plan, steps);
    arrays.plan_rows[index] = plan.rows;
  }
  model->info.plan_rows = arrays.plan_rows.data();
  describe_whole(*model, file, totals);
  return JINK_OK;
}

// `copy` is empty, or holds the bytes for the model to keep.
jink_status load(std::span<const std::byte> bytes, Block copy, const jink_load_options& options, jink_model*& result,
                 jink_error* error) {
  if (const jink_status status = check_reserved(options.reserved, "jink_load_options", error)) return status;
  if (const jink_status status = check_reserved(options.limits.reserved, "jink_load_limits", error)) return status;
  if (const jink_status status = check_reserved(options.reserved_bytes, "jink_load_options", error)) return status;
  linalg::IsaChoice isa;
  if (const jink_status status = choose_isa(options.isa, isa, error)) return status;

  const jink_load_limits limits = format::resolve(options.limits);
  if (const jink_status status = format::check_header(bytes, bytes.size(), limits, error)) return status;

  if (!copy.data() && (options.copy || !is_aligned(bytes.data()))) {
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

jink_status fail_file(jink_error* error, platform::Failure failure) {
  return failure == platform::Failure::none ? JINK_OK : fail(error, JINK_ERROR_FILE, {platform::describe(failure)});
}

// The header comes first, so that a foreign file or one past the limit is refused before memory is taken for it.
jink_status read_and_load(const char* path, const jink_load_options& options, jink_model*& result, jink_error* error) {
  platform::ReadableFile file;
  if (const jink_status status = fail_file(error, file.open(path))) return status;
  std::byte room[sizeof(format::Header)];
  const auto front = std::span(room).first(static_cast<std::size_t>(std::min<std::uint64_t>(file.size(), sizeof room)));
  if (const jink_status status = fail_file(error, file.read(front))) return status;
  if (const jink_status status = format::check_header(front, file.size(), format::resolve(options.limits), error)) {
    return status;
  }

  Block copy;
  if (const jink_status status = copy.allocate(options.allocator, file.size(), "a file's copy", error)) return status;
  const std::span<std::byte> bytes = copy.bytes().first(static_cast<std::size_t>(file.size()));
  std::ranges::copy(front, bytes.begin());
  if (const jink_status status = fail_file(error, file.read(bytes.subspan(front.size())))) return status;
  return load(bytes, std::move(copy), options, result, error);
}

jink_status map_and_load(const char* path, const jink_load_options& options, jink_model*& result, jink_error* error) {
  platform::MappedFile mapping;
  if (const jink_status status = fail_file(error, mapping.open(path))) return status;
  if (const jink_status status = load(mapping.bytes(), {}, options, result, error)) return status;
  result->mapping = std::move(mapping);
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
  return runtime::load({static_cast<const std::byte*>(bytes), size}, {}, options ? *options : jink_load_options{},
                       *model, error);
}

jink_status jink_model_load_file(const char* path, const jink_load_options* options, jink_model** model,
                                 jink_error* error) {
  if (!model) return fail_null(error, "model");
  *model = nullptr;
  if (!path) return fail_null(error, "path");

  const jink_load_options chosen = options ? *options : jink_load_options{};
  const auto load_from = chosen.map && !chosen.copy ? runtime::map_and_load : runtime::read_and_load;
  jink_error cause;
  if (load_from(path, chosen, *model, &cause) == JINK_OK) return JINK_OK;
  return fail(error, cause.status, {path, ": ", cause.message});
}
