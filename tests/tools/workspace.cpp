#include "tests/tools/workspace.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <onnx/defs/parser.h>

#include <cstdlib>
#include <random>

#include "engine/text/path.hpp"
#include "tools/arrays/npy.hpp"
#include "tools/program/files.hpp"

namespace jink::test {

using namespace tools;

Workspace::Workspace()
    : folder_(to_utf8(fs::temp_directory_path() / fmt::format("jink test {:08x}", std::random_device()()))) {
  fs::create_directory(to_path(folder_));
}

Workspace::~Workspace() {
  std::error_code ignored;
  fs::remove_all(to_path(folder_), ignored);
}

Exit Workspace::call(const std::string& line) const {
  const std::string program = line.starts_with("cook") ? JINK_COOK_PROGRAM : JINK_PROGRAM;
  const std::string command = fmt::format(R"("{}"{} >out.txt 2>err.txt)", program, line.substr(4));
#ifdef _WIN32
  const int status = std::system(fmt::format(R"(cd /d "{}" && {})", folder_, command).c_str());
#else
  // NOLINTNEXTLINE(bugprone-command-processor): the shell is what a user calls the programs through.
  const int ending = std::system(fmt::format(R"(cd "{}" && {})", folder_, command).c_str());
  const int status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
#endif
  return {status, read("out.txt"), read("err.txt")};
}

std::string Workspace::succeed(const std::string& line) const {
  const Exit exit = call(line);
  REQUIRE_MESSAGE(exit.status == 0, line, "\n", exit.out, exit.err);
  return exit.out;
}

std::string Workspace::refuse(const std::string& line) const {
  const Exit exit = call(line);
  CHECK_MESSAGE((exit.status == 1 || exit.status == 2), line, " ended with ", exit.status, "\n", exit.out, exit.err);
  for (const char* finding : {"Sanitizer", "runtime error:"}) {  // A sanitizer ends a program with 1 as well.
    CHECK_MESSAGE(exit.err.find(finding) == std::string::npos, line, "\n", exit.err);
  }
  return exit.err;
}

void Workspace::write_model(const std::string& name, const std::string& graph,
                            const std::map<std::string, std::string>& renamed) const {
  onnx::ModelProto model;
  const std::string text = R"(<ir_version: 8, opset_import: ["" : 13]>)" + graph;
  const auto status = onnx::OnnxParser::Parse(model, text.c_str());
  REQUIRE_MESSAGE(status.IsOK(), status.ErrorMessage());
  const auto rename = [&](std::string& tensor) {
    if (renamed.contains(tensor)) tensor = renamed.at(tensor);
  };
  for (auto& input : *model.mutable_graph()->mutable_input()) rename(*input.mutable_name());
  for (auto& output : *model.mutable_graph()->mutable_output()) rename(*output.mutable_name());
  for (auto& node : *model.mutable_graph()->mutable_node()) {
    for (std::string& input : *node.mutable_input()) rename(input);
    for (std::string& output : *node.mutable_output()) rename(output);
    node.set_name("makes " + node.output(0));
  }
  write(name, model.SerializeAsString());
}

void Workspace::write_arrays(const std::string& name, const Arrays& arrays) const { write(name, write_npz(arrays)); }

void Workspace::write(const std::string& name, const std::string& contents) const { write_file(path(name), contents); }

Arrays Workspace::read_arrays(const std::string& name) const { return tools::read_arrays(path(name)); }

std::string Workspace::read(const std::string& name) const { return read_file(path(name)); }

bool Workspace::has(const std::string& name) const { return fs::exists(to_path(path(name))); }

Array make_array(const std::string& name, const Shape& shape, const std::vector<double>& values, ElementType type) {
  Array array = Array::zeros(name, type, shape);
  REQUIRE(array.size() == values.size());
  for (std::size_t i = 0; i < values.size(); ++i) array.set(i, values[i]);
  return array;
}

}  // namespace jink::test
