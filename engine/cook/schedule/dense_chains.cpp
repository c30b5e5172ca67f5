// A small layer takes little longer than the step around it, and joining its inputs takes a step for each. So these
//
//     copy     joined[0..105)   = observations
//     copy     joined[105..108) = goal
//     matmul   a = swish(joined . A)
//     matmul   b = a . B
//
// become one step, with the operands a, b, observations, goal, A and B.
#include "engine/cook/schedule/dense_chains.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "kernels/dense_chain.hpp"

namespace jink::graph {
namespace {

using kernels::ChainedLayer;
using kernels::DenseChainParameters;
using kernels::Method;
using kernels::Primitive;

constexpr std::int64_t float_bytes = sizeof(float);

// The operand with one axis, if it is a contiguous line of floats that no length changes.
std::optional<StepOperand> as_line(StepOperand operand) {
  std::erase_if(operand.axes, [](const StepAxis& axis) { return axis.extent == 1; });
  if (operand.axes.empty()) operand.axes.push_back({.extent = 1, .stride = 1});
  const bool is_line = operand.axes.size() == 1 && operand.axes[0].extent.is_fixed() && operand.axes[0].stride == 1;
  const bool stays = operand.offset.is_fixed() && operand.iteration_stride.is_fixed();
  return operand.type == Type::f32 && is_line && stays ? std::optional(std::move(operand)) : std::nullopt;
}

std::int64_t length_of(const StepOperand& line) { return line.axes[0].extent; }

struct Layer {
  std::size_t step;
  StepOperand output;
  std::vector<StepOperand> parts;
  StepOperand weights;
  std::optional<StepOperand> bias, residual;
  bool by_dots;
  linalg::Activation activation;
  std::vector<std::size_t> copies;  // The steps that its parts make needless.
};

std::optional<Layer> as_small_layer(const Step& step, std::size_t index) {
  kernels::MatMulParameters product;
  if (step.primitive != Primitive::matmul || read_parameters(step.parameters, product) != nullptr) return std::nullopt;
  const bool is_plain = product.group_axes == 0 && product.shared_weights && step.operands[2].type == Type::f32 &&
                        (product.method == Method::tiles || product.method == Method::dots);
  const auto output = as_line(step.operands[0]), input = as_line(step.operands[1]);
  const auto residual = product.has_residual ? as_line(step.operands.back()) : std::nullopt;
  if (!is_plain || !output || !input || product.has_residual != residual.has_value()) return std::nullopt;
  const bool is_one_position = output->axes[0].extent == step.operands[0].axes.back().extent;
  if (!is_one_position || length_of(*input) * length_of(*output) > DenseChainParameters::max_layer_weights) {
    return std::nullopt;
  }
  return Layer{.step = index,
               .output = *output,
               .parts = {*input},
               .weights = step.operands[2],
               .bias = product.has_bias ? std::optional(step.operands[3]) : std::nullopt,
               .residual = residual,
               .by_dots = product.method == Method::dots,
               .activation = product.activation};
}

// The step for some layers, unless they have too many operands.
std::optional<Step> chain_of(std::span<const Layer> layers) {
  if (layers.size() > DenseChainParameters::max_layers) return std::nullopt;
  Step step{.primitive = Primitive::dense_chain, .outputs = static_cast<int>(layers.size())};
  for (const Layer& layer : layers) step.operands.push_back(layer.output);
  const auto number_of = [&](const StepOperand& operand) {
    const auto number = std::ranges::find(step.operands, operand) - step.operands.begin();
    if (number == std::ssize(step.operands)) step.operands.push_back(operand);
    return static_cast<std::uint8_t>(number);
  };
  DenseChainParameters parameters;
  for (const Layer& layer : layers) {
    ChainedLayer chained{.by_dots = layer.by_dots, .activation = layer.activation};
    for (const StepOperand& part : layer.parts) chained.parts.push_back(number_of(part));
    chained.weights = number_of(layer.weights);
    if (layer.bias) chained.bias = number_of(*layer.bias);
    if (layer.residual) chained.residual = number_of(*layer.residual);
    parameters.layers.push_back(chained);
  }
  step.parameters = kernels::words_of(parameters);
  return step.operands.size() <= kernels::max_operands ? std::optional(std::move(step)) : std::nullopt;
}

class Chainer {
 public:
  explicit Chainer(Draft& draft) : draft_(draft), users_(draft.buffers.size()), is_gone_(draft.steps.size()) {
    std::vector<std::size_t> region_ends;
    for (std::size_t index = 0, stretch = 0; index < draft.steps.size(); ++index) {
      const Step& step = draft.steps[index];
      for (; !region_ends.empty() && region_ends.back() < index; region_ends.pop_back()) ++stretch;
      stretches_.push_back(stretch);
      if (step.region_steps() > 0) {
        region_ends.push_back(index + step.region_steps());
        ++stretch;
      }
      for (std::size_t operand = 0; operand < step.operands.size(); ++operand) {
        users_[step.operands[operand].index].push_back({.step = index, .writes = std::cmp_less(operand, step.outputs)});
      }
    }
  }

