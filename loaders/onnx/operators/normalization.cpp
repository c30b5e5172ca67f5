#include "loaders/onnx/operators/normalization.hpp"

#include "engine/cook/compose/layers.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

float read_epsilon(Call& call) { return call.number("epsilon", 1e-5F); }

// Input 0, in the type that its statistics are to be computed in. f32 is as good as any stash_type but double.
Operand in_stash_type(Call& call) {
  return call.element("stash_type", Element::f32) == Element::f64 ? call.input(0).cast(Type::f64) : call.input(0);
}

Operand normalize_over(const Operand& x, const Ints& axes, float epsilon, bool centered) {
  const Operand real = x.type() == Type::f64 ? x : x.cast(Type::f32);
  return x.sibling(x.builder().normalize(real, axes, epsilon, centered)).cast(x.type());
}

// Lines up a parameter whose first axis is the channel with x, which is [N, C, ...].
Operand per_channel(const Operand& parameter, const Operand& x) {
  Shape shape = parameter.shape();
  while (std::ssize(shape) < x.rank() - 1) shape.push_back(1);
  return parameter.cast(x.type()).reshape(std::move(shape));
}

Operand scale_and_shift_channels(Call& call, const Operand& x) {
  const Operand product = x * per_channel(call.input(1), x);
  return product + per_channel(call.input(2), x);
}

// As in training: the statistics are those of the input itself, and outputs 1 and 2 are the updated running ones.
Results normalize_by_own_statistics(Call& call) {
  const Operand x = call.input(0);
  Ints axes = call.flag("spatial", true) && x.rank() > 2 ? x.axes_from(2) : Ints{};
  axes.insert(axes.begin(), 0);
  const Operand y = scale_and_shift_channels(call, normalize_over(x, axes, read_epsilon(call), true));
  const Operand mean = x.reduce(Reduction::mean, axes);
  const Operand centred = x - mean;
  const Operand variance = (centred * centred).reduce(Reduction::mean, axes);
  const double momentum = call.number("momentum", 0.9F);
  const auto updated = [&](const Operand& running, const Operand& now) {
    const Operand kept = running * momentum;
    return declared(kept + now.reshape(running.shape()).cast(running.type()) * (1 - momentum), element_of(running));
  };
  return {y, updated(call.input(3), mean), updated(call.input(4), variance)};
}

Results batch_normalization(Call& call) {
  // From opset 7 to 13, naming a second output is what asks for training.
  const Names& outputs = call.node().outputs;
  const bool tracks = call.opset() < 14 && outputs.size() > 1 && !outputs[1].empty();
  if (call.opset() < 7 ? !call.flag("is_test") : tracks || call.flag("training_mode")) {
    return normalize_by_own_statistics(call);
  }
  call.ignore("momentum");
  call.ignore("spatial");  // The shape of the parameters says the same.
  const Operand x = call.input(0);
  const Operand deviation = apply(Function::sqrt, per_channel(call.input(4), x) + read_epsilon(call));
  const Operand factor = per_channel(call.input(1), x) / deviation;
  const Operand product = (x - per_channel(call.input(3), x)) * factor;
  return product + per_channel(call.input(2), x);
}

Results image_scaler(Call& call) {
  const auto bias = call.get<Floats>("bias");
  const Operand x = call.input(0) * call.number("scale", 1);
  return x + per_channel(call.constant(Tensor::from_floats({std::ssize(bias)}, bias)), x);
}

Results instance_normalization(Call& call) {
  return scale_and_shift_channels(call, normalize_from(call.input(0), 2, read_epsilon(call)));
}

// The parameters are per group in opset 18, and per channel from 21.
Results group_normalization(Call& call) {
  const Operand x = in_stash_type(call);
  const std::int64_t groups = checked_size(call.integer("num_groups"), "num_groups");
  const Operand normal = normalize_from(x.reshape_axes(1, 2, {groups, x.extent(1) / groups}), 2, read_epsilon(call))
                             .cast(call.input(0).type());
  if (call.opset() < 21) return scale_and_shift_channels(call, normal).reshape(x.shape());
  return scale_and_shift_channels(call, normal.reshape(x.shape()));
}

