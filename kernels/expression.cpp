// Runs a register program over blocks that fit the first-level cache, with one dispatch per instruction and block.
#include <bitset>
#include <cstring>
#include <utility>

#include "kernels/convert.hpp"
#include "kernels/define.hpp"
#include "kernels/nest.hpp"
#include "kernels/plane.hpp"
#include "kernels/primitives.hpp"
#include "kernels/scalar.hpp"
#include "linalg/integer_isa.hpp"

namespace jink::kernels {
namespace {

using linalg::Function;
using linalg::Lines;
using linalg::panel_width;

constexpr int max_registers = 128;
constexpr int scratch_bytes = 12 * 1024;  // On the stack, which may be a fibre's.

struct PreparedInstruction : Instruction {
  linalg::Map map;
};

struct Splat {
  float lanes[panel_width];
};

// Lines up to this long would leave most lanes idle, so a block of them is gathered into one.
constexpr int longest_joined_line = 8;

int pitch_of(int count) { return linalg::divide_up(count, panel_width) * panel_width; }

float cycles_per_vector(Function function) {
  if (traits_of(function).scalar) return 500;
  return is_transcendental(function) ? 12 : 2;
}

bool is_byte(Type type) { return type == Type::u8 || type == Type::i8; }

// As load_elements, with vectors where the type has them.
template <class Number>
void load_line(const linalg::Isa& isa, Type type, const std::byte* from, std::ptrdiff_t stride, Number* to, int count) {
  int done = 0;
  if constexpr (std::is_same_v<Number, float>) {
    if (stride == 1 && type == Type::f16) {
      isa.widen_halves(to, reinterpret_cast<const std::uint16_t*>(from), count / isa.width);
      done = count / isa.width * isa.width;
    }
  }
  load_elements(type, from + std::ptrdiff_t{done} * 2, stride, to + done, static_cast<std::size_t>(count - done));
}

// A block is some lines of `line` elements, or else, where the innermost loop is too long for a register and stays in
// the nest, a piece of that loop. The instructions follow, then the constants.
struct Expression {
  using Parameters = ExpressionParameters;

  const linalg::Isa* isa;
  const linalg::Conversions* conversions;
  Domain domain;
  bool joins_lines;  // Whether a block of lines is gathered into one.
  std::uint8_t outputs, operands, temporaries, constants;
  int instruction_count;
  int line;          // 0 where the innermost loop is in the nest.
  int block_length;  // In positions of the nest.
  int register_length;
  Type types[max_operands];
  std::int32_t element_bytes[max_operands];
  Nest<max_operands> nest;

  static std::size_t table_bytes(const StepSpec& spec) {
    Parameters parameters;
    if (read_parameters(spec.parameters, parameters) != nullptr) return 0;
    return parameters.instructions.count * sizeof(PreparedInstruction) + parameters.constants.count * sizeof(Splat);
  }

  std::span<const PreparedInstruction> program() const {
    return {table_after<PreparedInstruction>(this), static_cast<std::size_t>(instruction_count)};
  }

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& table) {
    const auto operand_count = static_cast<int>(spec.operands.size());
    if (spec.outputs < 1 || spec.outputs > operand_count) return wrong_counts;
    if (parameters.temporaries > Parameters::max_temporaries) return wrong_parameter;
    Loops loops(spec.operands, 0, spec.operands[0].axes.size());
    if (!loops) return wrong_shapes;
    isa = &table;
    conversions = linalg::integers_for(table).conversions;
    domain = parameters.domain;
    outputs = static_cast<std::uint8_t>(spec.outputs);
    operands = static_cast<std::uint8_t>(operand_count);
    temporaries = parameters.temporaries;
    constants = static_cast<std::uint8_t>(parameters.constants.count);
    if (const char* problem = read_program(parameters)) return problem;

    const int number_bytes = domain == Domain::f32 ? 4 : 8;
    register_length = scratch_bytes / number_bytes / (operands + temporaries) / panel_width * panel_width;
    const Loops::Loop inner = loops.innermost();
    line = inner.extent <= register_length ? loops.take_innermost().extent : 0;
    block_length = register_length / (line == 0 ? 1 : (line <= longest_joined_line ? line : pitch_of(line)));
    for (int i = 0; i < operands; ++i) {
      types[i] = spec.operands[static_cast<std::size_t>(i)].type;
      element_bytes[i] = (line == 1 ? 1 : inner.strides[i]) * loops.element_bytes(i);
    }
    joins_lines = line <= longest_joined_line || std::all_of(types, types + operands, is_byte);
    float cycles = operands;
    for (const Instruction& instruction : program()) cycles += cycles_per_vector(instruction.function);
    nest.assign(loops,
                cycles * static_cast<float>(std::max(line, 1)) /
                    (domain == Domain::f32 ? static_cast<float>(table.width) : 0.3F),
                block_length);
    return nullptr;
  }

