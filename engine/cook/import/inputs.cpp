#include "engine/cook/import/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/cook/import/given.hpp"

namespace jink::cook {
namespace {

using graph::Extent;
using graph::fail;
using graph::Fault;
using graph::Length;
using graph::Shape;
using graph::Tensor;

// Large enough that no model treats it as a limit. It is never allocated.
constexpr std::int64_t largest_batch = 1 << 24;
constexpr std::int64_t largest_unsized = 1 << 16;
constexpr Range whole_signal{.least = 1 << 20, .most = 1 << 22};  // Longer than any window or crop.

// An input's dimensions, with --shape applied. Each open one has a name, and a batch that --shape marks is called N.
using Dimensions = std::vector<Dimension>;
constexpr std::string_view marked_batch = "N";

bool is_open(const Dimension& dimension) { return dimension.extent < 0; }

std::string text_of(const Dimensions& dimensions, std::string_view separator) {
  std::vector<std::string> parts;
  for (const Dimension& each : dimensions) {
    parts.push_back(!is_open(each) ? std::to_string(each.extent) : each.name.empty() ? "?" : each.name);
  }
  return fmt::to_string(fmt::join(parts, separator));
}

// The batch may also stand where a model was exported with 1.
bool fits(const DeclaredInput& input, const Dimensions& stated) {
  return !input.shape || std::ranges::equal(*input.shape, stated, [](const Dimension& declared, const Dimension& each) {
    return is_open(declared) || declared.extent == (each.name == marked_batch ? 1 : each.extent);
  });
}

Dimensions stated_dimensions(const DeclaredInput& input, const std::vector<Size>& sizes) {
  Dimensions stated;
  bool is_valid = true;
  for (const Size& size : sizes) {
    const auto* number = std::get_if<std::int64_t>(&size);
    is_valid &= !number || *number >= batch_extent;
    stated.push_back(!number                   ? Dimension{.name = std::get<std::string>(size)}
                     : *number == batch_extent ? Dimension{.name = std::string(marked_batch)}
                                               : Dimension{.extent = *number});
  }
  const std::string flag = fmt::format("--shape {}={}", input.name, text_of(stated, ","));
  if (!is_valid || std::ranges::count(stated, marked_batch, &Dimension::name) > 1) {
    fail(Fault::bad_option, "{}: a shape has at most one N, and no negative extent", flag);
  }
  if (!fits(input, stated)) fail(Fault::bad_option, "{}: the model declares [{}]", flag, text_of(*input.shape, ", "));
  return stated;
}

Dimensions dimensions_of(const Shape& shape) {
  Dimensions dimensions;
  for (const Extent& extent : shape) dimensions.push_back({.extent = extent});
  return dimensions;
}

// The declared shape, with its open dimensions chosen to hold `count` numbers. A leading one may stay the batch.
Dimensions dimensions_for(const DeclaredInput& input, std::int64_t count) {
  if (!input.shape) return dimensions_of(count == 1 ? Shape{} : Shape{count});
  Dimensions dimensions = *input.shape;
  Shape fixed;
  for (const Dimension& each : dimensions) fixed.push_back(is_open(each) ? 1 : each.extent);
  std::int64_t spare = std::max<std::int64_t>(count / std::max<std::int64_t>(graph::element_count(fixed), 1), 1);
  for (std::size_t axis = dimensions.size(); axis-- > 0;) {
    if (!is_open(dimensions[axis])) continue;
    const bool stays_open =
        spare == 1 && (axis == 0 || (count == 1 && !dimensions[axis].name.empty())) && dimensions.size() > 1;
    if (!stays_open) dimensions[axis] = {.extent = spare};
    spare = 1;
  }
  return dimensions;
}

class Binder {
 public:
  Binder(std::span<const DeclaredInput> declared, const Options& options) : options_(options) {
    for (const DeclaredInput& input : declared) {
      bindings_.inputs.push_back({.name = input.name, .type = input.type});
      const auto value = options.frozen.find(input.name);
      if (value != options.frozen.end())
        bindings_.inputs.back().frozen = to_tensor(value->second, input.type, input.name);
      Dimensions& dimensions = dimensions_.emplace_back(read_dimensions(input, bindings_.inputs.back().frozen));
      for (std::size_t axis = 0; axis < dimensions.size(); ++axis) {
        Dimension& each = dimensions[axis];
        if (!is_open(each)) continue;
        if (each.name.empty()) unnamed_.insert(each.name = fmt::format("{}.{}", input.name, axis));
        if (std::ranges::count(open_, each.name, &Dimension::name) == 0) open_.push_back(each);
      }
    }
    if (options.stream) find_named(open_, options.stream->dimension, "open dimension", "--stream");
    for (const auto& entry : options.dims) find_named(open_, entry.first, "open dimension", "--dim");
  }

