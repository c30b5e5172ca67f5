#include "engine/cook/import/roles.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_map>

#include "engine/cook/import/inputs.hpp"

namespace jink::cook {
namespace {

using graph::fail;
using graph::Fault;

// The output that would be this input's next value. cervo gives both one name, and exporters then number the input.
std::string conventional_partner(const std::string& input) {
  if (input == "recurrent_in") return "recurrent_out";  // ML-Agents
  if (input == "state_ins") return "state_outs";        // Godot RL
  return input.ends_with(".1") || input.ends_with("_1") ? input.substr(0, input.size() - 2) : input;
}

// cervo's, as PyTorch, TensorFlow and tract's NNEF spell it.
bool is_conventional_noise(const std::string& input) {
  return input == "epsilon" || input == "epsilon:0" || input == "epsilon_0";
}

class Roles {
 public:
  explicit Roles(Signature& signature)
      : signature_(signature), busy_inputs_(signature.inputs.size()), busy_outputs_(signature.outputs.size()) {}

  // These return null, or why the role is not possible.
  const char* pair(std::size_t input, std::size_t output) {
    const Slot &in = signature_.inputs[input], &out = signature_.outputs[output];
    if (busy_inputs_[input] || busy_outputs_[output]) return "one of them has a role already";
    if (in.type != out.type || graph::element_count(in.shape) != graph::element_count(out.shape)) {
      return "their types or sizes differ";
    }
    busy_inputs_[input] = busy_outputs_[output] = true;
    signature_.states.push_back({input, output});
    return nullptr;
  }

  const char* draw(std::size_t input) {
    // Far above the ordinals of the draws inside a graph.
    constexpr std::uint32_t first_ordinal = 1U << 30;
    if (busy_inputs_[input]) return "it has a role already";
    if (signature_.inputs[input].type != graph::Type::f32) return "noise is f32";
    busy_inputs_[input] = true;
    signature_.noise.push_back({input, first_ordinal + static_cast<std::uint32_t>(input)});
    return nullptr;
  }

 private:
  Signature& signature_;
  std::vector<bool> busy_inputs_, busy_outputs_;
};

std::string text_of(const Slot& slot) {
  return fmt::format("'{}' is {} {}", slot.name, name_of(slot.type), graph::to_string(slot.shape));
}

void follow_conventions(const Signature& signature, Roles& roles) {
  std::unordered_map<std::string_view, std::size_t> outputs;
  for (std::size_t i = 0; i < signature.outputs.size(); ++i) outputs.emplace(signature.outputs[i].name, i);
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    const std::string& name = signature.inputs[i].name;
    const std::string partner = conventional_partner(name);
    // An output with the input's very name is that input, passed through.
    if (partner != name && outputs.contains(partner)) roles.pair(i, outputs.at(partner));
    if (is_conventional_noise(name)) roles.draw(i);
  }
}

}  // namespace

void assign_roles(Signature& signature, const Options& options) {
  Roles roles(signature);
  for (const auto& [output_name, input_name] : options.states) {
    const std::size_t output = find_named(signature.outputs, output_name, "output", "--state");
    const std::size_t input = find_named(signature.inputs, input_name, "input", "--state");
    if (const char* problem = roles.pair(input, output)) {
      fail(Fault::bad_option, "--state: {} and {}, and {}", text_of(signature.outputs[output]),
           text_of(signature.inputs[input]), problem);
    }
  }
  for (const std::string& name : options.noise) {
    const std::size_t input = find_named(signature.inputs, name, "input", "--noise");
    if (const char* problem = roles.draw(input)) {
      fail(Fault::bad_option, "--noise: {}, and {}", text_of(signature.inputs[input]), problem);
    }
  }
  if (options.conventions) follow_conventions(signature, roles);

  // The order of the flags changes neither the file nor the layout of a snapshot.
  std::ranges::sort(signature.states, {}, &StatePair::input);
  std::ranges::sort(signature.noise, {}, &NoiseInput::input);
}

}  // namespace jink::cook
