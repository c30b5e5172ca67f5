// JinkModel. The pages in bindings/godot/reference hold the contracts of all these classes.
#pragma once

#include <mutex>

#include "bindings/godot/src/classes/tensor.hpp"
#include "bindings/godot/src/engine/instance.hpp"
#include "jink/runner.hpp"

namespace jink::godot {

class Model : public Instance {
 public:
  static constexpr const char* class_name = "JinkModel";
  static constexpr const char* base_name = "Resource";
  static void add_to_engine();

  // The latest version. Godot reloads a resource by setting its properties again, so crowds notice a new one here.
  SharedModel loaded() const;

  void load(std::span<const std::byte> cooked);

 private:
  // What a script gave for one of the model's inputs.
  struct Given {
    Variant array;  // Nil if it was left out.
    std::vector<std::int64_t> shape;
  };

  void set_cooked(const PackedBytes& cooked) { load(bytes_of(cooked)); }
  PackedBytes cooked() const;
  bool is_loaded() const;
  void set_noise(bool enabled, std::int64_t seed);

  PackedFloats run(const Variant& input, const std::string& output);
  Dictionary run_named(const Dictionary& inputs, const Dictionary& shapes);

  Array inputs() const;
  Array outputs() const;
  Dictionary metadata() const;
  std::string fingerprint() const;
  std::int64_t work() const { return static_cast<std::int64_t>(loaded()->info().work); }

  static std::vector<std::int64_t> infer_lengths(const LoadedModel& model, std::vector<Given>& inputs);

  // An array for each output. Unless `wanted` is JINK_NONE, those besides it may be nil.
  std::vector<Variant> run_arrays(const SharedModel& model, std::vector<Given>& inputs, std::size_t wanted);
  void run_buffers(const SharedModel& model, jink_run run);

  // Two mutexes, so that a long run on one thread does not hold up a crowd on another.
  mutable std::mutex loaded_mutex_;
  SharedModel loaded_;

  std::mutex runner_mutex_;
  SharedModel runner_model_;
  Runner runner_;  // Made by the first run that needs it.
  std::uint64_t seed_ = 0;
  bool noise_ = true;
};

}  // namespace jink::godot
