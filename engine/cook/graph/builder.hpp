// Builds a graph a node at a time, inferring shapes and folding constants on the way.
//
// Every method checks its arguments and throws an Error that says what does not fit, so a loader may pass a file's
// numbers straight in. Axes may be negative. Inputs broadcast as in NumPy, aligned from the right.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/cook/graph/error.hpp"
#include "engine/cook/graph/graph.hpp"
#include "engine/cook/graph/limits.hpp"

namespace jink::graph {

// How a window slides. Each field has an entry per axis that it slides along, or is empty for the usual 1 or 0.
struct Window {
  Ints strides, dilations;
  Extents before, after;  // Padding.

  Window completed(std::size_t axes) const;  // Checked, and with no field left empty.
};

class FoldCache;

class Builder {
 public:
  // Builders that share a `cache` fold the same weights only once.
  explicit Builder(const Limits& limits = {}, std::shared_ptr<FoldCache> cache = {});
  ~Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  const Limits& limits() const;

  // Names the nodes that are added from now on.
  void set_name(std::string name);

  // Adds to the graph's notes, unless they say this already.
  void note(std::string text);

  Value input(std::string name, Type type, Shape shape);
  Value constant(Tensor tensor);
  Value scalar(Type type, double value);    // Rank 0.
  Graph finish(std::vector<Port> outputs);  // Leaves out the nodes that no output needs.

  // These references stay valid for the builder's life.
  const Shape& shape(Value value) const;
  Type type(Value value) const;
  int rank(Value value) const;
  int axis(Value value, std::int64_t axis) const;  // Checked, and counted from the front.

  // Null unless the value is a folded constant. A Dequantize of a constant is not, so that weights can stay 8-bit.
  const Tensor* find_constant(Value value) const;

  // The value of something that must be known while cooking, called `what` in the error. Evaluates what folding left
  // alone. If it depends on the graph's inputs, the error names them and the way out.
  const Tensor& require_constant(Value value, std::string_view what);

  // Adds any op, which must be in the form that ops.hpp describes. The rest of the methods are conveniences over it.
  // Inside a repeat, a node that reads nothing of the repeat's own is placed before it.
  Values add(Op op, Values inputs);

  Value reshape(Value x, Shape shape);  // One extent may be -1.
  Value transpose(Value x, Ints order);
  Value move_axis(Value x, std::int64_t from, std::int64_t to);
  Value squeeze(Value x, std::span<const std::int64_t> axes);
  Value unsqueeze(Value x, std::span<const std::int64_t> axes);  // Positions in the result.
  Value with_rank(Value x, std::size_t rank);                    // Adds leading axes of 1, up to the rank.
  Value slice(Value x, std::int64_t axis, const Extent& start, const Extent& count, std::int64_t step = 1);
  Value reverse(Value x, std::int64_t axis);
  Value broadcast(Value x, const Shape& shape);  // To the shape that both broadcast to.
  Value concat(const Values& parts, std::int64_t axis);
  Value pad(Value x, const Extents& before, const Extents& after, double value = 0);  // Negative amounts crop.

  Value apply(Function function, Value a);
  Value apply(Function function, Value a, Value b);
  Value apply(Function function, Value a, double b);  // The number takes the other argument's type.
  Value apply(Function function, double a, Value b);
  Value apply(Function function, Value a, Value b, Value c);
  Value cast(Value x, Type type);
  Value quantize(Value x, Value scale, Value zero);
  Value dequantize(Value q, Value scale, Value zero);

  // As NumPy's matmul, for any numeric type. With `transposed`, b's last two axes are [N, K].
  Value matmul(Value a, Value b, bool transposed = false);
  Value conv(Value x, Value weights, std::optional<Value> bias, const Window& window, std::int64_t groups = 1,
             bool has_gaps = false);

  // `size` and the window's fields have an entry for every axis. The padding holds `fill`.
  Value pool(Reduction reduction, Value x, const Ints& size, const Window& window, double fill);
  Value reduce(Reduction reduction, Value x, std::span<const std::int64_t> axes, bool keep_axes = true);
  Value softmax(Value x, std::int64_t axis, bool log = false);
  Value normalize(Value x, std::span<const std::int64_t> axes, float epsilon, bool centered = true);
  Value accumulate(Reduction reduction, Value x, std::int64_t axis);

  struct Ranked {
    Value values, indices;
  };
  Ranked top_k(Value x, std::int64_t axis, const Extent& k, bool largest = true);

  Value gather(Value data, Value indices, std::int64_t axis);
  Value gather_elements(Value data, Value indices, std::int64_t axis);
  Value scatter(Value data, Value indices, Value updates, std::int64_t axis, Function combine = Function::copy);

  Value random(Distribution distribution, Shape shape);  // Draws are numbered in the order of these calls.

  // Runs `body` `count` times. It is called once, with the carried values and one slice along axis 0 of each scanned
  // value, may use any value made before, and returns the next carried values followed by any values to emit. The
  // result is the last carried values, followed by each emitted value stacked along a new axis 0.
  using Body = std::function<Values(const Values& carried, const Values& slices)>;
  Values repeat(const Extent& count, const Values& carried, const Values& scanned, const Body& body);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace jink::graph
