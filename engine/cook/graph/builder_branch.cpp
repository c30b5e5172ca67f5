// Branches that the run decides.
#include <algorithm>

#include "engine/cook/graph/builder_state.hpp"

namespace jink::graph {
namespace {

// The value that this one only reshapes.
Value before_reshapes(const Builder::State& state, Value value) {
  const Node* node = state.producer(value);
  return node && std::holds_alternative<Reshape>(node->op) ? before_reshapes(state, node->inputs[0]) : value;
}

// What one side gives, or why it is invalid.
struct Outcome {
  Values values;
  std::optional<Error> error;
};

}  // namespace

Values Builder::branch(Value condition, const Side& if_true, const Side& if_false) {
  condition = cast(reshape(condition, {}), Type::boolean);
  if (const Tensor* known = find_constant(condition)) return known->to_ints()[0] != 0 ? if_true() : if_false();
  const std::string name = state_->name;
  const Value opposite = apply(Function::equal, condition, 0.0);

  const auto within = [&](Value is_taken, const auto& build) {
    if (!state_->sides.empty()) is_taken = apply(Function::min, is_taken, state_->sides.back().is_taken);
    state_->sides.push_back({is_taken});
    build();
    state_->sides.pop_back();
    set_name(name);
  };
  const auto build = [&](Value is_taken, const Side& side) {
    Outcome outcome;
    const std::size_t sides = state_->sides.size(), scopes = state_->open_scopes.size();
    within(is_taken, [&] {
      try {
        outcome.values = side();
      } catch (const Error& error) {
        if (error.fault != Fault::invalid_model || state_->open_scopes.size() != scopes) throw;
        state_->sides.resize(sides + 1);
        outcome.error = error;
      }
    });
    return outcome;
  };
  const auto forbid = [&](Value is_taken, std::string_view why) {
    within(is_taken, [&] {
      add_condition({1, Condition::Relation::equal, 0, fmt::format("node '{}' takes a branch {}", name, why)});
    });
  };

  const std::vector<Condition> conditions_before = state_->conditions;
  const Outcome yes = build(condition, if_true), no = build(opposite, if_false);
  if (yes.error && no.error) throw Error(*yes.error);
  if (yes.error || no.error) {
    const Error& error = yes.error ? *yes.error : *no.error;
    forbid(yes.error ? condition : opposite, fmt::format("that does not fit these shapes ({})", error.what()));
    return yes.error ? no.values : yes.values;
  }
  if (yes.values.size() != no.values.size()) {
    fail(Fault::invalid_model, "its branches have {} and {} outputs", yes.values.size(), no.values.size());
  }

  const auto rank_of = [&](Value value) { return rank(value); };
  if (!std::ranges::equal(yes.values, no.values, {}, rank_of, rank_of)) {
    // A tensor has one rank. Exporters write this to squeeze an axis only where it is 1 long: then it is not squeezed.
    const std::optional<Extents> known = find_extents(condition);
    if (!known) require_constant(condition, "the condition, as the branches differ in rank,");
    const bool is_usual =
        substitute(known.value().front(), [](const Length& length) { return Extent(length.most); }) != 0;
    const auto source_of = [&](Value value) { return before_reshapes(*state_, value); };
    if (std::ranges::equal(yes.values, no.values, {}, source_of, source_of)) {
      state_->conditions = conditions_before;
    } else {
      forbid(is_usual ? opposite : condition, "whose outputs have other ranks; cook it for that size alone");
    }
    return is_usual ? yes.values : no.values;
  }

  return choose_between(condition, yes.values, no.values);
}

// Where the sides differ in shape, the result has a length that follows the condition.
Values Builder::choose_between(Value condition, const Values& yes, const Values& no) {
  Choose choose;
  Values results = yes, firsts{condition}, seconds;
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (yes[i] == no[i]) continue;
    Shape joint = shape(yes[i]);
    for (std::size_t axis = 0; axis < joint.size(); ++axis) {
      const Extent& other = shape(no[i])[axis];
      if (joint[axis] != other) joint[axis] = other + switch_of(condition) * (joint[axis] - other);
    }
    if (element_count(joint) == 0) continue;
    const auto never_empty = [&](Value x) {
      return element_count(shape(x)) == 0 ? with_rank(scalar(type(x), 0), joint.size()) : x;
    };
    firsts.push_back(never_empty(yes[i]));
    seconds.push_back(never_empty(no[i]));
    choose.shapes.push_back(joint);
    chosen.push_back(i);
  }
  if (chosen.empty()) return results;
  firsts.insert(firsts.end(), seconds.begin(), seconds.end());
  const Values outputs = add(std::move(choose), std::move(firsts));
  for (std::size_t i = 0; i < chosen.size(); ++i) results[chosen[i]] = outputs[i];
  return results;
}

}  // namespace jink::graph
