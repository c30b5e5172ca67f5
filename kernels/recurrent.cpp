#include "kernels/recurrent.hpp"

#include "kernels/define.hpp"
#include "kernels/nest.hpp"

namespace jink::kernels {
namespace {

using linalg::panel_width;

// A position is one whole sequence.
struct Recurrent {
  using Parameters = RecurrentParameters;
  enum Operand : std::uint8_t { states, inputs, initial, weights };

  void (*loop)(const linalg::CellJob& job);
  linalg::Cell cell;
  linalg::CellJob shape;  // All but the addresses and the sequences.
  Nest<3> sequences;

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& isa) {
    if (!has_counts(spec, 1, 3)) return wrong_counts;
    const auto axes = [&](Operand operand) { return spec.operands[operand].axes; };
    if (axes(states).size() != 3 || axes(inputs).size() != 3 || axes(initial).size() != 2 || axes(weights).size() != 4)
      return wrong_shapes;
    cell = parameters.cell;
    loop = isa.cells[static_cast<int>(cell)];
    const int gates = gate_count(cell), units = axes(weights)[1].extent - 1, columns = axes(inputs)[2].extent;
    constexpr int most_units = 1024;
    if (units < 1 || units > most_units) return wrong_shapes;
    const int panels = linalg::divide_up(units, panel_width), line = gates * panel_width;
    shape = {.steps = axes(states)[1].extent,
             .units = units,
             .padded_units = panels * panel_width,
             .states_step_stride = axes(states)[1].stride,
             .inputs_step_stride = axes(inputs)[1].stride};
    for (int gate = 0; gate < gates; ++gate) {
      shape.gate_columns[gate] = parameters.gate_columns[gate];
      if (shape.gate_columns[gate] < 0 || shape.gate_columns[gate] > columns - shape.padded_units)
        return wrong_parameter;
    }

    const Loops loops(spec.operands.first(3), 0, 1);
    const int state_size = state_count(cell) * shape.padded_units;
    const bool are_weights_dense = axes(weights)[0].extent == panels &&
                                   (panels == 1 || axes(weights)[0].stride == (units + 1) * line) &&
                                   axes(weights)[1].stride == line && is_panel_rows(axes(weights)[2], gates) &&
                                   ends_in_floats(spec.operands[weights], panel_width);
    if (!loops || !are_weights_dense || axes(inputs)[1].extent != shape.steps ||
        !ends_in_floats(spec.operands[states], state_size) || !ends_in_floats(spec.operands[initial], state_size) ||
        !ends_in_floats(spec.operands[inputs], columns)) {
      return wrong_shapes;
    }
    const float vectors = static_cast<float>(gates * shape.padded_units) / static_cast<float>(isa.width);
    sequences.assign(loops, static_cast<float>(shape.steps) * (100 + vectors * (16 + static_cast<float>(units) / 2)));
    return nullptr;
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    linalg::CellJob job = shape;
    job.weights = reinterpret_cast<const float*>(call.data[weights]);
    sequences.walk(call, begin, end, [&](const Run<3>& run) {
      job.states_stride = run.float_stride(states);
      job.inputs_stride = run.float_stride(inputs);
      job.initial_stride = run.float_stride(initial);
      constexpr int most_at_once = 4;  // Enough to keep a core busy.
      for (int first = 0; first < run.count; first += most_at_once) {
        job.states = run.floats(states) + first * job.states_stride;
        job.inputs = run.floats(inputs) + first * job.inputs_stride;
        job.initial = run.floats(initial) + first * job.initial_stride;
        job.sequences = std::min(most_at_once, run.count - first);
        loop(job);
      }
    });
  }

  Binding bind(std::uint32_t rows) const { return sequences.bind(run_step<Recurrent>, rows); }

  std::uint64_t operations() const {
    return std::uint64_t{sequences.positions()} * static_cast<std::uint64_t>(shape.steps) *
           static_cast<std::uint64_t>(2 * gate_count(cell) * shape.units * (shape.units + 1));
  }

  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    print(text, "%u of %d steps, %s of %d", sequences.positions(), shape.steps,
          cell == linalg::Cell::lstm ? "lstm" : "gru", shape.units);
  }
};

}  // namespace

constinit const Kernel recurrent_kernel = define_kernel<Recurrent>("recurrent");

}  // namespace jink::kernels
