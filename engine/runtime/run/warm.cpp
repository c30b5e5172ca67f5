// Warming: reading the weights, then rehearsing the steps on made-up inputs.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/platform/memory.hpp"
#include "engine/runtime/run/executor.hpp"
#include "engine/runtime/run/runner.hpp"
#include "linalg/float_mode.hpp"

namespace jink::runtime {
namespace {

constexpr std::size_t line_bytes = 64;
constexpr std::size_t stretch_bytes = 16 * 1024;  // How much memory is touched between looks at `stop`.

// More than these would only push out what was touched before.
constexpr std::size_t most_weight_bytes = 16 * 1024 * 1024;
constexpr std::size_t most_workspace_bytes = 512 * 1024;

// A rehearsal of this many cycles brings in a step's code. The rest of a longer step would only repeat it.
constexpr float step_cycles = 3'000;
constexpr float rehearsal_cycles = 1'500'000;

// A branch predictor needs to see a path more than once. That matters only to a plan this short.
constexpr float short_plan_cycles = 16'000;
constexpr int short_plan_runs = 3;

bool stopped(const std::atomic<bool>* stop) { return stop && stop->load(std::memory_order_relaxed); }

// Last stretch first, so that where the weights outgrow a cache, it keeps those that a run needs first.
void read_weights(const jink_model& model, const std::atomic<bool>* stop) {
  const volatile std::byte* weights = model.weights.data();
  for (std::size_t end = std::min(model.weights.size(), most_weight_bytes); end != 0 && !stopped(stop);) {
    const std::size_t begin = (end - 1) / stretch_bytes * stretch_bytes;
    for (std::size_t at = begin; at < end; at += line_bytes) [[maybe_unused]]
      const std::byte byte = weights[at];
    end = begin;
  }
}

// With a byte that makes an ordinary number of every floating-point type. Any other type's value is as good as any.
void fill(std::byte* bytes, std::uint64_t size, const std::atomic<bool>* stop) {
  const auto end = static_cast<std::size_t>(std::min<std::uint64_t>(size, most_workspace_bytes));
  for (std::size_t at = 0; at < end && !stopped(stop); at += stretch_bytes) {
    std::memset(bytes + at, 0x3e, std::min(stretch_bytes, end - at));
  }
}

// Kernels are safe on any values, so a step need not wait for the whole of those before it.
void rehearse(const jink_model& model, plan::Choice choice, std::byte* workspace, const std::atomic<bool>* stop) {
  const linalg::FloatMode mode;
  const Request request{.model = &model, .rows = choice.rows};
  Batch batch;
  batch.open(request, choice, 0, workspace);
  for (float spent = 0; !batch.done() && spent < rehearsal_cycles && !stopped(stop);) {
    const kernels::Binding& binding = batch.step().binding;
    const auto units = static_cast<float>(binding.units);
    const float share = std::min(std::max(step_cycles / (binding.cycles + 1), 1 / units), 1.0F);
    batch.rehearse_step(std::min(static_cast<std::uint32_t>(std::ceil(share * units)), binding.units));
    spent += share * binding.cycles;
  }
}

// The inputs are the workspace's own spare rows, and the outputs go nowhere.
jink_run made_up_run(jink_runner& runner, std::uint32_t rows) {
  const jink_model& model = *runner.request.model;
  std::byte* spare = spare_rows(model, rows, runner.workspace);
  fill(spare, std::uint64_t{rows} * model.spare_row_bytes, nullptr);
  for (std::size_t input = 0; input < model.input_count; ++input) {
    const Port& port = model.ports[input];
    const bool may_be_index =
        model.info.rows_can_fail && is_integer(static_cast<kernels::Type>(model.tensors[input].type));
    for (std::uint32_t row = 0; may_be_index && row < rows; ++row) {
      std::memset(spare + row * model.spare_row_bytes + port.spare_offset, 0, runner.request.port_bytes(input));
    }
    runner.made_up_inputs[input] = {port.noise ? nullptr : spare + port.spare_offset, SIZE_MAX, model.spare_row_bytes};
  }
  return {.rows = rows,
          .inputs = runner.made_up_inputs.data(),
          .input_count = runner.made_up_inputs.size(),
          .outputs = runner.made_up_outputs.data(),
          .output_count = runner.made_up_outputs.size(),
          .length_count = static_cast<std::uint32_t>(model.lengths.size()),
          .lengths = runner.request.lengths};
}

// Made-up inputs have no room for kept state, and might keep a loop going for long.
bool takes_made_up_inputs(const jink_model& model) { return model.kept_ports.empty() && !model.info.data_decide_work; }

// The host mostly passes the same buffers again. They may also be gone, which a prefetch does not mind.
void prefetch_last_buffers(const jink_runner& runner) {
  for (std::size_t port = 0; port < runner.buffers.size(); ++port) {
    const std::size_t bytes = std::min(runner.request.model->ports[port].row_bytes, most_workspace_bytes);
    const std::byte* base = runner.buffers[port].base;
    for (std::size_t at = 0; base != nullptr && at < bytes; at += line_bytes) platform::prefetch(base + at);
  }
}

}  // namespace

void warm(const jink_model& model, std::uint32_t batch_rows, std::span<std::byte> workspace,
          const std::atomic<bool>* stop) {
  read_weights(model, stop);
  const plan::Plan& plan = model.catalog.holding(batch_rows);
  const plan::Choice choice{&plan, std::clamp(batch_rows, 1U, plan.rows)};
  const std::uint64_t bytes = workspace_bytes(model, choice.rows);
  if (bytes > workspace.size()) return;
  fill(workspace.data(), bytes, stop);
  rehearse(model, choice, workspace.data(), stop);
}

WarmupRunner make_warmup_runner(const jink_model& model, std::uint32_t batch_rows, float most_cycles,
                                std::span<std::byte> memory) {
  const auto lend = [](void* context, std::size_t size, std::size_t /*alignment*/) -> void* {
    const auto& room = *static_cast<const std::span<std::byte>*>(context);
    return size <= room.size() ? room.data() : nullptr;
  };
  const auto keep = [](void*, void*, std::size_t, std::size_t) {};
  const bool is_short = model.catalog.holding(batch_rows).cycles <= most_cycles;
  const std::uint32_t rows = is_short && takes_made_up_inputs(model) && model.lengths.empty() ? batch_rows : 0;
  const jink_runner_options options = {.allocator = {lend, keep, &memory}, .max_batch_rows = std::max(rows, 1U)};
  jink_runner* runner = nullptr;
  if (jink_runner_create(&model, &options, &runner, nullptr) != JINK_OK) return {};
  return {runner, made_up_run(*runner, rows)};
}

}  // namespace jink::runtime

