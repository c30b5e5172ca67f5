// A primitive's parameters are a struct, and in a cooked file they are 32-bit words. The struct's `fields` lists its
// members in the file's order, and that one list serves both directions:
//
//     struct NormalizeParameters {
//       static constexpr Primitive primitive = Primitive::normalize;
//       float epsilon = 0;
//       bool centered = true;
//       void fields(auto& words) { words(epsilon, centered); }
//     };
//
// A field takes one word if it is a bool, an enum, a float or an integer of up to 32 bits. A std::uint64_t takes two,
// the low one first. A field may also be an Activation, or another struct with `fields`.
//
// No parameter holds a size that can change from run to run: kernels take sizes from their operands.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "linalg/function.hpp"

namespace jink::kernels {

// How many values an enum has. Each enum that is a field needs this, so that reading can refuse other numbers.
template <class Enum>
inline constexpr int value_count = 0;
template <>
inline constexpr int value_count<linalg::Function> = linalg::function_count;
template <>
inline constexpr int value_count<linalg::Reduction> = linalg::reduction_count;

// A field with any number of items up to a limit, which reading fills without allocating.
template <class Item, std::size_t Capacity>
struct ParameterList {
  static constexpr std::size_t capacity = Capacity;
  std::size_t count = 0;
  Item storage[Capacity];

  void push_back(const Item& item) { storage[count++] = item; }
  std::span<Item> items() { return {storage, count}; }
  std::span<const Item> items() const { return {storage, count}; }
};

inline constexpr const char* wrong_counts = "it has the wrong number of operands or parameters";
inline constexpr const char* wrong_parameter = "a parameter is out of range";

class ParameterReader {
 public:
  explicit ParameterReader(std::span<const std::int32_t> words) : words_(words) {}

  void operator()(auto&... fields) { (read(fields), ...); }

  // A list after its count.
  void counted(auto& list) {
    const auto count = static_cast<std::size_t>(next_below(list.capacity + 1));
    for (list.count = 0; list.count < count;) read(list.storage[list.count++]);
  }

  // A list that takes all the words that are left.
  void rest(auto& list) {
    for (list.count = 0; !words_.empty() && list.count < list.capacity;) read(list.storage[list.count++]);
  }

  // Null if the words were exactly the fields.
  const char* problem() const { return words_.empty() ? problem_ : wrong_counts; }

 private:
  std::uint32_t next() {
    if (words_.empty()) {
      problem_ = wrong_counts;
      return 0;
    }
    return static_cast<std::uint32_t>(std::exchange(words_, words_.subspan(1)).front());
  }

  std::uint32_t next_below(std::size_t limit) {
    const std::uint32_t word = next();
    if (word < limit) return word;
    problem_ = wrong_parameter;
    return 0;
  }

  template <class Field>
  void read(Field& field) {
    if constexpr (std::is_same_v<Field, linalg::Activation>) {
      (*this)(field.function, field.first, field.second);
    } else if constexpr (std::is_class_v<Field>) {
      field.fields(*this);
    } else if constexpr (std::is_enum_v<Field>) {
      static_assert(value_count<Field> > 0);
      field = static_cast<Field>(next_below(value_count<Field>));
    } else if constexpr (std::is_same_v<Field, bool>) {
      field = next() != 0;
    } else if constexpr (std::is_same_v<Field, std::uint8_t>) {
      field = static_cast<Field>(next_below(256));
    } else if constexpr (std::is_same_v<Field, std::uint64_t>) {
      field = next();
      field |= std::uint64_t{next()} << 32;
    } else {
      field = std::bit_cast<Field>(next());
    }
  }

  std::span<const std::int32_t> words_;
  const char* problem_ = nullptr;
};

struct ParameterWriter {
  std::vector<std::int32_t> words;

  void operator()(auto&... fields) { (write(fields), ...); }

  void counted(auto& list) {
    words.push_back(static_cast<std::int32_t>(list.count));
    rest(list);
  }

  void rest(auto& list) {
    for (auto& item : list.items()) write(item);
  }

  template <class Field>
  void write(Field& field) {
    if constexpr (std::is_same_v<Field, linalg::Activation>) {
      (*this)(field.function, field.first, field.second);
    } else if constexpr (std::is_class_v<Field>) {
      field.fields(*this);
    } else if constexpr (std::is_same_v<Field, float>) {
      words.push_back(std::bit_cast<std::int32_t>(field));
    } else {
      words.push_back(static_cast<std::int32_t>(field));
      if constexpr (std::is_same_v<Field, std::uint64_t>) words.push_back(static_cast<std::int32_t>(field >> 32));
    }
  }
};

// Returns null, or what is wrong with the words.
const char* read_parameters(std::span<const std::int32_t> words, auto& parameters) {
  ParameterReader reader(words);
  parameters.fields(reader);
  return reader.problem();
}

std::vector<std::int32_t> words_of(auto parameters) {
  ParameterWriter writer;
  parameters.fields(writer);
  return std::move(writer.words);
}

}  // namespace jink::kernels