  void run() {
    for (std::size_t index = 0; index < draft_.steps.size(); ++index) {
      std::optional<Layer> layer = as_small_layer(draft_.steps[index], index);
      if (!layer) continue;
      read_parts_in_place(*layer);
      if (!open_.empty() && !follows(open_.back(), *layer)) close();
      open_.push_back(*layer);
      if (chain_of(open_)) continue;
      open_.pop_back();
      close();
      open_.push_back(*layer);
    }
    close();
    remove_gone_steps();
  }

 private:
  struct User {
    std::size_t step;
    bool writes;
  };

  // Where the layer alone reads a buffer into which the model's inputs are copied, it reads those in their place.
  void read_parts_in_place(Layer& layer) const {
    const StepOperand joined = layer.parts[0];
    const auto reads = [](const User& user) { return !user.writes; };
    if (layer.by_dots || draft_.buffers[joined.index].space != Space::arena || joined.iteration_stride != 0) return;
    if (std::ranges::count_if(users_[joined.index], reads) != 1) return;

    std::map<std::int64_t, StepOperand> sources;  // By their place in the line.
    std::vector<std::size_t> copies;
    for (const User& user : users_[joined.index]) {
      if (!user.writes) continue;
      const Step& step = draft_.steps[user.step];
      const bool always_precedes = user.step < layer.step && stretches_[user.step] == stretches_[layer.step];
      if (!always_precedes || step.primitive == Primitive::scatter) return;  // That would change what was copied.
      if (step.primitive != Primitive::copy) continue;
      const auto to = as_line(step.operands[0]), from = as_line(step.operands[1]);
      if (!to || !from || to->iteration_stride != 0 || draft_.buffers[from->index].space != Space::input) continue;
      const std::int64_t place = std::int64_t{to->offset - joined.offset} / float_bytes;
      if (place < 0 || place + length_of(*to) > length_of(joined)) continue;
      sources.emplace(place, *from);
      copies.push_back(user.step);
    }

    std::vector<StepOperand> parts;
    std::int64_t done = 0;
    const auto take_joined_up_to = [&](std::int64_t end) {
      if (done == end) return;
      StepOperand& part = parts.emplace_back(joined);
      part.offset += done * float_bytes;
      part.axes[0].extent = end - done;
    };
    for (const auto& [place, source] : sources) {
      take_joined_up_to(place);
      parts.push_back(source);
      done = place + length_of(source);
    }
    take_joined_up_to(length_of(joined));
    if (parts.size() > ChainedLayer::max_parts) return;
    layer.parts = std::move(parts);
    layer.copies = std::move(copies);
  }

  // Whether nothing has to run between the two.
  bool follows(const Layer& last, const Layer& next) const {
    for (std::size_t step = last.step + 1; step < next.step; ++step) {
      if (std::ranges::count(next.copies, step) == 0) return false;
    }
    return stretches_[last.step] == stretches_[next.step];
  }

  // The chain takes the place of its last layer.
  void close() {
    const std::vector<Layer> layers = std::exchange(open_, {});
    if (layers.empty() || (layers.size() == 1 && layers[0].copies.empty())) return;
    Step chain = chain_of(layers).value();
    for (const Layer& layer : layers) {
      for (const std::size_t copy : layer.copies) is_gone_[copy] = true;
      is_gone_[layer.step] = &layer != &layers.back();
      const std::string& name = draft_.steps[layer.step].name;
      if (!chain.name.ends_with(name)) chain.name += (chain.name.empty() ? "" : ", ") + name;
    }
    draft_.steps[layers.back().step] = std::move(chain);
  }

  void remove_gone_steps() {
    std::vector<Step> steps;
    for (std::size_t index = 0; index < draft_.steps.size(); ++index) {
      if (is_gone_[index]) continue;
      Step& step = steps.emplace_back(std::move(draft_.steps[index]));
      const auto region = is_gone_.begin() + static_cast<std::ptrdiff_t>(index + 1);
      step.set_region_steps(static_cast<std::uint32_t>(std::count(region, region + step.region_steps(), false)));
    }
    draft_.steps = std::move(steps);
  }

  Draft& draft_;
  std::vector<std::vector<User>> users_;  // By buffer.
  std::vector<std::size_t> stretches_;    // By step. Equal for steps between which no region begins or ends.
  std::vector<bool> is_gone_;             // By step.
  std::vector<Layer> open_;               // The chain so far.
};

}  // namespace

void chain_dense_layers(Draft& draft) { Chainer(draft).run(); }

}  // namespace jink::graph
