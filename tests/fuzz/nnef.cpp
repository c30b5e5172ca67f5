// An archive, or a folder written so that a mutation may change a file's length: graph.nnef, a form feed, graph.quant,
// a form feed, and one tensor file for every label.
#include <algorithm>
#include <string_view>

#include "engine/cook/files/gzip.hpp"
#include "engine/cook/files/tar.hpp"
#include "loaders/nnef/files/path.hpp"
#include "tests/fuzz/exercise.hpp"

namespace {

using Bytes = std::span<const std::byte>;

struct Folder {
  Bytes quantization, tensor;
};

Bytes take_part(Bytes& rest) {
  const Bytes part(rest.begin(), std::ranges::find(rest, std::byte{'\f'}));
  rest = rest.subspan(std::min(part.size() + 1, rest.size()));
  return part;
}

bool fetch(void* context, const char* path, const void** bytes, std::size_t* size) {
  const auto& folder = *static_cast<const Folder*>(context);
  const Bytes file = std::string_view(path) == jink::nnef::quantization_file ? folder.quantization : folder.tensor;
  *bytes = file.data();
  *size = file.size();
  return !file.empty();
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Bytes rest = std::as_bytes(std::span(data, size));
  const bool archive = jink::cook::is_tar(rest) || jink::cook::is_gzip(rest);
  const Bytes model = archive ? rest : take_part(rest);
  Folder folder{take_part(rest), rest};
  jink::fuzz::cook_and_run(model, {fetch, &folder}, size % 8 == 1 ? JINK_TARGET_NNEF : JINK_TARGET_JINK);
  return 0;
}
