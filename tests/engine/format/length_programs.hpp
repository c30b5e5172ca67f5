// Cooked files with lengths and control steps, made by hand.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/engine/format/programs.hpp"

namespace jink::test {

// An operand in elements of its type, where a StepOperand counts bytes.
struct Elements {
  graph::Space space;
  std::uint32_t index;
  graph::Type type;
  std::vector<graph::StepAxis> axes;
  graph::Extent offset = 0;
  graph::Extent iteration_stride = 0;

  operator graph::StepOperand() const {  // NOLINT(google-explicit-constructor)
    const auto size = static_cast<std::int64_t>(size_of(type));
    return {space, index, offset * size, iteration_stride * size, type, axes};
  }
};

// Uses every control step. The run gives `lines`, from 0 to 8.
//
//     inputs    x[lines][2]   keep   flags[5]   ids[lines], each from -3 to lines - 1
//     columns   x transposed
//     head      the first `keep` lines of x, where that is at most `lines`
//     total     2 * lines + keep
//     counted   5, 6, 7, 8, as far as the flags are true. The fifth must not be.
//     picked    8 where flags[0] is true, and otherwise 5
//     reversed  x, last line first
struct HandMadeLengths {
  enum Input : std::uint8_t { x, keep, flags, ids };
  enum Output : std::uint8_t { columns, head, total, counted, picked, reversed };
  enum StepIndex : std::uint8_t { check, transpose, set, cut, sum, until, count, preset, guard, pick, loop, line };

  HandMadeLengths() {
    using graph::control_step;
    using graph::Type;
    using enum graph::Space;
    program.lengths = {{0, "lines", 0, 8}, {1, "kept", 0, 8, true}, {2, "passes", 0, 4, true}};
    const graph::Extent lines(program.lengths[0]), kept(program.lengths[1]), passes(program.lengths[2]);
    program.conditions = {{kept, graph::Condition::Relation::at_most, lines, "a test says so"}};
    program.blobs = {{graph::Tensor::from_floats({4}, {5, 6, 7, 8})}};

    const auto copy = [](const char* name, const Elements& to, const Elements& from) {
      return HandMade::copy(name, to, from);
    };
    program.steps = {
        control_step(graph::CheckIndex{-3, lines, "input 'ids'"}, {Elements{input, ids, Type::i64, {{lines, 1}}}}),
        copy("transpose", {output, columns, Type::f32, {{2, lines}, {lines, 1}}},
             {input, x, Type::f32, {{2, 1}, {lines, 2}}}),
        control_step(graph::SetLength{1}, {Elements{input, keep, Type::i32}}),
        copy("cut", {output, head, Type::f32, {{2 * kept, 1}}}, {input, x, Type::f32, {{2 * kept, 1}}}),
        control_step(graph::WriteExtent{2 * lines + kept}, {Elements{output, total, Type::i64}}),
        control_step(graph::Repeat{1, 4, 2, true}, {Elements{input, flags, Type::boolean, {}, 0, 1}}, "until"),
        copy("count", {output, counted, Type::f32, {}, 0, 1}, {weights, 0, Type::f32, {}, 0, 1}),
        copy("preset", {output, picked, Type::f32}, {weights, 0, Type::f32}),
        control_step(graph::Guard{1}, {Elements{input, flags, Type::boolean}}),
        copy("pick", {output, picked, Type::f32}, {weights, 0, Type::f32, {}, 3}),
        control_step(graph::Repeat{1, lines}),
        copy("line", {output, reversed, Type::f32, {{2, 1}}, 0, 2},
             {input, x, Type::f32, {{2, 1}}, 2 * lines - 2, -2})};

    signature.inputs = {
        {"x", Type::f32, {lines, 2}}, {"keep", Type::i32}, {"flags", Type::boolean, {5}}, {"ids", Type::i64, {lines}}};
    signature.outputs = {
        {"columns", Type::f32, {2, lines}}, {"head", Type::f32, {kept, 2}}, {"total", Type::i64},
        {"counted", Type::f32, {passes}},   {"picked", Type::f32},          {"reversed", Type::f32, {lines, 2}}};
  }

  cook::Bytes write() const { return cook::write(program, signature); }

  graph::Program program;
  cook::Signature signature;
};

// Appends `tokens[added]` to kept state, which is a count followed by room for 6 tokens.
inline cook::Bytes hand_made_cache() {
  using graph::control_step;
  using graph::Type;
  using enum graph::Space;
  graph::Program program{.arena_bytes = 64};
  program.lengths = {{0, "added", 1, 4}, {1, "past", 0, 6, true}, {2, "total", 0, 6, true}};
  const graph::Extent added(program.lengths[0]), past(program.lengths[1]), total(program.lengths[2]);
  const Elements count{output, 0, Type::i64}, sum{arena, 0, Type::i64};
  program.steps = {control_step(graph::SetLength{1}, {count}), control_step(graph::WriteExtent{past + added}, {sum}),
                   control_step(graph::SetLength{2, true, "the cache is full"}, {sum}),
                   HandMade::copy("append", Elements{output, 0, Type::i64, {{added, 1}}, past + 1},
                                  Elements{input, 0, Type::i64, {{added, 1}}}),
                   control_step(graph::WriteExtent{total}, {count})};
  return cook::write(program, {.inputs = {{"tokens", Type::i64, {added}}, {"cache", Type::i64, {7}}},
                               .outputs = {{"next_cache", Type::i64, {7}}},
                               .states = {{.input = 1, .output = 0, .kept = true, .undo_bytes = 8}}});
}

}  // namespace jink::test
