#include <array>

#include "tests/same_bits/set/draft.hpp"

namespace jink::test {
namespace {

using namespace graph;

constexpr std::array activations = {Activation{},
                                    Activation{Function::clamp, 0, 6},
                                    Activation{Function::leaky_relu, 0.125F},
                                    Activation{Function::hard_swish},
                                    Activation{Function::tanh},
                                    Activation{Function::swish},
                                    Activation{Function::elu, 1}};

// A product's inputs, in the order that its epilogue names them.
Values factors(Draft& draft, Value x, Value weights, const Epilogue& epilogue, const Shape& residual,
               int channel_axis) {
  Values inputs = {x, weights};
  const std::int64_t channels = residual[static_cast<std::size_t>(channel_axis)];
  if (epilogue.scale) inputs.push_back(draft.weights({channels}, Type::f32, -8));
  if (epilogue.bias) inputs.push_back(draft.weights({channels}));
  if (epilogue.residual) inputs.push_back(draft.feed(residual));
  return inputs;
}

// Goes through the epilogues as `turn` counts up.
Epilogue some_epilogue(Type weights, std::size_t turn) {
  return {weights == Type::i8, turn % 4 != 3, turn % 3 == 2, activations[turn % activations.size()]};
}

Value dense(Draft& draft, Value x, std::int64_t width, Type type, const Epilogue& epilogue, int exponent = -2) {
  const Shape& shape = draft.shape(x);
  const Value weights = draft.weights({shape[1], width}, type, exponent);
  return draft.add(MatMul{.epilogue = epilogue}, factors(draft, x, weights, epilogue, {shape[0], width}, 1))[0];
}

template <Type type>
void dense_layers(Draft& draft) {
  std::size_t turn = 0;
  for (const Shape& shape : {Shape{1, 1}, Shape{1, 37}, Shape{3, 6}, Shape{13, 19}}) {
    const Value x = draft.feed(shape);
    for (const std::int64_t width : {1, 7, 16, 33, 75, 145}) {
      draft.keep(dense(draft, x, width, type, some_epilogue(type, turn++)));
    }
  }

  // With the smallest exponents, f32 products underflow and f16 weights are denormal.
  const Value x = draft.feed({1, 9});
  draft.keep(dense(draft, x, 21, type, some_epilogue(type, 0), type == Type::f16 ? -14 : -124));
}

void activation_products(Draft& draft) {
  const Value a = draft.feed({2, 5, 19});
  for (const bool transposed : {false, true}) {
    for (const std::int64_t width : {1, 18}) {
      const Value b = draft.feed(transposed ? Shape{2, width, 19} : Shape{2, 19, width});
      draft.keep(draft.matmul(a, b, transposed));
    }
  }
  draft.keep(draft.matmul(draft.weights({1, 7, 5}), a));
}

struct Convolution {
  Shape weights;
  std::int64_t groups, stride, dilation;
};

void convolve(Draft& draft, Value x, const Convolution& layer, Type type, std::size_t turn) {
  const std::size_t axes = layer.weights.size() - 2;
  Shape residual(axes + 2, 1);
  residual[1] = layer.weights[0];
  const Conv conv = {Ints(axes, layer.stride), Ints(axes, layer.dilation), layer.groups, some_epilogue(type, turn)};
  draft.keep(draft.add(conv, factors(draft, x, draft.weights(layer.weights, type), conv.epilogue, residual, 1)));
}

void convolutions(Draft& draft) {
  const Value image = draft.pad(draft.feed({1, 6, 7, 9}), {0, 0, 1, 1}, {0, 0, 1, 0});
  const Value sound = draft.feed({1, 3, 41});
  const Value volume = draft.feed({1, 2, 4, 4, 5});
  std::size_t turn = 0;
  for (const Type type : {Type::f32, Type::f16, Type::i8}) {
    convolve(draft, image, {{19, 6, 3, 3}, 1, 1, 1}, type, turn++);
    convolve(draft, image, {{35, 6, 1, 1}, 1, 2, 1}, type, turn++);
    convolve(draft, image, {{10, 3, 2, 3}, 2, 1, 2}, type, turn++);
    convolve(draft, sound, {{5, 3, 4}, 1, 3, 2}, type, turn++);
    convolve(draft, volume, {{3, 2, 2, 2, 2}, 1, 1, 1}, type, turn++);
  }
}

void depthwise(Draft& draft) {
  std::size_t turn = 0;
  for (const std::int64_t channels : {3, 16, 37}) {
    const Value image = draft.feed({1, channels, 7, 11});
    convolve(draft, image, {{channels, 1, 3, 3}, channels, 1, 1}, Type::f32, turn++);
    convolve(draft, image, {{channels, 1, 2, 5}, channels, 2, 1}, Type::f32, turn++);
    convolve(draft, image, {{channels, 1, 3, 1}, channels, 1, 2}, Type::f32, turn++);
  }
}

// Every third weight is zero, and of those the negative ones are gaps.
void gaps(Draft& draft) {
  const Value image = draft.feed({1, 2, 5, 6});
  std::vector<float> mask(18, 1);
  for (std::size_t tap = 0; tap < mask.size(); tap += 3) mask[tap] = 0;
  const Value weights = draft.apply(Function::multiply, draft.weights({19, 2, 3, 3}),
                                    draft.constant(Tensor::from_floats({2, 3, 3}, mask)));
  for (std::size_t turn = 0; turn < 4; ++turn) {
    const Conv conv{
        .strides = {1, 1}, .dilations = {1, 1}, .epilogue = some_epilogue(Type::f32, turn), .has_gaps = true};
    draft.keep(draft.add(conv, factors(draft, image, weights, conv.epilogue, {1, 19, 3, 4}, 1)));
  }
}

void winograd(Draft& draft) {
  const Value image = draft.feed({1, 16, 9, 7});
  for (std::size_t turn = 0; turn < 4; ++turn) {
    const Conv conv = {{1, 1}, {1, 1}, 1, some_epilogue(Type::f32, turn + 1), turn % 2 == 0 ? 2 : 4};
    draft.keep(draft.add(conv, factors(draft, image, draft.weights({16, 16, 3, 3}), conv.epilogue, {1, 16, 7, 5}, 1)));
  }
}

// Few outputs make dot products, and a single row skips the weights of its zeros.
void narrow_and_sparse_layers(Draft& draft) {
  const Value x = draft.feed({1, 203});
  std::size_t turn = 0;
  for (const std::int64_t width : {1, 2, 7})
    draft.keep(dense(draft, x, width, Type::f32, some_epilogue(Type::f32, turn++)));
  convolve(draft, draft.feed({1, 32, 9}), {{2, 32, 3}, 1, 1, 2}, Type::f32, turn++);
  const Value rectified = dense(draft, x, 150, Type::f32, {.bias = true, .activation = {Function::clamp, 0, 6}});
  draft.keep(dense(draft, rectified, 117, Type::f32, some_epilogue(Type::f32, turn)));
}

void integer_products(Draft& draft) {
  const auto multiply = [&](const IntegerProduct& op, Value x, const Shape& weights) {
    Values inputs = {x};
    inputs.push_back(draft.weights(weights, Type::i8));
    inputs.push_back(draft.cast(draft.weights({weights[0]}, Type::i8), Type::i32));
    inputs.push_back(draft.weights({weights[0]}, Type::f32, -8));
    inputs.push_back(draft.weights({weights[0]}, Type::f32, 2));
    draft.keep(draft.add(op, inputs)[0]);
  };
  const Value image = draft.feed({1, 3, 7, 9}, Type::u8);
  const Value row = draft.feed({1, 37}, Type::u8);
  for (const std::int64_t width : {5, 32, 47, 130}) {
    multiply({}, row, {width, 37});
    multiply({{2, 1}, {1, 1}, Type::u8, -100, 155, 100}, image, {width, 3, 3, 3});
    multiply({{1, 1}, {2, 2}, Type::i8, -20, 90, -7}, image, {width, 3, 2, 2});
  }
}

// Between them, the row counts and the widths reach every tile. Weights of any size may wrap the sums of shorts.
template <Type WeightType>
void scaled_products(Draft& draft) {
  using Span = ScaledProduct::Span;
  std::size_t turn = 0;
  const auto multiply = [&](ScaledProduct op, Value x, const Shape& weights) {
    op.levels = WeightType == Type::i16 ? 3000 : 0;
    op.activation = some_epilogue(Type::f32, turn).activation;
    Values inputs = {x};
    inputs.push_back(draft.cast(draft.weights(weights, Type::i8), WeightType));
    if (turn++ % 2 == 0) inputs.back() = draft.apply(Function::divide, inputs.back(), 2.0);  // Pairs of bytes.
    inputs.push_back(draft.weights({weights[0]}, Type::f32, -8));
    inputs.push_back(draft.weights({weights[0]}, Type::f32, 2));
    const Value y = draft.add(op, inputs)[0];
    draft.keep(y);
    op.residual = true;
    inputs.push_back(y);
    draft.keep(draft.add(op, inputs)[0]);
    return y;
  };
  const Value image = draft.feed({2, 3, 7, 9});
  for (const std::int64_t rows : {1, 2, 4, 15}) {
    const Value x = draft.feed({rows, 37});
    for (const std::int64_t width : {5, 32, 47, 130}) multiply({}, multiply({}, x, {width, 37}), {9, width});
    multiply({.span = Span::tensor}, x, {64, 37});
  }
  multiply({.strides = {2, 1}, .dilations = {1, 1}, .span = Span::image}, image, {20, 3, 3, 3});
  multiply({.strides = {1, 1}, .dilations = {2, 2}, .span = Span::position}, image, {33, 3, 2, 2});
}

void block_products(Draft& draft) {
  const auto nibbles = [&](const Shape& shape) {
    return draft.apply(Function::bit_and, draft.cast(draft.weights(shape, Type::i8), Type::u8), 15.0);
  };
  std::size_t turn = 0;
  for (const std::int64_t rows : {1, 2, 4, 11}) {
    const Value x = draft.feed({rows, 96});
    for (const std::int64_t width : {5, 32, 47, 130}) {
      const std::int64_t blocks = width == 47 ? 4 : 3;
      Values inputs = {x};
      inputs.push_back(nibbles({width, blocks, 96 / blocks}));
      inputs.push_back(draft.weights({width, blocks}, Type::f32, -4));
      inputs.push_back(nibbles({width, blocks}));
      inputs.push_back(draft.weights({width}, Type::f32, 2));
      const Activation activation = some_epilogue(Type::f32, turn++).activation;
      inputs.push_back(draft.add(BlockProduct{.activation = activation}, inputs)[0]);
      draft.keep(inputs.back());
      draft.keep(draft.add(BlockProduct{.rounds_inputs = true, .residual = true}, inputs)[0]);
    }
  }
}

// The first layer of a policy that sees, in floats and in each kind of whole number.
void sliding_windows(Draft& draft) {
  const Value image = draft.feed({1, 3, 20, 32});
  convolve(draft, image, {{13, 3, 8, 8}, 1, 4, 1}, Type::f32, 1);
  for (const Type type : {Type::i8, Type::i16}) {
    const ScaledProduct op{.strides = {4, 4},
                           .dilations = {1, 1},
                           .span = ScaledProduct::Span::image,
                           .levels = type == Type::i16 ? 3000 : 0};
    Values inputs = {image};
    inputs.push_back(draft.cast(draft.weights({16, 3, 8, 8}, Type::i8), type));
    inputs.push_back(draft.weights({16}, Type::f32, -8));
    inputs.push_back(draft.weights({16}, Type::f32, 2));
    draft.keep(draft.add(op, inputs));
  }
}

// Joined inputs, a chain of layers, and each form of a draw.
void discrete_policy(Draft& draft) {
  const Value seen = draft.feed({1, 21});
  const Value joined = draft.concat({seen, draft.feed({1, 3})}, 1);
  const Value hidden = dense(draft, joined, 70, Type::f32, {.bias = true, .activation = {Function::swish}});
  const Value logits = draft.reshape(dense(draft, hidden, 19, Type::f32, {.bias = true}), {19});
  const Value mask = draft.feed({19});
  draft.keep(logits);
  draft.keep(
      draft.add(Sample{.ordinal = 0, .normalizes = true, .gives_likeliest = true, .penalty = 2}, {logits, mask}));
  draft.keep(draft.add(Sample{.ordinal = 1}, {logits}));
}

void resampling(Draft& draft) {
  const Value image = draft.feed({1, 19, 3, 4});
  draft.keep(draft.add(Resample{3, 2, {0, 1, 1, 2, 3, 3}, {0.25F, 0.75F, 0.4F, 0.6F, 1, 0}}, {image})[0]);
  draft.keep(draft.add(Resample{2, 3, {0, 1, 2, 2, 1, 0}, {-0.1F, 0.7F, 0.4F, 0.3F, 0.3F, 0.4F}}, {image})[0]);
}

void recurrent(Draft& draft) {
  const Value state = draft.feed({1, 19});
  const Value sequence = draft.feed({4, 1, 19});
  draft.keep(draft.repeat(4, {state}, {sequence}, [&](const Values& carried, const Values& slices) {
    const Value sum = draft.apply(Function::add, carried[0], slices[0]);
    const Value next = dense(draft, sum, 19, Type::f32, {.bias = true, .activation = {Function::tanh}});
    return Values{next, draft.apply(Function::add, next, draft.random(Distribution::normal, {1, 19}))};
  }));
}

// The pool's tests use these two as well. The wide one's steps are worth splitting.
template <std::int64_t width>
void policy(Draft& draft) {
  const Epilogue hidden = {.bias = true, .activation = {Function::swish}};
  const Value first = dense(draft, draft.feed({1, 24}), width, Type::f32, hidden);
  const Value second = dense(draft, first, width, Type::f32, hidden, -5);
  const Value mean = dense(draft, second, 5, Type::f32, {.bias = true});
  draft.keep(draft.apply(Function::add, mean, draft.random(Distribution::normal, {1, 5})));
}

constexpr std::array product_table = {Recipe{"dense_f32", dense_layers<Type::f32>},
                                      Recipe{"dense_f16", dense_layers<Type::f16>},
                                      Recipe{"dense_i8", dense_layers<Type::i8>},
                                      Recipe{"activation_products", activation_products},
                                      Recipe{"convolutions", convolutions},
                                      Recipe{"depthwise", depthwise},
                                      Recipe{"gaps", gaps},
                                      Recipe{"winograd", winograd},
                                      Recipe{"narrow_and_sparse_layers", narrow_and_sparse_layers},
                                      Recipe{"integer_products", integer_products},
                                      Recipe{"int8_products", scaled_products<Type::i8>},
                                      Recipe{"int16_products", scaled_products<Type::i16>},
                                      Recipe{"block_products", block_products},
                                      Recipe{"sliding_windows", sliding_windows},
                                      Recipe{"discrete_policy", discrete_policy},
                                      Recipe{"resampling", resampling},
                                      Recipe{"recurrent", recurrent},
                                      Recipe{"small_policy", policy<32>},
                                      Recipe{"wide_policy", policy<640>}};

}  // namespace

std::span<const Recipe> product_recipes() { return product_table; }

}  // namespace jink::test
