#include <doctest/doctest.h>

#include "tests/tools/workspace.hpp"

namespace jink::test {
namespace {

using namespace tools;

constexpr ElementType whole{Kind::signed_integer, 8};

constexpr const char* pair_graph = R"(
  g (float[N, time] a, float[N, time] b) => (float[N, both] y) { y = Concat <axis = 1> (a, b) })";

TEST_CASE("a run takes its lengths from the arrays, and saves outputs at their real size") {
  const Workspace folder;
  folder.write_model("m.onnx", pair_graph);
  folder.succeed("cook m.onnx --dim time=0..4");
  const auto run = [&](const Shape& a, const Shape& b, const std::vector<double>& values) {
    const auto first = [&](const Shape& shape) {
      return std::vector(values.begin(), values.begin() + shape[0] * shape[1]);
    };
    folder.write_arrays("in.npz", {make_array("a", a, first(a)), make_array("b", b, first(b))});
    return folder.call("jink run m.jink --input in.npz --save out.npz");
  };
  CHECK(run({2, 1}, {2, 1}, {1, 2}).status == 0);
  CHECK(folder.read_arrays("out.npz") == Arrays{make_array("y", {2, 2}, {1, 1, 2, 2})});
  CHECK(run({2, 0}, {2, 0}, {}).status == 0);
  CHECK(folder.read_arrays("out.npz") == Arrays{make_array("y", {2, 0}, {})});
  CHECK_HOLDS(run({1, 5}, {1, 5}, {1, 2, 3, 4, 5}).err, "the length 'time' is 5, and the model is cooked for 0 to 4");
  CHECK_HOLDS(run({1, 2}, {1, 3}, {1, 2, 3}).err, "input 'b' is 3, and must be time = 2");
}

TEST_CASE("inspect names the lengths, and bench sweeps one") {
  const Workspace folder;
  folder.write_model("m.onnx", pair_graph);
  folder.succeed("cook m.onnx --dim time=1..4");
  CHECK_HOLDS(folder.succeed("jink inspect m.jink"), "[N, 2 * time]");
  CHECK_HOLDS(folder.succeed("jink inspect m.jink --json"), R"("name": "time")");
  CHECK_HOLDS(folder.succeed("jink run m.jink --length time=3"), "[1, 6]");
  const std::string table = folder.succeed("jink bench m.jink --length time=1,4 --runs 2");
  CHECK_HOLDS(table, "1 row, time=1, hot");
  CHECK_HOLDS(table, "1 row, time=4, hot");
  CHECK_HOLDS(folder.refuse("jink bench m.jink --length tokens=1"), "no length 'tokens'; it takes 'time'");
}

TEST_CASE("rows whose outputs differ in shape are saved one by one") {
  const Workspace folder;
  folder.write_model("m.onnx", "g (float[3] x) => (int64[1, count] where) { where = NonZero(x) }");
  folder.write_arrays("in.npz", {make_array("x", {2, 3}, {0, 5, 0, 5, 0, 5})});
  folder.succeed("cook m.onnx");
  folder.succeed("jink run m.jink --input in.npz --save out.npz");
  CHECK(folder.read_arrays("out.npz") ==
        Arrays{make_array("where[0]", {1, 1}, {1}, whole), make_array("where[1]", {1, 2}, {0, 2}, whole)});
}

TEST_CASE("several inputs run in turn, with state carried") {
  const Workspace folder;
  folder.write_model("m.onnx", "g (float[N, 1] x, float[N, 1] sum) => (float[N, 1] next) { next = Add(x, sum) }");
  folder.succeed("cook m.onnx --state next=sum");
  folder.write_arrays("first.npz", {make_array("x", {2, 1}, {1, 2}), make_array("sum", {2, 1}, {100, 200})});
  folder.write_arrays("more.npz", {make_array("x", {2, 1}, {10, 20})});
  folder.write_arrays("one.npz", {make_array("x", {1, 1}, {10})});
  folder.succeed("jink run m.jink --input first.npz --input more.npz --input more.npz --save out.npz");
  CHECK(folder.read_arrays("out.npz") == Arrays{make_array("next", {2, 1}, {121, 242})});
  CHECK_HOLDS(folder.refuse("jink run m.jink --input first.npz --input one.npz"), "one.npz");
}

}  // namespace
}  // namespace jink::test
