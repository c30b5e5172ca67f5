// Where tensors come from, and the operations that only pass them on.
#include "loaders/nnef/operations/operation.hpp"

namespace jink::nnef {
namespace {

// The loader binds the graph's inputs itself, so this is reached only by a tensor that is not one.
Item external(Call&) { fail(Fault::invalid_model, "the result is not among the graph's inputs"); }

Shape without_trailing_ones(Shape shape) {
  while (!shape.empty() && shape.back() == 1) shape.pop_back();
  return shape;
}

Item variable(Call& call) {
  const std::string label = call.string("label");
  const graph::Tensor& stored = call.context.variables().load(label);
  const Shape shape = call.integers("shape");
  if (without_trailing_ones(shape) != without_trailing_ones(stored.shape())) {
    fail(Fault::invalid_model, "the tensor labelled '{}' is declared as {}, and its file holds {}", label,
         graph::to_string(shape), graph::to_string(stored.shape()));
  }
  const Value value = call.builder.constant(stored.reshaped(shape));
  // The standard has one floating type, whatever a file's precision. tract has all three.
  const bool narrows = stored.type() == Type::f64 && !call.context.document().tract_dialect;
  return narrows ? call.builder.cast(value, Type::f32) : value;
}

Item constant(Call& call) {
  Builder& builder = call.builder;
  const Shape shape = call.extents("shape");
  Value values = call.tensor("value");
  if (call.generic != Generic::none) values = builder.cast(values, type_of(call.generic));
  if (graph::element_count(builder.shape(values)) != 1) return builder.reshape(values, shape);
  return builder.broadcast(builder.reshape(values, {}), shape);
}

// The loader has made the variable an input and the result an output, and pairs them as state.
Item update(Call& call) {
  if (call.context.inside_fragment()) fail(Fault::unsupported, "a variable can be updated only in the graph itself");
  const Value value = call.tensor("value");
  const Shape& shape = call.builder.shape(call.tensor("variable"));
  if (call.builder.shape(value) != shape) {
    fail(Fault::invalid_model, "a variable of {} cannot take a value of {}", graph::to_string(shape),
         graph::to_string(call.builder.shape(value)));
  }
  return value;
}

Item cast(Call& call) { return call.builder.cast(call.tensor("input"), type_of(call.generic)); }

Item copy(Call& call) { return call.item("x").is_tensor() ? call.item("x") : Item(call.tensor("x")); }

Item copy_n(Call& call) {
  const std::int64_t times = call.integer("times");
  if (times < 0) fail(Fault::invalid_model, "cannot make {} copies", times);
  call.context.spend(times);
  return std::vector<Item>(static_cast<std::size_t>(times), copy(call));
}

constexpr Operation tensor_table[] = {
    {"external", "shape", external},
    {"tract_core_external", "shape datum_type", external},
    {"variable", "shape label", variable},
    {"constant", "shape value", constant},
    {"update", "variable value", update},
    {"cast", "input", cast},
    {"copy", "x", copy},
    {"copy_n", "x times", copy_n},
};

}  // namespace

Operations tensor_operations() { return tensor_table; }

}  // namespace jink::nnef
