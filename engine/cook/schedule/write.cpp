#include "engine/cook/schedule/write.hpp"

#include <algorithm>
#include <map>

#include "engine/cook/schedule/formulas.hpp"
#include "engine/format/header.hpp"
#include "jink/model.h"

namespace jink::cook {
namespace {

using flatbuffers::Offset;
using graph::Extent;

// These enums are cast to their twins. Each list is checked to its end, so a new value cannot be left out.
template <class Ours, class Twin>
constexpr bool are_twins(std::initializer_list<std::pair<Ours, Twin>> pairs) {
  const auto is_same = [](auto pair) { return static_cast<int>(pair.first) == static_cast<int>(pair.second); };
  return std::ranges::all_of(pairs, is_same) && pairs.size() == static_cast<std::size_t>(Twin::MAX) + 1;
}
static_assert(are_twins<Batching, schema::Batching>({{Batching::axis, schema::Batching::axis},
                                                     {Batching::stacked, schema::Batching::stacked},
                                                     {Batching::none, schema::Batching::none}}));
static_assert(are_twins<jink_batching, schema::Batching>({{JINK_BATCHING_AXIS, schema::Batching::axis},
                                                          {JINK_BATCHING_STACKED, schema::Batching::stacked},
                                                          {JINK_BATCHING_NONE, schema::Batching::none}}));
static_assert(are_twins<graph::Space, schema::Space>({{graph::Space::arena, schema::Space::arena},
                                                      {graph::Space::weights, schema::Space::weights},
                                                      {graph::Space::input, schema::Space::input},
                                                      {graph::Space::output, schema::Space::output}}));
static_assert(are_twins<graph::BlobLayout, schema::BlobLayout>({{graph::BlobLayout::dense, schema::BlobLayout::dense},
                                                                {graph::BlobLayout::panels, schema::BlobLayout::panels},
                                                                {graph::BlobLayout::quads,
                                                                 schema::BlobLayout::quads}}));

constexpr std::size_t padded(std::size_t size) {
  return (size + format::alignment - 1) / format::alignment * format::alignment;
}

// The form of version 1.
bool is_plain_repeat(const graph::Step& step) {
  const auto* repeat = std::get_if<graph::Repeat>(&step.control);
  return repeat && repeat->count.is_fixed() && repeat->count.constant() > 0 && step.operands.empty() &&
         !repeat->passes && !repeat->count_is_bound;
}

std::optional<std::size_t> length_set_by(const graph::Step& step) {
  if (const auto* repeat = std::get_if<graph::Repeat>(&step.control)) return repeat->passes;
  if (const auto* set = std::get_if<graph::SetLength>(&step.control)) return set->length;
  return {};
}

using ConditionList = std::vector<graph::Condition>;

// By the step after which they are checked, or by null for those that are checked before the run.
std::map<const graph::Step*, ConditionList> place_conditions(const graph::Program& program) {
  std::map<const graph::Step*, ConditionList> placed;
  for (const graph::Condition& condition : program.conditions) {
    const graph::Step* last = nullptr;
    std::size_t last_end = 0;
    for (std::size_t index = 0; index < program.steps.size(); ++index) {
      const graph::Step& step = program.steps[index];
      const std::optional<std::size_t> length = length_set_by(step);
      if (!length || !(mentions(condition.left, *length) || mentions(condition.right, *length))) continue;
      if (last && index + step.region_steps() <= last_end) continue;  // A repeat's passes are known when it ends.
      last = &step;
      last_end = index + step.region_steps();
    }
    const auto is_computed = [](const Extent& extent) {
      return std::ranges::any_of(lengths_in(extent), &graph::Length::from_data);
    };
    // Where no step sets a computed length, nothing depends on it.
    if (last || !(is_computed(condition.left) || is_computed(condition.right))) placed[last].push_back(condition);
  }
  return placed;
}

// The order of the calls to the builder decides the bytes, so no expression here holds two of them. What version 2
// added is left out wherever it is empty.
class StructureWriter {
 public:
  StructureWriter(const graph::Program& program, const Signature& signature) : conditions_(place_conditions(program)) {
    const auto inputs = write_slots(signature.inputs, signature.states, &StatePair::input);
    const auto outputs = write_slots(signature.outputs, signature.states, &StatePair::output);
    const auto steps = write_all(program.steps);
    const auto blobs = write_all(program.blobs);
    const auto plan_rows = out_.CreateVector(signature.plan_rows);
    const auto states = write_structs(signature.states);
    const auto noise = write_structs(signature.noise);
    const auto metadata = write_all(signature.metadata);
    const auto lengths = write_any(program.lengths);
    const auto conditions = write_any(conditions_[nullptr]);
    const auto instructions = write_any_structs(formulas_.instructions());
    const auto formulas = write_any_structs(formulas_.formulas());
    if (!lengths.IsNull() || !formulas.IsNull()) version_ = 2;
    out_.Finish(schema::CreateModel(out_, inputs, outputs, steps, blobs, program.arena_bytes, plan_rows, states, noise,
                                    metadata, lengths, instructions, formulas, conditions));
  }

