// One invocation of an operation, as the function that implements it sees it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "loaders/nnef/files/tensor_file.hpp"
#include "loaders/nnef/interpreter/carried_state.hpp"
#include "loaders/nnef/interpreter/item.hpp"
#include "loaders/nnef/syntax/document.hpp"

namespace jink::nnef {

struct Argument {
  std::string_view name;  // Empty while it is positional.
  Item item;
};
using Arguments = std::vector<Argument>;

// What operations may ask of the interpreter.
class Context {
 public:
  virtual const Document& document() const = 0;
  virtual Variables& variables() = 0;
  virtual CarriedState& carried_state() = 0;
  virtual bool inside_fragment() const = 0;

  // Gives the fragment's results, in their order.
  virtual std::vector<Item> expand(const Fragment& fragment, Arguments arguments, Generic generic) = 0;

  // Counts work that an operation does beyond reading its arguments, and throws once there has been too much.
  virtual void spend(std::int64_t work) = 0;

 protected:
  ~Context() = default;
};

// The accessors throw where an argument is of the wrong kind, or is missing and has no fallback.
struct Call {
  Builder& builder;
  Context& context;
  Arguments arguments;  // All named.
  Generic generic = Generic::none;
  bool result_is_quantized = false;  // Whether graph.quant lists it.

  const Item* find(std::string_view name) const;
  const Item& item(std::string_view name) const;

  Operand tensor(std::string_view name) const;
  Operand real(std::string_view name) const;                           // Cast to f32 unless it is floating already.
  Operand indices(std::string_view name) const;                        // Cast to i64 unless it is i32.
  Operand indices(std::string_view name, const Extent& extent) const;  // One that is out of range fails the run.

  // In one type, and of one rank: broadcasting aligns shapes from the left.
  Operands operands(std::initializer_list<std::string_view> names) const;

  std::int64_t integer(std::string_view name, std::optional<std::int64_t> fallback = {}) const;
  double scalar(std::string_view name, std::optional<double> fallback = {}) const;
  bool logical(std::string_view name, std::optional<bool> fallback = {}) const;
  std::string string(std::string_view name, const char* fallback = nullptr) const;
  Ints integers(std::string_view name, std::optional<Ints> fallback = {}) const;
  Extent extent(std::string_view name) const;  // These two are for sizes, which may vary.
  Extents extents(std::string_view name, std::optional<Extents> fallback = {}) const;

  // What a string argument means.
  template <class Meaning>
  Meaning choice(std::string_view name, const char* fallback,
                 std::initializer_list<std::pair<std::string_view, Meaning>> meanings) const {
    const std::string given = string(name, fallback);
    for (const auto& [spelling, meaning] : meanings) {
      if (spelling == given) return meaning;
    }
    fail(Fault::unsupported, "'{}' cannot be '{}'", name, given);
  }

  int axis(Value x) const { return builder.axis(x, integer("axis")); }
};

// In the type of the widest tensor among them, where plain numbers follow the tensors.
Operands in_common_type(Builder& builder, std::span<const Item> items);

// With axes of 1 added at the end, up to the rank.
Operand extend_rank(const Operand& x, int rank);
Operands in_common_rank(Operands operands);

Operand as_real(const Operand& x);

// A scalar unless it says otherwise.
Type type_of(Generic generic);

}  // namespace jink::nnef
