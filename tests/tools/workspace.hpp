// A scratch folder in which the tests call the programs as a user does.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/arrays/array.hpp"

namespace jink::test {

struct Exit {
  int status = 0;  // Above 128 after a signal.
  std::string out;
  std::string err;
};

class Workspace {
 public:
  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  // A line for the system's shell, whose first word is cook or jink.
  [[nodiscard]] Exit call(const std::string& line) const;

  // These check how the call ended, and give its standard output and its standard error.
  std::string succeed(const std::string& line) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] std::string refuse(const std::string& line) const;

  // `graph` is in ONNX's text syntax. `renamed` gives tensors names that the syntax cannot spell.
  void write_model(const std::string& name, const std::string& graph,
                   const std::map<std::string, std::string>& renamed = {}) const;
  void write_arrays(const std::string& name, const tools::Arrays& arrays) const;
  void write(const std::string& name, const std::string& contents) const;

  [[nodiscard]] tools::Arrays read_arrays(const std::string& name) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + '/' + name; }
  [[nodiscard]] bool has(const std::string& name) const;

 private:
  std::string folder_;
};

// y = relu(x [[1, 2, 0.1], [3, -4, 0.7]]), for any number of rows.
inline constexpr const char* dense_graph = R"(
  dense (float[N, 2] x) => (float[N, 3] y) <float[2, 3] w = {1.0, 2.0, 0.1, 3.0, -4.0, 0.7}> {
    product = MatMul(x, w)
    y = Relu(product)
  })";

tools::Array make_array(const std::string& name, const tools::Shape& shape, const std::vector<double>& values,
                        tools::ElementType type = {});

}  // namespace jink::test

// Shows the whole text where it lacks the part.
#define CHECK_HOLDS(text, part)                                          \
  do {                                                                   \
    const std::string& whole_text = (text);                              \
    CHECK_MESSAGE(whole_text.find(part) != whole_text.npos, whole_text); \
  } while (false)
