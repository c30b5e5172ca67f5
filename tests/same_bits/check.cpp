// Runs a folder of cooked files on the runtime alone, and prints or checks a hash of each one's outputs.
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "tests/same_bits/sample.hpp"

namespace {

constexpr const char* usage =
    "usage: same_bits FOLDER                      prints the hashes\n"
    "       same_bits FOLDER HASHES [ISA]...      checks them, by default on every instruction set of this CPU\n"
    "       same_bits --features                  prints the features of this CPU that decide the tiles\n";

// One of each kind of input, which the default plans cover as 8 + 2 + 1.
constexpr std::size_t rows = 11;

using Hashes = std::map<std::string, std::uint64_t>;

[[noreturn]] void give_up(const std::string& subject, const char* problem) {
  std::fprintf(stderr, "same_bits: %s: %s\n", subject.c_str(), problem);
  std::exit(EXIT_FAILURE);
}

std::uint64_t hash_file(const std::string& path, jink_isa isa, jink_executor* executor) {
  jink_error error;
  const auto model = jink::Model::load_file(path.c_str(), {.isa = isa}, &error);
  auto runner = model ? jink::Runner::create(model, {}, &error) : jink::Runner();
  if (!runner) give_up(path, error.message);
  jink::test::Sample sample(model.get(), rows);
  if (runner.run(sample.run(executor), &error) != JINK_OK) give_up(path, error.message);
  return sample.take_hash();
}

Hashes hash_folder(const std::string& folder, jink_isa isa, jink_executor* executor) {
  Hashes hashes;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() != ".jink") continue;
    hashes[entry.path().stem().string()] = hash_file(entry.path().string(), isa, executor);
  }
  if (hashes.empty()) give_up(folder, "holds no .jink files");
  return hashes;
}

Hashes read_hashes(const std::string& path) {
  std::ifstream file(path);
  Hashes hashes;
  std::uint64_t hash = 0;
  for (std::string name; file >> std::hex >> hash >> name;) hashes[name] = hash;
  if (hashes.empty()) give_up(path, "holds no hashes");
  return hashes;
}

bool compare(const char* path_name, const Hashes& found, const Hashes& expected) {
  std::uint64_t total = jink::test::empty_hash;
  for (const auto& [name, hash] : found) {
    total = jink::test::mix(total, hash);
    const auto match = expected.find(name);
    if (match == expected.end() || match->second != hash) std::printf("%s: %s differs\n", path_name, name.c_str());
  }
  for (const auto& [name, hash] : expected) {
    if (!found.contains(name)) std::printf("%s: %s is missing\n", path_name, name.c_str());
  }
  std::printf("%-8s  %zu files  %016" PRIx64 "  %s\n", path_name, found.size(), total,
              found == expected ? "as expected" : "NOT AS EXPECTED");
  return found == expected;
}

std::vector<jink_isa> choose_isas(const std::vector<std::string>& names) {
  std::vector<jink_isa> isas;
  for (auto isa = JINK_ISA_PORTABLE; jink_isa_name(isa) != nullptr; isa = static_cast<jink_isa>(isa + 1)) {
    const bool named = std::count(names.begin(), names.end(), jink_isa_name(isa)) != 0;
    if (names.empty() ? jink_isa_available(isa) : named) isas.push_back(isa);
  }
  if (isas.size() < names.size()) give_up("ISA", "expected portable, avx2, avx512 or neon");
  return isas;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.empty()) {
    std::fputs(usage, stderr);
    return EXIT_FAILURE;
  }
  jink_cpu_info cpu;
  jink_cpu_describe(&cpu);
  if (arguments[0] == "--features") {
    std::puts(cpu.features);
    return EXIT_SUCCESS;
  }
  if (arguments.size() == 1) {
    for (const auto& [name, hash] : hash_folder(arguments[0], JINK_ISA_BEST, nullptr)) {
      std::printf("%016" PRIx64 "  %s\n", hash, name.c_str());
    }
    return EXIT_SUCCESS;
  }

  // Hashes are printed from one thread and checked on two, so they also show that threads change nothing.
  jink_error error;
  const auto pool = jink::Pool::create({.threads = 2, .wait = {.policy = JINK_WAIT_HYBRID}}, &error);
  if (!pool) give_up("pool", error.message);
  const Hashes expected = read_hashes(arguments[1]);
  bool same = true;
  for (const jink_isa isa : choose_isas({arguments.begin() + 2, arguments.end()})) {
    same &= compare(jink_isa_name(isa), hash_folder(arguments[0], isa, pool.executor()), expected);
  }

  std::printf("This CPU chooses %s: %s\n", jink_isa_name(cpu.isa), cpu.isa_reason);
  return same ? EXIT_SUCCESS : EXIT_FAILURE;
}