  std::span<const std::byte> bytes() const { return std::as_bytes(std::span(out_.GetBufferPointer(), out_.GetSize())); }
  std::size_t weight_bytes() const { return weight_bytes_; }
  std::uint32_t version() const { return version_; }

 private:
  Offset<flatbuffers::String> write_any_text(const std::string& text) {
    return text.empty() ? Offset<flatbuffers::String>() : out_.CreateString(text);
  }

  template <class Struct>
  Offset<flatbuffers::Vector<const Struct*>> write_any_structs(const std::vector<Struct>& structs) {
    return structs.empty() ? Offset<flatbuffers::Vector<const Struct*>>() : out_.CreateVectorOfStructs(structs);
  }

  static std::int64_t number_or_zero(const Extent& extent) { return extent.is_fixed() ? extent.constant() : 0; }

  static schema::Axis convert(const graph::StepAxis& axis) {
    return {static_cast<std::int32_t>(std::min<std::int64_t>(axis.extent.most(), INT32_MAX)),
            static_cast<std::int32_t>(number_or_zero(axis.stride))};
  }
  static schema::State convert(const StatePair& state) {
    return {static_cast<std::uint32_t>(state.input), static_cast<std::uint32_t>(state.output)};
  }
  static schema::Noise convert(const NoiseInput& noise) {
    return {static_cast<std::uint32_t>(noise.input), static_cast<std::uint32_t>(noise.distribution), noise.ordinal};
  }

  template <class Item, class Struct = decltype(convert(std::declval<Item>()))>
  Offset<flatbuffers::Vector<const Struct*>> write_structs(const std::vector<Item>& items) {
    std::vector<Struct> structs;
    for (const Item& item : items) structs.push_back(convert(item));
    return out_.CreateVectorOfStructs(structs);
  }

  Offset<schema::Tensor> write(const Slot& slot, const StatePair& state);
  Offset<schema::Operand> write(const graph::StepOperand& operand);
  Offset<schema::Step> write(const graph::Step& step);
  Offset<schema::Blob> write(const graph::Blob& blob);
  Offset<schema::Entry> write(const Metadata::value_type& entry);
  Offset<schema::Length> write(const graph::Length& length);
  Offset<schema::Condition> write(const graph::Condition& condition);
  Offset<schema::Control> write_control(const graph::Step& step);

  template <class Item>
  auto write_all(const std::vector<Item>& items) -> Offset<flatbuffers::Vector<decltype(write(items[0]))>> {
    std::vector<decltype(write(items[0]))> offsets;
    offsets.reserve(items.size());
    for (const Item& item : items) offsets.push_back(write(item));
    return out_.CreateVector(offsets);
  }

  template <class Item>
  auto write_any(const std::vector<Item>& items) -> decltype(write_all(items)) {
    return items.empty() ? decltype(write_all(items))() : write_all(items);
  }