  Bindings bind(bool finds_batch) && {
    find_batch();
    if (!finds_batch || !examples_agree()) batch_from_examples_ = true;
    for (std::size_t i = 0; i < dimensions_.size(); ++i) {
      BoundInput& input = bindings_.inputs[i];
      for (std::size_t axis = 0; axis < dimensions_[i].size(); ++axis) input.shape.push_back(extent_of(i, axis));
      if (input.frozen) fit_frozen(input);
    }
    if (!from_examples_.empty()) {
      bindings_.notes.push_back(fmt::format("the arrays fix these sizes: {}", fmt::join(from_examples_, ", ")));
    }
    return std::move(bindings_);
  }

 private:
  Dimensions read_dimensions(const DeclaredInput& input, const std::optional<Tensor>& frozen) {
    if (const auto stated = options_.shapes.find(input.name); stated != options_.shapes.end()) {
      return stated_dimensions(input, stated->second);
    }
    if (frozen) {
      const bool has_shape = std::holds_alternative<Tensor>(options_.frozen.at(input.name));
      Dimensions own = dimensions_of(frozen->shape());
      return has_shape && fits(input, own) ? own : dimensions_for(input, frozen->count());
    }
    if (input.shape) return *input.shape;
    const auto example = options_.examples.find(input.name);
    if (example == options_.examples.end()) {
      graph::Error error(
          Fault::bad_option,
          fmt::format(
              "the model gives '{0}' no rank; add --shape {0}=N,SIZE,... with your sizes, where N marks the batch",
              input.name));
      error.remedies.push_back({.option = "shape", .name = input.name});
      throw std::move(error);
    }
    from_examples_.push_back(fmt::format("'{}' is {}", input.name, to_string(example->second.shape())));
    return dimensions_of(example->second.shape());
  }

  bool is_streamed(const Dimension& dimension) const {
    return options_.stream && options_.stream->dimension == dimension.name;
  }

  // A run cannot give a length that only frozen inputs have, so the graph must fix it, or else the user.
  bool is_given_by_runs(const Dimension& dimension) const {
    for (std::size_t i = 0; i < dimensions_.size(); ++i) {
      if (!bindings_.inputs[i].frozen && std::ranges::count(dimensions_[i], dimension.name, &Dimension::name) > 0)
        return true;
    }
    return false;
  }

  bool may_be_batch(const Dimension& dimension) const {
    return is_open(dimension) && !options_.dims.contains(dimension.name) && !is_streamed(dimension);
  }

  std::optional<std::size_t> batch_axis(const Dimensions& dimensions) const {
    const auto found = std::ranges::find_if(
        dimensions, [&](const Dimension& each) { return is_open(each) && batch_names_.contains(each.name); });
    return found == dimensions.end() ? std::nullopt : std::optional<std::size_t>(found - dimensions.begin());
  }

  // Whether an input has the dimension beside the batch.
  bool is_beside_batch(const std::string& name) const {
    return std::ranges::any_of(dimensions_, [&](const Dimensions& dimensions) {
      return batch_axis(dimensions) && std::ranges::count(dimensions, name, &Dimension::name) > 0;
    });
  }

  // A name that says so comes first. Inputs of one model may each name the batch differently, so the leading dimension
  // of any other input is the batch too, and so is the only open dimension of state such as [layers, ?, width].
  void find_batch() {
    const auto add = [&](const Dimension& each) {
      if (may_be_batch(each) && !is_beside_batch(each.name)) batch_names_.insert(each.name);
    };
    for (const Dimension& each : open_) {
      if (names_a_batch(each.name) && !unnamed_.contains(each.name)) add(each);
    }
    for (const Dimensions& dimensions : dimensions_) {
      if (!dimensions.empty() && !batch_axis(dimensions)) add(dimensions[0]);
    }
    for (const Dimensions& dimensions : dimensions_) {
      if (batch_names_.empty() || dimensions.size() != 3 || std::ranges::count_if(dimensions, is_open) != 1) continue;
      if (unnamed_.contains(dimensions[1].name)) add(dimensions[1]);
    }
  }

  bool is_state(const std::string& input) const {
    return std::ranges::any_of(options_.states, [&](const auto& pair) {
      const std::size_t star = pair.second.find('*');
      if (star == std::string::npos) return input == pair.second;
      return input.starts_with(pair.second.substr(0, star)) && input.ends_with(pair.second.substr(star + 1));
    });
  }

  bool only_states_have(const std::string& name) const {
    for (std::size_t i = 0; i < dimensions_.size(); ++i) {
      if (std::ranges::count(dimensions_[i], name, &Dimension::name) > 0 && !is_state(bindings_.inputs[i].name))
        return false;
    }
    return true;
  }

  std::optional<std::int64_t> example_size(std::size_t input, std::size_t axis) const {
    const auto example = options_.examples.find(bindings_.inputs[input].name);
    if (example == options_.examples.end() || example->second.shape().size() != dimensions_[input].size())
      return std::nullopt;
    return example->second.shape()[axis];
  }

