#include "engine/cook/import/advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/cook/import/inputs.hpp"

namespace jink::cook {
namespace {

using graph::Condition;
using graph::Extent;
using graph::Length;

constexpr std::int64_t suggested_length = 128;

// Sizes of the length that the graph allows, as --dim spells them.
std::string working_sizes(const Length& length, const graph::Graph& graph) {
  const auto has_length = [&](const graph::Port& input) {
    return mentions(graph::element_count(graph[input.value].shape), length.index);
  };
  if (std::ranges::none_of(graph.inputs, has_length)) return "";  // Its input is frozen, so it needs one size.
  std::vector<Condition> own;
  for (const Condition& condition : graph.conditions) {
    if (lengths_in(condition.left - condition.right) == std::vector{length}) own.push_back(condition);
  }
  const auto works = [&](std::int64_t size) {
    return std::ranges::all_of(own, [&](const Condition& condition) {
      const Extent excess = substitute(condition.left - condition.right, [&](const Length&) { return Extent(size); });
      return condition.relation == Condition::Relation::equal ? excess == 0 : excess <= 0;
    });
  };
  std::int64_t first = length.least;
  while (first <= length.most && !works(first)) ++first;
  if (first > length.most) return "";
  const std::int64_t furthest = std::max(suggested_length, 2 * first);
  std::int64_t last = first;
  while (last < furthest && works(last + 1)) ++last;
  // A size that works without its neighbours, such as a multiple of 32, says little about the user's.
  return last > first ? fmt::format("{}..{}", first, last) : "";
}

std::string flag_of(const graph::Remedy& remedy) {
  const std::string value = remedy.value.empty() ? "SIZE" : remedy.value;
  const std::string argument = remedy.name.empty() ? value : remedy.name + "=" + value;
  const bool is_plain = argument.find_first_of(" \t*?()[]{}<>|&;$\\\"'`") == std::string::npos;
  return is_plain ? fmt::format("--{} {}", remedy.option, argument)
                  : fmt::format("--{} \"{}\"", remedy.option, argument);
}

}  // namespace

void Advice::add_no_batch(const Length& batch, const std::string& reason) {
  fault_ = graph::Fault::unsupported;
  const bool is_sequence = !names_a_batch(batch.name) && !batch.name.ends_with(".0");
  reasons_.push_back(fmt::format("{}, so '{}' needs a size of its own{}", reason, batch.name,
                                 is_sequence ? "" : " (1 runs each row by itself)"));
  remedies_.push_back({"dim", batch.name, is_sequence ? fmt::format("1..{}", suggested_length) : "1"});
}

void Advice::add_bound(const graph::Error& cause) {
  bound_error_ = cause;
  reasons_.emplace_back("the data decide a size that the graph does not bound");
  remedies_.push_back({"bound", "", std::to_string(suggested_bound)});
}

void Advice::add_unsized(const std::vector<Length>& unsized, const graph::Graph* graph) {
  if (unsized.empty()) return;
  for (const Length& length : unsized)
    remedies_.push_back({"dim", length.name, graph ? working_sizes(length, *graph) : ""});
  reasons_.push_back(unsized.size() == 1 ? fmt::format("the model leaves the dimension '{}' open", unsized[0].name)
                                         : fmt::format("the model leaves {} dimensions open", unsized.size()));
}

graph::Error Advice::error() const {
  if (bound_error_ && remedies_.size() == 1) return *bound_error_;  // It names the node, and other ways out.
  std::vector<std::string> flags;
  std::ranges::transform(remedies_, std::back_inserter(flags), flag_of);
  graph::Error error(fault_, fmt::format("{}. Put in your own sizes, and cook with {}", fmt::join(reasons_, "; "),
                                         fmt::join(flags, " ")));
  error.remedies = remedies_;
  return error;
}

}  // namespace jink::cook
