#include "loaders/onnx/item.hpp"

#include "loaders/onnx/call.hpp"

namespace jink::onnx {
namespace {

std::string_view kind_of(const Item& item) {
  constexpr std::string_view kinds[std::variant_size_v<Item>] = {"a tensor", "a sequence", "a tensor of texts",
                                                                 "a sequence of maps", "an empty optional"};
  return kinds[item.index()];
}

}  // namespace

Item item_of(graph::Builder& builder, Weight& weight) {
  const Operand tensor(builder, builder.constant(weight.tensor()));
  if (weight.element() != Element::string) return declared(tensor, weight.element());
  return Texts{.indices = tensor, .texts = {weight.texts().begin(), weight.texts().end()}};
}

Operand as_tensor(const Item& item, std::string_view what) {
  if (const auto* tensor = std::get_if<Operand>(&item)) return *tensor;
  unsupported("{} is {}, where only a tensor of numbers is supported", what, kind_of(item));
}

Sequence as_sequence(const Item& item, std::string_view what) {
  if (const auto* sequence = std::get_if<Sequence>(&item)) return *sequence;
  unsupported("{} is {}, where only a sequence of tensors is supported", what, kind_of(item));
}

}  // namespace jink::onnx
