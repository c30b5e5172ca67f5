#include "engine/cook/accuracy/measure.hpp"

#include <algorithm>
#include <cmath>
#include <new>

#include "engine/cook/graph/error.hpp"
#include "engine/cook/kept_state.hpp"
#include "engine/cook/schedule/write.hpp"
#include "jink/runner.hpp"
#include "kernels/convert.hpp"

namespace jink::cook {
namespace {

using Buffer = std::vector<std::byte>;

void require_success(bool succeeded, const jink_error& error) {
  if (succeeded) return;
  if (error.status == JINK_ERROR_MEMORY) throw std::bad_alloc();
  graph::fail(graph::Fault::bad_option, "the inputs to measure the error on cannot be run: {}", error.message);
}

// Some episodes, run side by side as the rows of a batch.
class Agents {
 public:
  Agents(const Model& model, std::span<const Episode> episodes)
      : model_(model),
        episodes_(episodes),
        lengths_(model.info().length_count),
        inputs_(model.info().input_count),
        outputs_(model.info().output_count) {}

  void run(Runner& runner, std::size_t step) {
    find_lengths(episodes_[0][step]);
    std::vector<jink_input> inputs;
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      fill_input(index, step);
      inputs.push_back(input(inputs_[index]));
    }
    std::vector<jink_output> outputs;
    for (std::size_t index = 0; index < outputs_.size(); ++index) {
      const jink_tensor_info& info = model_.output(index);
      const std::size_t size = info.computed ? info.row_bytes : model_.output_size(index, lengths_.data());
      outputs_[index].assign(size * (info.batching == JINK_BATCHING_NONE ? 1 : episodes_.size()), {});
      outputs.push_back(output(outputs_[index]));
    }
    jink_run request = make_run(episodes_.size(), inputs, outputs);
    request.noise_off = true;
    request.length_count = static_cast<std::uint32_t>(lengths_.size());
    request.lengths = lengths_.data();
    jink_error error;
    require_success(runner.run(request, &error) == JINK_OK, error);
  }

  void append_output(std::size_t index, std::vector<float>& numbers) const {
    const auto type = static_cast<kernels::Type>(model_.output(index).type);
    const std::size_t count = outputs_[index].size() / size_of(type);
    numbers.resize(numbers.size() + count);
    kernels::load_elements(type, outputs_[index].data(), 1, numbers.data() + numbers.size() - count, count);
  }

 private:
  void find_lengths(const Feed& feed) {
    std::vector<graph::Ints> shapes(feed.size());
    std::vector<const std::int64_t*> listed(inputs_.size());
    for (std::size_t index = 0; index < feed.size(); ++index) {
      if (!feed[index] || !model_.input(index).varies) continue;
      shapes[index] = feed[index]->shape();
      listed[index] = shapes[index].data();
    }
    jink_error error;
    require_success(model_.infer_lengths(listed.data(), lengths_.data(), &error) == JINK_OK, error);
  }

  void fill_input(std::size_t index, std::size_t step) {
    const jink_tensor_info& info = model_.input(index);
    Buffer& buffer = inputs_[index];
    buffer.clear();
    if (info.state_partner != JINK_NONE && step > 0) return buffer.swap(outputs_[info.state_partner]);
    for (const Episode& episode : episodes_.first(info.batching == JINK_BATCHING_NONE ? 1 : episodes_.size())) {
      if (const std::optional<graph::Tensor> row = info.kept ? std::nullopt : episode[step][index]) {
        buffer.insert(buffer.end(), row->bytes().begin(), row->bytes().end());
      } else {
        buffer.resize(buffer.size() + model_.input_size(index, lengths_.data()));  // Zero is also noise's centre.
      }
    }
  }

  const Model& model_;
  std::span<const Episode> episodes_;
  std::vector<std::int64_t> lengths_;
  std::vector<Buffer> inputs_, outputs_;
};

}  // namespace

Results run_episodes(graph::Graph graph, Signature signature, std::span<const Judged> judged,
                     std::span<const Episode> episodes) {
  constexpr std::size_t batch_rows = 8;
  for (const graph::Port& port : shown_outputs(graph).subspan(signature.outputs.size())) {
    signature.outputs.push_back({.name = port.name, .type = graph[port.value].type, .shape = graph[port.value].shape});
  }
  signature.plan_rows = {1, batch_rows};
  graph::Program program = schedule(std::move(graph));
  add_kept_ports(signature, {}, program);
  const Bytes file = write(std::move(program), signature);
  constexpr std::uint64_t none = UINT64_MAX;  // The cook has its own limits.
  const jink_load_options options{
      .skip_weights_checksum = true,
      .limits = {.file_bytes = none, .arena_bytes = none, .steps = none, .repeat_count = none, .work = none}};
  jink_error error;
  const Model model = Model::load(file.data.data(), file.data.size(), options, &error);
  require_success(static_cast<bool>(model), error);
  Runner runner = Runner::create(model, {}, &error);
  require_success(static_cast<bool>(runner), error);

  Results results(judged.size());
  for (std::size_t first = 0; first < episodes.size(); first += batch_rows) {
    Agents agents(model, episodes.subspan(first, std::min(batch_rows, episodes.size() - first)));
    for (std::size_t step = 0; step < episodes[0].size(); ++step) {
      agents.run(runner, step);
      for (std::size_t i = 0; i < judged.size(); ++i) agents.append_output(judged[i].output, results[i]);
    }
  }
  return results;
}

Deviation deviation_of(std::span<const float> got, std::span<const float> want) {
  constexpr float sentinel = 1e6;  // Action masks add such numbers to scores. They must not widen the others' bound.
  constexpr double smallest_scale = 1e-2;
  double squares = 0, count = 0;
  for (const float value : want) {
    if (!(std::abs(value) < sentinel)) continue;
    squares += double{value} * value;
    ++count;
  }
  const double scale = count == 0 ? 1 : std::max(std::sqrt(squares / count), smallest_scale);
  Deviation result;
  for (std::size_t i = 0; i < want.size(); ++i) {
    if (got[i] == want[i] || (std::isnan(got[i]) && std::isnan(want[i]))) continue;
    const double difference = std::abs(double{got[i]} - want[i]);
    if (!std::isfinite(difference)) return {.worst = HUGE_VAL, .typical = HUGE_VAL, .largest_difference = HUGE_VAL};
    const double error = difference / (std::abs(want[i]) + scale);
    result.worst = std::max(result.worst, error);
    result.typical += error * error;
    result.largest_difference = std::max(result.largest_difference, difference);
  }
  result.typical = std::sqrt(result.typical / std::max(count, 1.0));
  return result;
}

}  // namespace jink::cook