jink_status jink_runner_warm(jink_runner* runner, jink_error* error) {
  using namespace jink::runtime;
  if (const jink_status status = check_idle(runner, error)) return status;

  const jink_model& model = *runner->request.model;
  const jink::plan::Choice choice = runner->planner.next(std::max<std::size_t>(runner->request.rows, 1));
  read_weights(model, nullptr);
  prefetch_last_buffers(*runner);
  if (choice.plan->cycles > rehearsal_cycles || !takes_made_up_inputs(model) ||
      (model.has_lengths && !runner->lengths.is_set())) {
    fill(runner->workspace, workspace_bytes(model, choice.rows), nullptr);
    rehearse(model, choice, runner->workspace, nullptr);
    return JINK_OK;
  }

  // Through the very code of a real run, but leaving no trace of one.
  const std::uint64_t runs = runner->runs;
  const std::size_t last_rows = runner->request.rows;
  for (int left = choice.plan->cycles <= short_plan_cycles ? short_plan_runs : 1; left > 0; --left) {
    const jink_run run = made_up_run(*runner, choice.rows);
    jink_runner_run(runner, &run, nullptr);  // A row that fails on such inputs has only warmed less.
  }
  runner->runs = runs;
  runner->request.rows = last_rows;
  return JINK_OK;
}