Results layer_normalization(Call& call) {
  const Operand x = in_stash_type(call);
  const std::int64_t axis = call.integer("axis", -1);
  const Operand normal = normalize_from(x, axis, read_epsilon(call)).cast(call.input(0).type());
  const Operand y = biased(normal * call.input(1), call.optional_input(2));
  if (!call.wants(1) && !call.wants(2)) return y;
  const Operand mean = x.reduce(Reduction::mean, x.axes_from(axis));
  const Operand centred = x - mean;
  const Operand variance = (centred * centred).reduce(Reduction::mean, x.axes_from(axis));
  const Element stash = call.element("stash_type", Element::f32);
  const Operand inverse_deviation = 1 / apply(Function::sqrt, variance + read_epsilon(call));
  return {y, declared(mean.cast(carrier_of(stash)), stash), declared(inverse_deviation.cast(carrier_of(stash)), stash)};
}

Results rms_normalization(Call& call) {
  const Operand scale = call.input(1);
  const Operand normal = normalize_from(in_stash_type(call), call.integer("axis", -1), read_epsilon(call), false);
  return declared(normal.cast(scale.type()) * scale, element_of(scale));
}

Results lp_normalization(Call& call) {
  const Operand x = call.input(0);
  const Ints axes{call.integer("axis", -1)};
  const std::int64_t p = call.integer("p", 2);
  if (p != 1 && p != 2) invalid("p must be 1 or 2, not {}", p);
  const Operand norm = p == 1 ? apply(Function::abs, x).reduce(Reduction::sum, axes)
                              : apply(Function::sqrt, (x * x).reduce(Reduction::sum, axes));
  return x / select(equal(norm, 0), 1, norm);
}

Results mean_variance_normalization(Call& call) {
  const Operand x = call.input(0);
  Ints axes = call.integers("axes", {0, 2, 3});
  if (axes.empty()) axes = x.axes_from(0);
  const Operand centred = x - x.reduce(Reduction::mean, axes);
  const Operand deviation = apply(Function::sqrt, (centred * centred).reduce(Reduction::mean, axes));
  return centred / (deviation + call.number("epsilon", 1e-9F));
}

Results lrn(Call& call) {
  const Operand x = call.input(0);
  Ints size(x.shape().size(), 1);
  size[static_cast<std::size_t>(x.axis(1))] = call.integer("size");
  return local_response_norm(x, size, call.number("alpha", 1e-4F), call.number("beta", 0.75F), call.number("bias", 1));
}

constexpr Operator normalization_table[] = {
    {"BatchNormalization", 6, batch_normalization,
     "In training mode it uses the statistics of its input, which mixes the rows of a batch."},
    {"GroupNormalization", 18, group_normalization},
    {"ImageScaler", 1, image_scaler, withdrawn},
    {"InstanceNormalization", 1, instance_normalization},
    {"LRN", 1, lrn},
    {"LayerNormalization", 1, layer_normalization, "Before opset 17, as ONNX Runtime's optimizer writes it."},
    {"LpNormalization", 1, lp_normalization},
    {"MeanVarianceNormalization", 9, mean_variance_normalization},
    {"RMSNormalization", 23, rms_normalization},
    {"SimplifiedLayerNormalization", 1, rms_normalization, "ONNX Runtime's name for RMSNormalization."},
};

}  // namespace

Operand normalize_from(const Operand& x, std::int64_t axis, float epsilon, bool centered) {
  return normalize_over(x, x.axes_from(axis), epsilon, centered);
}

Family normalization_operators() { return normalization_table; }

}  // namespace jink::onnx