  // Examples that disagree on the batch's size show that it is none.
  bool examples_agree() const {
    std::set<std::int64_t> sizes;
    for (std::size_t i = 0; i < dimensions_.size(); ++i) {
      const std::optional<std::size_t> axis = batch_axis(dimensions_[i]);
      if (axis && !bindings_.inputs[i].frozen && example_size(i, *axis)) sizes.insert(*example_size(i, *axis));
    }
    return sizes.size() <= 1 && !sizes.contains(0);
  }

  Length length_named(const std::string& name, Range range) {
    const auto known = std::ranges::find(bindings_.lengths, name, &Length::name);
    if (known != bindings_.lengths.end()) return *known;
    const bool may_be_cache = range.least < range.most && !batch_names_.contains(name) && only_states_have(name);
    const Length length{
        .index = bindings_.lengths.size(), .name = name, .least = may_be_cache ? 0 : range.least, .most = range.most};
    if (may_be_cache) bindings_.of_states.push_back(length);
    return bindings_.lengths.emplace_back(length);
  }

  Extent extent_of(std::size_t input, std::size_t axis) {
    const Dimension& dimension = dimensions_[input][axis];
    if (!is_open(dimension)) return dimension.extent;
    if (is_streamed(dimension)) return Extent(length_named(dimension.name, whole_signal));
    if (const auto given = options_.dims.find(dimension.name);
        given != options_.dims.end() && (given->second.least == given->second.most || is_given_by_runs(dimension))) {
      return Extent(length_named(dimension.name, given->second));
    }
    const bool is_batch = batch_names_.contains(dimension.name);
    if (const std::optional<std::int64_t> size = example_size(input, axis);
        size && (!is_batch || batch_from_examples_)) {
      const std::string text = fmt::format("'{}' is {}", dimension.name, *size);
      if (std::ranges::count(from_examples_, text) == 0) from_examples_.push_back(text);
      return *size;
    }
    if (is_batch) {
      if (!bindings_.batch) bindings_.batch = length_named(dimension.name, {.least = 1, .most = largest_batch});
      if (!bindings_.inputs[input].batch_axis) bindings_.inputs[input].batch_axis = axis;
      return Extent(*bindings_.batch);
    }
    const bool may_be_empty =
        dimension.name.find("past") != std::string::npos && dimension.name.find('+') == std::string::npos;
    const Length length = length_named(dimension.name, {.least = may_be_empty ? 0 : 1, .most = largest_unsized});
    if (std::ranges::count(bindings_.unsized, length) == 0) bindings_.unsized.push_back(length);
    return Extent(length);
  }

  void fit_frozen(BoundInput& input) const {
    Shape row = input.shape;
    if (input.batch_axis) row[*input.batch_axis] = 1;
    const std::int64_t count = input.frozen->count();
    if (count != 1 && count != graph::element_count(row)) {
      fail(Fault::bad_option, "--freeze {}: the input is {}, so it takes {} values or one for all, not {}", input.name,
           graph::to_string(row), graph::element_count(row), count);
    }
    input.frozen = input.frozen->reshaped(count == 1 ? Shape{} : row);
  }

  const Options& options_;
  Bindings bindings_;
  std::vector<Dimensions> dimensions_;  // For each input.
  Dimensions open_;                     // Each name once, in order.
  std::set<std::string> unnamed_;       // Those that the source gives no name, and are called INPUT.AXIS.
  std::set<std::string> batch_names_;
  bool batch_from_examples_ = false;
  std::vector<std::string> from_examples_;
};

}  // namespace

void Bindings::replace(const Length& length, const Extent& value) {
  for (BoundInput& input : inputs) {
    for (Extent& extent : input.shape) {
      extent = substitute(extent, [&](const Length& each) { return each == length ? value : Extent(each); });
    }
    if (batch && !input.batch_axis && std::ranges::count(input.shape, Extent(*batch)) > 0) {
      input.batch_axis = std::ranges::find(input.shape, Extent(*batch)) - input.shape.begin();
    }
  }
  std::erase(unsized, length);
  std::erase(of_states, length);
  if (batch == length) batch.reset();
}

Bindings bind_inputs(std::span<const DeclaredInput> declared, const Options& options, bool finds_batch) {
  for (const auto& entry : options.shapes) find_named(declared, entry.first, "input", "--shape");
  for (const auto& entry : options.frozen) find_named(declared, entry.first, "input", "--freeze");
  return Binder(declared, options).bind(finds_batch);
}

bool names_a_batch(std::string_view dimension) {
  constexpr std::string_view short_names[] = {"N", "B", "b", "bs"};
  return std::ranges::count(short_names, dimension) > 0 || dimension.find("atch") == 1 ||
         dimension.find("_batch") != std::string_view::npos || dimension.find("BATCH") != std::string_view::npos;
}

}  // namespace jink::cook
