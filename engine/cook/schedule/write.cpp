#include "engine/cook/schedule/write.hpp"

#include <algorithm>

#include "engine/format/header.hpp"
#include "engine/format/model_generated.h"

namespace jink::cook {
namespace {

using flatbuffers::FlatBufferBuilder;

constexpr std::size_t padded(std::size_t size) {
  return (size + format::alignment - 1) / format::alignment * format::alignment;
}

// The order of the calls decides the bytes, so no expression here holds two of them.
template <class Item, class Writer>
auto write_all(FlatBufferBuilder& out, const std::vector<Item>& items, Writer write_one) {
  std::vector<decltype(write_one(out, items[0]))> offsets;
  offsets.reserve(items.size());
  for (const Item& item : items) offsets.push_back(write_one(out, item));
  return out.CreateVector(offsets);
}

template <class Item, class Converter>
auto write_structs(FlatBufferBuilder& out, const std::vector<Item>& items, Converter convert) {
  std::vector<decltype(convert(items[0]))> structs;
  for (const Item& item : items) structs.push_back(convert(item));
  return out.CreateVectorOfStructs(structs);
}

auto write_slot(FlatBufferBuilder& out, const Slot& slot) {
  const auto name = out.CreateString(slot.name);
  const auto shape = out.CreateVector(graph::Ints(slot.shape));
  return schema::CreateTensor(out, name, static_cast<std::uint8_t>(slot.type), shape,
                              static_cast<schema::Batching>(slot.batching),
                              static_cast<std::uint32_t>(slot.batch_axis));
}

auto write_operand(FlatBufferBuilder& out, const graph::StepOperand& operand) {
  const auto axes =
      write_structs(out, operand.axes, [](kernels::Axis axis) { return schema::Axis(axis.extent, axis.stride); });
  return schema::CreateOperand(out, static_cast<schema::Space>(operand.space), operand.index, operand.offset,
                               operand.iteration_stride, static_cast<std::uint8_t>(operand.type), axes);
}

auto write_step(FlatBufferBuilder& out, const graph::Step& step) {
  const auto operands = write_all(out, step.operands, write_operand);
  const auto parameters = out.CreateVector(step.parameters);
  const auto name = step.name.empty() ? flatbuffers::Offset<flatbuffers::String>() : out.CreateString(step.name);
  return schema::CreateStep(out, static_cast<std::uint8_t>(step.primitive), static_cast<std::uint8_t>(step.outputs),
                            operands, parameters, name);
}

schema::State state_of(const StatePair& state) {
  return {static_cast<std::uint32_t>(state.input), static_cast<std::uint32_t>(state.output)};
}

schema::Noise noise_of(const NoiseInput& noise) {
  return {static_cast<std::uint32_t>(noise.input), static_cast<std::uint32_t>(noise.distribution), noise.ordinal};
}

auto write_entry(FlatBufferBuilder& out, const Metadata::value_type& entry) {
  const auto key = out.CreateString(entry.first);
  return schema::CreateEntry(out, key, out.CreateString(entry.second));
}

// Returns the size of the weights.
std::size_t write_structure(FlatBufferBuilder& out, const graph::Program& program, const Signature& signature) {
  std::size_t weight_bytes = 0;
  const auto write_blob = [&](FlatBufferBuilder& to, const graph::Blob& blob) {
    const std::size_t offset = weight_bytes, size = blob.data.bytes().size();
    weight_bytes += padded(size);
    return schema::CreateBlob(to, offset, size, static_cast<std::uint8_t>(blob.data.type()),
                              static_cast<schema::BlobLayout>(blob.layout));
  };
  const auto inputs = write_all(out, signature.inputs, write_slot);
  const auto outputs = write_all(out, signature.outputs, write_slot);
  const auto steps = write_all(out, program.steps, write_step);
  const auto blobs = write_all(out, program.blobs, write_blob);
  const auto plan_rows = out.CreateVector(signature.plan_rows);
  const auto states = write_structs(out, signature.states, state_of);
  const auto noise = write_structs(out, signature.noise, noise_of);
  const auto metadata = write_all(out, signature.metadata, write_entry);
  out.Finish(
      schema::CreateModel(out, inputs, outputs, steps, blobs, program.arena_bytes, plan_rows, states, noise, metadata));
  return weight_bytes;
}

// Copies the bytes and zeros up to the next aligned address, which it returns.
std::byte* put(std::span<const std::byte> bytes, std::byte* to) {
  std::byte* const end = to + padded(bytes.size());
  std::fill(std::ranges::copy(bytes, to).out, end, std::byte{0});
  return end;
}

}  // namespace

Bytes write(graph::Program program, const Signature& signature) {
  FlatBufferBuilder structure;
  const std::size_t weight_bytes = write_structure(structure, program, signature);
  const std::size_t weights_offset = sizeof(format::Header) + padded(structure.GetSize());
  const std::size_t size = weights_offset + weight_bytes;

  const std::shared_ptr<std::byte> file = graph::allocate_uninitialized(size);
  std::byte* next = std::fill_n(file.get(), sizeof(format::Header), std::byte{0});
  next = put(std::as_bytes(std::span(structure.GetBufferPointer(), structure.GetSize())), next);
  for (graph::Blob& blob : program.blobs) {
    next = put(blob.data.bytes(), next);
    blob.data = {};
  }
  format::seal({file.get(), size}, weights_offset);
  return {file, {file.get(), size}};
}

}  // namespace jink::cook
