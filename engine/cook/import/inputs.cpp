#include "engine/cook/import/inputs.hpp"

#include <algorithm>
#include <set>

#include "engine/cook/import/given.hpp"

namespace jink::cook {
namespace {

using graph::fail;
using graph::Fault;
using graph::Shape;
using graph::Tensor;

std::string declared_text(const DeclaredInput& input) {
  std::string text;
  for (const Dimension& dimension : *input.shape) {
    if (!text.empty()) text += ", ";
    text += dimension.extent >= 0 ? std::to_string(dimension.extent) : dimension.name.empty() ? "?" : dimension.name;
  }
  return "[" + text + "]";
}

// The batch may also stand where a model was exported with 1.
bool fits(const DeclaredInput& input, const Shape& shape) {
  return !input.shape || std::ranges::equal(*input.shape, shape, [](const Dimension& declared, std::int64_t extent) {
    return declared.extent < 0 || declared.extent == (extent == batch_extent ? 1 : extent);
  });
}

Shape checked_shape(const DeclaredInput& input, const std::vector<Size>& sizes) {
  Shape shape;
  for (const Size& size : sizes) {
    if (const auto* name = std::get_if<std::string>(&size)) fail(Fault::bad_option, "'{}' has no size", *name);
    shape.push_back(std::get<std::int64_t>(size));
  }
  const auto negative = std::ranges::count_if(shape, [](std::int64_t extent) { return extent < 0; });
  if (negative > 1 || negative != std::ranges::count(shape, graph::Extent(batch_extent))) {
    fail(Fault::bad_option, "{}: a shape has at most one N, and no negative extent", shape_flag(input.name, shape));
  }
  if (!fits(input, shape)) {
    fail(Fault::bad_option, "{}: the model declares {}", shape_flag(input.name, shape), declared_text(input));
  }
  return shape;
}

class Binder {
 public:
  Binder(std::span<const DeclaredInput> declared, const Options& options) : options_(options) {
    for (const DeclaredInput& input : declared) {
      if (input.shape && !input.shape->empty() && input.shape->front().extent < 0) {
        batch_names_.insert(input.shape->front().name);
      }
    }
  }

  BoundInput bind(const DeclaredInput& input) {
    const auto shape = options_.shapes.find(input.name);
    const auto value = options_.frozen.find(input.name);
    std::optional<Shape> stated;
    if (shape != options_.shapes.end()) stated = checked_shape(input, shape->second);
    if (value != options_.frozen.end()) return freeze(input, stated, value->second);
    return {input.name, input.type, stated ? *stated : usual_shape(input)};
  }

  void finish() const {
    if (open_inputs_.empty()) return;
    fail(Fault::bad_option, "the model leaves dimensions open in {}; add{} with your sizes, where N marks the batch",
         open_inputs_, flags_);
  }

 private:
  bool names_batch(const Dimension& dimension) const {
    return !dimension.name.empty() && batch_names_.contains(dimension.name);
  }

  Shape usual_shape(const DeclaredInput& input) {
    const auto found = options_.examples.find(input.name);
    const Shape* example = found == options_.examples.end() ? nullptr : &found->second.shape();
    if (!input.shape) return example ? *example : ask_for(input, "of any rank", "N,SIZE,...");
    if (example && example->size() != input.shape->size()) example = nullptr;

    Shape shape;
    std::string pattern;
    bool complete = true;
    for (const Dimension& dimension : *input.shape) {
      const bool first = shape.empty(), open = dimension.extent < 0;
      const bool batch =
          open && (first || (names_batch(dimension) && std::ranges::count(shape, graph::Extent(batch_extent)) == 0));
      complete &= !open || first || example;
      shape.push_back(batch             ? batch_extent
                      : open && example ? std::int64_t{(*example)[shape.size()]}
                                        : std::max<std::int64_t>(dimension.extent, 0));
      pattern += (first ? "" : ",") + (batch ? "N" : open ? "SIZE" : std::to_string(dimension.extent));
    }
    return complete ? shape : ask_for(input, declared_text(input), pattern);
  }

  Shape ask_for(const DeclaredInput& input, const std::string& declared, const std::string& pattern) {
    open_inputs_ += fmt::format("{}'{}' {}", open_inputs_.empty() ? "" : ", ", input.name, declared);
    flags_ += fmt::format(" --shape {}={}", input.name, pattern);
    return {};
  }

  // The declared shape, with its open dimensions chosen to hold `count` numbers.
  static Shape shape_for(const DeclaredInput& input, std::int64_t count) {
    if (!input.shape) return count == 1 ? Shape{} : Shape{count};
    Shape shape;
    for (const Dimension& dimension : *input.shape) shape.push_back(dimension.extent < 0 ? 1 : dimension.extent);
    std::int64_t spare = std::max<std::int64_t>(count / std::max<std::int64_t>(graph::element_count(shape), 1), 1);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if ((*input.shape)[axis].extent >= 0) continue;
      shape[axis] = axis == 0 && spare == 1 && shape.size() > 1 ? batch_extent : spare;
      spare = 1;
    }
    return shape;
  }

  static BoundInput freeze(const DeclaredInput& input, std::optional<Shape> shape, const Given& given) {
    const Tensor value = to_tensor(given, input.type, input.name);
    if (!shape && std::holds_alternative<Tensor>(given) && fits(input, value.shape())) shape = value.shape();
    BoundInput bound{input.name, input.type, shape ? *shape : shape_for(input, value.count())};
    const Shape row = bound.shape_at(1);
    if (value.count() != 1 && value.count() != graph::element_count(row)) {
      fail(Fault::bad_option, "--freeze {}: the input is {}, so it takes {} values or one for all, not {}", input.name,
           graph::to_string(row), graph::element_count(row), value.count());
    }
    bound.frozen = value.reshaped(value.count() == 1 ? Shape{} : row);
    return bound;
  }

  const Options& options_;
  std::set<std::string> batch_names_;
  std::string open_inputs_, flags_;
};

}  // namespace

std::optional<std::size_t> BoundInput::batch_axis() const {
  const auto found = std::ranges::find(shape, graph::Extent(batch_extent));
  return found == shape.end() ? std::nullopt : std::optional<std::size_t>(found - shape.begin());
}

Shape BoundInput::shape_at(std::int64_t rows) const {
  Shape concrete = shape;
  std::ranges::replace(concrete, graph::Extent(batch_extent), rows);
  return concrete;
}

std::vector<BoundInput> bind_inputs(std::span<const DeclaredInput> declared, const Options& options) {
  for (const auto& entry : options.shapes) find_named(declared, entry.first, "input", "--shape");
  for (const auto& entry : options.frozen) find_named(declared, entry.first, "input", "--freeze");
  Binder binder(declared, options);
  std::vector<BoundInput> inputs;
  for (const DeclaredInput& input : declared) inputs.push_back(binder.bind(input));
  binder.finish();
  return inputs;
}

std::string shape_flag(const std::string& input, const Shape& shape) {
  std::string extents;
  for (const std::int64_t extent : shape) {
    extents += (extents.empty() ? "" : ",") + (extent == batch_extent ? "N" : std::to_string(extent));
  }
  return fmt::format("--shape {}={}", input, extents);
}

}  // namespace jink::cook
