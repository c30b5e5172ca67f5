// Sequences and optionals. How many tensors a sequence holds is known while cooking, so neither reaches the graph.
#include "loaders/onnx/operators/sequence.hpp"

#include <algorithm>
#include <limits>

#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

Operands sequence_input(Call& call) { return as_sequence(call.item(0), "input 0").tensors; }

// A position in a sequence of `length`, counted from the front. Only an insertion may name the place after the last.
std::int64_t read_position(Call& call, std::size_t index, std::int64_t length, bool inserts = false) {
  const std::int64_t last = inserts ? length : length - 1;
  const std::int64_t given = call.optional_input(index) ? call.integer_input(index, "the position") : last;
  const std::int64_t position = given < 0 ? given + length : given;
  if (position < 0 || position > last) invalid("a sequence of {} tensors has no position {}", length, given);
  return position;
}

Results sequence_construct(Call& call) { return Item(Sequence{call.inputs()}); }

Results sequence_empty(Call& call) {
  call.ignore("dtype");  // Each tensor that is inserted has its own.
  return Item(Sequence{});
}

Results sequence_length(Call& call) {
  return call.constant(Tensor::from_ints({}, Ints{std::ssize(sequence_input(call))}));
}

Results sequence_at(Call& call) {
  const Operands tensors = sequence_input(call);
  const auto like_first = [&](const Operand& tensor) { return tensor.shape() == tensors[0].shape(); };
  if (!call.input(1).find_constant() && !tensors.empty() && std::ranges::all_of(tensors, like_first)) {
    const Operand position = call.input(1).reshape({});
    return call.checked_gather(stack(tensors, 0), position, 0).tagged(tensors[0].tag());
  }
  return tensors[static_cast<std::size_t>(read_position(call, 1, std::ssize(tensors)))];
}

Results sequence_insert(Call& call) {
  Operands tensors = sequence_input(call);
  tensors.insert(tensors.begin() + read_position(call, 2, std::ssize(tensors), true), call.input(1));
  return Item(Sequence{std::move(tensors)});
}

Results sequence_erase(Call& call) {
  Operands tensors = sequence_input(call);
  tensors.erase(tensors.begin() + read_position(call, 1, std::ssize(tensors)));
  return Item(Sequence{std::move(tensors)});
}

// `split` lists the sizes, or gives one size for all parts but the last. Without it, each part has one element.
Extents read_part_sizes(Call& call, const Extent& extent) {
  const std::optional<Operand> split = call.optional_input(1);
  if (split && split->rank() > 0) return call.extents("split", 1);
  const std::int64_t size = split ? checked_size(call.integer_input(1, "its 'split' input"), "split") : 1;
  if (extent / size > call.builder().limits().nodes) {
    graph::fail(graph::Fault::limit, "it makes more tensors than the limit of {} nodes", call.builder().limits().nodes);
  }
  Extents sizes;
  for (std::int64_t start = 0; start < extent; start += size) sizes.push_back(minimum(Extent(size), extent - start));
  return sizes;
}

Results split_to_sequence(Call& call) {
  const Operand x = call.input(0);
  const int axis = x.axis(call.integer("axis", 0));
  const bool keeps_axis = call.flag("keepdims", true) || call.optional_input(1);
  const Extent extent = x.extent(axis);
  const Extents sizes = read_part_sizes(call, extent);
  Sequence parts;
  Extent start = 0;
  for (const Extent& size : sizes) {
    const Operand part = x.slice(axis, start, size);
    parts.tensors.push_back(declared(keeps_axis ? part : part.squeeze({axis}), element_of(x)));
    start += size;
  }
  call.builder().require_equal(start, extent, "the parts of a split make up the whole");
  return Item(std::move(parts));
}

Results concat_from_sequence(Call& call) {
  const Operands tensors = sequence_input(call);
  const std::int64_t axis = call.integer("axis");
  const Operand joined = call.flag("new_axis") ? stack(tensors, axis) : concat(tensors, axis);
  return joined.tagged(tensors[0].tag());
}

// Each further input is a sequence of the same length as the first, or a tensor that every run of the body gets.
Results sequence_map(Call& call) {
  const Graph& body = call.subgraph("body");
  const std::size_t length = sequence_input(call).size();
  const Items inputs = call.items();
  std::vector<Sequence> outputs(body.outputs.size());
  for (std::size_t position = 0; position < length; ++position) {
    Operands arguments;
    for (const Item& input : inputs) {
      const auto* sequence = std::get_if<Sequence>(&input);
      if (sequence && sequence->tensors.size() != length) invalid("its sequences differ in length");
      arguments.push_back(sequence ? sequence->tensors[position] : as_tensor(input, "an input"));
    }
    const Operands results = call.run(body, arguments);
    for (std::size_t i = 0; i < results.size(); ++i) outputs[i].tensors.push_back(results[i]);
  }
  return Items(outputs.begin(), outputs.end());
}

