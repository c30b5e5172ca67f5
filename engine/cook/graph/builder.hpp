// Builds a graph a node at a time, inferring shapes and folding constants on the way.
//
// Every method checks its arguments and throws an Error that says what does not fit, so a loader may pass a file's
// numbers straight in. Axes may be negative. Inputs broadcast as in NumPy, aligned from the right.
//
// Where two extents must be equal and only some lengths make them so, the conveniences add a condition to the graph.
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

struct LengthOptions {
  std::int64_t bound = 0;  // The most for a length that the data decide, where the graph does not say. 0 for none.

  // Is told where a condition leaves an input's length only one value, in terms of the others. It may throw.
  std::function<void(const Length& length, const Extent& value)> on_solved;
};

class FoldCache;

class Builder {
 public:
  // Builders that share a `cache` fold the same weights only once.
  explicit Builder(const Limits& limits = {}, std::shared_ptr<FoldCache> cache = {}, LengthOptions length_options = {});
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

  bool depends_on_inputs(Value value) const;  // On their elements. Their extents do not count.

  // Null unless the value is a folded constant. A Dequantize of a constant is not, so that weights can stay 8-bit.
  const Tensor* find_constant(Value value) const;

  // The value of something that must be known while cooking, called `what` in the error. Evaluates what folding left
  // alone. If it depends on the graph's inputs, the error names them and the way out.
  const Tensor& require_constant(Value value, std::string_view what);

  // Adds any op, which must be in the form that ops.hpp describes. The rest of the methods are conveniences over it.
  // Inside a repeat, a node that reads nothing of the repeat's own is placed before it.
  Values add(Op op, Values inputs);

  // The same, once the inputs' extents have been made to agree by conditions.
  Values add_agreeing(Op op, Values inputs);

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

  // The indices, behind a check that fails the run where one is outside an axis of this extent. There is no check if
  // none can be. With `from_front`, the negative ones become positive.
  Value checked_indices(Value indices, const Extent& extent, bool from_front = false);

  Value random(Distribution distribution, Shape shape);  // Draws are numbered in the order of these calls.

  // Runs `body` `count` times. It is called once, with the carried values and one slice along axis 0 of each scanned
  // value, may use any value made before, and returns the next carried values followed by any values to emit. The
  // result is the last carried values, followed by each emitted value stacked along a new axis 0.
  using Body = std::function<Values(const Values& carried, const Values& slices)>;
  Values repeat(const Extent& count, const Values& carried, const Values& scanned, const Body& body);

  // The same, where the first carried value is a bool scalar and the loop ends once that is false. Without a count, to
  // go on past the bound is an error of the run. The body gets the number of the pass as its one slice.
  Values repeat_while(const std::optional<Extent>& count, const Values& carried, const Body& body);

  // The values of the side that a bool scalar chooses in the run. Their extents may differ, and their ranks may not.
  // Checks and conditions within a side hold only where it is taken, and to take one that is invalid is an error.
  using Side = std::function<Values()>;
  Values branch(Value condition, const Side& if_true, const Side& if_false);

  // ---- Lengths ----

  // Gives the length the next index.
  Length declare_length(Length length);

  // These fail at once where no lengths can satisfy them. `reason` completes "because ...".
  void require_equal(const Extent& a, const Extent& b, std::string_view reason);
  void require_at_most(const Extent& a, const Extent& b, std::string_view reason);
  void add_condition(Condition condition);
  const std::vector<Condition>& conditions() const;

  // x with this extent, which a condition makes equal to its own.
  Value with_extent(Value x, int axis, const Extent& extent);

  Value measure(Shape shape, Extents values, Type type = Type::i64);  // Extents as data.
  Value iota(const Extent& count);                                    // 0, 1, 2... in i64.

  // The elements of a small value, if they are whole and follow from constants and lengths.
  std::optional<Extents> find_extents(Value value) const;

  // The same for a value that is used as sizes, called `what` in errors. Those that the data decide become lengths.
  Extents require_extents(Value value, std::string_view what);

  // The length that an integer of the run gives. Its bound is `most`, or else the graph's, or else the options'.
  Extent new_length(Value number, std::string_view what, std::optional<std::int64_t> most = {});

  Value true_positions(Value flags);  // The flat positions of the true ones, as i64 [a new length].

  struct State;

 private:
  Values choose_between(Value condition, const Values& yes, const Values& no);
  Extent switch_of(Value condition);  // A bool scalar as a length of 0 or 1.
  friend std::optional<Value> fold_lengths(Builder&, const Op&, const Values&, const ValueInfo&);

  std::unique_ptr<State> state_;
};

}  // namespace jink::graph
