#include <algorithm>
#include <cfenv>

#include "engine/cook/import/import.hpp"
#include "jink/jink.hpp"
#include "tests/engine/cook/stream/session.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/sources.hpp"

namespace jink::test {
namespace {

using namespace graph;
using cook::batch_extent;

// Negates each input into the output of the same position.
Build negations(const std::vector<std::string>& names) {
  return [names](Builder& b, const Values& inputs) {
    std::vector<Port> outputs;
    b.set_name("negation");
    for (std::size_t i = 0; i < names.size(); ++i) outputs.push_back({names[i], b.apply(Function::negate, inputs[i])});
    return outputs;
  };
}

Model load(const cook::Bytes& file) {
  Model model = Model::load(file.data.data(), file.data.size(), {.copy = true});
  REQUIRE(model);
  return model;
}

TEST_CASE("shapes bind open dimensions, and mistakes say what was expected") {
  const auto cook_with = [](const cook::Options& options) {
    return load(cook_function({{"state", {2, -1, 4}}}, negations({"y"}), options));
  };
  CHECK(cook_with({.shapes = {{"state", {2, batch_extent, 4}}}}).output(0).batch_axis == 1);
  CHECK(cook_with({.shapes = {{"state", {2, 3, 4}}}}).output(0).row_elements == 24);
  check_refused(Fault::bad_option, "--dim state.1=1..128", [&] { cook_with({}); });
  check_refused(Fault::bad_option, "declares [2, ?, 4]", [&] { cook_with({.shapes = {{"state", {3, 1, 4}}}}); });
  check_refused(Fault::bad_option, "one N", [&] { cook_with({.shapes = {{"state", {-1, -1, 4}}}}); });
  check_refused(Fault::bad_option, "no input 'stat'; it has 'state'", [&] { cook_with({.shapes = {{"stat", {1}}}}); });
  check_refused(Fault::bad_option, "--batch", [&] { cook_with({.plan_rows = {0}}); });
}

TEST_CASE("one message asks for all that is missing, and its flags work") {
  const Build build = [](Builder& b, const Values& inputs) {
    const Value total = b.reduce(Reduction::sum, inputs[0], Ints{0, 1}, false);
    return std::vector<Port>{{"y", b.iota(b.new_length(total, "the count"))}};
  };
  const auto cook_with = [&](const cook::Options& options) { return cook_function({{"x", {-1, -1}}}, build, options); };
  check_refused(Fault::unsupported, "--bound 1024 --dim x.0=1 --dim x.1=1..128", [&] { cook_with({}); });
  CHECK(load(cook_with({.dims = {{"x.0", {1, 1}}, {"x.1", {1, 128}}}, .bound = 1024})).info().length_count == 2);
  check_refused(Fault::bad_option, "no open dimension 'T'; it has 'x.0', 'x.1'",
                [&] { cook_with({.dims = {{"T", {1, 1}}}}); });
}

TEST_CASE("a dimension that the graph fixes needs no flag") {
  const Build build = [](Builder& b, const Values& inputs) {
    return std::vector<Port>{{"y", b.apply(Function::add, b.concat({inputs[0], inputs[0]}, 1), inputs[1])}};
  };
  const Model model = load(cook_function({{"x", {-1, -1}}, {"mask", {-1, -1}}}, build, {.dims = {{"x.1", {1, 5}}}}));
  CHECK(model.info().length_count == 1);
  CHECK(model.input(1).row_elements == 10);
}

TEST_CASE("the batch is found by its name on any axis") {
  const cook::Options options{.shapes = {{"x", {"time", "batch", 3}}}, .dims = {{"time", {1, 9}}}};
  CHECK(load(cook_function({{"x", {-1, -1, 3}}}, negations({"y"}), options)).output(0).batch_axis == 1);
}

TEST_CASE("a frozen input takes text or a tensor") {
  const auto frozen = [](Shape shape, Type type, cook::Given value) {
    FunctionSource source({{"k", std::move(shape), type}},
                          [](Builder&, const Values& inputs) { return std::vector<Port>{{"y", inputs[0]}}; });
    const Graph graph = cook::import_row(source, {.frozen = {{"k", std::move(value)}}}).graph;
    CHECK(graph.inputs.empty());
    return *graph[graph.outputs[0].value].constant;
  };
  CHECK(frozen({}, Type::i64, "9007199254740993").to_ints() == Ints{9007199254740993});
  CHECK(frozen({-1}, Type::i32, "[3, -4]").to_ints() == Ints{3, -4});
  CHECK(frozen({-1, 2}, Type::f32, "0.5") == Tensor::from_floats({1, 2}, {0.5F, 0.5F}));
  CHECK(frozen({2}, Type::boolean, "true,false").to_ints() == Ints{1, 0});
  CHECK(frozen({-1}, Type::u8, Tensor::from_floats({2}, {1, 255})).to_ints() == Ints{1, 255});
  check_refused(Fault::bad_option, "cannot hold", [&] { frozen({}, Type::u8, "256"); });
  check_refused(Fault::bad_option, "cannot hold", [&] { frozen({}, Type::i64, "1.5"); });
  check_refused(Fault::bad_option, "'1x' is not a number", [&] { frozen({}, Type::f32, "1x"); });
  check_refused(Fault::bad_option, "takes 3 values", [&] { frozen({3}, Type::f32, "1,2"); });
}

TEST_CASE("an input that decides a shape is frozen to its example") {
  const std::vector<InputSpec> inputs{{"x", {6}}, {"shape", {2}, Type::i64}};
  const Build reshape = [](Builder& b, const Values& in) {
    return std::vector<Port>{{"y", b.reshape(in[0], b.require_constant(in[1], "the shape").to_ints())}};
  };
  check_refused(Fault::unsupported, "--freeze shape=", [&] { cook_function(inputs, reshape); });
  const Model model =
      load(cook_function(inputs, reshape, {.examples = {{"shape", Tensor::from_ints({2}, Ints{3, 2})}}}));
  CHECK(model.info().input_count == 1);
  CHECK(model.output(0).shape[0] == 3);
}

TEST_CASE("state and noise come from flags and from conventions") {
  const std::vector<InputSpec> inputs{{"recurrent_in", {-1, 1, 4}}, {"state_ins", {-1}},    {"cell.1", {-1, 2}},
                                      {"memory", {-1, 3}},          {"epsilon:0", {-1, 2}}, {"z", {-1, 5}}};
  const auto cook_with = [&](const cook::Options& options) {
    return load(cook_function(inputs, negations({"recurrent_out", "state_outs", "cell", "next"}), options));
  };
  const Model model = cook_with({.states = {{"next", "memory"}}, .noise = {"z"}});
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    CHECK(model.input(i).state_partner == (i < 4 ? i : JINK_NONE));
    CHECK(model.input(i).noise == (i >= 4));
  }
  const Model plain = cook_with({.conventions = false});
  CHECK(plain.input(0).state_partner == JINK_NONE);
  CHECK(!plain.input(4).noise);
  check_refused(Fault::bad_option, "'z' is f32 [1, 5]", [&] { cook_with({.states = {{"next", "z"}}}); });
  check_refused(Fault::bad_option, "role already",
                [&] { cook_with({.states = {{"next", "memory"}}, .noise = {"memory"}}); });
}

TEST_CASE("cooking gives the same bytes again, in any rounding mode") {
  const Build build = [](Builder& b, const Values& in) {
    const Value weights = b.apply(Function::divide, b.constant(Tensor::from_floats({3, 2}, {1, 2, 4, 5, 7, 8})), 3.0);
    return std::vector<Port>{{"y", b.apply(Function::tanh, b.apply(Function::divide, b.matmul(in[0], weights), 7.0))}};
  };
  const cook::Bytes first = cook_function({{"x", {-1, 3}}}, build);
  std::fesetround(FE_DOWNWARD);
  const cook::Bytes second = cook_function({{"x", {-1, 3}}}, build);
  std::fesetround(FE_TONEAREST);
  CHECK(std::ranges::equal(first.data, second.data));
}

TEST_CASE("Winograd's larger weights give way to an option, and to narrower weights") {
  constexpr double taps = 64 * 64 * 9;
  const auto bytes_per_tap = [](const cook::Options& options) {
    const Build convolution = [](Builder& b, const Values& in) {
      const Value weights = b.constant(random_floats({64, 64, 3, 3}, 1));
      return std::vector<Port>{{"y", b.conv(in[0], weights, {}, {})}};
    };
    return static_cast<double>(cook_function({{"x", {1, 64, 8, 9}}}, convolution, options).data.size()) / taps;
  };
  CHECK(bytes_per_tap({}) > 7);
  CHECK(bytes_per_tap({.winograd = false}) < 4.4);
  CHECK(bytes_per_tap({.weights = cook::Weights::f16}) < 2.2);
  CHECK(bytes_per_tap({.weights = cook::Weights::int8}) < 1.1);
}

TEST_CASE("names can be stripped, and the arena is limited") {
  const auto names_node = [](const cook::Options& options) {
    const cook::Bytes file = cook_function({{"x", {4}}}, negations({"y"}), options);
    return std::string_view(reinterpret_cast<const char*>(file.data.data()), file.data.size()).find("negation") !=
           std::string_view::npos;
  };
  CHECK(names_node({}));
  CHECK(!names_node({.strip_names = true}));

  const Build wide = [](Builder& b, const Values& in) {
    return std::vector<Port>{{"y", b.reduce(Reduction::sum, b.softmax(in[0], 0), Ints{0})}};
  };
  check_refused(Fault::limit, "limit of 1000",
                [&] { cook_function({{"x", {1000}}}, wide, {.limits = {.arena_bytes = 1000}}); });
}

TEST_CASE("a length that only a frozen input has needs one size") {
  const Build build = [](Builder& b, const Values& inputs) {
    return std::vector<Port>{{"y", b.concat({inputs[0], inputs[1]}, 1)}};
  };
  check_refused(Fault::bad_option, "--dim T=SIZE", [&] {
    cook_function(
        {{"x", {1, 2}}, {"mask", {1, -1}}}, build,
        {.shapes = {{"mask", {1, "T"}}}, .dims = {{"T", {1, 8}}}, .frozen = {{"mask", Tensor::scalar(Type::f32, 1)}}});
  });
}

}  // namespace
}  // namespace jink::test
