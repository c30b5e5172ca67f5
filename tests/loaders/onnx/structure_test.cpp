// What exporters write around the operators, and what the loader says about files that it cannot take.
#include <doctest/doctest.h>

#include <cstring>

#include "loaders/onnx/onnx.hpp"
#include "tests/loaders/onnx/text_model.hpp"

namespace jink::test {
namespace {

const Tensor two_floats = floats({2}, {-1, 2});

TEST_CASE("nodes may come in any order, but not in a cycle") {
  check_model({13, "y = Add(b, a) b = Neg(a) a = Relu(x)", {{"x", two_floats}}}, {2}, {0, 0});
  check_mentions(error_of({13, "y = Add(x, a) a = Relu(y)", {{"x", two_floats}}}), {"cycle"});
  check_mentions(error_of({13, "y = Add(x, lost)", {{"x", two_floats}}}), {"node 'y' (Add)", "'lost'"});
  check_mentions(error_of({13, "y = Relu(x) y = Neg(x)", {{"x", two_floats}}}), {"'y' a second time"});
}

TEST_CASE("outputs may be inputs, constants, repeated or never produced") {
  const graph::Graph graph = import({9,
                                     "y = Relu(x)",
                                     {{"unused", two_floats}, {"w", two_floats}, {"x", two_floats}},
                                     {{"w", two_floats}},
                                     {"y", "x", "ghost", "w", "y"}});
  REQUIRE(graph.outputs.size() == 3);
  CHECK(graph.outputs[1].value == graph.inputs.at(1).value);
  CHECK(graph[graph.outputs[2].value].constant == two_floats);
  CHECK(graph.inputs.size() == 2);  // An initializer that is listed as an input is not one.
}

TEST_CASE("unsupported operators are listed together, unless no output needs them") {
  const std::string nodes = "a = Mystery(x) b = MaxRoiPool(a) c = vendor.Thing(b) d = Mystery(c) y = Relu(x)";
  check_mentions(
      error_of({13, nodes, {{"x", two_floats}}, {}, {"d"}}),
      {"Mystery at nodes 'a', 'd'", "MaxRoiPool at node 'b'", "depends on the data", "vendor.Thing at node 'c'"});
  check_model({13, nodes, {{"x", two_floats}}}, {2}, {0, 2});
  check_mentions(error_of({99, "y = Relu(x)", {{"x", two_floats}}}), {"opset 99"});
}

TEST_CASE("no attribute or input is ignored") {
  check_mentions(error_of({13, "y = Relu<flavour = 1>(x)", {{"x", two_floats}}}), {"node 'y'", "attribute 'flavour'"});
  check_mentions(error_of({13, "y = Relu(x, x)", {{"x", two_floats}}}), {"input 1"});
  check_mentions(error_of({13, "y = Elu<alpha = \"one\">(x)", {{"x", two_floats}}}), {"'alpha' has the wrong type"});
  check_mentions(error_of({20, "y = Gelu<approximate = \"fast\">(x)", {{"x", two_floats}}}), {"approximate 'fast'"});
}

TEST_CASE("an input that decides a shape is named with the way out") {
  check_mentions(error_of({13, "y = Reshape(x, s)", {{"s", ints({2, 1})}, {"x", two_floats}}}),
                 {"node 'y'", "--freeze"});
}

TEST_CASE("external data comes through the resolver, aligned or not") {
  for (const int offset : {0, 3, 8}) {
    std::string file(16, '\0');
    std::memcpy(&file[static_cast<std::size_t>(offset)], two_floats.bytes().data(), 8);
    const TextModel model{.opset = 13,
                          .nodes = "y = Mul(x, w)",
                          .inputs = {{"x", two_floats}},
                          .weights = {{"w", two_floats}},
                          .external = {{"w", offset}}};
    check_close(run(model, [&](const std::string&) { return bytes_of(file); }).at(0), {2}, {1, 4});
    check_mentions(error_of(model), {"'weights.bin' was not found"});
    check_mentions(error_of(model, [](const std::string&) { return bytes_of("short"); }), {"tensor 'w'", "truncated"});
  }
}

TEST_CASE("every truncation of a file is an error") {
  const cook::Bytes whole = serialize({13, "y = Add(x, w)", {{"x", two_floats}}, {{"w", two_floats}}});
  CHECK(onnx::recognize(whole.data));
  // The last three opset imports are unused, so a file without them is whole.
  const std::size_t needed = whole.data.size() - std::string_view("com.microsoft ai.onnx.ml local").size() - 16;
  for (std::size_t size = 0; size < needed; ++size) {
    CHECK_THROWS_AS(onnx::open({whole.owner, whole.data.first(size)}, {}, {}), graph::Error);
  }
}

TEST_CASE("f16 is computed in f32, and is f16 again at the outputs") {
  const Tensor x = Tensor::from_doubles({2}, Numbers{2048, 3}, Type::f16);
  const Tensor one = Tensor::scalar(Type::f16, 1);
  const std::vector<Tensor> results =
      run({15,
           "a = Add(x, one) y = Sub(a, x) wide = Cast<to = 1>(a) narrow = CastLike(wide, x)",
           {{"x", x}},
           {{"one", one}},
           {"y", "wide", "narrow"}});
  CHECK(results.at(0) == Tensor::from_doubles({2}, Numbers{1, 1}, Type::f16));
  CHECK(results.at(1) == floats({2}, {2049, 4}));
  CHECK(results.at(2) == Tensor::from_doubles({2}, Numbers{2048, 4}, Type::f16));
}

TEST_CASE("local functions take their caller's attributes, and cannot recurse for ever") {
  const std::string header = R"(<domain: "local", opset_import: ["": 13, "local": 1]>)";
  const std::string functions = header + "Leak <slope> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }" +
                                header +
                                "Twice <s> (a) => (c) { b = local.Leak<slope: float = @s>(a) c = local.Leak(b) }" +
                                header + "Again (a) => (b) { b = local.Again(a) }";
  check_model({13, "y = local.Twice<s = 0.5>(x)", {{"x", two_floats}}, {}, {"y"}, functions}, {2}, {-0.005, 2});
  check_mentions(error_of({13, "y = local.Again(x)", {{"x", two_floats}}, {}, {"y"}, functions}), {"nest deeper"});
}

TEST_CASE("a model batches whether its batch is open or written in as 1") {
  const Tensor w = floats({4, 1}, {1, 1, 1, 1});
  for (const bool open : {false, true}) {
    for (const Ints& shape : {Ints{1, 4}, Ints{-1, 4}, Ints{0, -1}}) {
      TextModel model{
          13, "r = Reshape(x, s) y = Gemm(r, w)", {{"x", counting({1, 2, 2})}}, {{"s", ints(shape)}, {"w", w}}};
      model.open_batch = open;
      model.inputs["x"] = open ? counting({3, 2, 2}) : counting({1, 2, 2});
      check_close(run_cooked(model, open ? 3 : 1, open ? 3 : 1), open ? Numbers{6, 22, 38} : Numbers{6});
    }
  }
}

TEST_CASE("rows that affect each other are refused by node") {
  for (const char* mixing : {"ReduceMean<axes = [0]>(x)", "ReduceMax(x)", "Softmax<axis = 0>(x)", "CumSum(x, zero)",
                             "Gather(x, zero)", "LpNormalization<axis = 0>(x)"}) {
    TextModel model{
        13, fmt::format("mixed = {} y = Sub(x, mixed)", mixing), {{"x", counting({1, 3})}}, {{"zero", integer(0)}}};
    model.open_batch = true;
    check_mentions(error_of(model), {"'mixed'", "--dim batch_of_x=1"});
  }
}

}  // namespace
}  // namespace jink::test
