#include "tests/fuzz/exercise.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "jink/runner.hpp"
#include "tests/support/sources.hpp"

namespace jink::fuzz {
namespace {

using Buffer = std::vector<std::byte>;

constexpr std::uint64_t mebibyte = 1 << 20;
constexpr std::array<std::uint32_t, 2> plan_rows{1, 2};
constexpr std::size_t rows = 3;

jink_load_options load_options(std::size_t variety) {
  jink_load_options options{};
  options.plan_rows = plan_rows.data();
  options.plan_count = plan_rows.size();
  options.isa = variety % 4 == 0 ? JINK_ISA_PORTABLE : JINK_ISA_BEST;
  options.limits = {.arena_bytes = mebibyte, .steps = 2000, .repeat_count = 256, .work = 1 << 21};
  return options;
}

jink_cook_options cook_options(const jink_resolver& resolver, jink_target target) {
  jink_cook_options options{};
  options.resolver = resolver;
  options.target = target;
  options.limits = {.file_bytes = mebibyte,
                    .tensor_bytes = mebibyte / 16,
                    .arena_bytes = mebibyte,
                    .fold_bytes = mebibyte / 4,
                    .nodes = 500,
                    .repeat_count = 16};
  return options;
}

// Exactly as large as the rows, so that the sanitizer sees any access past them. The bits are arbitrary: NaNs, huge
// indices and all. With `small`, integers are from 0 to 3, so that they pass checks and reach the steps behind those.
Buffer buffer_for(const jink_tensor_info& tensor, std::size_t row_bytes, bool small) {
  Buffer buffer(row_bytes * rows);
  std::uint32_t state = 1;
  for (std::size_t at = 0; at < buffer.size(); ++at) {
    state = state * 1664525 + 1013904223;
    const bool is_small = small && tensor.type > JINK_TYPE_BOOL;
    if (is_small && at % jink_type_size(tensor.type) != 0) continue;
    buffer[at] = static_cast<std::byte>(state >> (tensor.type == JINK_TYPE_BOOL ? 31 : (is_small ? 30 : 24)));
  }
  return buffer;
}

void describe(const Model& model) {
  for (std::size_t i = 0; i < model.info().metadata_count; ++i) {
    require(model.metadata(model.metadata_key(i)) != nullptr, "each metadata key has a value");
  }
  for (std::size_t i = 0; i < model.info().input_count; ++i) {
    require(model.find_input(model.input(i).name) <= i, "an input is found by its name");
  }
  for (std::size_t step = 0; step < model.info().step_count; ++step) {
    jink_step_info info{};
    require(model.describe_step(step, plan_rows[0], info) == JINK_OK, "each step has a description");
  }
}

// Each length is `share` halves of the way from its minimum to its maximum.
void run_at(const Model& model, Runner& runner, int share) {
  std::vector<std::int64_t> lengths;
  for (std::size_t i = 0; i < model.info().length_count; ++i) {
    lengths.push_back(model.length(i).min + (model.length(i).max - model.length(i).min) * share / 2);
  }
  std::vector<Buffer> buffers;
  const auto buffer = [&](const jink_tensor_info& tensor, std::size_t size) -> Buffer& {
    const std::size_t row_bytes = tensor.computed || size == JINK_NONE ? tensor.row_bytes : size;
    require(row_bytes <= tensor.row_bytes, "no row is larger than its tensor says");
    return buffers.emplace_back(buffer_for(tensor, row_bytes, share != 0));
  };
  std::vector<jink_input> inputs;
  std::vector<jink_output> outputs;
  for (std::size_t i = 0; i < model.info().input_count; ++i) {
    const jink_tensor_info& tensor = model.input(i);
    inputs.push_back(tensor.noise ? jink_input{} : input(buffer(tensor, model.input_size(i, lengths.data()))));
  }
  for (std::size_t i = 0; i < model.info().output_count; ++i) {
    outputs.push_back(output(buffer(model.output(i), model.output_size(i, lengths.data()))));
  }
  std::vector<std::int64_t> row_lengths(rows * lengths.size());
  jink_run run = make_run(rows, inputs, outputs);
  run.length_count = static_cast<std::uint32_t>(lengths.size());
  run.lengths = lengths.data();
  run.row_lengths = row_lengths.data();

  jink_error error{};
  const Status status = runner.run(run, &error);
  const bool is_by_values = status == JINK_ERROR_LENGTH || status == JINK_ERROR_INDEX || status == JINK_ERROR_FULL ||
                            status == JINK_ERROR_LIMIT;
  require(status == JINK_OK || (model.info().rows_can_fail && is_by_values), "a model that loads runs", error.message);
}

void run(const Model& model) {
  jink_error error{};
  Runner runner = Runner::create(model, {}, &error);
  require(static_cast<bool>(runner), "a model that loads has a runner", error.message);
  run_at(model, runner, 0);
  if (!model.info().rows_can_fail) return;
  run_at(model, runner, 2);
  run_at(model, runner, 1);
  require(runner.warm() == JINK_OK, "a runner can be warmed");
}

const Model& stateful_model() {
  using graph::Function;
  static const cook::Bytes file = test::cook_function(
      {{"seen", {-1, 2}},
       {"memory", {-1, 2}},
       {"count", {-1, 1}, graph::Type::i32},
       {"on", {-1, 1}, graph::Type::boolean}},
      [](graph::Builder& builder, const graph::Values& inputs) {
        return std::vector<graph::Port>{{"next_memory", builder.apply(Function::add, inputs[0], inputs[1])},
                                        {"next_count", builder.apply(Function::add, inputs[2], 1.0)},
                                        {"next_on", builder.apply(Function::equal, inputs[3], 0.0)}};
      },
      {.states = {{"next_memory", "memory"}, {"next_count", "count"}, {"next_on", "on"}}});
  static const Model model = Model::load(file.data.data(), file.data.size());
  return model;
}

}  // namespace

void require(bool holds, const char* promise, const char* detail) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s. %s\n", promise, detail);
  std::abort();
}

Status load_and_run(std::span<const std::byte> file, jink_error& error) {
  const Model model = Model::load(file.data(), file.size(), load_options(file.size() / JINK_ALIGNMENT), &error);
  if (!model) return error.status;
  describe(model);
  run(model);
  return JINK_OK;
}

void cook_and_run(std::span<const std::byte> source, const jink_resolver& resolver, jink_target target) {
  jink_error error{};
  const Cooked cooked = Cooked::from_bytes(source.data(), source.size(), cook_options(resolver, target), &error);
  if (!cooked) {
    require(error.status != JINK_ERROR_MEMORY && std::strlen(error.message) > 0, "a refusal has a cause",
            error.message);
    return;
  }
  const std::span result(static_cast<const std::byte*>(cooked.info().bytes), cooked.info().size);
  if (target == JINK_TARGET_NNEF) {
    cook_and_run(result, {}, JINK_TARGET_JINK);
    return;
  }
  const Status status = load_and_run(result, error);
  require(status == JINK_OK || status == JINK_ERROR_LIMIT, "what was cooked loads", error.message);
}

Crowd make_crowd() {
  Crowd crowd = Crowd::create(stateful_model(), 4);
  for (const std::uint64_t id : {3, 8, 1000}) {
    const std::array seen{static_cast<float>(id), -0.5F};
    require(crowd.add(id) == JINK_OK && crowd.observe(id, 0, seen) == JINK_OK, "an agent joins");
  }
  require(crowd.run() == JINK_OK, "the crowd runs");
  return crowd;
}

}  // namespace jink::fuzz
