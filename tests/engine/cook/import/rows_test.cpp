#include "engine/cook/compose/operand.hpp"
#include "engine/cook/compose/padding.hpp"
#include "engine/cook/import/import.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/sources.hpp"

namespace jink::test {
namespace {

using namespace graph;
using cook::Batching;
using cook::Slot;
using Model = std::function<Value(Builder& b, Value x, const Extent& rows)>;

cook::Imported import(const Model& model, Shape shape = {-1, 6}, const cook::Options& options = {}) {
  FunctionSource source({{"x", std::move(shape)}}, [&](Builder& b, const Values& inputs) {
    b.set_name("culprit");
    return std::vector<Port>{{"y", model(b, inputs[0], b.shape(inputs[0])[0])}};
  });
  return cook::import_row(source, options);
}

void check_rows(const Shape& shape, std::size_t axis, const Model& model) {
  const cook::Imported row = import(model);
  CHECK(row.outputs[0] == Slot{"y", Type::f32, shape, Batching::axis, axis});
  CHECK(row.notes.empty());
}

void check_mixes(const Model& model, const char* words = "node 'culprit'") {
  check_refused(Fault::unsupported, words, [&] { import(model); });
  check_refused(Fault::unsupported, "--dim x.0=1", [&] { import(model); });
}

Value ones(Builder& b, const Shape& shape) { return b.broadcast(b.scalar(Type::f32, 1), shape); }

// first, first + step, ...
Value range(Builder& b, const Extent& count, double first, double step, Type type = Type::i64) {
  return iota(b, count, type) * step + first;
}

TEST_CASE("rows are followed through what exporters write") {
  check_rows({6, 1}, 1, [](Builder& b, Value x, const Extent&) { return b.transpose(x, {1, 0}); });
  check_rows({4, 1}, 1, [](Builder& b, Value x, const Extent&) { return b.matmul(ones(b, {4, 6}), x, true); });
  check_rows({2, 3}, 0, [](Builder& b, Value x, const Extent&) { return b.softmax(b.reshape(x, {-1, 3}), 1); });
  check_rows({1, 6}, 0,
             [](Builder& b, Value x, const Extent& n) { return b.concat({b.slice(x, 1, 0, 4), ones(b, {n, 2})}, 1); });
  check_rows({1, 6}, 0, [](Builder& b, Value x, const Extent& n) {
    return b.apply(Function::add, x, b.random(Distribution::normal, {n, 6}));
  });
  check_rows({1, 6}, 0, [](Builder& b, Value x, const Extent& n) {
    return b.apply(Function::add, x, tile(b, ones(b, {1, 6}), {n, 1}));
  });
  check_rows({2, 1, 3}, 1, [](Builder& b, Value, const Extent& n) { return ones(b, {2, n, 3}); });
}

TEST_CASE("the batch may merge with heads or with time, on either side") {
  check_rows({1, 18}, 0, [](Builder& b, Value x, const Extent& n) {
    const Value heads = b.reshape(x, {n * 2, 3, 1});
    return b.reshape(b.matmul(heads, heads, true), {n, 18});
  });
  check_rows({3, 1, 4}, 1, [](Builder& b, Value x, const Extent& n) {
    const Value flat = b.reshape(b.transpose(b.reshape(x, {n, 3, 2}), {1, 0, 2}), {3 * n, 2});
    return b.reshape(b.apply(Function::add, b.matmul(flat, ones(b, {2, 4})), ones(b, {3 * n, 4})), {3, n, 4});
  });
  check_rows({1, 6}, 0, [](Builder& b, Value x, const Extent& n) {
    return b.slice(b.apply(Function::exp, b.concat({x, x}, 0)), 0, n, n);
  });
}

TEST_CASE("a loop may carry a zero state that was expanded to the batch") {
  check_rows({3, 1, 2}, 1, [](Builder& b, Value x, const Extent& n) {
    const Value steps = b.transpose(b.reshape(x, {n, 3, 2}), {1, 0, 2});
    return b.repeat(3, {ones(b, {n, 2})}, {steps}, [&](const Values& state, const Values& slice) {
      return Values(2, b.apply(Function::add, state[0], slice[0]));
    })[1];
  });
}

TEST_CASE("flat indices pass if each row keeps to its own part") {
  check_rows({1}, 0,
             [](Builder& b, Value x, const Extent& n) { return b.gather(b.reshape(x, {-1}), range(b, n, 2, 6), 0); });
  check_rows({6}, 0, [](Builder& b, Value x, const Extent& n) {
    return b.scatter(b.reshape(x, {-1}), range(b, n, 2, 6), ones(b, {n}), 0);
  });
  check_mixes([](Builder& b, Value x, const Extent& n) { return b.gather(b.reshape(x, {-1}), range(b, n, 2, 1), 0); });
}

TEST_CASE("rows that might affect each other are refused by name") {
  check_mixes([](Builder& b, Value x, const Extent&) { return b.reduce(Reduction::mean, x, Ints{0}); });
  check_mixes([](Builder& b, Value x, const Extent&) { return b.softmax(x, 0); });
  check_mixes([](Builder& b, Value x, const Extent&) { return b.accumulate(Reduction::sum, x, 0); });
  check_mixes([](Builder& b, Value x, const Extent&) { return b.reverse(x, 0); });
  check_mixes([](Builder& b, Value x, const Extent&) { return b.slice(x, 0, 0, 1); });
  check_mixes([](Builder& b, Value x, const Extent&) { return b.matmul(x, x, true); });
  check_mixes([](Builder& b, Value x, const Extent&) { return b.pad(x, {1, 0}, {0, 0}); });
  check_mixes([](Builder& b, Value x, const Extent& n) { return b.softmax(b.reshape(x, {6, n}), 0); });
  check_mixes([](Builder& b, Value x, const Extent& n) {
    return b.apply(Function::add, x, b.reshape(b.transpose(x, {1, 0}), {n, 6}));
  });
  check_mixes([](Builder& b, Value x, const Extent&) {
    return b.scatter(x, b.reshape(range(b, 1, 0, 0), {1, 1}), ones(b, {1, 1}), 1);
  });
  check_mixes(
      [](Builder& b, Value x, const Extent&) {
        return b.repeat(b.shape(x)[0], {ones(b, {6})}, {x}, [&](const Values& sum, const Values& row) {
          return Values(2, b.apply(Function::add, sum[0], row[0]));
        })[1];
      },
      "a loop of");
  check_mixes([](Builder& b, Value x, const Extent&) { return b.concat({x, x}, 0); }, "output 'y' interleaves");
}

TEST_CASE("numbers that know the batch are refused") {
  check_mixes(
      [](Builder& b, Value x, const Extent& n) { return b.apply(Function::divide, x, as_operand(b, n, Type::f32)); });
  check_mixes(
      [](Builder& b, Value x, const Extent& n) {
        return b.apply(Function::add, x, b.reshape(range(b, n, 0, 1, Type::f32), {n, 1}));
      },
      "output 'y'");
  check_mixes([](Builder& b, Value, const Extent& n) { return range(b, n, 0, 1); },
              "output 'y' depends on the number of rows");
}

TEST_CASE("what only a large batch would show is refused") {
  check_mixes([](Builder& b, Value x, const Extent& n) { return b.slice(x, 0, maximum(n - 4, 0), minimum(n, 4)); });
  check_mixes([](Builder& b, Value x, const Extent& n) { return b.slice(x, 0, 0, minimum(n, 1000)); });
  check_mixes([](Builder& b, Value x, const Extent& n) {
    return b.apply(Function::divide, x, as_operand(b, maximum(n, 8), Type::f32));
  });
  check_mixes([](Builder& b, Value x, const Extent& n) {
    const Extent kept = maximum(n - 6, 0);
    return b.concat({b.slice(x, 0, kept, n - kept), b.slice(x, 0, 0, kept)}, 0);
  });
}

TEST_CASE("a model that is valid at one size cooks at that size, and says so") {
  const cook::Imported row =
      import([](Builder& b, Value x, const Extent&) { return b.apply(Function::add, x, ones(b, {5, 6})); });
  CHECK(row.inputs[0].shape == Shape{5, 6});
  REQUIRE(row.notes.size() == 1);
  CHECK(row.notes[0].find("only for 5") != std::string::npos);
}

TEST_CASE("a reduction within the row gives each row its own result") {
  check_rows({1, 6}, 0, [](Builder& b, Value x, const Extent&) {
    const Value largest = b.add(Reduce{.reduction = Reduction::max, .axes = {0, 1}, .within_row = true}, {x})[0];
    return b.apply(Function::divide, x, largest);
  });
}

TEST_CASE("a model with no usable batch dimension is one row") {
  const Model flatten = [](Builder& b, Value x, const Extent&) { return b.reshape(x, {6}); };
  const cook::Imported written_in = import(flatten);
  CHECK(written_in.inputs[0].batching == Batching::axis);
  CHECK(written_in.outputs[0].batching == Batching::stacked);
  CHECK(written_in.notes.size() == 1);
  CHECK(import(flatten, {1, 6}).inputs[0].batching == Batching::axis);
  CHECK(import(flatten, {2, 3}).inputs[0].batching == Batching::stacked);
  CHECK(import([](Builder& b, Value, const Extent&) { return ones(b, {1}); }).outputs[0].batching == Batching::none);
}

TEST_CASE("examples fix the batch only if the rows cannot be split") {
  const cook::Options options{.examples = {{"x", Tensor::from_floats({5, 2}, std::vector<float>(10))}}};
  CHECK(import([](Builder& b, Value x, const Extent&) { return b.softmax(x, 1); }, {-1, -1}, options).inputs[0].shape ==
        Shape{1, 2});
  CHECK(import([](Builder& b, Value x, const Extent&) { return b.softmax(x, 0); }, {-1, -1}, options).inputs[0].shape ==
        Shape{5, 2});
}

TEST_CASE("a length may be cut into pieces, with -1 for their number or for the batch") {
  const cook::Options options{.dims = {{"x.1", {2, 12}}}};
  const Model pieces = [](Builder& b, Value x, const Extent& n) { return b.softmax(b.reshape(x, {n, -1, 2}), 2); };
  const Model rows = [](Builder& b, Value x, const Extent&) {
    return b.softmax(b.reshape(x, {-1, b.shape(x)[1] / 2, 2}), 2);
  };
  for (const Model& model : {pieces, rows})
    CHECK(import(model, {-1, -1}, options).outputs[0].batching == Batching::axis);
}

TEST_CASE("a message that asks for a bound also asks for the batch") {
  check_refused(Fault::unsupported, "--bound 1024 --dim x.0=1", [] {
    import([](Builder& b, Value x, const Extent&) {
      return b.iota(b.new_length(b.reduce(Reduction::sum, x, Ints{0, 1}), "it"));
    });
  });
}

}  // namespace
}  // namespace jink::test
