#include <doctest/doctest.h>

#include "tests/loaders/onnx/text_model.hpp"

namespace jink::test {
namespace {

const Tensor pair = floats({2}, {-1, 2});
const Tensor yes = Tensor::scalar(Type::boolean, 1);

TEST_CASE("If on a constant imports one branch only") {
  const std::string nodes = R"(y = If<then_branch = a () => (float r) { r = Relu(x) },
                                      else_branch = b () => (float r) { r = Mystery(x) }>(c))";
  check_model({13, nodes, {{"x", pair}}, {{"c", yes}}}, {2}, {0, 2});
  check_mentions(error_of({13, nodes, {{"x", pair}}, {{"c", Tensor::scalar(Type::boolean, 0)}}}),
                 {"Mystery at node 'r'"});
}

TEST_CASE("If on data takes one branch") {
  const std::string nodes = R"(y = If<then_branch = a () => (float r) { r = Relu(x) },
                                      else_branch = b () => (float r) { r = Neg(x) }>(c)
                               s = ReduceSum(x) c = Greater(s, zero))";
  const Tensors zero{{"zero", floats({}, {0})}};
  check_model({13, nodes, {{"x", pair}}, zero}, {2}, {0, 2});
  check_model({13, nodes, {{"x", floats({2}, {-3, 2})}}, zero}, {2}, {3, -2});
}

TEST_CASE("Scan honours its axes and directions") {
  const auto scan = [](const char* attributes) {
    return TextModel{
        11,
        fmt::format(R"(last, y = Scan<num_scan_inputs = 1, {}, body = b (float s, float e) => (float n, float o)
                                    {{ n = Add(s, e) o = Identity(n) }}>(start, x))",
                    attributes),
        {{"x", floats({2, 2}, {1, 2, 10, 20})}},
        {{"start", floats({2}, {0, 0})}}};
  };
  check_model(scan("scan_input_axes = [0]"), {2, 2}, {1, 2, 11, 22});
  check_model(scan("scan_input_axes = [-1]"), {2, 2}, {1, 10, 3, 30});
  check_model(scan("scan_input_directions = [1]"), {2, 2}, {10, 20, 11, 22});
  check_model(scan("scan_output_directions = [1]"), {2, 2}, {11, 22, 1, 2});
  check_model(scan("scan_output_axes = [1]"), {2, 2}, {1, 11, 2, 22});
}

TEST_CASE("a long Loop repeats its steps") {
  for (const std::int64_t trips : {0, 3, 1000}) {
    const TextModel model{13,
                          R"(y, all = Loop<body = b (int64 i, bool c, float s) => (bool d, float n, float o) {
                               d = Identity(c) f = Cast<to = 1>(i) n = Add(s, f) o = Identity(s) }>(trips, yes, x))",
                          {{"x", pair}},
                          {{"trips", integer(trips)}, {"yes", yes}}};
    const auto sum = static_cast<double>(trips * (trips - 1)) / 2;
    check_model(model, {2}, {sum - 1, sum + 2});
    CHECK(import(model).nodes.size() < 12);
  }
}

TEST_CASE("a Loop's trip count may follow from a counter") {
  check_model({13,
               R"(count, y = Loop<body = b (int64 i, bool c, int64 k) => (bool d, int64 m, float o) {
                    m = Add(k, two) d = Less(m, limit) f = Cast<to = 1>(k) o = Mul(x, f) }>(_, yes, zero))",
               {{"x", floats({}, {1})}},
               {{"zero", integer(0)}, {"two", integer(2)}, {"limit", integer(19)}, {"yes", yes}}},
              {10}, {0, 2, 4, 6, 8, 10, 12, 14, 16, 18});
}

TEST_CASE("a constant that a Loop only hands on may still decide a shape") {
  check_model({13,
               R"(y, kept = Loop<body = b (int64 i, bool c, float s, int64 shape) => (bool d, float n, int64 same) {
                    d = Identity(c) same = Identity(shape) r = Reshape(x, shape) n = Add(s, r) }>(trips, yes, x, two))",
               {{"x", pair}},
               {{"trips", integer(20)}, {"two", ints({2})}, {"yes", yes}}},
              {2}, {-21, 42});
}

TEST_CASE("a Loop may stop early on data only if it has a bound") {
  const auto doubling = [](const char* bound) {
    return TextModel{13,
                     fmt::format(R"(y = Loop<body = b (int64 i, bool c, float s) => (bool d, float n) {{
                                      n = Add(s, s) d = Less(n, limit) }}>({}, yes, x))",
                                 bound),
                     {{"x", floats({}, {3})}},
                     {{"trips", integer(20)}, {"limit", floats({}, {100})}, {"yes", yes}}};
  };
  check_model(doubling("trips"), {}, {192});
  check_mentions(error_of(doubling("_")), {"node 'y' (Loop)", "--bound"});
}

}  // namespace
}  // namespace jink::test
