#include "engine/cook/import/roles.hpp"

#include <algorithm>
#include <string_view>

#include "engine/cook/import/inputs.hpp"
#include "engine/cook/import/role_evidence.hpp"

namespace jink::cook {
namespace {

using graph::fail;
using graph::Fault;

// ML-Agents' and Godot RL's names for state, which mean nothing else.
std::string_view partner_by_full_name(std::string_view input) {
  if (input == "recurrent_in") return "recurrent_out";
  return input == "state_ins" ? "state_outs" : "";
}

// A name such as "h.1", "h_1" or "h:0", in its parts.
struct NumberedName {
  std::string_view stem;
  char separator = 0;  // 0 if the name has no number.
  std::string_view number;
};

NumberedName split_number(std::string_view name) {
  const std::size_t at = name.find_last_not_of("0123456789");
  const bool numbered = at != std::string_view::npos && at + 1 < name.size() &&
                        std::string_view("._:").find(name[at]) != std::string_view::npos;
  return numbered ? NumberedName{name.substr(0, at), name[at], name.substr(at + 1)} : NumberedName{name};
}

// cervo gives a state's input and output one name, and exporters then tell them apart. PyTorch numbers the input, "h.1"
// and "h", which tract's NNEF spells "h_1". TensorFlow numbers both: "h:0" and "h:1".
bool is_one_name_told_apart(std::string_view input, std::string_view output) {
  const NumberedName in = split_number(input), out = split_number(output);
  if (in.separator == ':') return out.separator == ':' && in.stem == out.stem && in.number != out.number;
  return in.number == "1" && in.stem == output;
}

// "pose_1" beside "pose_0" is the second of two poses, and no state.
bool is_one_of_a_series(const std::vector<Slot>& slots, std::string_view name) {
  const std::string_view stem = split_number(name).stem;
  return std::ranges::any_of(slots, [&](const Slot& other) {
    return other.name != name && (other.name == stem || split_number(other.name).stem == stem);
  });
}

// cervo's, as PyTorch, TensorFlow and tract's NNEF spell it.
bool is_conventional_noise(const std::string& input) {
  return input == "epsilon" || input == "epsilon:0" || input == "epsilon_0";
}

class Roles {
 public:
  explicit Roles(Signature& signature)
      : signature_(signature), busy_inputs_(signature.inputs.size()), busy_outputs_(signature.outputs.size()) {}

  bool has_role(std::size_t input) const { return busy_inputs_[input]; }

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

graph::Value value_named(const std::vector<graph::Port>& ports, const std::string& name) {
  return std::ranges::find(ports, name, &graph::Port::name)->value;
}

// Gives the input the role that its name suggests, or returns a note that says why not.
std::optional<std::string> follow_conventions(const Signature& signature, const graph::Graph& graph, std::size_t input,
                                              Roles& roles) {
  const Slot& in = signature.inputs[input];
  if (is_conventional_noise(in.name)) {
    if (is_used_as_noise(graph, value_named(graph.inputs, in.name)) && !roles.draw(input)) return std::nullopt;
    return fmt::format(
        "'{0}' is an ordinary input, as it is not used like a policy's noise; --noise {0} has Jink draw it", in.name);
  }
  for (std::size_t output = 0; output < signature.outputs.size(); ++output) {
    const Slot& out = signature.outputs[output];
    if (out.name == partner_by_full_name(in.name) && !roles.pair(input, output)) return std::nullopt;
    if (!is_one_name_told_apart(in.name, out.name) || in.type != out.type ||
        graph::element_count(in.shape) != graph::element_count(out.shape)) {
      continue;
    }
    const bool is_series = is_one_of_a_series(signature.inputs, in.name) ||
                           (split_number(in.name).separator == ':' && is_one_of_a_series(signature.outputs, out.name));
    if (!is_series && depends_on(graph, value_named(graph.outputs, out.name), value_named(graph.inputs, in.name)) &&
        !roles.pair(input, output)) {
      return std::nullopt;
    }
    return fmt::format(
        "'{0}' is an ordinary input, although its name is like that of '{1}'; --state {1}={0} makes it state", in.name,
        out.name);
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> assign_roles(Signature& signature, const graph::Graph& graph, const StateNames& source_states,
                                      const Options& options) {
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
  // One that the options have paired already stays as it is.
  for (const auto& [output, input] : source_states) {
    const auto in = std::ranges::find(signature.inputs, input, &Slot::name);
    const auto out = std::ranges::find(signature.outputs, output, &Slot::name);
    if (in == signature.inputs.end() || out == signature.outputs.end()) continue;  // The options froze or dropped it.
    roles.pair(static_cast<std::size_t>(in - signature.inputs.begin()),
               static_cast<std::size_t>(out - signature.outputs.begin()));
  }
  std::vector<std::string> notes;
  for (std::size_t input = 0; options.conventions && input < signature.inputs.size(); ++input) {
    if (roles.has_role(input)) continue;
    if (std::optional<std::string> note = follow_conventions(signature, graph, input, roles)) notes.push_back(*note);
  }

  // The order of the flags changes neither the file nor the layout of a snapshot.
  std::ranges::sort(signature.states, {}, &StatePair::input);
  std::ranges::sort(signature.noise, {}, &NoiseInput::input);
  return notes;
}

}  // namespace jink::cook
