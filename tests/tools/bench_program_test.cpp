// What inspect, cpu, bench and tune print. No check here depends on how long anything takes.
#include <doctest/doctest.h>

#include <algorithm>

#include "tests/tools/workspace.hpp"
#include "tools/text/json.hpp"

namespace jink::test {
namespace {

using tools::Json;

TEST_CASE("inspect lists the signature and every plan") {
  const Workspace folder;
  folder.write_model("m.onnx", dense_graph);
  folder.succeed("cook m.onnx");
  CHECK_HOLDS(folder.succeed("jink inspect m.jink"), "Plan for 8 rows");
  const Json model = Json::parse(folder.succeed("jink inspect m.jink --json"));
  CHECK(model["inputs"][0]["name"] == "x");
  CHECK(model["inputs"][0]["batch_axis"] == 0);
  CHECK(model["outputs"][0]["shape"] == Json{1, 3});
  CHECK(model["plans"].size() == 5);
  CHECK(model["plans"][3]["steps"][0]["primitive"] == "matmul");
  CHECK(model["fingerprint"] == Json::parse(folder.succeed("jink inspect m.onnx --json"))["fingerprint"]);
  for (const std::string name : {"m.onnx", "m.jink"})
    CHECK_HOLDS(folder.succeed("jink inspect --dot " + name), "digraph");
}

TEST_CASE("cpu names its choice") {
  const Workspace folder;
  const Json cpu = Json::parse(folder.succeed("jink cpu --json"));
  CHECK(std::count(cpu["isas"].begin(), cpu["isas"].end(), cpu["isa"]) == 1);
  CHECK_HOLDS(folder.succeed("jink cpu"), cpu["isa_reason"].get<std::string>());
}

TEST_CASE("bench gives a record for each scenario") {
  const Workspace folder;
  folder.write_model("m.onnx", dense_graph);
  const Json records = Json::parse(
      folder.succeed("jink bench m.onnx --rows 1,20 --gap 0,0.5 --threads 1,2 --wait block --runs 5 --json"));
  REQUIRE(records.size() == 8);
  CHECK(records[7]["rows"] == 20);
  CHECK(records[7]["gap_ms"] == 0.5);
  CHECK(records[7]["wait"] == "block");
  for (const Json& record : records) {
    CHECK(record["model"] == "m.onnx");
    CHECK(record["runs"] == 5);
    CHECK(record["load_us"] > 0);
    CHECK(record["cpu_share"] >= 0);
    CHECK(record["p50_us"] <= record["p90_us"]);
    CHECK(record["p99_us"] <= record["max_us"]);
  }
  CHECK_HOLDS(folder.succeed("jink bench m.onnx --evict --runs 1 --profile"), "GFLOP/s");
  for (const std::string flags : {"--rows 0", "--gap -1", "--gap 5ms", "--wait never", "--threads 0"}) {
    CHECK_HOLDS(folder.refuse("jink bench m.onnx " + flags), flags.substr(0, flags.find(' ')));
  }
}

TEST_CASE("a baseline fails the run only on a regression") {
  const Workspace folder;
  folder.write_model("m.onnx", dense_graph);
  const std::string line = "jink bench m.onnx --rows 1000 --runs 3 ";
  Json records = Json::parse(folder.succeed(line + "--json"));
  records[0]["p50_us"] = 1e12;
  folder.write("slow.json", records.dump());
  records[0]["p50_us"] = 1e-6;
  folder.write("fast.json", records.dump());
  folder.succeed(line + "--baseline slow.json");
  CHECK_HOLDS(folder.refuse(line + "--baseline fast.json"), "REGRESSION");
  CHECK_HOLDS(folder.refuse("jink bench m.onnx --runs 1 --baseline slow.json"), "none of these");
}

TEST_CASE("names stay text in everything that is written") {
  const Workspace folder;
  const std::string name = "<script>\"\x1b[2J";
  folder.write_model("=a&b,c.onnx", dense_graph, {{"y", name}, {"product", name + "2"}});
  const std::string model = R"( "=a&b,c.onnx" )";
  for (const char* command : {"cook", "jink inspect", "jink inspect --json", "jink inspect --dot", "jink run --hashes",
                              "jink bench --runs 1 --profile"}) {
    const std::string text = folder.succeed(command + model);
    CHECK_HOLDS(text, "[2J");
    CHECK_MESSAGE(text.find('\x1b') == text.npos, command);
  }
  CHECK(Json::parse(folder.succeed("jink inspect --json" + model))["outputs"][0]["name"] == name);
  CHECK_HOLDS(folder.succeed("jink bench --rows 1,2 --runs 1 --csv --report r.html --trace t.json" + model),
              R"("'=a&b,c.onnx",2,)");
  CHECK_HOLDS(folder.read("r.html"), "=a&amp;b,c.onnx");
  CHECK_HOLDS(folder.read("r.html"), "&lt;script&gt;");
  CHECK(folder.read("r.html").find("<script") == std::string::npos);
  CHECK_HOLDS(Json::parse(folder.read("t.json"))["traceEvents"][1]["name"].get<std::string>(), name);
}

TEST_CASE("tune prints settings") {
  const Workspace folder;
  folder.write_model("m.onnx", dense_graph);
  CHECK_HOLDS(folder.succeed("jink tune m.onnx --fps 2000 --time 0"), "\nUse ");
  CHECK(Json::parse(folder.succeed("jink tune m.onnx --fps 2000 --time 0 --json"))[0]["gap_ms"] == 0.5);
}

TEST_CASE("help and version succeed, and a missing command does not") {
  const Workspace folder;
  CHECK_HOLDS(folder.succeed("jink bench --help"), "--jitter");
  CHECK_HOLDS(folder.succeed("cook --version"), "cook ");
  CHECK_HOLDS(folder.refuse("jink"), "inspect");
  CHECK_HOLDS(folder.refuse("jink run"), "MODEL");
  CHECK_HOLDS(folder.refuse("jink runn m.jink"), "runn");
}

}  // namespace
}  // namespace jink::test
