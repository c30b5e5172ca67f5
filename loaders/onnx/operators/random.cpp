// Random draws. A node's own `seed` gives way to the run's, so that the host decides what repeats.
#include "engine/cook/compose/layers.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

using graph::Distribution;

Operand noise(Call& call, Distribution distribution, const Shape& shape) {
  call.ignore("seed");
  return call.operand(call.builder().random(distribution, shape));
}

template <Distribution distribution>
Operand draw(Call& call, const Shape& shape, Element fallback) {
  constexpr bool normal = distribution == Distribution::normal;
  const float offset = call.number(normal ? "mean" : "low", 0);
  const float factor = normal ? call.number("scale", 1) : call.number("high", 1) - offset;
  const Operand spread = scaled(noise(call, distribution, shape), factor);
  return converted(offset == 0 ? spread : spread + offset, call.element("dtype", fallback));
}

template <Distribution distribution>
Results random(Call& call) {
  return draw<distribution>(call, call.get<Ints>("shape"), Element::f32);
}

template <Distribution distribution>
Results random_like(Call& call) {
  return draw<distribution>(call, call.input(0).shape(), element_of(call.input(0)));
}

Results bernoulli(Call& call) {
  const Operand chance = call.input(0);
  const Operand uniform = noise(call, Distribution::uniform, chance.shape()).cast(chance.type());
  return converted(less(uniform, chance), call.element("dtype", element_of(chance)));
}

Results multinomial(Call& call) {
  call.ignore("seed");
  const std::int64_t samples = checked_size(call.integer("sample_size", 1), "sample_size");
  const Operand classes = graph::multinomial(with_rank(call.input(0), 2, "the input"), samples);
  return converted(classes, call.element("dtype", Element::i32));
}

constexpr std::string_view seeded = "The run's seed takes the place of `seed`.";

constexpr Operator random_table[] = {
    {"Bernoulli", 15, bernoulli, seeded},
    {"Multinomial", 7, multinomial, seeded},
    {"RandomNormal", 1, random<Distribution::normal>, seeded},
    {"RandomNormalLike", 1, random_like<Distribution::normal>, seeded},
    {"RandomUniform", 1, random<Distribution::uniform>, seeded},
    {"RandomUniformLike", 1, random_like<Distribution::uniform>, seeded},
};

}  // namespace

Family random_operators() { return random_table; }

}  // namespace jink::onnx
