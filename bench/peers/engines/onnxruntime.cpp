// ONNX Runtime with all its optimizations, inputs and outputs allocated once, and open dimensions fixed unless Jink
// has lengths for them.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <optional>

#include "bench/peers/peer.hpp"
#include "tools/models/signature.hpp"

namespace jink::bench {
namespace {

// In the order of jink_type.
constexpr std::array types = {
    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,  ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16, ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL,   ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8,    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16,  ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16,  ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,   ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64};

using Dimensions = std::map<std::string, std::int64_t>;

Ort::Env& environment() {
  static Ort::Env instance = [] {
    setenv("ORT_DISABLE_TELEMETRY", "1", 1);
    Ort::Env created(ORT_LOGGING_LEVEL_FATAL, "peers");
    created.DisableTelemetryEvents();
    return created;
  }();
  return instance;
}

Ort::Session create_session(const Task& task, const Dimensions& dimensions) {
  Ort::SessionOptions options;
  options.SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  options.SetIntraOpNumThreads(static_cast<int>(task.threads));
  options.AddConfigEntry("session.set_denormal_as_zero", "1");
  for (const auto& [name, extent] : dimensions) {
    Ort::ThrowOnError(Ort::GetApi().AddFreeDimensionOverrideByName(options, name.c_str(), extent));
  }
  if (task.bytes.empty()) return {environment(), task.path.c_str(), options};
  return {environment(), task.bytes.data(), task.bytes.size(), options};
}

Dimensions open_dimensions(const Ort::Session& session, Arrays& inputs) {
  Dimensions dimensions;
  const std::vector<std::string> names = session.GetInputNames();
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Shape& shape = input_named(inputs, names[i]).shape;
    const Ort::TypeInfo type = session.GetInputTypeInfo(i);
    const auto symbols = type.GetTensorTypeAndShapeInfo().GetSymbolicDimensions();
    for (std::size_t axis = 0; axis < std::min(symbols.size(), shape.size()); ++axis) {
      if (*symbols[axis] == '\0') continue;
      const bool has_two_meanings = dimensions.emplace(symbols[axis], shape[axis]).first->second != shape[axis];
      if (has_two_meanings) return {};
    }
  }
  return dimensions;
}

class OnnxRuntimeSession : public Session {
 public:
  OnnxRuntimeSession(const Task& task, Arrays& inputs) : session_(create_session(task, {})) {
    const Dimensions dimensions = task.tune && !task.has_lengths ? open_dimensions(session_, inputs) : Dimensions();
    if (!dimensions.empty()) session_ = create_session(task, dimensions);
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
    for (const std::string& name : session_.GetInputNames()) {
      Array& array = input_named(inputs, name);
      input_names_.push_back(array.name.c_str());
      inputs_.push_back(Ort::Value::CreateTensor(memory, array.data.data(), array.data.size(), array.shape.data(),
                                                 array.shape.size(), types.at(api_type(array.type))));
    }
    output_strings_ = session_.GetOutputNames();
    for (const std::string& name : output_strings_) {
      output_names_.push_back(name.c_str());
      outputs_.emplace_back(nullptr);
    }
    if (task.tune) try_reusing_outputs();
  }

  void run() final {
    if (!reuse_outputs_) {
      for (Ort::Value& output : outputs_) output = Ort::Value(nullptr);
    }
    session_.Run(options_, input_names_.data(), inputs_.data(), inputs_.size(), output_names_.data(), outputs_.data(),
                 outputs_.size());
  }

  Arrays outputs() override {
    Arrays arrays;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const auto info = outputs_[i].GetTensorTypeAndShapeInfo();
      const auto type = static_cast<jink_type>(std::ranges::find(types, info.GetElementType()) - types.begin());
      arrays.push_back(
          copy_array(output_names_[i], element_type(type), info.GetShape(), outputs_[i].GetTensorRawData()));
    }
    return arrays;
  }

 private:
  // It refuses to write into an output whose shape the model declares wrongly.
  void try_reusing_outputs() {
    run();
    reuse_outputs_ = true;
    try {
      run();
    } catch (const Ort::Exception&) {
      reuse_outputs_ = false;
    }
  }

  Ort::Session session_;
  Ort::RunOptions options_;
  std::vector<std::string> output_strings_;
  std::vector<const char*> input_names_;
  std::vector<const char*> output_names_;
  std::vector<Ort::Value> inputs_;
  std::vector<Ort::Value> outputs_;
  bool reuse_outputs_ = false;
};

}  // namespace

Peer onnxruntime_peer() {
  environment();
  return {.name = "ONNX Runtime",
          .version = Ort::GetVersionString(),
          .has_threads = true,
          .open = open_session<OnnxRuntimeSession>};
}

}  // namespace jink::bench
