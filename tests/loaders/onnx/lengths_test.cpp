// Sizes that the run or the data decide.
#include <doctest/doctest.h>

#include "engine/cook/optimize/optimize.hpp"
#include "engine/cook/schedule/program.hpp"
#include "loaders/onnx/onnx.hpp"
#include "tests/loaders/onnx/text_model.hpp"

namespace jink::test {
namespace {

// The model, optimized, with each extent of -1 in `shapes` as one length T from `least` to 12.
graph::Graph with_length(const TextModel& model, const std::map<std::string, Ints>& shapes, std::int64_t least = 1) {
  graph::Builder builder({}, {}, {.bound = 50});
  const graph::Extent length(builder.declare_length({.name = "T", .least = least, .most = 12}));
  graph::Values inputs;
  for (const auto& [name, tensor] : model.inputs) {
    Shape shape = shapes.contains(name) ? Shape(shapes.at(name)) : tensor.shape();
    std::ranges::replace(shape, graph::Extent(-1), length);
    inputs.push_back(builder.input(name, tensor.type(), shape));
  }
  graph::Graph graph = builder.finish(onnx::open(serialize(model), {}, {})->import(builder, inputs, {}));
  return optimize::lower(optimize::simplify(std::move(graph), {}), {});
}

// One graph gives, at each length of x, what the model gives when it is imported for that size.
void check_every_length(const std::string& nodes, const Ints& shape, const Tensors& weights = {},
                        std::int64_t least = 1) {
  INFO(nodes);
  const auto at = [&](std::int64_t length) {
    Ints fixed = shape;
    std::ranges::replace(fixed, -1, length);
    return TextModel{18, nodes, {{"x", noise(fixed, 1)}}, weights};
  };
  const graph::Graph graph = with_length(at(12), {{"x", shape}}, least);
  for (const std::int64_t length : {least, least + 1, std::int64_t{7}, std::int64_t{12}}) {
    INFO("length " << length);
    const TextModel model = at(length);
    const Tensor want = run(model)[0];
    check_close(graph::evaluate(graph, {&model.inputs.at("x"), 1})[0], want.shape(), want.to_doubles());
  }
}

// The outputs of the optimized model, which has no length but those that the data decide.
std::vector<Tensor> run_bounded(const TextModel& model) {
  graph::Builder builder({}, {}, {.bound = 50});
  graph::Values inputs;
  std::vector<Tensor> tensors;
  for (const auto& [name, tensor] : model.inputs)
    inputs.push_back(builder.input(name, tensors.emplace_back(tensor).type(), tensor.shape()));
  graph::Graph graph = builder.finish(onnx::open(serialize(model), {}, {})->import(builder, inputs, {}));
  return graph::evaluate(optimize::lower(optimize::simplify(std::move(graph), {}), {}), tensors);
}

std::string failure_of(const TextModel& model) {
  try {
    run_bounded(model);
    return "no error";
  } catch (const graph::Error& error) {
    return error.what();
  }
}

TEST_CASE("windows, resizes and recurrent layers follow a length") {
  const Tensors weights{{"w", noise({3, 2, 3}, 2)},        {"up", noise({2, 3, 3}, 3)},
                        {"twice", floats({3}, {1, 1, 2})}, {"odd", floats({3}, {1, 1, 1.5})},
                        {"gates", noise({1, 6, 2}, 4)},    {"pads", ints({0, 0, 2, 0, 0, 1})}};
  for (const char* nodes :
       {R"(y = Conv<strides = [2], auto_pad = "SAME_UPPER">(x, w))", "y = ConvTranspose<strides = [2]>(x, up)",
        "y = MaxPool<kernel_shape = [3], strides = [2], pads = [1, 1], ceil_mode = 1>(x)",
        "y = AveragePool<kernel_shape = [3], pads = [1, 1]>(x)", R"(y = Resize<mode = "linear">(x, _, twice))",
        R"(y = Resize<mode = "nearest">(x, _, odd))", R"(y = Pad<mode = "edge">(x, pads))",
        "t = Transpose<perm = [2, 0, 1]>(x) y = GRU<hidden_size = 2>(t, gates, gates)"}) {
    check_every_length(nodes, {1, 2, -1}, weights);
  }
}

TEST_CASE("sizes are computed with, and meet the data") {
  const Tensors numbers{
      {"zero", integer(0)}, {"one", integer(1)}, {"last", ints({-3})}, {"end", ints({INT64_MAX})}, {"all", ints({-1})}};
  for (const char* nodes :
       {"y = Slice(x, last, end)", "y = Gather(x, all)",
        "t = Transpose(x) s = MatMul(x, t) p = Softmax(s) y = MatMul(p, x)",
        "t = Transpose(x) s = MatMul(x, t) u = Trilu(s) y = Reshape(u, all)",
        "n = Size(x) f = Cast<to = 1>(n) y = Div(x, f)",
        "s = Shape(x) n = Gather(s, zero) r = Range(zero, n, one) m = Mul(r, n) y = Cast<to = 1>(m)"}) {
    check_every_length(nodes, {-1, 3}, numbers);
  }
}

TEST_CASE("a length may be 0") {
  for (const char* nodes : {"y = ReduceSum(x, first)", "y = ReduceMax(x, first)", "t = Transpose(x) y = MatMul(t, x)",
                            "y = Pad(x, pads)", "e = Exp(x) y = Concat<axis = 0>(e, line)"}) {
    check_every_length(nodes, {-1, 3}, {{"first", ints({0})}, {"pads", ints({1, 1, 0, 2})}, {"line", noise({1, 3}, 2)}},
                       0);
  }
}

TEST_CASE("the data decide how many things are picked") {
  const Tensors grid{{"x", floats({2, 3}, {0, 5, 0, 2, 0, 5})}};
  check_close(run_bounded({18, "y = NonZero(x)", grid})[0], {2, 3}, {0, 1, 1, 1, 0, 2});
  check_close(run_bounded({18, "y = NonZero(x)", {{"x", floats({2}, {0, 0})}}})[0], {1, 0}, {});
  check_close(
      run_bounded({18, "c = Cast<to = 9>(x) f = Reshape(c, all) y = Compress(x, f)", grid, {{"all", ints({-1})}}})[0],
      {3}, {5, 2, 5});
  const std::vector<Tensor> unique =
      run_bounded({18, "y, first, place, copies = Unique(x)", grid, {}, {"y", "first", "place", "copies"}});
  check_close(unique[0], {3}, {0, 2, 5});
  check_close(unique[1], {3}, {0, 3, 1});
  check_close(unique[2], {6}, {0, 2, 0, 1, 0, 2});
  check_close(unique[3], {3}, {3, 1, 2});
  check_close(
      run_bounded({18, "y = Slice(x, from, to)", {{"x", counting({6})}, {"from", ints({-2})}, {"to", ints({9})}}})[0],
      {2}, {4, 5});
}

TEST_CASE("overlapping boxes give way to the best") {
  const Tensors inputs{{"boxes", floats({1, 4, 4}, {0, 0, 1, 1, 0, 0.1, 1, 1.1, 5, 5, 4, 4, 9, 9, 10, 10})},
                       {"scores", floats({1, 1, 4}, {0.8, 0.9, 0.8, 0.1})}};
  const Tensors settings{{"most", ints({10})}, {"overlap", floats({1}, {0.5})}, {"least", floats({1}, {0.2})}};
  check_close(run_bounded({18, "y = NonMaxSuppression(boxes, scores, most, overlap, least)", inputs, settings})[0],
              {2, 3}, {0, 0, 1, 0, 0, 2});
}

TEST_CASE("a length past its bound, and an index past its table, fail the run by name") {
  const Tensors numbers{{"zero", integer(0)}, {"one", integer(1)}, {"table", counting({4})}};
  check_close(run_bounded({18, "y = Range(zero, n, one)", {{"n", integer(3)}}, numbers})[0], {3}, {0, 1, 2});
  check_mentions(failure_of({18, "y = Range(zero, n, one)", {{"n", integer(51)}}, numbers}),
                 {"the count in y", "51", "50"});
  check_close(run_bounded({18, "y = Gather(table, ids)", {{"ids", ints({3, -4})}}, numbers})[0], {2}, {3, 0});
  for (const char* nodes : {"y = Gather(table, ids)", "y = GatherElements(table, ids)", "y = GatherND(table, ids)",
                            "u = Cast<to = 1>(ids) y = ScatterElements(table, ids, u)"}) {
    check_mentions(failure_of({18, nodes, {{"ids", ints({4})}}, numbers}), {"input 'ids'"});
  }
}

TEST_CASE("only the branch that is taken counts") {
  const auto model = [](bool condition, std::int64_t index) {
    return TextModel{
        18,
        R"(y = If<then_branch = a () => (float r) { r = Gather(x, ids) }, else_branch = b () => (float r) { r = Neg(x) }>(c))",
        {{"c", Tensor::scalar(Type::boolean, condition)}, {"ids", ints({index})}, {"x", counting({3})}}};
  };
  check_close(run_bounded(model(true, 2))[0], {1}, {2});
  check_close(run_bounded(model(false, 7))[0], {3}, {0, -1, -2});
  check_mentions(failure_of(model(true, 7)), {"input 'ids'"});
}

TEST_CASE("a branch that does not fit the shapes is an error only if it is taken") {
  const auto model = [](bool condition) {
    return TextModel{
        18,
        R"(y = If<then_branch = a () => (float r) { r = Add(x, two) }, else_branch = b () => (float r) { r = Neg(x) }>(c))",
        {{"c", Tensor::scalar(Type::boolean, condition)}, {"x", counting({3})}},
        {{"two", counting({2})}}};
  };
  check_close(run_bounded(model(false))[0], {3}, {0, -1, -2});
  check_mentions(failure_of(model(true)), {"does not fit these shapes"});
}

TEST_CASE("the data end a loop, or give its count") {
  const auto doubling = [](const char* trips, double start) {
    return TextModel{
        18,
        fmt::format(
            R"(go = Less(x, limit) y, all = Loop<body = b (int64 i, bool c, float s) => (bool d, float n, float e) {{
                                      n = Add(s, s) d = Less(n, limit) e = Neg(n) }}>({}, go, x))",
            trips),
        {{"trips", integer(2)}, {"x", floats({}, {start})}},
        {{"limit", floats({}, {20})}},
        {"y", "all"}};
  };
  check_close(run_bounded(doubling("_", 3))[1], {3}, {-6, -12, -24});
  check_close(run_bounded(doubling("trips", 3))[0], {}, {12});
  check_close(run_bounded(doubling("_", 30))[0], {}, {30});
  check_close(run_bounded(doubling("_", 30))[1], {0}, {});
  check_mentions(failure_of(doubling("_", 0)), {"50"});
}

