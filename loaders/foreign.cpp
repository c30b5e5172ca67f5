#include "loaders/foreign.hpp"

#include <algorithm>
#include <string_view>

#include "jink/model.h"

namespace jink::loaders {
namespace {

using namespace std::string_view_literals;

struct Mark {
  std::size_t offset;
  std::string_view bytes;
  const char* meaning;
};

constexpr const char* web_page = "a web page or XML, not a model; download the raw file";
constexpr const char* pickle = "a Python pickle, such as an old PyTorch checkpoint; export the model to ONNX";
constexpr const char* utf16 = "text in UTF-16; save it as UTF-8";

constexpr Mark marks[] = {
    {0, "\x89HDF", "HDF5, such as Keras weights; export the model to ONNX"},
    {0, "\x93NUMPY", "a NumPy array, not a model"},
    {0, "\x80\x02", pickle},
    {0, "\x80\x03", pickle},
    {0, "\x80\x04", pickle},
    {0, "\x80\x05", pickle},
    {4, "TFL3", "a TensorFlow Lite model; convert it to ONNX"},
    {4, "ORTM", "in ONNX Runtime's own .ort format; cook the .onnx file that it was made from"},
    {0, "GGUF", "a GGUF language model, which Jink does not run"},
    {4, "\0\0\0\0{\""sv, "a safetensors file, which holds weights and no graph; export the model to ONNX"},
    {0, "\x4e\xef", "one tensor of an NNEF model; cook the model's folder"},
    {0,
     "\xfd"
     "7zXZ",
     "compressed with xz; unpack it first"},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
    {0, "v\0e\0r\0s\0"sv, utf16},
    {0, "\0v\0e\0r\0s"sv, utf16},
    {0, "BZh", "compressed with bzip2; unpack it first"},
    {0, "7z\xbc\xaf", "a 7z archive; unpack it first"},
};

std::string_view head_of(std::span<const std::byte> file) {
  return std::string_view(reinterpret_cast<const char*>(file.data()), file.size()).substr(0, 1024);
}

const char* describe_zip(std::string_view head) {
  const auto holds = [&](std::string_view name) { return head.find(name) != std::string_view::npos; };
  if (holds("data.pkl")) return "a PyTorch checkpoint; export the model with torch.onnx.export";
  if (holds(".npy")) return "a NumPy .npz archive, not a model";
  return "a zip archive, such as a PyTorch, Keras or Stable-Baselines3 checkpoint; export the model to ONNX";
}

}  // namespace

bool is_git_lfs_pointer(std::span<const std::byte> file) {
  return head_of(file).starts_with("version https://git-lfs");
}

const char* describe_foreign(std::span<const std::byte> file) {
  const std::string_view head = head_of(file);
  if (head.empty()) return "empty";
  if (is_git_lfs_pointer(file)) return "a Git LFS pointer, not the model itself; run `git lfs pull`";
  if (jink_is_cooked(file.data(), file.size())) return "already cooked; run it as it is, or cook its source";
  for (const Mark& mark : marks) {
    if (head.size() > mark.offset && head.substr(mark.offset).starts_with(mark.bytes)) return mark.meaning;
  }
  if (head.starts_with("PK\3\4")) return describe_zip(head);
  if (head.find_first_not_of('\0') == std::string_view::npos) return "zeros at its start, as an unfinished download is";

  const std::size_t first = head.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  const std::string_view text = head.substr(std::min(first, head.size()));
  if (text.starts_with('<')) return web_page;
  if (text.starts_with('{')) return "JSON, not a model";
  if (text.starts_with("ir_version")) return "ONNX in protobuf's text format; save it in the binary format";
  return head.size() < 8 ? "too short to be a model" : "neither ONNX nor NNEF";
}

}  // namespace jink::loaders