  Offset<flatbuffers::Vector<Offset<schema::Tensor>>> write_slots(const std::vector<Slot>& slots,
                                                                  const std::vector<StatePair>& states,
                                                                  std::size_t StatePair::* side) {
    std::vector<Offset<schema::Tensor>> offsets;
    for (std::size_t index = 0; index < slots.size(); ++index) {
      const auto state = std::ranges::find(states, index, side);
      offsets.push_back(write(slots[index], state != states.end() ? *state : StatePair{}));
    }
    return out_.CreateVector(offsets);
  }

  flatbuffers::FlatBufferBuilder out_;
  FormulaTable formulas_;
  std::map<const graph::Step*, ConditionList> conditions_;
  std::size_t weight_bytes_ = 0;
  std::uint32_t version_ = 1;
};

Offset<schema::Tensor> StructureWriter::write(const Slot& slot, const StatePair& state) {
  std::vector<std::int64_t> maxima;
  std::vector<format::Formula> formulas;
  for (const Extent& extent : slot.shape) {
    maxima.push_back(extent.most());
    formulas.push_back(formulas_.formula_if_varies(extent));
  }
  const auto name = out_.CreateString(slot.name);
  const auto shape = out_.CreateVector(maxima);

  Offset<flatbuffers::Vector<format::Formula>> written_formulas;
  Offset<flatbuffers::Vector<Offset<flatbuffers::String>>> written_texts;
  if (std::ranges::any_of(formulas, [](format::Formula formula) { return formula != format::no_formula; })) {
    std::vector<Offset<flatbuffers::String>> texts;
    for (const Extent& extent : slot.shape) texts.push_back(out_.CreateString(to_string(extent)));
    written_texts = out_.CreateVector(texts);
    written_formulas = out_.CreateVector(formulas);
  }
  if (state.kept || slot.stream_axis) version_ = 2;
  return schema::CreateTensor(out_, name, static_cast<std::uint8_t>(slot.type), shape,
                              static_cast<schema::Batching>(slot.batching), static_cast<std::uint32_t>(slot.batch_axis),
                              written_formulas, written_texts, state.kept, state.undo_bytes, state.is_cache,
                              slot.stream_axis ? static_cast<std::int32_t>(*slot.stream_axis) : -1, slot.delay);
}

Offset<schema::Operand> StructureWriter::write(const graph::StepOperand& operand) {
  std::vector<schema::AxisFormulas> axis_formulas;
  const auto is_fixed = [](const graph::StepAxis& axis) { return axis.extent.is_fixed() && axis.stride.is_fixed(); };
  if (!std::ranges::all_of(operand.axes, is_fixed)) {
    for (const graph::StepAxis& axis : operand.axes) {
      const format::Formula extent = formulas_.formula_if_varies(axis.extent);
      axis_formulas.emplace_back(extent, formulas_.formula_if_varies(axis.stride));
    }
  }
  const auto axes = write_structs(operand.axes);
  const auto written_axis_formulas = write_any_structs(axis_formulas);
  const format::Formula offset = formulas_.formula_if_varies(operand.offset);
  const format::Formula iteration_stride = formulas_.formula_if_varies(operand.iteration_stride);
  return schema::CreateOperand(out_, static_cast<schema::Space>(operand.space), operand.index,
                               number_or_zero(operand.offset), number_or_zero(operand.iteration_stride),
                               static_cast<std::uint8_t>(operand.type), axes, offset, iteration_stride,
                               written_axis_formulas);
}

Offset<schema::Control> StructureWriter::write_control(const graph::Step& step) {
  version_ = 2;
  const auto* set = std::get_if<graph::SetLength>(&step.control);
  const auto* check = std::get_if<graph::CheckIndex>(&step.control);
  const auto conditions = write_any(conditions_[&step]);
  const auto text = write_any_text(set ? set->text : (check ? check->text : ""));

  schema::ControlBuilder control(out_);
  control.add_steps(step.region_steps());
  control.add_text(text);
  control.add_conditions(conditions);
  if (const auto length = length_set_by(step)) control.add_length(static_cast<std::int32_t>(*length));
  if (const auto* repeat = std::get_if<graph::Repeat>(&step.control)) {
    control.add_action(schema::Action::repeat);
    control.add_max_count(static_cast<std::uint32_t>(std::clamp<std::int64_t>(repeat->count.most(), 1, INT32_MAX)));
    control.add_value(formulas_.formula_for(repeat->count));
    control.add_count_is_bound(repeat->count_is_bound);
  } else if (set) {
    control.add_action(schema::Action::set_length);
    control.add_is_capacity(set->is_capacity);
  } else if (check) {
    control.add_action(schema::Action::check_index);
    control.add_value(formulas_.formula_for(check->low));
    control.add_limit(formulas_.formula_for(check->high));
  } else if (const auto* written = std::get_if<graph::WriteExtent>(&step.control)) {
    control.add_action(schema::Action::write_extent);
    control.add_value(formulas_.formula_for(written->value));
  } else {
    control.add_action(schema::Action::guard);
  }
  return control.Finish();
}

Offset<schema::Step> StructureWriter::write(const graph::Step& step) {
  std::vector<std::int32_t> words = step.parameters;
  Offset<schema::Control> control;
  if (is_plain_repeat(step)) {
    const auto& repeat = std::get<graph::Repeat>(step.control);
    words = {static_cast<std::int32_t>(std::min<std::int64_t>(repeat.count.constant(), INT32_MAX)),
             static_cast<std::int32_t>(repeat.steps)};
  } else if (!std::holds_alternative<std::monostate>(step.control)) {
    control = write_control(step);
  }
  const auto operands = write_all(step.operands);
  const auto parameters = out_.CreateVector(words);
  const auto name = write_any_text(step.name);
  return schema::CreateStep(out_, static_cast<std::uint8_t>(step.primitive), static_cast<std::uint8_t>(step.outputs),
                            operands, parameters, name, control);
}

Offset<schema::Blob> StructureWriter::write(const graph::Blob& blob) {
  const std::size_t offset = weight_bytes_, size = blob.data.bytes().size();
  weight_bytes_ += padded(size);
  return schema::CreateBlob(out_, offset, size, static_cast<std::uint8_t>(blob.data.type()),
                            static_cast<schema::BlobLayout>(blob.layout));
}

Offset<schema::Entry> StructureWriter::write(const Metadata::value_type& entry) {
  const auto key = out_.CreateString(entry.first);
  return schema::CreateEntry(out_, key, out_.CreateString(entry.second));
}

Offset<schema::Length> StructureWriter::write(const graph::Length& length) {
  return schema::CreateLength(out_, out_.CreateString(length.name), length.least, length.most, length.from_data);
}

Offset<schema::Condition> StructureWriter::write(const graph::Condition& condition) {
  const auto write_side = [this](const Extent& side) { return write_any_text(side.is_fixed() ? "" : to_string(side)); };
  const format::Formula left = formulas_.formula_for(condition.left);
  const format::Formula right = formulas_.formula_for(condition.right);
  const auto left_text = write_side(condition.left);
  const auto right_text = write_side(condition.right);
  const auto reason = write_any_text(condition.reason);
  return schema::CreateCondition(out_, left, right, condition.relation == graph::Condition::Relation::at_most,
                                 left_text, right_text, reason);
}

// Copies the bytes and zeros up to the next aligned address, which it returns.
std::byte* put(std::span<const std::byte> bytes, std::byte* to) {
  std::byte* const end = to + padded(bytes.size());
  std::fill(std::ranges::copy(bytes, to).out, end, std::byte{0});
  return end;
}

}  // namespace

Bytes write(graph::Program program, const Signature& signature) {
  const StructureWriter structure(program, signature);
  const std::size_t weights_offset = sizeof(format::Header) + padded(structure.bytes().size());
  const std::size_t size = weights_offset + structure.weight_bytes();

  const std::shared_ptr<std::byte> file = graph::allocate_uninitialized(size);
  std::byte* next = std::fill_n(file.get(), sizeof(format::Header), std::byte{0});
  next = put(structure.bytes(), next);
  for (graph::Blob& blob : program.blobs) {
    next = put(blob.data.bytes(), next);
    blob.data = {};
  }
  format::seal({file.get(), size}, weights_offset, structure.version());
  return {file, {file.get(), size}};
}

}  // namespace jink::cook
