// Cooks files that host.c runs, into the given folder. See "Changing the format" in docs/format.md before use.
#include <cstdio>
#include <string>
#include <utility>

#include "engine/cook/compose/operand.hpp"
#include "jink/cook.h"
#include "tests/support/sources.hpp"

namespace jink::test {
namespace {

using namespace graph;

Operand made_up(Builder& builder, const Shape& shape) {
  return tabulate(builder, Type::f32, shape,
                  [](std::int64_t i) { return static_cast<double>(i * 7919 % 1009 - 504) / 1999; });
}

// A look-up, a size as data, and a branch.
cook::Bytes cook_tokens() {
  const Build build = [](Builder& b, const Values& inputs) {
    const Operand ids(b, b.checked_indices(inputs[0], 8));
    const Operand x = made_up(b, {8, 16}).gather(ids, 0) / as_operand(b, ids.extent(1), Type::f32);
    const Operand is_low = less(x.reduce(Reduction::sum, {0, 1, 2}), 0);
    const Values y =
        b.branch(is_low, [&] { return Values{matmul(x, made_up(b, {16, 16}))}; }, [&] { return Values{x.softmax(2)}; });
    return std::vector<Port>{{"y", y[0]}};
  };
  return cook_function({{"ids", {1, -1}, Type::i64}}, build, {.dims = {{"ids.1", {1, 9}}}});
}

cook::Bytes cook_stream() {
  const Build build = [](Builder& b, const Values& inputs) {
    const Value padded = b.pad(inputs[0], {0, 0, 6}, {0, 0, 0});
    return std::vector<Port>{{"y", b.conv(padded, made_up(b, {3, 2, 3}), std::nullopt, {.dilations = {3}})}};
  };
  return cook_function({{"x", {1, 2, -1}}}, build, {.stream = {{"x.2", {1, 8}}}});
}

cook::Bytes cook_cache() {
  const Build build = [](Builder& b, const Values& inputs) {
    const Operand x(b, inputs[0]);
    const Operand keys = concat({x.sibling(inputs[1]), x * 0.5}, 2), values = concat({x.sibling(inputs[2]), -x}, 2);
    const Operand y = matmul(matmul(x, keys, true).softmax(3), values);
    return std::vector<Port>{{"y", y}, {"present.keys", keys}, {"present.values", values}};
  };
  const std::vector<cook::Size> past{1, 2, "past", 16};
  cook::Options options{.shapes = {{"past.keys", past}, {"past.values", past}},
                        .dims = {{"x.2", {1, 4}}, {"past", {0, 12}}}};
  options.states = {{"present.*", "past.*"}};
  const Shape shape{1, 2, -1, 16};
  return cook_function({{"x", shape}, {"past.keys", shape}, {"past.values", shape}}, build, options);
}

cook::Bytes cook_layers(cook::Weights weights, cook::Precision precision) {
  const Build build = [](Builder& b, const Values& inputs) {
    const Operand hidden = apply(Function::tanh, matmul({b, inputs[0]}, made_up(b, {64, 32})));
    return std::vector<Port>{{"y", matmul(hidden, made_up(b, {32, 20}))}};
  };
  cook::Options options;
  options.weights = weights;
  options.precision = precision;
  return cook_function({{"x", {-1, 64}}}, build, options);
}

}  // namespace
}  // namespace jink::test

int main(int argc, char** argv) {
  using namespace jink::test;
  using jink::cook::Precision;
  using jink::cook::Weights;
  if (argc != 2) {
    std::fputs("usage: make_compatibility_files_0_2 FOLDER\n", stderr);
    return 2;
  }
  const std::pair<const char*, jink::cook::Bytes> files[] = {
      {"tokens", cook_tokens()},
      {"stream", cook_stream()},
      {"cache", cook_cache()},
      {"int16", cook_layers(Weights::f32, Precision::int16)},
      {"int8", cook_layers(Weights::f32, Precision::int8)},
      {"int4", cook_layers(Weights::int4, Precision::f32)},
      {"int4_int8", cook_layers(Weights::int4, Precision::int8)}};
  for (const auto& [name, file] : files) {
    jink_error error;
    const std::string path = std::string(argv[1]) + "/" + name + ".jink";
    if (jink_replace_file(path.c_str(), file.data.data(), file.data.size(), &error) != JINK_OK) {
      std::fprintf(stderr, "%s\n", error.message);
      return 1;
    }
  }
}
