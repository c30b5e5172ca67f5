// --precision and --max-error, as a user meets them.
#include <doctest/doctest.h>

#include <random>

#include "tests/tools/workspace.hpp"

namespace jink::test {
namespace {

std::vector<double> uniform_numbers(std::size_t count, unsigned seed, double size = 1) {
  std::mt19937 random(seed);
  std::vector<double> numbers(count);
  for (double& number : numbers) number = (static_cast<double>(random() % 2001) / 1000 - 1) * size;
  return numbers;
}

// An initializer in ONNX's text syntax.
std::string square_weights(const std::string& name, unsigned seed, std::size_t width = 64) {
  std::string text = "float[" + std::to_string(width) + ", " + std::to_string(width) + "] " + name + " = {";
  for (const double number : uniform_numbers(width * width, seed, 0.2)) text += std::to_string(number) + ',';
  text.back() = '}';
  return text;
}

std::size_t count_of(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != text.npos; ++at) ++count;
  return count;
}

TEST_CASE("auto spends its budget where an error matters least, and keeps it on other inputs") {
  const Workspace folder;
  folder.write_model("m.onnx", "g (float[N, 9, 128] x) => (float[N, 9, 128] y) <" + square_weights("a", 1, 128) + ", " +
                                   square_weights("b", 2, 128) + R"(, float little = {0.001}> {
    main = MatMul(x, a) bent = Tanh(x) side = MatMul(bent, b) flat = Tanh(side) small = Mul(flat, little)
    y = Add(main, small) })");
  folder.write_arrays("seen.npz", {make_array("x", {4, 9, 128}, uniform_numbers(4 * 9 * 128, 3))});
  const std::string command = "cook m.onnx --precision auto --input seen.npz --max-error ";
  const Exit mixed = folder.call(command + "0.005");
  CHECK_HOLDS(mixed.err, "choosing precisions");
  CHECK_HOLDS(mixed.out, "Against f32, on 4 given rows");
  CHECK_MESSAGE((count_of(mixed.out, "int16 ") == 1 && count_of(mixed.out, "int8 ") == 1), mixed.out);
  folder.succeed("jink run m.onnx --rows 200 --save-inputs other.npz --save exact.npz");
  folder.succeed("jink run m.jink --input other.npz --expect exact.npz --tolerance 0.005");

  const std::string first = folder.read("m.jink");
  folder.succeed(command + "0.005");
  CHECK(folder.read("m.jink") == first);
  CHECK(count_of(folder.succeed(command + "0.5"), "int8 ") == 2);
  CHECK(count_of(folder.succeed(command + "1e-12"), " int") == 0);
  CHECK_HOLDS(folder.refuse("cook m.onnx --precision int8 --max-error 0.001"), "past --max-error");
  CHECK_HOLDS(folder.refuse("cook m.onnx --precision auto"), "--max-error 0.01");
  CHECK_HOLDS(folder.refuse("cook m.onnx --precision int16 --weights int4"), "16-bit weights");
  folder.write_arrays("wrong.npz", {make_array("x", {4, 128}, uniform_numbers(4 * 128, 3))});
  CHECK_HOLDS(folder.refuse("cook m.onnx --precision int8 --input wrong.npz"), "'x' has the shape [4, 128]");
}

TEST_CASE("streams and caches are measured with their state") {
  const Workspace folder;
  folder.write_model("stream.onnx", "g (float[N, time, 64] x) => (float[N, time, 64] y) <" + square_weights("a", 1) +
                                        ", int64 axis = {1}> { m = MatMul(x, a) y = CumSum(m, axis) }");
  CHECK_HOLDS(folder.succeed("cook stream.onnx --stream time=4 --precision int16 --max-error 0.01"), "for 32 steps");
  folder.succeed("jink run stream.jink");

  folder.write_model(
      "cache.onnx",
      "g (float[N, new, 64] x, float[N, old, 64] past) => (int64[N, new] best, float[N, all, 64] present) <" +
          square_weights("a", 1) + R"(> {
    keys = MatMul(x, a) present = Concat<axis = 1>(past, keys) turned = Transpose<perm = [0, 2, 1]>(present)
    scores = MatMul(x, turned) mixed = MatMul(scores, present) best = ArgMax<axis = 2, keepdims = 0>(mixed) })");
  CHECK_HOLDS(folder.succeed("cook cache.onnx --dim new=1..4 --dim old=0..20 --state present=past --weights int8"),
              "the scores behind 'best'");
  folder.succeed("jink run cache.jink");
  folder.succeed("jink bench cache.jink --length old=7 --runs 30");
}

TEST_CASE("a choice is judged by its scores, and state over many steps") {
  const Workspace folder;
  folder.write_model("m.onnx", "g (float[N, 64] x, float[N, 64] sum) => (int64[N] action, float[N, 64] next) <" +
                                   square_weights("a", 1) + ", " + square_weights("b", 2) + R"(> {
    step = MatMul(x, a) next = Add(sum, step) scores = MatMul(next, b) action = ArgMax<axis = 1, keepdims = 0>(scores) })");
  const std::string report = folder.succeed("cook m.onnx --state next=sum --precision int8 --max-error 0.1");
  CHECK_HOLDS(report, "the scores behind 'action'");
  CHECK_HOLDS(report, "state carried for 32 steps");
  CHECK(count_of(folder.succeed("jink inspect m.jink"), "action scores") == 0);
}

TEST_CASE("random token ids are not measured on") {
  const Workspace folder;
  folder.write_model("m.onnx", "g (int64[N, 3] ids) => (float[N, 3, 64] y) <" + square_weights("table", 1) + ", " +
                                   square_weights("w", 2) +
                                   "> { x = Gather(table, ids) t = Tanh(x) y = MatMul(t, w) }");
  CHECK_HOLDS(folder.refuse("cook m.onnx --weights int8 --max-error 0.1"), "'ids' holds whole numbers");
  const Exit unmeasured = folder.call("cook m.onnx --weights int4");
  CHECK(unmeasured.status == 0);
  CHECK_HOLDS(unmeasured.err, "--input");
  folder.write_arrays("ids.npz", {make_array("ids", {1, 3}, {5, 63, 0}, {tools::Kind::signed_integer, 8})});
  CHECK_HOLDS(folder.succeed("cook m.onnx --weights int8 --max-error 0.1 --input ids.npz"), "on 1 given row");
}

}  // namespace
}  // namespace jink::test
