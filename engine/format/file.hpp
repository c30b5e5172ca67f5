// Reading a cooked file. Its bytes are untrusted, so all is checked here, once, and used without checks afterwards.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/format/header.hpp"
#include "engine/format/model_generated.h"
#include "jink/model.h"
#include "kernels/kernel.hpp"

namespace jink::format {

// A file that has passed `check_contents`.
struct File {
  Header header;
  const schema::Model* model;
  std::span<const std::byte> weights;
};

// The limits with their defaults filled in.
jink_load_limits resolve(const jink_load_limits& limits);

// Checks the magic, the version and the sizes. `front` has at least the header, or else the whole file, and may lie at
// any address.
[[nodiscard]] jink_status check_header(std::span<const std::byte> front, std::uint64_t file_bytes,
                                       const jink_load_limits& limits, jink_error* error);

// Checks the rest, on aligned bytes that have passed `check_header`. If it succeeds, every fixed operand of a kernel
// stays inside its memory in every iteration. Other operands get the same check, `StepView::check_reach`, once their
// lengths are known. Whether a step's operands fit each other is for its kernel to say.
[[nodiscard]] jink_status check_contents(std::span<const std::byte> bytes, const linalg::Isa& isa,
                                         const jink_load_limits& limits, bool check_weights, File& file,
                                         jink_error* error);

// A vector of numbers or structs, which may be absent.
template <class Element>
auto elements(const flatbuffers::Vector<Element>* vector) {
  using Span = std::span<const std::remove_pointer_t<Element>>;
  return vector ? Span(reinterpret_cast<typename Span::pointer>(vector->Data()), vector->size()) : Span();
}

template <class Element>
std::uint32_t count(const flatbuffers::Vector<Element>* vector) {
  return vector ? vector->size() : 0;
}

// The FlatBuffers verifier checks a vector's alignment only for its length field.
template <class Element>
bool is_aligned_vector(const flatbuffers::Vector<Element>* vector) {
  return count(vector) == 0 ||
         reinterpret_cast<std::uintptr_t>(vector->Data()) % alignof(std::remove_pointer_t<Element>) == 0;
}

inline const char* text_of(const flatbuffers::String* text) { return text ? text->c_str() : ""; }

// The size of one row of a checked tensor, at its largest.
std::uint64_t row_bytes(const schema::Tensor& tensor);

// The parts of `check_contents`, in order, once the FlatBuffer is known to be sound.
[[nodiscard]] jink_status check_formulas(const schema::Model& model, jink_error* error);
[[nodiscard]] jink_status check_signature(const schema::Model& model, const jink_load_limits& limits,
                                          jink_error* error);
[[nodiscard]] jink_status check_steps(const File& file, const jink_load_limits& limits, jink_error* error);

// "the cooked file is damaged: <what>".
[[nodiscard]] jink_status fail_damaged(jink_error* error, const char* what);

// "<what> is <value>, over the limit of <limit>", and how to raise it.
[[nodiscard]] jink_status fail_limit(jink_error* error, const char* what, std::uint64_t value, const char* field,
                                     std::uint64_t limit);

}  // namespace jink::format