  // Every register must be written before it is read, and no input or constant at all.
  const char* read_program(const Parameters& parameters) {
    if (constants > 0 && domain != Domain::f32) return wrong_parameter;
    instruction_count = static_cast<int>(parameters.instructions.count);
    auto* instructions = table_after<PreparedInstruction>(this);
    auto* splats = reinterpret_cast<Splat*>(instructions + instruction_count);
    for (const float constant : parameters.constants.items()) std::ranges::fill(splats++->lanes, constant);

    const int first_constant = operands + temporaries;
    const auto is_writable = [&](int r) { return r < outputs || (r >= operands && r < first_constant); };
    std::bitset<max_registers> written;
    for (Instruction instruction : parameters.instructions.items()) {
      const linalg::FunctionTraits traits = traits_of(instruction.function);
      if (!is_writable(instruction.result)) return wrong_parameter;
      if (traits.takes == (domain == Domain::f32 ? linalg::Numbers::integers : linalg::Numbers::f32))
        return wrong_types;
      std::fill(instruction.arguments + traits.arity, std::end(instruction.arguments), instruction.arguments[0]);
      for (const std::uint8_t r : instruction.arguments) {
        if (r >= first_constant + constants) return wrong_parameter;
        if (is_writable(r) && !written[r]) return "it reads a register that holds nothing";
      }
      written[instruction.result] = true;
      *instructions++ = {instruction, isa->maps[static_cast<int>(instruction.function)]};
    }
    for (std::size_t output = 0; output < outputs; ++output) {
      if (!written[output]) return "it leaves an output unwritten";
    }
    return nullptr;
  }

  // Moves a block of an operand between its memory and its register.
  template <class Number>
  void transfer(int operand, Plane memory, Number* numbers, std::ptrdiff_t pitch, int lines, int count) const {
    const Type type = types[operand];
    const bool stores = operand < outputs;
    if (std::is_same_v<Number, float> && type == Type::f32) {
      const Plane block{reinterpret_cast<std::byte*>(numbers), pitch * 4, 4};
      return copy_plane(*isa, stores ? memory : block, stores ? block : memory, lines, count, 4);
    }
    if (pitch == count && (count == 1 || memory.line_bytes == count * memory.element_bytes)) {
      memory.element_bytes = memory.line_bytes / count;
      count *= std::exchange(lines, 1);
    }
    const std::ptrdiff_t stride = memory.element_bytes / static_cast<std::ptrdiff_t>(size_of(type));
    if constexpr (std::is_same_v<Number, float>) {
      if (stride == 1 && is_byte(type)) {
        return (stores ? conversions->narrow : conversions->widen)({.floats = numbers,
                                                                    .bytes = memory.data,
                                                                    .floats_stride = pitch,
                                                                    .bytes_stride = memory.line_bytes,
                                                                    .lines = lines,
                                                                    .count = count,
                                                                    .is_signed = type == Type::i8});
      }
    }
    for (int i = 0; i < lines; ++i, numbers += pitch) {
      std::byte* data = memory.data + i * memory.line_bytes;
      stores ? store_elements(type, data, stride, numbers, static_cast<std::size_t>(count))
             : load_line(*isa, type, data, stride, numbers, count);
    }
  }

