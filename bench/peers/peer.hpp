// Another inference engine or a library of kernels, called natively.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tools/arrays/array.hpp"

namespace jink::bench {

using namespace tools;

struct Task {
  std::string path;
  std::span<const std::byte> bytes;  // The file, or nothing for a model of several files.
  bool nnef = false;
  unsigned threads = 1;

  // Whether to spend extra time at load for a faster run. It is off where loading is what is measured.
  bool tune = true;

  // Whether the model is measured as one that takes any lengths. An engine that can leave its dimensions open does so.
  bool has_lengths = false;
};

// A model that is ready to run on arrays of fixed shapes. Errors are exceptions.
class Session {
 public:
  virtual ~Session() = default;

  // Tells an engine that keeps its own copy of the inputs that their values have changed.
  virtual void refresh_inputs() {}
  virtual void run() = 0;
  virtual Arrays outputs() = 0;
};

struct Peer {
  std::string name;
  std::string version;  // Empty if it is not installed.
  bool has_threads = false;
  bool reads_nnef = false;

  // The session reads `inputs` in place, so they must outlive it and never be resized.
  std::unique_ptr<Session> (*open)(const Task& task, Arrays& inputs) = nullptr;
};

template <class EngineSession>
std::unique_ptr<Session> open_session(const Task& task, Arrays& inputs) {
  return std::make_unique<EngineSession>(task, inputs);
}

// Each is in engines/ or libraries/, and is built only where it was found.
Peer onnxruntime_peer();
Peer tract_peer();
Peer openvino_peer();
Peer openblas_peer();
Peer onednn_peer();
Peer libxsmm_peer();
Peer xnnpack_peer();

// The array that an engine asks for by name. Fails if there is none.
Array& input_named(Arrays& inputs, const std::string& name);

Array copy_array(const std::string& name, ElementType type, const Shape& shape, const void* data);

// By its name on the command line, installed or not.
Peer find_peer(const std::string& name);

}  // namespace jink::bench
