// Windows that slide along every axis: pooling, its reverse, and the local normalizations.
#include "engine/cook/compose/pooling.hpp"

#include <algorithm>
#include <limits>

#include "engine/cook/compose/layers.hpp"
#include "loaders/nnef/operations/elementwise.hpp"
#include "loaders/nnef/operations/operation.hpp"
#include "loaders/nnef/operations/window.hpp"

namespace jink::nnef {
namespace {

Ints read_size(const Call& call, Value x) {
  Ints size = call.integers("size");
  if (std::ssize(size) == call.builder.rank(x)) return size;
  fail(Fault::invalid_model, "a window of {} does not fit {}", graph::to_string(size),
       graph::to_string(call.builder.shape(x)));
}

Sliding read_pool(const Call& call, Value x) { return read_sliding(call, x, read_size(call, x)); }

Operand local_mean(const Call& call, const Operand& x) {
  const Sliding pool = read_pool(call, x);
  return x.sibling(graph::average_pool(call.builder, pool.input, pool.size, pool.window, !pool.ignores_border));
}

Operand local_root_mean_square(const Call& call, const Operand& x) {
  return apply(Function::sqrt, local_mean(call, square(x)));
}

Item avg_pool(Call& call) { return local_mean(call, call.real("input")); }
Item rms_pool(Call& call) { return local_root_mean_square(call, call.real("input")); }

Item box(Call& call) {
  if (call.logical("normalize", false)) return avg_pool(call);
  const Sliding pool = read_pool(call, call.tensor("input"));
  return call.builder.pool(Reduction::sum, pool.input, pool.size, pool.window, 0);
}

Value local_maximum(const Call& call) {
  const Sliding pool = read_pool(call, call.tensor("input"));
  // tract never lets the padding win, and torch-to-nnef counts on that when it writes 'constant'.
  if (pool.ignores_border || call.context.document().tract_dialect) {
    return graph::max_pool(call.builder, pool.input, pool.size, pool.window);
  }
  return call.builder.pool(Reduction::max, pool.input, pool.size, pool.window, 0);
}

Item max_pool(Call& call) { return local_maximum(call); }

// An index counts the places of one window in row-major order, which is along axis 0 here.
Value stacked_windows(const Call& call, double ignored_fill) {
  const Sliding pool = read_pool(call, call.tensor("input"));
  return graph::stack_windows(call.builder, pool.input, pool.size, pool.window, pool.ignores_border ? ignored_fill : 0);
}

Item argmax_pool(Call& call) {
  const Value windows = stacked_windows(call, -std::numeric_limits<double>::infinity());
  return call.builder.squeeze(call.builder.top_k(windows, 0, 1).indices, Ints{0});
}

// tract's index does not count through the window, but through one channel of the image, which is [N, C, spatial...].
Item max_pool_with_index(Call& call) {
  if (!call.context.document().tract_dialect) return std::vector<Item>{local_maximum(call), argmax_pool(call)};
  const Operand x = call.tensor("input");
  const Sliding pool = read_pool(call, x);
  Extents strides = graph::dense_strides(x.extents(2, x.rank()));
  strides.insert(strides.begin(), 2, 0);
  const auto [values, indices] =
      graph::max_pool_with_indices(call.builder, pool.input, pool.size, pool.window, strides);
  return Values{values, indices};
}

Item sample(Call& call) {
  Builder& builder = call.builder;
  const Value indices = builder.unsqueeze(call.indices("index"), Ints{0});
  return builder.squeeze(builder.gather_elements(stacked_windows(call, 0), indices, 0), Ints{0});
}

// Follows each element with `stride - 1` zeros, along every axis.
Value spread(Builder& builder, Value x, const Ints& strides) {
  for (int axis = 0; axis < builder.rank(x); ++axis) {
    if (strides[axis] == 1) continue;
    Shape shape = builder.shape(x);
    shape[axis] *= strides[axis];
    Ints after(shape.size() + 1, 0);
    after[axis + 1] = strides[axis] - 1;
    x = builder.reshape(builder.pad(builder.unsqueeze(x, Ints{axis + 1}), Ints(after.size(), 0), after), shape);
  }
  return x;
}

// The padding that takes a spread tensor to the result's extents, for the window's element at `offsets`.
Padding placement_of(const Sliding& pool, const Ints& offsets) {
  Padding padding;
  for (std::size_t axis = 0; axis < offsets.size(); ++axis) {
    padding.before.push_back(offsets[axis] - pool.window.before[axis]);
    padding.after.push_back(pool.span(axis) - offsets[axis] - pool.window.strides[axis] - pool.window.after[axis]);
  }
  return padding;
}

bool tiles_exactly(const Sliding& pool) {
  const graph::Window& window = pool.window;
  const auto all_are = [](const Ints& list, std::int64_t value) {
    return std::ranges::count(list, value) == std::ssize(list);
  };
  return window.strides == pool.size && all_are(window.dilations, 1) && all_are(window.before, 0) &&
         all_are(window.after, 0);
}

Value sum_reversed_windows(Builder& builder, const Sliding& pool) {
  if (tiles_exactly(pool)) return repeat_elements({builder, pool.input}, pool.size);
  graph::Window window{.dilations = pool.window.dilations};
  for (std::size_t axis = 0; axis < pool.size.size(); ++axis) {
    window.before.push_back(pool.span(axis) - 1 - pool.window.before[axis]);
    window.after.push_back(pool.span(axis) - pool.window.strides[axis] - pool.window.after[axis]);
  }
  return builder.pool(Reduction::sum, spread(builder, pool.input, pool.window.strides), pool.size, window, 0);
}

Item debox(Call& call) {
  const Value x = call.real("input");
  const Sliding pool = read_reversed_sliding(call, x, read_size(call, x), read_border(call));
  const Value sum = sum_reversed_windows(call.builder, pool);
  if (!call.logical("normalize", false)) return sum;
  return call.builder.apply(Function::divide, sum, static_cast<double>(graph::element_count(pool.size)));
}

// For each place in the window, spreads out the elements whose index names it.
Item desample(Call& call) {
  Builder& builder = call.builder;
  const Value x = call.real("input"), indices = call.indices("index");
  const Border border = read_border(call);
  const Sliding pool = read_reversed_sliding(call, x, read_size(call, x), border);
  const Value places = read_reversed_sliding(call, indices, pool.size, border).input;
  const std::int64_t volume = graph::element_count(pool.size);
  call.context.spend(volume);

  const Ints steps = graph::dense_strides(graph::Shape(pool.size));
  Value sum = builder.scalar(builder.type(x), 0);
  const Value zero = sum;
  for (std::int64_t place = 0; place < volume; ++place) {
    Ints offsets;
    for (std::size_t axis = 0; axis < steps.size(); ++axis) {
      offsets.push_back(place / steps[axis] % pool.size[axis] * pool.window.dilations[axis]);
    }
    const Value named = builder.apply(Function::equal, places, static_cast<double>(place));
    const Value chosen = spread(builder, builder.apply(Function::select, named, pool.input, zero), pool.window.strides);
    sum = builder.apply(Function::add, sum, extend(builder, chosen, placement_of(pool, offsets), {}));
  }
  return sum;
}

Item local_response_normalization(Call& call) {
  const auto read = [&](std::string_view name, double fallback) {
    return static_cast<float>(call.scalar(name, fallback));
  };
  const Operand x = call.real("input");
  return graph::local_response_norm(x, read_size(call, x), read("alpha", 1), read("beta", 0.5), read("bias", 1));
}

Operand locally_centered(const Call& call, const Operand& x) { return x - local_mean(call, x); }

Operand locally_scaled(const Call& call, const Operand& x) {
  return divide_by_norm(call, x, local_root_mean_square(call, x));
}

Item local_mean_normalization(Call& call) { return locally_centered(call, call.real("input")); }
Item local_variance_normalization(Call& call) { return locally_scaled(call, call.real("input")); }
Item local_contrast_normalization(Call& call) {
  return locally_scaled(call, locally_centered(call, call.real("input")));
}

constexpr Operation pooling_table[] = {
    {"box", "input size border padding stride dilation normalize", box},
    {"debox", "input size border padding stride dilation output_shape normalize", debox},
    {"avg_pool", "input size border padding stride dilation", avg_pool},
    {"rms_pool", "input size border padding stride dilation", rms_pool},
    {"max_pool", "input size border padding stride dilation", max_pool},
    {"argmax_pool", "input size border padding stride dilation", argmax_pool},
    {"max_pool_with_index", "input size border padding stride dilation", max_pool_with_index},
    {"sample", "input index size border padding stride dilation", sample},
    {"desample", "input index size border padding stride dilation output_shape", desample},
    {"local_response_normalization", "input size alpha beta bias", local_response_normalization},
    {"local_mean_normalization", "input size", local_mean_normalization},
    {"local_variance_normalization", "input size bias epsilon", local_variance_normalization},
    {"local_contrast_normalization", "input size bias epsilon", local_contrast_normalization},
};

}  // namespace

Operations pooling_operations() { return pooling_table; }

}  // namespace jink::nnef
