#include <doctest/doctest.h>

#include "tests/loaders/onnx/text_model.hpp"

namespace jink::test {
namespace {

void check_sequence(const std::string& nodes, const Shape& shape, const Numbers& want) {
  check_model({18,
               nodes,
               {{"x", counting({2, 3})}},
               {{"zero", integer(0)}, {"two", integer(2)}, {"last", integer(-1)}, {"sizes", ints({1, 2})}}},
              shape, want);
}

TEST_CASE("a tensor is split into a sequence, edited and joined") {
  check_sequence("s = SplitToSequence<axis = 1>(x, two) y = SequenceAt(s, last)", {2, 1}, {2, 5});
  check_sequence("s = SplitToSequence<axis = 1>(x, sizes) y = SequenceAt(s, last)", {2, 2}, {1, 2, 4, 5});
  check_sequence("s = SplitToSequence<axis = 1, keepdims = 0>(x) y = ConcatFromSequence<axis = 0, new_axis = 1>(s)",
                 {3, 2}, {0, 3, 1, 4, 2, 5});
  check_sequence(R"(s = SplitToSequence<axis = 1>(x)
                    moved = SequenceAt(s, last)
                    fewer = SequenceErase(s)
                    more = SequenceInsert(fewer, moved, zero)
                    y = ConcatFromSequence<axis = 1>(more))",
                 {2, 3}, {2, 0, 1, 5, 3, 4});
  check_sequence("s = SequenceConstruct(x, x, x) n = SequenceLength(s) y = Cast<to = 1>(n)", {}, {3});
  check_sequence(R"(s = SplitToSequence(x)
                    m = SequenceMap<body = each (float a, float b) => (float c) { c = Mul(a, b) }>(s, s)
                    y = ConcatFromSequence<axis = 1>(m))",
                 {1, 6}, {0, 1, 4, 9, 16, 25});
  check_mentions(
      error_of({18, "s = SequenceConstruct(x) y = SequenceAt(s, i)", {{"x", counting({2})}}, {{"i", integer(1)}}}),
      {"no position 1"});
  check_mentions(error_of({18, "s = SequenceConstruct(x) y = Relu(s)", {{"x", counting({2})}}}), {"is a sequence"});
}

TEST_CASE("a loop fills a list") {
  check_model({18,
               R"(empty = SequenceEmpty()
                  s, sum = Loop<body = b (int64 i, bool go, float list, float so_far) => (bool on, float longer, float next) {
                    on = Identity(go)
                    item = Gather(x, i)
                    next = Add(so_far, item)
                    longer = SequenceInsert(list, next)
                  }>(n, yes, empty, start)
                  y = ConcatFromSequence<axis = 0, new_axis = 1>(s))",
               {{"x", counting({12})}},
               {{"n", integer(10)}, {"yes", Tensor::scalar(Type::boolean, 1)}, {"start", floats({}, {0})}}},
              {10}, {0, 1, 3, 6, 10, 15, 21, 28, 36, 45});
}

TEST_CASE("the run may choose between sequences, and among the tensors of one") {
  for (const int choice : {0, 1}) {
    const Tensors inputs{{"i", integer(choice)}, {"x", counting({2})}};
    const Numbers want = choice == 0 ? Numbers{0, 1} : Numbers{0, -1};
    check_model({18, "n = Neg(x) s = SequenceConstruct(x, n) y = SequenceAt(s, i)", inputs}, {2}, want);
    check_model({18,
                 R"(c = Cast<to = 9>(i)
                    s = If<then_branch = a () => (float p) { n = Neg(x) p = SequenceConstruct(n) },
                           else_branch = b () => (float q) { q = SequenceConstruct(x) }>(c)
                    y = ConcatFromSequence<axis = 0>(s))",
                 inputs},
                {2}, want);
  }
}

TEST_CASE("a sequence that is an output becomes numbered outputs") {
  const graph::Graph graph = import({18, "y = SplitToSequence(x)", {{"x", counting({2, 3})}}});
  REQUIRE(graph.outputs.size() == 2);
  CHECK(graph.outputs[1].name == "y.1");
}

TEST_CASE("optionals are opened while cooking") {
  check_sequence("o = Optional(x) y = OptionalGetElement(o)", {2, 3}, {0, 1, 2, 3, 4, 5});
  check_sequence("o = Optional(x) has = OptionalHasElement(o) y = Cast<to = 1>(has)", {}, {1});
  check_sequence("o = Optional() has = OptionalHasElement(o) y = Cast<to = 1>(has)", {}, {0});
  check_mentions(error_of({18, "o = Optional() y = OptionalGetElement(o)"}), {"empty"});
}

}  // namespace
}  // namespace jink::test
