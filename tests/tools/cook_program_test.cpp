#include <doctest/doctest.h>

#include "engine/text/path.hpp"
#include "tests/tools/workspace.hpp"
#include "tools/program/mended_command.hpp"

namespace jink::test {
namespace {

using tools::Arrays;

TEST_CASE("cook writes beside the model, and says what it made") {
  const Workspace folder;
  folder.write_model("my modèle.ONNX", dense_graph);
  const std::string report = folder.succeed(R"(cook "my modèle.ONNX" --batch "3, 1")");
  for (const char* part : {"[N, 2]", "[N, 3]", "2 nodes in, 1 step out", "weights", "arena", "plans for 1, 3 rows"})
    CHECK_HOLDS(report, part);
  CHECK(folder.succeed(R"(cook -q --batch 1,3 "my modèle.ONNX" -o new/again.jink --depfile again.d)").empty());
  CHECK(folder.read("new/again.jink") == folder.read("my modèle.jink"));
  CHECK_HOLDS(folder.read("again.d"), "new/again.jink: ");
  CHECK_HOLDS(folder.read("again.d"), R"(my\ modèle.ONNX)");
}

TEST_CASE("a failed cook leaves the old output, and none replaces its source") {
  const Workspace folder;
  folder.write_model("m.onnx", dense_graph);
  folder.write("empty.onnx", "");
  folder.write("old.jink", "old");
  CHECK_HOLDS(folder.refuse("cook empty.onnx -o old.jink"), "empty");
  CHECK_HOLDS(folder.refuse("cook missing.onnx -o old.jink"), "missing.onnx");
  CHECK_HOLDS(folder.refuse("cook m.onnx -o old.jink --limit nodes=1"), "raise it with --limit nodes=");
  CHECK_HOLDS(folder.refuse("cook m.onnx -o old.jink --limit work=1"), "raise it with --limit work=");
  CHECK_HOLDS(folder.refuse("cook m.onnx -o old.jink --shape z=N,2"), "'z'");
  CHECK_HOLDS(folder.refuse("cook m.onnx -o old.jink --shape x=1.5,2"), "between commas");
  CHECK_HOLDS(folder.refuse("cook m.onnx -o old.jink --dim t=8..2"), "smaller size first");
  CHECK_HOLDS(folder.refuse("cook m.onnx -o old.jink --stream t"), "NAME=1..128");
  CHECK_HOLDS(folder.refuse("cook m.onnx -o old.jink --shape x"), "INPUT=N,576");
  CHECK_HOLDS(folder.refuse("cook m.onnx -o old.jink --batch 0"), "--batch");
  CHECK_HOLDS(folder.refuse("cook m.onnx -o old.jink --weights f8"), "f32, f16, int8");
  CHECK(folder.read("old.jink") == "old");
  const std::string source = folder.read("m.onnx");
  CHECK_HOLDS(folder.refuse("cook m.onnx -o ./m.onnx"), "would replace");
  CHECK(folder.read("m.onnx") == source);
}

TEST_CASE("one bad model in a folder does not stop the rest") {
  const Workspace folder;
  folder.write("in/a.onnx", "not a model");
  folder.write_model("in/b.onnx", dense_graph);
  folder.write_model("in/deep/b.Onnx", dense_graph);
  folder.write("in/._b.onnx", "resource fork");
  folder.write("in/notes.txt", "");
  const std::string errors = folder.refuse("cook in -o out");
  CHECK_HOLDS(errors, "[3/3]");
  CHECK_HOLDS(errors, "1 of 3 models failed: 'in/a.onnx'");
  CHECK(folder.read("out/b.jink") == folder.read("out/deep/b.jink"));
  CHECK(!folder.has("out/a.jink"));
  CHECK_HOLDS(folder.refuse("cook in/b.onnx in/deep/b.Onnx -o flat"), "would both be cooked to");
  CHECK_HOLDS(folder.refuse("cook in -o one.jink"), "give a folder");
}

#ifndef _WIN32
TEST_CASE("a folder's linked folders are cooked, but not one that leads back up") {
  const Workspace folder;
  folder.write_model("elsewhere/a.onnx", dense_graph);
  folder.write_model("in/b.onnx", dense_graph);
  fs::create_directory_symlink("../elsewhere", folder.path("in/linked"));
  fs::create_directory_symlink("..", folder.path("in/up"));
  folder.succeed("cook in -o out");
  CHECK(folder.has("out/linked/a.jink"));
  CHECK(!folder.has("out/up"));
}
#endif

TEST_CASE("shapes, frozen inputs, state and inner outputs reach the cooked file") {
  const Workspace folder;
  folder.write_model("m.onnx", R"(
    g (float[a, b] x, float[c, d] memory, float gain) => (float[a, b] y) {
      next = Add(x, memory)
      y = Mul(next, gain)
    })");
  CHECK_HOLDS(folder.refuse("cook m.onnx"), "cook m.onnx --dim b=");
  const std::string report = folder.succeed(
      "cook --shape x=N,2 --shape memory=n,2 --freeze gain=-3 --output y --output next --state next=memory m.onnx");
  CHECK_HOLDS(report, "state, from next");
  folder.succeed(
      "cook --shape x=-1x2 --shape memory=Nx2 --freeze gain=-3 --output y --output next --state next=memory m.onnx -o "
      "same.jink");
  CHECK(folder.read("same.jink") == folder.read("m.jink"));
  folder.write_arrays("in.npz", {make_array("x", {1, 2}, {1, 2})});
  CHECK_HOLDS(folder.call("jink run m.jink --input in.npz --save out.npz").err, "starts at zero");
  CHECK(folder.read_arrays("out.npz") == Arrays{make_array("y", {1, 2}, {-3, -6}), make_array("next", {1, 2}, {1, 2})});
}

TEST_CASE("a refusal that flags can mend ends with the whole command line") {
  const Workspace folder;
  folder.write_model("my m.onnx", "g (float[N, time] x) => (float[N, time] y) { y = Relu(x) }");
  const std::string errors = folder.refuse(R"(cook "my m.onnx" -q)");
  const std::size_t last_line = errors.rfind("    cook ");
  REQUIRE(last_line != std::string::npos);
  CHECK_HOLDS(errors.substr(last_line), " -q --dim time=");
  CHECK(errors.substr(errors.find(" -q ", last_line)).find("SIZE") == std::string::npos);

  const tools::Remedy remedies[] = {{"--dim", "t", "8"}, {"--bound", "", "9"}};
  CHECK(tools::mended_command({"cook", "--dim", "t=1..8", "--dim", "tt=2", "--bound=1", "--", "-m"}, remedies) ==
        "cook --dim tt=2 --dim t=8 --bound 9 -- -m");
#ifndef _WIN32
  CHECK(tools::mended_command({"cook", "it's $x"}, {}) == R"(cook 'it'\''s $x')");
#endif
}

TEST_CASE("smaller weights report their error, and fail past the limit") {
  const Workspace folder;
  std::string weights = "0.001";
  for (int i = 1; i < 64 * 64; ++i) weights += ", " + std::to_string((i * 37 % 1001 - 500) / 997.0);
  folder.write_model(
      "m.onnx", "g (float[N, 64] x) => (float[N, 64] y) <float[64, 64] w = {" + weights + "}> { y = MatMul(x, w) }");
  CHECK_HOLDS(folder.refuse("cook m.onnx --weights int8 --max-error 1e-4"), "past --max-error");
  CHECK(!folder.has("m.jink"));
  CHECK_HOLDS(folder.succeed("cook m.onnx --weights int8 --max-error 0.05"), "Against f32 weights, on 64 random rows");
  folder.write_arrays("zero.npz", {make_array("x", {1, 64}, std::vector<double>(64))});
  CHECK_HOLDS(folder.succeed("cook m.onnx --weights f16 --max-error 0 --input zero.npz"), "1 given row");
}

TEST_CASE("an NNEF export runs as its source does") {
  const Workspace folder;
  folder.write_model("m.onnx", dense_graph);
  folder.succeed("jink run m.onnx --rows 3 --save-inputs in.npz --save out.npz");
  folder.succeed("cook m.onnx --to nnef --batch 3");
  folder.succeed("cook m.onnx --to nnef --batch 3 -o packed.nnef.tgz");
  CHECK(folder.has("m.nnef/graph.nnef"));
  for (const std::string name : {"m.nnef", "packed.nnef.tgz"})
    CHECK_HOLDS(folder.succeed("jink run " + name + " --input in.npz --expect out.npz"), "ok");
  folder.succeed("cook m.nnef/graph.nnef");
  CHECK(folder.has("m.jink"));
  CHECK_HOLDS(folder.refuse("cook m.onnx --to nnef --batch 1,2"), "one --batch");
}

TEST_CASE("names can be stripped") {
  const Workspace folder;
  folder.write_model("m.onnx", dense_graph);
  folder.succeed("cook m.onnx");
  CHECK_HOLDS(folder.read("m.jink"), "makes ");
  folder.succeed("cook m.onnx --strip-names");
  CHECK(folder.read("m.jink").find("makes ") == std::string::npos);
}

}  // namespace
}  // namespace jink::test
