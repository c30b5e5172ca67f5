// The choice of loader, which a file's content decides.
#include "engine/cook/api/job.hpp"
#include "engine/cook/files/gzip.hpp"
#include "loaders/foreign.hpp"
#include "loaders/nnef/files/path.hpp"
#include "loaders/nnef/nnef.hpp"
#include "loaders/onnx/onnx.hpp"

namespace jink::loaders {
namespace {

std::unique_ptr<cook::Source> open(cook::Bytes file, const cook::Resolver& resolver, const graph::Limits& limits) {
  if (cook::is_gzip(file.data)) file = cook::gunzip(file.data, limits);
  if (const std::optional<cook::Bytes> inner = nnef::unwrap_onnx(file)) return onnx::open(*inner, resolver, limits);
  if (!is_git_lfs_pointer(file.data) && nnef::recognize(file.data)) return nnef::open(file, resolver, limits);
  if (onnx::recognize(file.data)) return onnx::open(file, resolver, limits);
  fail(graph::Fault::invalid_model, "the file is {}", describe_foreign(file.data));
}

constexpr cook::Formats formats{
    .open = open, .file_in_folder = nnef::graph_file, .write_nnef = nnef::write, .save_nnef = nnef::save};

}  // namespace
}  // namespace jink::loaders

jink_status jink_cook_file(const char* path, const jink_cook_options* options, jink_cooked** cooked,
                           jink_error* error) {
  return jink::cook::cook_path(jink::loaders::formats, path, options, cooked, error);
}

jink_status jink_cook(const void* bytes, size_t size, const jink_cook_options* options, jink_cooked** cooked,
                      jink_error* error) {
  return jink::cook::cook_bytes(jink::loaders::formats, bytes, size, options, cooked, error);
}