TEST_CASE("a size may be rounded up in floats, and frames may be added up to a length") {
  const Tensors numbers{
      {"three", floats({}, {3})}, {"one", floats({}, {1})}, {"zero", integer(0)}, {"step", integer(1)}};
  const std::string count =
      "n = Size(x) f = Cast<to = 1>(n) q = Div(f, three) p = Add(q, one) c = Ceil(p) i = Cast<to = 7>(c) "
      "y = Range(zero, i, step)";
  check_every_length(count, {-1}, numbers);
  CHECK(with_length({18, count, {{"x", noise({12}, 1)}}, numbers}, {{"x", {-1}}}).lengths.size() == 1);
  check_every_length("s = Shape<start = 1>(x) d = Mul(s, turn) image = Add(d, pair) y = Col2Im(x, image, window)",
                     {1, 2, -1}, {{"turn", ints({0, 1})}, {"pair", ints({1, 1})}, {"window", ints({1, 2})}});
}

TEST_CASE("channels may be a length, and a size's bounds may be loose") {
  check_every_length("t = Concat<axis = 1>(x, x, x, x) y = DepthToSpace<blocksize = 2>(t)", {1, -1, 2, 2});
  check_every_length(R"(s = Slice(x, four, eight, last) c = MaxPool<kernel_shape = [2], strides = [2]>(s)
                        y = Resize<mode = "nearest">(c, _, same))",
                     {1, 2, -1},
                     {{"four", ints({4})}, {"eight", ints({8})}, {"last", ints({2})}, {"same", floats({3}, {1, 2, 1})}},
                     6);
}

}  // namespace
}  // namespace jink::test
