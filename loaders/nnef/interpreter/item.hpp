// What an NNEF expression evaluates to: a tensor in the graph, an attribute that is known while cooking, or a
// size that follows from tract's symbols.
#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "engine/cook/compose/operand.hpp"

namespace jink::nnef {

using graph::Builder;
using graph::Extent;
using graph::Extents;
using graph::fail;
using graph::Fault;
using graph::Function;
using graph::Ints;
using graph::Operand;
using graph::Operands;
using graph::Reduction;
using graph::Shape;
using graph::Type;
using graph::Value;
using graph::Values;

// Operations compute on real numbers. What the model stores instead matters at its signature and in casts.
struct TensorItem {
  struct Quantized {
    Value codes, scale;
  };

  Value value;
  bool half = false;                   // The model has f16 where `value` has f32.
  std::optional<Quantized> quantized;  // What `value` was dequantized from.
};

class Item {
 public:
  Item(std::int64_t integer) : data_(integer) {}
  Item(const std::same_as<Extent> auto& size) : data_(size) {  // It becomes an integer if it does not vary.
    if (size.is_fixed()) data_ = size.constant();
  }
  Item(double scalar) : data_(scalar) {}
  Item(bool logical) : data_(logical) {}
  Item(std::string string) : data_(std::move(string)) {}
  Item(TensorItem tensor) : data_(tensor) {}
  Item(Value value) : data_(TensorItem{value}) {}
  Item(const Operand& operand) : Item(static_cast<Value>(operand)) {}
  Item(const char*) = delete;

  // An array or a tuple. tract writes either for the other, so they are not told apart.
  Item(std::vector<Item> elements);
  Item(const Values& values) : Item(std::vector<Item>(values.begin(), values.end())) {}

  // Null unless the item is an int64_t, a double, a bool, a string, a TensorItem or an Extent that varies, as asked.
  template <class Kind>
  const Kind* find() const {
    return std::get_if<Kind>(&data_);
  }

  bool is_sequence() const { return find<Sequence>() != nullptr; }
  bool is_tensor() const { return find<TensorItem>() != nullptr; }
  std::optional<double> number() const;  // Of an integer, a scalar or a logical.
  std::optional<Extent> extent() const;  // Of an integer, or of a size that varies.

  std::span<const Item> elements() const;  // Throws unless it is a sequence.
  const char* kind_name() const;           // "an integer"

  // How much work it is to walk the item, and how deep that goes. Shared parts count each time.
  std::int64_t weight() const;
  std::int64_t depth() const;

 private:
  struct Sequence {
    std::shared_ptr<const std::vector<Item>> elements;
    std::int64_t weight, depth;
  };

  std::variant<std::int64_t, double, bool, std::string, TensorItem, Sequence, Extent> data_;
};

// A number, or nested arrays of numbers or tensors, as one tensor. Numbers take `type` where it holds them exactly or
// is floating, and are otherwise f32, i64 or bool.
Value to_tensor(Builder& builder, const Item& item, std::optional<Type> type = {});

// A constant tensor may stand for a number or an array, since tract computes shapes with tensors.
std::int64_t to_integer(Builder& builder, const Item& item);
double to_scalar(Builder& builder, const Item& item);
Ints to_integers(Builder& builder, const Item& item);
Extent to_extent(Builder& builder, const Item& item);  // These two are for sizes, which may vary.
Extents to_extents(Builder& builder, const Item& item);
const std::string& to_text(const Item& item);

}  // namespace jink::nnef