  // Computes `lines` lines of `count` elements, where `memory(i)` says where operand i has them.
  template <class Number, class Memory>
  void run_block(Lines* registers, Number* scratch, Memory memory, int lines, int count, bool is_first) const {
    constexpr bool has_vectors = std::is_same_v<Number, float>;
    const bool joined = !has_vectors || (lines > 1 && joins_lines);
    const int pitch = joined ? count : pitch_of(count);
    const auto own_register = [&](int r) { return scratch + r * register_length; };
    unsigned staged_outputs = 0;
    for (int i = 0; i < operands; ++i) {
      const Plane plane = memory(i);
      const bool is_float = has_vectors && types[i] == Type::f32;
      if (is_float && plane.element_bytes == 4 && (!joined || plane.line_bytes == std::ptrdiff_t{count} * 4)) {
        registers[i] = {reinterpret_cast<float*>(plane.data), plane.line_bytes >> 2, 1};
        continue;
      }
      const bool is_splat = !joined && plane.element_bytes == 0 && i >= outputs;
      registers[i] = {reinterpret_cast<float*>(own_register(i)), is_splat ? panel_width : pitch, !is_splat};
      if (i < outputs) {
        staged_outputs |= 1U << i;
      } else if (is_first || plane.line_bytes != 0 || lines == 1) {  // Otherwise it is there from the last block.
        transfer(i, plane, own_register(i), registers[i].stride, lines, is_splat ? panel_width : count);
      }
    }
    for (int r = operands; r < operands + temporaries; ++r)
      registers[r] = {reinterpret_cast<float*>(own_register(r)), pitch, 1};

    const auto is_one_line = [&](int r) { return registers[r].stride == count * registers[r].step; };
    for (const PreparedInstruction& instruction : program()) {
      const auto& [a, b, c] = instruction.arguments;
      if constexpr (has_vectors) {
        const bool at_once = joined || (lines > 1 && is_one_line(instruction.result) && is_one_line(a) &&
                                        is_one_line(b) && is_one_line(c));
        instruction.map(registers[instruction.result], registers[a], registers[b], registers[c], at_once ? 1 : lines,
                        at_once ? lines * count : count);
      } else {
        Number* const result = own_register(instruction.result);
        if constexpr (std::is_same_v<Number, std::int64_t>) {
          if (conversions->compute_i64(instruction.function, result, own_register(a), own_register(b), own_register(c),
                                       lines * count)) {
            continue;
          }
        }
        compute_line(instruction.function, result, own_register(a), own_register(b), own_register(c), lines * count);
      }
    }
    for (int i = 0; staged_outputs >> i != 0; ++i) {
      if ((staged_outputs >> i & 1) != 0) transfer(i, memory(i), own_register(i), pitch, lines, count);
    }
  }

  template <class Number>
  static void run(const void* prepared, std::uint32_t /*variant*/, const Call& call, std::uint32_t begin,
                  std::uint32_t end) {
    const auto& step = *static_cast<const Expression*>(prepared);
    alignas(64) Number scratch[scratch_bytes / sizeof(Number)];
    Lines registers[max_registers];
    auto* splats = reinterpret_cast<float*>(
        const_cast<PreparedInstruction*>(step.program().data() + step.instruction_count));  // Only read.
    for (std::ptrdiff_t i = 0; i < step.constants; ++i)
      registers[step.operands + step.temporaries + i] = {splats + i * panel_width, 0, 0};

    step.nest.walk(call, begin, end, [&](const Run<max_operands>& run) {
      for (int first = 0; first < run.count; first += step.block_length) {
        const int length = std::min(step.block_length, run.count - first);
        const auto memory = [&](int i) {
          return Plane{run.at[i] + first * run.stride[i], run.stride[i], step.element_bytes[i]};
        };
        step.run_block(registers, scratch, memory, step.line == 0 ? 1 : length, step.line == 0 ? length : step.line,
                       first == 0);
      }
    });
  }

  Binding bind(std::uint32_t rows) const {
    Binding binding = nest.bind(with_number(domain, [](auto zero) { return &run<decltype(zero)>; }), rows);
    binding.cycles += 10 * static_cast<float>(instruction_count);
    return binding;
  }

  std::uint64_t operations() const {
    return std::uint64_t{nest.positions()} * static_cast<std::uint64_t>(std::max(line, 1)) * program().size();
  }

  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    print(text, "%ux%d", line == 0 ? 1 : nest.positions(), line == 0 ? static_cast<int>(nest.positions()) : line);
    for (const Instruction& instruction : program()) {
      if (!text.empty()) print(text.subspan(std::strlen(text.data())), " %s", name_of(instruction.function));
    }
  }
};

}  // namespace

constinit const Kernel expression_kernel = define_kernel<Expression>("expression");

}  // namespace jink::kernels
