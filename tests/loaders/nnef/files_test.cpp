#include <doctest/doctest.h>

#include "engine/cook/files/gzip.hpp"
#include "loaders/nnef/files/tensor_file.hpp"
#include "loaders/nnef/nnef.hpp"
#include "tests/loaders/nnef/folder.hpp"
#include "tests/support/seeds.hpp"

namespace jink::test {
namespace {

using graph::Fault;
using namespace std::string_literals;

const Tensor one_two = numbers({2}, {1, 2});

Folder adding(const std::string& label, const std::string& path) {
  Folder folder = model_of(fmt::format("y = x + variable(shape = [2], label = '{}');", label), {2});
  folder[path] = tensor_file(numbers({2}, {10, 20}));
  return folder;
}

std::string tar_of(const Folder& folder, const std::string& prefix = "") {
  std::vector<nnef::File> files;
  for (const auto& [path, contents] : folder) {
    const auto bytes = std::as_bytes(std::span(contents));
    files.push_back({prefix + path, {bytes.begin(), bytes.end()}});
  }
  return text_of(cook::write_tar(files));
}

std::string gzipped(const std::string& contents) { return text_of(cook::gzip(std::as_bytes(std::span(contents)))); }

void check_archive(const std::string& contents) {
  const cook::Bytes file = file_of(contents);
  keep_seed("nnef", file.data);
  CHECK(nnef::recognize(file.data));
  check_tensor(outputs_of(*nnef::open(file, {}, {}), {one_two}).at(0), numbers({2}, {11, 22}));
}

void check_refused_file(const std::string& contents, Fault fault, const std::string& cause, graph::Limits limits = {}) {
  check_refusal([&] { return nnef::open(file_of(contents), {}, limits); }, fault, {cause});
}

Tensor decoded(std::uint32_t item_type, std::uint32_t bits, std::uint32_t count, const std::string& data) {
  std::uint32_t header[32] = {0x0001EF4E, static_cast<std::uint32_t>(data.size()), 1, count};
  header[11] = bits;
  header[12] = item_type;
  return nnef::read_tensor_file(file_of(text_of(std::as_bytes(std::span(header))) + data), {});
}

TEST_CASE("every container loads the same") {
  const std::string tar = tar_of(adding("w", "w.dat"));
  check_archive(tar);
  check_archive(gzipped(tar));
  check_archive(gzipped(tar.substr(0, 700)) + gzipped(tar.substr(700)));
  check_archive("CRVO\0\0\0\2"s + tar);
  check_archive("CRVO\0\0\0\2"s + gzipped(tar));
  for (const char* prefix : {"./", "top/", "./a b/model.nnef/"}) {
    Folder folder = adding("w", "w.dat");
    folder["._graph.nnef"] = folder["._w.dat"] = folder["inner/graph.nnef"] = "\0\5\26\7"s;
    check_archive(tar_of(folder, prefix));
  }
}

// The entry with another kind in its header, and the checksum to match.
std::string entry_of_kind(char kind, const std::string& path, const std::string& contents) {
  std::string entry = tar_of({{path, contents}});
  entry.resize(entry.size() - 1024);
  entry[156] = kind;
  return entry.replace(148, 7, fmt::format("{:07o}", std::stoi(entry.substr(148, 7), nullptr, 8) + kind - '0'));
}

TEST_CASE("pax paths, hard links and folders in a tar are understood") {
  const Folder folder = adding("w", "w.dat");
  const std::string graph = tar_of({{"graph.nnef", folder.at("graph.nnef")}});
  const std::string stored = entry_of_kind('0', "stored", folder.at("w.dat"));
  check_archive(entry_of_kind('5', "a/", "") + entry_of_kind('x', "pax", "11 mtime=0\n14 path=w.dat\n") + stored +
                graph);
  check_archive(stored + entry_of_kind('K', "long", "stored") + entry_of_kind('1', "w.dat", "") + graph);
  check_refused_file(entry_of_kind('x', "pax", "99 path=w\n") + graph, Fault::invalid_model, "damaged");
  check_refused_file(entry_of_kind('S', "w.dat", "") + graph, Fault::unsupported, "sparse");
  check_refused_file("G" + graph.substr(1), Fault::invalid_model, "damaged");
}

TEST_CASE("labels may be odd or long, but may not leave the folder") {
  const std::string long_name = std::string(150, 'n') + "/op:0/k.0..16";
  check_archive(tar_of(adding("/" + long_name, long_name + ".dat")));
  check_archive(tar_of(adding("caf\xC3\xA9", "caf\xC3\xA9.dat")));
  for (const char* label : {"../w", "/../w", "a/../../w"}) {
    check_refusal(adding(label, "../w.dat"), Fault::invalid_model, {label, "leaves"});
  }
}

TEST_CASE("formats are told by content") {
  CHECK(nnef::recognize(file_of("\xEF\xBB\xBF # note\n version 1.0;").data));
  CHECK_FALSE(nnef::recognize(file_of("\x08\x07\x12 version").data));
  CHECK_FALSE(nnef::recognize({}));
  CHECK(text_of(nnef::unwrap_onnx(file_of("CRVO\0\0\0\1model"s)).value().data) == "model");
  CHECK_FALSE(nnef::unwrap_onnx(file_of("CRVO\0\0\0\2model"s)));
}

TEST_CASE("a damaged archive is refused with its cause") {
  const std::string tar = tar_of(adding("w", "w.dat"));
  check_refused_file(tar.substr(0, 550), Fault::invalid_model, "cut short");
  check_refused_file(gzipped(tar).substr(0, 100), Fault::invalid_model, "cut short");
  check_refused_file(gzipped("version 1.0;"), Fault::invalid_model, "no tar");
  check_refused_file("CRVO\0\0\0\7"s + tar, Fault::invalid_model, "neither");
  check_refused_file(tar_of({{"model.txt", "a"}}), Fault::invalid_model, "no graph.nnef");
  check_refused_file(tar_of({{"a/graph.nnef", ""}, {"b/graph.nnef", ""}}), Fault::invalid_model, "several");
}

TEST_CASE("an archive may expand only so far") {
  const std::string mebibyte = gzipped(std::string(1 << 20, '\0'));
  check_refused_file(mebibyte, Fault::limit, "limit of 1000 bytes", {.file_bytes = 1000});
  std::string endless;
  for (int i = 0; i < 1000; ++i) endless += mebibyte;
  check_refused_file(endless, Fault::limit, "limit of 67108864 bytes");
}

TEST_CASE("a missing or mis-sized tensor is named by its label") {
  check_refusal(adding("dense/w", "other.dat"), Fault::invalid_model, {"'dense/w'", "missing"});
  Folder folder = adding("w", "w.dat");
  folder["w.dat"].pop_back();
  check_refusal(folder, Fault::invalid_model, {"'w'", "8 bytes", "holds 7"});
  folder["w.dat"] = tensor_file(numbers({3}, {1, 2, 3}));
  check_refusal(folder, Fault::invalid_model, {"'w'", "[2]", "[3]"});
  folder["w.dat"] = std::string(200, 'a');
  check_refusal(folder, Fault::invalid_model, {"'w'", "not an NNEF tensor"});
}

TEST_CASE("tensor files of every item type are read") {
  check_tensor(decoded(0, 16, 2, "\x00\x3C\x00\xC1"s), numbers({2}, {1, -2.5}));
  check_tensor(decoded(1, 8, 1, "\xFF"), numbers({1}, {255}, Type::u8));
  check_tensor(decoded(2, 4, 3, "\x1F\x20"), numbers({3}, {1, 15, 2}, Type::u8));
  check_tensor(decoded(3, 4, 2, "\x7F"), numbers({2}, {7, -1}, Type::i8));
  check_tensor(decoded(4, 24, 1, "\xFE\xFF\xFF"), numbers({1}, {-2}, Type::i32));
  check_tensor(decoded(5, 1, 3, "\xA0"), numbers({3}, {1, 0, 1}, Type::boolean));
  check_tensor(decoded(5, 8, 2, "\x00\x09"s), numbers({2}, {0, 1}, Type::boolean));
  for (const Type type : {Type::f32, Type::f64, Type::boolean, Type::i16, Type::u32, Type::i64, Type::u64}) {
    const Tensor tensor = numbers({3, 3}, {1, 0, 1, 1, 0, 0, 0, 1, 1}, type);
    CHECK(nnef::read_tensor_file(file_of(tensor_file(tensor)), {}) == tensor);
  }
  CHECK_THROWS_AS(decoded(0, 8, 1, "a"), graph::Error);
  CHECK_THROWS_AS(decoded(0, 32, 0xFFFFFFFF, "abcd"), graph::Error);
}

TEST_CASE("each weight is decoded once") {
  const auto source = open_folder(adding("w", "w.dat"));
  const auto weight_of = [](const graph::Graph& graph) {
    return graph[graph.nodes.at(0).inputs.at(1)].constant.value();
  };
  const Tensor first = weight_of(import_for(*source, {one_two})), second = weight_of(import_for(*source, {one_two}));
  CHECK(first.bytes().data() == second.bytes().data());
}

TEST_CASE("graph.quant decodes weights, rounds what is computed, and puts codes in the signature") {
  const auto entry = [](const char* name, const char* scale, int zero, bool is_signed) {
    return fmt::format(
        "\"{}\": zero_point_linear_quantize(zero_point = {}, scale = {}, bits = 8, signed = {}, "
        "symmetric = false);\n",
        name, zero, scale, is_signed);
  };
  Folder folder = model_of("w = variable(shape = [2], label = 'w'); product = x * w; y = product + 0.0;", {2});
  folder["w.dat"] = tensor_file(numbers({2}, {-3, 7}, Type::i8));
  folder["graph.quant"] = entry("w", "[0.5, 0.25]", 1, true);
  check_folder(folder, one_two, numbers({2}, {-2, 3}));
  folder["graph.quant"] = "'w': linear_quantize(min = 1.0, max = 16.0, bits = 4);";
  folder["w.dat"] = tensor_file(numbers({2}, {0, 15}, Type::u8));
  check_folder(folder, one_two, numbers({2}, {1, 32}));
  folder["graph.quant"] += entry("product", "5.0", 0, false);
  check_folder(folder, one_two, numbers({2}, {0, 30}));
  folder["graph.quant"] += entry("x", "2.0", 10, false) + entry("y", "0.5", -100, true);
  check_folder(folder, numbers({2}, {13, 11}, Type::u8), numbers({2}, {-90, -40}, Type::i8));
}

}  // namespace
}  // namespace jink::test
