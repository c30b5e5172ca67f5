#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>

#ifndef _WIN32
#include <sys/resource.h>

#include <csignal>
#endif

#include "engine/cook/files/gzip.hpp"
#include "engine/cook/files/read.hpp"
#include "engine/text/path.hpp"
#include "jink/cook.hpp"
#include "tests/support/errors.hpp"

namespace jink::test {
namespace {

using namespace std::string_literals;
using graph::Fault;

constexpr std::string_view model_text = R"(version 1.0;
graph doubler(x) -> (y) {
  x = external<scalar>(shape = [1, 2]);
  y = mul(x, [[2.0, 3.0]]);
})";

class Folder {
 public:
  Folder() { fs::create_directories(to_path(at("inner"))); }
  ~Folder() { fs::remove_all(to_path(root_)); }

  std::string at(const std::string& name) const { return root_ + "/" + name; }
  std::ptrdiff_t count() const { return std::distance(fs::directory_iterator(to_path(root_)), {}); }

  std::string write(const std::string& name, std::string_view contents) const {
    REQUIRE(jink_replace_file(at(name).c_str(), contents.data(), contents.size(), nullptr) == JINK_OK);
    return at(name);
  }

  std::string read(const std::string& name) const {
    std::ifstream file(to_path(at(name)), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  std::string root_ =
      to_utf8(fs::temp_directory_path()) + "/jink caf\xc3\xa9 " + std::to_string(std::random_device()());
};

jink_error refusal(std::string_view bytes, const jink_cook_options& options = {}) {
  jink_error error{};
  CHECK(!Cooked::from_bytes(bytes.data(), bytes.size(), options, &error));
  return error;
}

TEST_CASE("a foreign file gets one line that says what it is") {
  const Cooked cooked = Cooked::from_bytes(model_text.data(), model_text.size());
  REQUIRE(cooked);
  const std::pair<std::string, const char*> files[] = {
      {"", "empty"},
      {"\x08", "too short"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS"},
      {"PK\3\4................archive/data.pkl", "PyTorch checkpoint"},
      {"\x80\x02\x8a\x0a", "pickle"},
      {"\x48\0\0\0\0\0\0\0{\"weight\":"s, "safetensors"},
      {"\x1c\0\0\0TFL3"s, "TensorFlow Lite"},
      {"\x89HDF\r\n", "HDF5"},
      {"\n<!DOCTYPE html>", "web page"},
      {std::string(4096, '\0'), "unfinished download"},
      {{static_cast<const char*>(cooked.info().bytes), cooked.info().size}, "already cooked"},
      {"\xff\xfev\0e\0"s, "UTF-16"},
      {"v\0e\0r\0s\0i\0"s, "UTF-16"},
      {"Dear reader,", "neither ONNX nor NNEF"},
  };
  for (const auto& [bytes, words] : files) {
    const jink_error error = refusal(bytes);
    CHECK(error.status == JINK_ERROR_FORMAT);
    check_mentions(error.message, words);
  }
  jink_error error{};
  CHECK(!Cooked::from_file("no such model.onnx", {}, &error));
  CHECK(error.status == JINK_ERROR_FILE);
  check_mentions(error.message, "no such file");
}

TEST_CASE("wrong calls give a status") {
  jink_cooked* cooked = nullptr;
  CHECK(jink_cook(nullptr, 1, nullptr, &cooked, nullptr) == JINK_ERROR_ARGUMENT);
  CHECK(jink_cook_file(nullptr, nullptr, &cooked, nullptr) == JINK_ERROR_ARGUMENT);
  CHECK(jink_cook(model_text.data(), model_text.size(), nullptr, nullptr, nullptr) == JINK_ERROR_ARGUMENT);
  CHECK(jink_cooked_save(nullptr, "x", nullptr) == JINK_ERROR_ARGUMENT);
  CHECK(jink_cooked_describe(nullptr) == nullptr);
  CHECK(refusal(model_text, {.shape_count = 1}).status == JINK_ERROR_ARGUMENT);
  CHECK(refusal(model_text, {.weights = static_cast<jink_weights>(9)}).status == JINK_ERROR_ARGUMENT);
  CHECK(refusal(model_text, {.reserved = {1}}).status == JINK_ERROR_VERSION);
  CHECK(refusal(model_text, {.limits = {.file_bytes = 10}}).status == JINK_ERROR_LIMIT);
  const jink_cook_value short_of_bytes{.input = "x", .data = "abc", .size = 3};
  check_mentions(refusal(model_text, {.frozen = &short_of_bytes, .frozen_count = 1}).message, "needs 4 bytes");
}

TEST_CASE("a failure gives its node, and the flag that raises a limit, as data") {
  const auto keep = [](void* context, const jink_cook_failure* failure) {
    REQUIRE(failure->remedy_count == 1);
    const jink_cook_remedy& remedy = failure->remedies[0];
    *static_cast<std::string*>(context) = fmt::format("{} {} {}", failure->node, remedy.option, remedy.name);
  };
  const std::string wide = "version 1.0; graph g(x) -> (y) { x = external(shape = [1]); y = tile(x, repeats = [99]); }";
  std::string data;
  const jink_error error =
      refusal(wide, {.explain_context = &data, .limits = {.tensor_bytes = 99}, .on_failure = keep});
  check_mentions(error.message, "; raise it with --limit tensor-bytes=");
  CHECK(data == "y limit tensor-bytes");
  check_mentions(refusal(wide, {.limits = {.file_bytes = 10}}).message, "--limit file-bytes=");
  check_mentions(refusal(model_text, {.limits = {.rank = 1}}).message, "--limit rank=");
}

TEST_CASE("sizes that contradict themselves are refused") {
  const jink_cook_dim backwards{"t", 8, 2}, empty{"t", 0, 0}, twice[] = {{"t", 1, 2}, {"t", 2, 2}};
  const jink_cook_axis_name stray{"x", 1, "t"};
  check_mentions(refusal(model_text, {.dims = &backwards, .dim_count = 1}).message, "smaller comes first");
  check_mentions(refusal(model_text, {.dims = twice, .dim_count = 2}).message, "twice");
  check_mentions(refusal(model_text, {.stream = &empty}).message, "from 1");
  check_mentions(refusal(model_text, {.dims = twice, .dim_count = 1, .stream = twice}).message, "both name");
  check_mentions(refusal(model_text, {.axis_names = &stray, .axis_name_count = 1}).message, "none of the shapes");
}

TEST_CASE("a long message keeps its end, and names stay text") {
  const std::string name = "\x1b[31m" + std::string(900, 'n');
  const char* const noise = name.c_str();
  std::string whole;
  const auto keep = [](void* context, const char* message) { *static_cast<std::string*>(context) = message; };
  const jink_error error =
      refusal(model_text, {.noise = &noise, .noise_count = 1, .explain = keep, .explain_context = &whole});
  CHECK(std::string_view(error.message).ends_with("it has 'x'"));
  check_mentions(whole, "?" + name.substr(1));
}

TEST_CASE("a folder cooks as its text does, and goes back to NNEF in each form") {
  const Folder folder;
  const std::string file = folder.write("inner/graph.nnef", model_text);
  const Cooked from_memory = Cooked::from_bytes(model_text.data(), model_text.size(), {.draw = true});
  const Cooked from_folder = Cooked::from_file(folder.at("inner").c_str());
  REQUIRE((from_memory && from_folder));
  CHECK(from_folder.load().info().fingerprint == from_memory.load().info().fingerprint);
  CHECK(from_folder.info().files[0] == file);
  check_mentions(from_memory.info().graphviz, "multiply");

  const Cooked nnef = Cooked::from_file(file.c_str(), {.target = JINK_TARGET_NNEF});
  for (const char* name : {"a.tar", "a.TGZ", "inner", "new/"}) {
    CHECK(nnef.save(folder.at(name).c_str()) == JINK_OK);
    const Cooked again = Cooked::from_file(folder.at(name).c_str());
    REQUIRE(again);
    CHECK(again.load().output(0).row_elements == 2);
  }
  folder.write("inner/thesis.txt", "precious");
  CHECK(nnef.save(folder.at("inner").c_str()) == JINK_ERROR_FILE);
  CHECK(folder.read("inner/thesis.txt") == "precious");
  CHECK(folder.count() == 4);
}

TEST_CASE("external data cannot leave the model's folder") {
  const Folder folder;
  const std::string outside = folder.write("outside", "out");
  folder.write("inner/a..b", "in");
  const cook::Resolver resolve = cook::folder_resolver(folder.write("inner/model", ""), 100, [](const std::string&) {});
  CHECK(resolve("./a..b")->data.size() == 2);
  CHECK(!resolve("absent"));
  for (const std::string& path : {"../outside"s, "x/../../outside"s, "..\\outside"s, outside, "C:\\outside"s}) {
    check_refused(Fault::invalid_model, "leaves the model's folder", [&] { resolve(path); });
  }
#ifndef _WIN32
  fs::create_symlink(outside, folder.at("inner/link"));
  fs::create_symlink("..", folder.at("inner/up"));
  fs::create_symlink("a..b", folder.at("inner/alias"));
  check_refused(Fault::invalid_model, "by a link", [&] { resolve("link"); });
  check_refused(Fault::invalid_model, "by a link", [&] { resolve("up/outside"); });
  CHECK(resolve("alias")->data.size() == 2);
#endif
}

TEST_CASE("a gzipped model cooks as the plain one does") {
  const std::vector<std::byte> packed = cook::gzip(std::as_bytes(std::span(model_text)));
  const Cooked plain = Cooked::from_bytes(model_text.data(), model_text.size());
  const Cooked unpacked = Cooked::from_bytes(packed.data(), packed.size());
  REQUIRE(unpacked);
  CHECK(unpacked.load().info().fingerprint == plain.load().info().fingerprint);
}

TEST_CASE("no exception from a callback crosses the API") {
  const auto throw_number = [](void*, const char*) { throw 7; };
  check_mentions(refusal("", {.explain = throw_number}).message, "callback");
}

#ifndef _WIN32
TEST_CASE("a model and its data may be links into one folder of blobs") {
  const Folder folder;
  fs::create_directory(folder.at("blobs"));
  fs::create_symlink(folder.write("blobs/1", "model"), folder.at("inner/model"));
  fs::create_symlink(folder.write("blobs/2", "data"), folder.at("inner/data"));
  fs::create_symlink(folder.write("secret", "secret"), folder.at("inner/escape"));
  const cook::Resolver resolve = cook::folder_resolver(folder.at("inner/model"), 100, [](const std::string&) {});
  CHECK(resolve("data")->data.size() == 4);
  check_refused(Fault::invalid_model, "by a link", [&] { resolve("escape"); });
}

TEST_CASE("a file past the limit is refused unread") {
  const Folder folder;
  const std::string path = folder.write("huge", "");
  fs::resize_file(path, std::uintmax_t{1} << 40);  // It is sparse, and could never be read into memory.
  check_refused(Fault::limit, "past the limit", [&] { cook::read_file(path, 100); });
}

TEST_CASE("a link is written through, unless its target is read-only") {
  const Folder folder;
  const std::string target = folder.write("target", "old");
  fs::create_symlink(target, folder.at("link"));
  folder.write("link", "new");
  fs::permissions(target, fs::perms::owner_read);
  jink_error error{};
  CHECK(jink_replace_file(folder.at("link").c_str(), "x", 1, &error) == JINK_ERROR_FILE);
  check_mentions(error.message, "read-only");
  CHECK(folder.read("target") == "new");
}

TEST_CASE("a write that runs out of room leaves the old file, and nothing else") {
  const Folder folder;
  const std::string path = folder.write("model.jink", "old"), contents(100'000, 'n');
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const jink_status status = jink_replace_file(path.c_str(), contents.data(), contents.size(), nullptr);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  CHECK(status == JINK_ERROR_FILE);
  CHECK(folder.read("model.jink") == "old");
  CHECK(folder.count() == 2);
}
#endif

}  // namespace
}  // namespace jink::test
