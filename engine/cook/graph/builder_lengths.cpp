// Lengths and conditions: making extents agree, lengths that the data decide, and checks of indices.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/cook/graph/builder_state.hpp"

namespace jink::graph {
namespace {

// Tells `on_solved` of each input's length that `difference == 0` gives one value.
void solve(Extent difference, const LengthOptions& options) {
  const std::vector<Length> lengths = lengths_in(difference);
  if (!options.on_solved || std::ranges::any_of(lengths, &Length::from_data)) return;
  for (const Length& length : lengths) {  // N * T - 4 * N is 0 only where T - 4 is.
    if (length.least > 0) difference = exact_quotient(difference, Extent(length)).value_or(difference);
  }
  // The last length first, which solves a mask's for those of the inputs before it.
  for (auto length = lengths.rbegin(); length != lengths.rend(); ++length) {
    const Extent rest =
        substitute(difference, [&](const Length& each) { return each == *length ? Extent(0) : Extent(each); });
    const std::optional<Extent> factor = exact_quotient(difference - rest, Extent(*length));
    if (!factor || !factor->is_fixed()) continue;
    if (const std::optional<Extent> value = exact_quotient(-rest, *factor)) options.on_solved(*length, *value);
  }
}

// An axis of one of a node's inputs.
struct InputAxis {
  std::size_t input;
  int axis;
};

// Gives the axes one extent: a number if one of them is, or else the simplest. Leaves it to `infer` to refuse two
// numbers.
void agree(Builder& builder, Values& inputs, std::vector<InputAxis> axes, bool broadcasts) {
  const auto extent_of = [&](InputAxis at) { return builder.shape(inputs[at.input])[at.axis]; };
  std::erase_if(axes, [&](InputAxis at) {
    return at.input >= inputs.size() || at.axis < 0 || at.axis >= builder.rank(inputs[at.input]) ||
           (broadcasts && extent_of(at) == 1);
  });
  if (axes.empty() || std::ranges::all_of(axes, [&](InputAxis at) { return extent_of(at) == extent_of(axes[0]); }))
    return;
  const Extent common = extent_of(std::ranges::min(
      axes, {}, [&](InputAxis at) { return extent_of(at).is_fixed() ? 0 : to_string(extent_of(at)).size(); }));
  for (const InputAxis at : axes) {
    if (!never_equal(extent_of(at), common)) inputs[at.input] = builder.with_extent(inputs[at.input], at.axis, common);
  }
}

std::vector<InputAxis> in_every_input(const Values& inputs, int axis) {
  std::vector<InputAxis> axes;
  for (std::size_t input = 0; input < inputs.size(); ++input) axes.push_back({input, axis});
  return axes;
}

}  // namespace

Values Builder::add_agreeing(Op op, Values inputs) {
  if (std::ranges::all_of(inputs, [&](Value x) { return shape(x).is_fixed(); }))
    return add(std::move(op), std::move(inputs));
  const int axes = rank(inputs[0]);
  if (const auto* product = std::get_if<MatMul>(&op)) {
    agree(*this, inputs, {{0, axes - 1}, {1, axes - (product->transposed ? 1 : 2)}}, false);
    for (int axis = 0; axis < axes - 2; ++axis) agree(*this, inputs, {{0, axis}, {1, axis}}, true);
  } else if (const auto* convolution = std::get_if<Conv>(&op)) {
    if (rank(inputs[1]) == axes && !shape(inputs[0])[1].is_fixed()) {
      inputs[0] = with_extent(inputs[0], 1, shape(inputs[1])[1] * convolution->groups);
    }
  } else if (std::holds_alternative<Scatter>(op)) {
    for (int axis = 0; axis < axes; ++axis) agree(*this, inputs, {{1, axis}, {2, axis}}, false);
  } else {
    const auto* join = std::get_if<Concat>(&op);
    for (int axis = 0; axis < axes; ++axis) {
      if (!join || axis != join->axis) agree(*this, inputs, in_every_input(inputs, axis), !join);
    }
  }
  return add(std::move(op), std::move(inputs));
}

Length Builder::declare_length(Length length) {
  length.index = state_->lengths.size();
  const std::string name = length.name;
  for (int copy = 2; std::ranges::count(state_->lengths, length.name, &Length::name) > 0; ++copy) {
    length.name = fmt::format("{} {}", name, copy);
  }
  state_->lengths.push_back(length);
  state_->length_scopes.push_back(0);
  return length;
}

void Builder::require_equal(const Extent& a, const Extent& b, std::string_view reason) {
  if (always_equal(a, b)) return;
  if (state_->sides.empty()) solve(a - b, state_->length_options);
  if (never_equal(a, b)) fail(Fault::invalid_model, "{} and {} must be equal, because {}", a, b, reason);
  add_condition({a, Condition::Relation::equal, b, fmt::format("in node '{}', {}", state_->name, reason)});
}

void Builder::require_at_most(const Extent& a, const Extent& b, std::string_view reason) {
  if (always_at_most(a, b)) return;
  if (always_less(b, a)) fail(Fault::invalid_model, "{} must be at most {}, because {}", a, b, reason);
  add_condition({a, Condition::Relation::at_most, b, fmt::format("in node '{}', {}", state_->name, reason)});
}

// Within a branch, both sides are multiplied by its switch.
void Builder::add_condition(Condition condition) {
  if (!state_->sides.empty()) {
    if (!state_->sides.back().switch_length)
      state_->sides.back().switch_length = switch_of(state_->sides.back().is_taken);
    condition.left *= *state_->sides.back().switch_length;
    condition.right *= *state_->sides.back().switch_length;
  }
  const Extent difference = condition.left - condition.right;
  const bool is_known = std::ranges::any_of(state_->conditions, [&](const Condition& other) {
    return other.relation == condition.relation &&
           (other.left - other.right == difference ||
            (other.relation == Condition::Relation::equal && other.right - other.left == difference));
  });
  if (!is_known) state_->conditions.push_back(std::move(condition));
}

const std::vector<Condition>& Builder::conditions() const { return state_->conditions; }

Value Builder::with_extent(Value x, int axis, const Extent& extent) {
  if (shape(x)[axis] == extent) return x;
  require_equal(shape(x)[axis], extent, "two tensors meet along that axis");
  return slice(x, axis, 0, extent);
}

Value Builder::iota(const Extent& count) {
  check_range(count, 0, "a number of elements");
  constexpr std::int64_t most_to_store = 1 << 20;
  if (!count.is_fixed() || count > most_to_store) return add(Iota{count}, {})[0];
  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return constant(Tensor::from_ints({count}, numbers));
}

void Builder::State::ask_for_bound(Value number, std::string_view what) const {
  const std::vector<std::string> names = ancestry(number).second;
  std::string flags;
  for (const Port& input : inputs) {
    const bool is_setting = !is_float(at(input.value).type) && at(input.value).shape.is_fixed();
    if (is_setting && std::ranges::count(names, input.name) > 0) flags += fmt::format(" --freeze {}=VALUE", input.name);
  }
  Error error(Fault::bad_option, fmt::format("the data decide {}; give the most that it may be with --bound{}{}", what,
                                             flags.empty() ? "" : ", or if these never change, cook with", flags));
  error.remedies.push_back({.option = "bound"});
  error.inputs_to_freeze = names;
  throw std::move(error);
}

Extent Builder::new_length(Value number, std::string_view what, std::optional<std::int64_t> most) {
  number = reshape(cast(number, Type::i64), {});
  if (const std::optional<Extents> known = find_extents(number)) return known->front();
  const State::NumberRange bounds = state_->bounds_of(number);
  const std::int64_t given = state_->length_options.bound;
  constexpr double most_without_asking = 1 << 20;  // The range of a 32-bit integer, say, is no useful bound.
  if (!most && given == 0 && !(bounds.most <= most_without_asking)) state_->ask_for_bound(number, what);
  const double asked = most ? static_cast<double>(*most) : given > 0 ? static_cast<double>(given) : bounds.most;
  const auto longest = static_cast<std::int64_t>(std::max(std::min(asked, bounds.most), 0.0));
  const auto shortest =
      static_cast<std::int64_t>(std::clamp(bounds.least, 0.0, std::max(static_cast<double>(longest) - 1, 0.0)));
  if (longest == 0) return 0;
  const Length length = declare_length(
      {.name = fmt::format("{} in {}", what, state_->name), .least = shortest, .most = longest, .from_data = true});
  if (!state_->sides.empty()) {
    number = apply(Function::select, state_->sides.back().is_taken, number,
                   scalar(Type::i64, static_cast<double>(shortest)));
  }
  add(NewLength{length}, {number});
  return Extent(length);
}

Extent Builder::switch_of(Value condition) {
  if (const std::optional<Extents> known = find_extents(condition)) return known->front();
  Extents& made = state_->lengths_from[{condition}];
  if (made.empty()) {
    const Length length =
        declare_length({.name = "branch of " + state_->name, .most = 1, .from_data = true, .is_switch = true});
    add(NewLength{length}, {cast(condition, Type::i64)});
    made.push_back(Extent(length));
  }
  return made.front();
}

Value Builder::true_positions(Value flags) {
  const Extent count = element_count(shape(flags));
  if (count == 0) return iota(0);
  const Values found = add(TruePositions{}, {cast(flags, Type::boolean)});
  // Of no flags, nothing is written.
  const Value total =
      count.least() > 0 ? found[1] : apply(Function::clamp, found[1], scalar(Type::i64, 0), measure({}, {count}));
  return slice(found[0], 0, 0, new_length(total, "the count", count.most()));
}

Value Builder::checked_indices(Value indices, const Extent& extent, bool from_front) {
  if (element_count(shape(indices)) == 0) return indices;
  const State::NumberRange bounds = state_->bounds_of(indices);
  const auto least_extent = static_cast<double>(extent.least());
  if (bounds.least >= (from_front ? 0 : -least_extent) && bounds.most < least_extent) return indices;
  if (const Tensor* known = find_constant(indices); known && extent.is_fixed()) {
    Ints positions = known->to_ints();
    for (std::int64_t& position : positions) {
      if (position < -extent || position >= extent) {
        fail(Fault::invalid_model, "index {} is out of range for extent {}", position, extent);
      }
      if (position < 0) position += extent.constant();
    }
    return constant(Tensor::from_ints(known->shape(), positions, known->type()));
  }
  const std::size_t input = state_->origins[index_of(indices)].input;
  const ValidIndices check{.extent = extent,
                           .source = input == State::none ? fmt::format("node '{}'", state_->name)
                                                          : fmt::format("input '{}'", state_->inputs[input].name),
                           .from_front = from_front && bounds.least < 0};
  return add(check, state_->sides.empty() ? Values{indices} : Values{indices, state_->sides.back().is_taken})[0];
}

}  // namespace jink::graph
