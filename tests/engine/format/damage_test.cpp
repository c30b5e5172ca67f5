#include <doctest/doctest.h>

#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <tuple>

#include "engine/format/header.hpp"
#include "tests/engine/format/length_programs.hpp"
#include "tests/support/samples/refusal.hpp"
#include "tests/support/samples/rows.hpp"

namespace jink::test {
namespace {

using graph::Space;

ByteVector bytes_of(const cook::Bytes& file) { return {file.data.begin(), file.data.end()}; }

jink_status load(std::span<const std::byte> bytes, jink_error* error = nullptr, const jink_load_options& options = {}) {
  jink_model* model = nullptr;
  const jink_status status = jink_model_load(bytes.data(), bytes.size(), &options, &model, error);
  if ((status == JINK_OK) != (model != nullptr)) FAIL("the model and the status disagree");
  jink_model_destroy(model);
  return status;
}

void check_fault(const char* words, const std::function<void(HandMade&)>& spoil,
                 jink_status status = JINK_ERROR_FORMAT) {
  HandMade made;
  spoil(made);
  INFO(std::string(words));
  CHECK_REFUSED(load(made.write().data, &error), status, words);
}

graph::StepOperand& operand(HandMade& made, HandMade::StepIndex step, std::size_t index) {
  return made.program.steps[step].operands[index];
}

graph::Repeat& loop_of(HandMade& made) { return std::get<graph::Repeat>(made.program.steps[HandMade::loop].control); }

TEST_CASE("a hand-made file runs") {
  const Loaded loaded(HandMade().write());
  std::vector<float> x(12), y(12), z(4);
  std::iota(x.begin(), x.end(), 0.0F);
  REQUIRE(Runner::create(loaded.model).run(1, {input(x)}, {output(y), output(z)}) == JINK_OK);
  CHECK(y == std::vector<float>{8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3});
  CHECK(z == std::vector<float>{5, 6, 7, 8});
}

TEST_CASE("every truncation and extension of a file is refused") {
  const ByteVector whole = bytes_of(Policy{.memory_width = 4}.cook());
  REQUIRE(load(whole) == JINK_OK);
  for (std::size_t size = 1; size < whole.size(); ++size) {
    CHECK_REFUSED(load(ByteVector(whole.data(), whole.data() + size), &error), JINK_ERROR_FORMAT, "cut short");
  }
  CHECK_REFUSED(load({}, &error), JINK_ERROR_FORMAT, "empty");

  ByteVector longer = whole;
  longer.push_back({});
  CHECK_REFUSED(load(longer, &error), JINK_ERROR_FORMAT, "too long");
}

TEST_CASE("every flipped bit and byte of a file is refused") {
  ByteVector bytes = bytes_of(Policy{.memory_width = 4}.cook());
  std::size_t accepted = 0;
  for (std::byte& byte : bytes) {
    for (const int mask : {1, 2, 4, 8, 16, 32, 64, 128, 255}) {
      byte ^= static_cast<std::byte>(mask);
      accepted += load(bytes) == JINK_OK;
      byte ^= static_cast<std::byte>(mask);
    }
  }
  CHECK(accepted == 0);
  CHECK(load(bytes) == JINK_OK);
}

TEST_CASE("only the weights' checksum can be skipped") {
  ByteVector bytes = bytes_of(HandMade().write());
  bytes.back() ^= std::byte{1};
  CHECK_REFUSED(load(bytes, &error), JINK_ERROR_FORMAT, "weights do not match");
  CHECK(load(bytes, nullptr, {.skip_weights_checksum = true}) == JINK_OK);
  bytes[100] ^= std::byte{1};
  CHECK_REFUSED(load(bytes, &error, {.skip_weights_checksum = true}), JINK_ERROR_FORMAT, "structure does not match");
}

TEST_CASE("damage behind a repaired checksum is refused, or runs inside its memory") {
  const jink_load_options options{.limits = {.arena_bytes = 1 << 20, .work = 1 << 22}};
  std::minstd_rand engine(5);
  std::size_t refused = 0, ran = 0;
  for (const cook::Bytes& file :
       {Policy().cook(), cook_vision(), cook_indexing(), cook_sequence(), cook_upscaler(), cook_quantized()}) {
    format::Header header;
    std::memcpy(&header, file.data.data(), sizeof header);
    for (int trial = 0; trial < 1500; ++trial) {
      ByteVector bytes = bytes_of(file);
      bytes[engine() % header.weights_offset] ^= static_cast<std::byte>(1 << engine() % 8);
      format::reseal(bytes);
      const Model model = Model::load(bytes.data(), bytes.size(), options);
      ++(model ? ran : refused);
      if (model) CHECK(Runner::create(model).run(Rows(model, 3).run) == JINK_OK);
    }
  }
  CHECK(refused > 1000);
  CHECK(ran > 1000);
}

// Runs 3 rows with each length that is given at `length`, in buffers with a fence of 0xee bytes after each. False if
// the run wrote to a fence.
bool stays_inside(const Model& model, Runner& runner, std::int64_t length) {
  constexpr std::size_t fence = 256;
  const std::vector<std::int64_t> lengths(model.info().length_count, length);
  std::vector<ByteVector> memory;
  const auto buffer = [&](const jink_tensor_info& tensor, std::size_t size) {
    ByteVector& bytes = memory.emplace_back(3 * (tensor.computed || size == JINK_NONE ? tensor.row_bytes : size));
    for (std::size_t at = 0; at < bytes.size(); at += 8) bytes[at] = std::byte{1};
    bytes.insert(bytes.end(), fence, std::byte{0xee});
    return std::span(bytes).first(bytes.size() - fence);
  };
  std::vector<jink_input> inputs;
  std::vector<jink_output> outputs;
  for (std::size_t i = 0; i < model.info().input_count; ++i) {
    inputs.push_back(input(buffer(model.input(i), model.input_size(i, lengths.data()))));
  }
  for (std::size_t i = 0; i < model.info().output_count; ++i) {
    outputs.push_back(output(buffer(model.output(i), model.output_size(i, lengths.data()))));
  }
  jink_run run = make_run(3, inputs, outputs);
  run.length_count = static_cast<std::uint32_t>(lengths.size());
  run.lengths = lengths.data();
  std::ignore = runner.run(run);
  return std::ranges::all_of(memory, [](const ByteVector& bytes) {
    return std::ranges::count(std::span(bytes).last(fence), std::byte{0xee}) == fence;
  });
}

TEST_CASE("damage to lengths, formulas and control steps is refused, or runs inside its memory") {
  const jink_load_options options{.limits = {.arena_bytes = 1 << 16, .work = 1 << 22}};
  std::size_t refused = 0, ran = 0, strayed = 0;
  for (const cook::Bytes& file : {HandMadeLengths().write(), hand_made_cache()}) {
    for (std::size_t at = sizeof(format::Header); at < file.data.size(); ++at) {
      for (const int mask : {1, 4, 128}) {
        ByteVector bytes = bytes_of(file);
        bytes[at] ^= static_cast<std::byte>(mask);
        format::reseal(bytes);
        const Model model = Model::load(bytes.data(), bytes.size(), options);
        ++(model ? ran : refused);
        if (!model) continue;
        Runner runner = Runner::create(model);
        for (const std::int64_t length : {4, 1}) strayed += stays_inside(model, runner, length) ? 0 : 1;
      }
    }
  }
  CHECK(strayed == 0);
  CHECK(refused > 1000);
  CHECK(ran > 1000);
}

TEST_CASE("lengths and control steps must be well formed") {
  using Made = HandMadeLengths;
  const auto check = [](const char* words, const std::function<void(Made&)>& spoil) {
    Made made;
    spoil(made);
    CHECK_REFUSED(load(made.write().data, &error), JINK_ERROR_FORMAT, words);
  };
  check("invalid bounds", [](Made& made) { made.program.lengths[0].least = 9; });
  check("a formula is invalid", [](Made& made) { made.program.lengths.pop_back(); });
  check("a formula is invalid", [](Made& made) { made.program.lengths[1].from_data = false; });
  check("invalid type or shape", [](Made& made) { made.signature.inputs[0].shape = made.signature.outputs[1].shape; });
  check("a length that is given", [](Made& made) { made.program.steps[Made::set].control = graph::SetLength{0}; });
  check("wrong operands", [](Made& made) { made.program.steps[Made::set].operands[0].type = graph::Type::f32; });
  check("wrong operands", [](Made& made) { made.program.steps[Made::guard].operands.clear(); });
  check("or to an input", [](Made& made) { made.program.steps[Made::sum].operands[0].space = Space::input; });
  check("a region is empty", [](Made& made) { made.program.steps[Made::guard].control = graph::Guard{0}; });
  check("outlasts", [](Made& made) { made.program.steps[Made::guard].control = graph::Guard{4}; });
}

TEST_CASE("a foreign file is called what it is") {
  const auto text = [](std::string_view words) { return std::as_bytes(std::span(words)); };
  CHECK_REFUSED(load(text("version https://git-lfs.github.com/spec/v1\n"), &error), JINK_ERROR_FORMAT, "Git LFS");
  CHECK_REFUSED(load(text("\x08\x07\x12\x07pytorch"), &error), JINK_ERROR_FORMAT, "not a cooked Jink file");
  CHECK_REFUSED(load(text("\x89JINK\n\x1a and so on"), &error), JINK_ERROR_FORMAT, "copied as text");
  CHECK_FALSE(jink_is_cooked("\x89JINK\n\x1a.", 8));
  CHECK(jink_is_cooked(HandMade().write().data.data(), 8));
}

TEST_CASE("a file from a newer format says so") {
  ByteVector bytes = bytes_of(HandMade().write());
  bytes[offsetof(format::Header, version)] = static_cast<std::byte>(format::version + 1);
  format::reseal(bytes);
  CHECK_REFUSED(load(bytes, &error), JINK_ERROR_VERSION, "newer");
  check_fault(
      "newer Jink", [](HandMade& made) { made.program.steps[0].primitive = kernels::Primitive{200}; },
      JINK_ERROR_VERSION);
}

TEST_CASE("an operand cannot leave its memory") {
  const char* outside = "reaches outside";
  check_fault("step 0 (stage): an operand reaches", [](HandMade& made) { operand(made, made.stage, 0).offset = 20; });
  check_fault(outside, [](HandMade& made) { operand(made, made.stage, 1).offset = 4; });
  check_fault(outside, [](HandMade& made) { operand(made, made.stage, 0).offset = -4; });
  check_fault(outside, [](HandMade& made) { operand(made, made.stage, 0).offset = INT64_MAX - 3; });
  check_fault(outside, [](HandMade& made) { operand(made, made.stage, 0).axes[0].stride = -1; });
  check_fault(outside, [](HandMade& made) { operand(made, made.constant, 1).axes[0].stride = 2; });
  check_fault(outside, [](HandMade& made) { operand(made, made.line, 0).iteration_stride = 20; });
  check_fault(outside, [](HandMade& made) { operand(made, made.line, 1).iteration_stride = -20; });
  check_fault(outside, [](HandMade& made) { operand(made, made.line, 1).iteration_stride = INT64_MIN; });
  check_fault(outside, [](HandMade& made) { loop_of(made).count = 4; });
  check_fault(outside, [](HandMade& made) { made.program.arena_bytes = 0; });

  check_fault("does not exist", [](HandMade& made) { operand(made, made.stage, 1).index = 1; });
  check_fault("does not exist", [](HandMade& made) { operand(made, made.constant, 0).index = 2; });
  check_fault("does not exist", [](HandMade& made) { operand(made, made.constant, 1).index = 1; });
  check_fault("does not exist", [](HandMade& made) { operand(made, made.stage, 0).space = Space{4}; });
}

TEST_CASE("a step must be well formed") {
  check_fault("writes to the weights",
              [](HandMade& made) { operand(made, made.constant, 0) = operand(made, made.constant, 1); });
  check_fault("or to an input", [](HandMade& made) { operand(made, made.stage, 0).space = Space::input; });
  check_fault("misaligned", [](HandMade& made) { operand(made, made.stage, 0).offset = 2; });
  check_fault("misaligned", [](HandMade& made) { operand(made, made.line, 0).iteration_stride = 6; });
  check_fault("misaligned", [](HandMade& made) { made.signature.inputs[0] = {"x", graph::Type::u8, {48}}; });
  check_fault("invalid type or shape", [](HandMade& made) { operand(made, made.stage, 0).axes[0].extent = 0; });
  check_fault("invalid type or shape", [](HandMade& made) { operand(made, made.stage, 0).type = graph::Type{99}; });
  check_fault("number of operands", [](HandMade& made) { made.program.steps[0].outputs = 3; });
  check_fault("number of operands", [](HandMade& made) { made.program.steps[0].operands.resize(13); });
  check_fault("step 0 (stage)", [](HandMade& made) { operand(made, made.stage, 0).axes[0].extent = 11; });

  check_fault("outlasts", [](HandMade& made) { loop_of(made).steps = 3; });
  check_fault("a count and a number",
              [](HandMade& made) { made.program.steps[made.loop] = {kernels::Primitive::control, 0, {}, {0, 1}}; });
  check_fault("nested too deeply", [](HandMade& made) {
    for (std::uint32_t steps = 4; steps < 40; ++steps) {
      made.program.steps.insert(made.program.steps.begin(), graph::control_step(graph::Repeat{steps}));
    }
  });
}

TEST_CASE("the signature must be well formed") {
  check_fault("invalid type or shape", [](HandMade& made) { made.signature.inputs[0].shape = {-3, -4}; });
  check_fault("invalid type or shape",
              [](HandMade& made) { made.signature.inputs[0] = {"x", {}, {12}, cook::Batching::axis, 1}; });
  check_fault("state pair", [](HandMade& made) { made.signature.states = {{0, 1}}; });
  check_fault("state pair", [](HandMade& made) { made.signature.states = {{1, 0}}; });
  check_fault("paired twice", [](HandMade& made) { made.signature.states = {{0, 0}, {0, 0}}; });
  check_fault("noise input", [](HandMade& made) { made.signature.noise = {{1, 0}}; });
  check_fault("batch sizes", [](HandMade& made) { made.signature.plan_rows = {}; });
  check_fault("batch sizes", [](HandMade& made) { made.signature.plan_rows = {1, 1025}; });
  check_fault(
      "arena_bytes", [](HandMade& made) { made.signature.outputs[0].shape = {INT64_MAX, INT64_MAX}; },
      JINK_ERROR_LIMIT);
}

TEST_CASE("each limit is the host's to set") {
  const cook::Bytes file = HandMade().write();
  const std::uint64_t work = Loaded(file).model.info().work;
  const auto check_limit = [&](std::uint64_t jink_load_limits::* field, const char* name, std::uint64_t need) {
    jink_load_options options{};
    options.limits.*field = need;
    CHECK(load(file.data, nullptr, options) == JINK_OK);
    options.limits.*field = need - 1;
    CHECK_REFUSED(load(file.data, &error, options), JINK_ERROR_LIMIT, name);
  };
  check_limit(&jink_load_limits::file_bytes, "file_bytes", file.data.size());
  check_limit(&jink_load_limits::arena_bytes, "arena_bytes", 64 + 48 + 48 + 16);
  check_limit(&jink_load_limits::steps, "steps", 4);
  check_limit(&jink_load_limits::repeat_count, "repeat_count", 3);
  check_limit(&jink_load_limits::work, "work", work);
}

TEST_CASE("work counts every output of a step, though it writes one address over and over") {
  HandMade made;
  const graph::StepOperand small = HandMade::floats(graph::Space::arena, 0, 1);
  graph::StepOperand endless = small;
  endless.axes = {{1 << 30, 0}};
  made.program.steps.push_back(
      {.primitive = kernels::Primitive::border, .outputs = 2, .operands = {small, endless}, .parameters = {0, 0}});
  jink_load_options options{};
  options.limits.work = 1 << 30;
  CHECK_REFUSED(load(made.write().data, &error, options), JINK_ERROR_LIMIT, "work");
}

TEST_CASE("a name from the file stays one line of text in a message") {
  check_fault("(a?[31m?b\xc3\xa9??z)", [](HandMade& made) {
    made.program.steps[0].name = "a\x1b[31m\nb\xc3\xa9\xff\xc2\x9bz";
    made.program.steps[0].outputs = 3;
  });
  check_fault("x...): it has a wrong number", [](HandMade& made) {
    made.program.steps[0].name.assign(5000, 'x');
    made.program.steps[0].outputs = 3;
  });
}

}  // namespace
}  // namespace jink::test