Results optional(Call& call) {
  call.ignore("type");  // It says what an empty optional would have held.
  return call.optional_item(0).value_or(EmptyOptional{});
}

bool has_element(Call& call) {
  const std::optional<Item> item = call.optional_item(0);
  return item && !std::holds_alternative<EmptyOptional>(*item);
}

Results optional_has_element(Call& call) { return call.constant(Tensor::scalar(Type::boolean, has_element(call))); }

Results optional_get_element(Call& call) {
  if (!has_element(call)) invalid("the optional is empty");
  return call.item(0);
}

constexpr std::string_view known_position = "The position must be known while cooking.";

constexpr Operator sequence_table[] = {
    {"ConcatFromSequence", 11, concat_from_sequence},
    {"Optional", 15, optional},
    {"OptionalGetElement", 15, optional_get_element},
    {"OptionalHasElement", 15, optional_has_element},
    {"SequenceAt", 11, sequence_at, "The position may come from the run if all the tensors have one shape."},
    {"SequenceConstruct", 11, sequence_construct},
    {"SequenceEmpty", 11, sequence_empty},
    {"SequenceErase", 11, sequence_erase, known_position},
    {"SequenceInsert", 11, sequence_insert, known_position},
    {"SequenceLength", 11, sequence_length},
    {"SequenceMap", 17, sequence_map},
    {"SplitToSequence", 11, split_to_sequence, "The number of parts must be known while cooking."},
};

}  // namespace

Operands tensors_in(const Items& items) {
  Operands tensors;
  for (const Item& item : items) {
    if (const auto* sequence = std::get_if<Sequence>(&item)) {
      tensors.insert(tensors.end(), sequence->tensors.begin(), sequence->tensors.end());
    } else if (!std::holds_alternative<EmptyOptional>(item)) {
      tensors.push_back(as_tensor(item, "a result of a branch"));
    }
  }
  return tensors;
}

Items items_like(const Items& pattern, const Operands& tensors) {
  Items items = pattern;
  auto next = tensors.begin();
  for (Item& item : items) {
    if (auto* sequence = std::get_if<Sequence>(&item)) {
      for (Operand& tensor : sequence->tensors) tensor = *next++;
    } else if (!std::holds_alternative<EmptyOptional>(item)) {
      item = *next++;
    }
  }
  return items;
}

bool have_same_form(const Items& first, const Items& second) {
  return std::ranges::equal(first, second, [](const Item& a, const Item& b) {
    return a.index() == b.index() && tensors_in({a}).size() == tensors_in({b}).size();
  });
}

Items unroll_loop_with_sequences(Call& call) {
  const Graph& body = call.subgraph("body");
  Items carried = call.items(2);
  if (body.outputs.size() <= carried.size()) invalid("its body does not carry {} values", carried.size());
  const bool has_count = call.optional_input(0).has_value();
  const bool has_condition = call.optional_input(1).has_value();
  if (!has_count && !has_condition) invalid("it has neither a trip count nor a condition");
  const std::int64_t most = has_count ? call.integer_input(0, "the trip count of a loop that carries a sequence")
                                      : std::numeric_limits<std::int64_t>::max();
  const auto is_true = [&](const Operand& condition) {
    const std::string_view what = "the condition of a loop that carries a sequence";
    return call.builder().require_constant(condition.reshape({}), what).to_ints().front() != 0;
  };

  const Operand yes = call.constant(Tensor::scalar(Type::boolean, 1));
  Operand condition = call.optional_input(1).value_or(yes);
  std::vector<Operands> emitted(body.outputs.size() - 1 - carried.size());
  for (std::int64_t trip = 0; trip < most && (!has_condition || is_true(condition)); ++trip) {
    Items arguments{call.constant(Tensor::from_ints({}, Ints{trip})), yes};
    arguments.insert(arguments.end(), carried.begin(), carried.end());
    const Items results = call.run_on_items(body, arguments, body.outputs);
    auto next = results.begin();
    condition = as_tensor(*next++, "the condition");
    for (Item& item : carried) item = *next++;
    for (Operands& layers : emitted) layers.push_back(as_tensor(*next++, "a scan output"));
  }
  for (const Operands& layers : emitted) {
    if (layers.empty()) unsupported("it takes no trips, so the shapes of its scan outputs are unknown");
    carried.emplace_back(stack(layers, 0).tagged(layers[0].tag()));
  }
  return carried;
}

Family sequence_operators() { return sequence_table; }

}  // namespace jink::onnx
