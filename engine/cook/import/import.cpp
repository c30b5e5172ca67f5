// The inputs are bound, the source is imported with its batch as one more length, and the rows are proved independent.
// An import may learn something that changes the bindings. It then starts again, and `Importer::run` lists all such
// cases.
#include "engine/cook/import/import.hpp"

#include <algorithm>
#include <limits>

#include "engine/cook/graph/copier.hpp"
#include "engine/cook/graph/fold.hpp"
#include "engine/cook/import/advice.hpp"
#include "engine/cook/import/inputs.hpp"
#include "engine/cook/import/rows.hpp"

namespace jink::cook {
namespace {

using graph::Error;
using graph::Extent;
using graph::Fault;
using graph::Graph;
using graph::Length;

bool leads_with_one(const graph::Shape& shape) { return !shape.empty() && shape[0] == 1; }

bool suggests(const Error& error, std::string_view option, std::string_view name = "") {
  return std::ranges::any_of(error.remedies,
                             [&](const graph::Remedy& each) { return each.option == option && each.name == name; });
}

bool grows_in_an_output(const Graph& graph, const Length& length) {
  const auto is_longer = [&](const Extent& extent) {
    const Extent added = extent - Extent(length);
    return added != 0 && !mentions(added, length.index);
  };
  return std::ranges::any_of(graph.outputs, [&](const graph::Port& output) {
    return std::ranges::any_of(graph[output.value].shape, is_longer);
  });
}

// The graph is valid only where a length has this value.
struct Solved {
  Length length;
  Extent value;
};

class Importer {
 public:
  Importer(Source& source, Options options)
      : source_(source), options_(std::move(options)), bindings_(bind_inputs(source.inputs(), options_)) {
    // A whole signal is imported as a very long one, and only its blocks are run.
    if (options_.stream) options_.limits.repeat_count = std::numeric_limits<std::int64_t>::max();
  }

  void run(bool proves_rows) {
    while (true) {
      try {
        graph_ = import_source();
        tie_caches();
        if (proves_rows && bindings_.batch) rows_ = find_rows(graph_, *bindings_.batch);
        break;
      } catch (const Solved& solved) {
        accept(solved);
      } catch (const RowsMayMix& problem) {
        give_up_batch(problem.what());
      } catch (const Error& error) {
        if (!work_around(error)) throw;
      }
    }
    advice_.add_unsized(bindings_.unsized, &graph_);
    if (!advice_.is_empty()) throw advice_.error();
  }

  bool has_batch() const { return bindings_.batch.has_value(); }

  Graph graph_at(std::int64_t rows) const {
    if (graph_.lengths.empty()) return graph_;
    const std::map<std::size_t, std::int64_t> fixed =
        has_batch() ? std::map{std::pair{bindings_.batch->index, rows}} : std::map<std::size_t, std::int64_t>{};
    return fix_lengths(graph_, fixed, options_.limits);
  }

  Imported row() const {
    Imported row{.graph = graph_at(1), .notes = bindings_.notes};
    row.notes.insert(row.notes.end(), notes_.begin(), notes_.end());
    const bool joins_along_axis_zero =
        is_batch_of_one_ || std::ranges::all_of(row.graph.inputs, [&](const graph::Port& input) {
          return leads_with_one(row.graph[input.value].shape);
        });
    const auto slot = [&](const graph::Port& port, const std::optional<RowPlace>& place) {
      const graph::ValueInfo& value = row.graph[port.value];
      const Batching usual = value.constant                                         ? Batching::none
                             : joins_along_axis_zero && leads_with_one(value.shape) ? Batching::axis
                                                                                    : Batching::stacked;
      return Slot{port.name, value.type, value.shape, place ? place->batching : usual, place ? place->axis : 0};
    };
    for (std::size_t i = 0; i < row.graph.inputs.size(); ++i)
      row.inputs.push_back(slot(row.graph.inputs[i], place_of_input(i)));
    for (std::size_t i = 0; i < row.graph.outputs.size(); ++i) {
      row.outputs.push_back(slot(row.graph.outputs[i], has_batch() ? std::optional(rows_[i]) : std::nullopt));
    }
    return row;
  }

 private:
  Graph import_source() {
    const auto on_solved = [&](const Length& length, const Extent& value) {
      const bool is_unsized = std::ranges::count(bindings_.unsized, length) > 0;
      const bool is_possible = value.is_fixed() && value >= length.least && value <= length.most;
      if (is_unsized ? value.least() >= 0 : is_possible) throw Solved{length, value};
    };
    graph::Builder builder(options_.limits, cache_, {.bound = options_.bound, .on_solved = on_solved});
    for (const Length& length : bindings_.lengths) builder.declare_length(length);
    graph::Values values;
    for (const BoundInput& input : bindings_.inputs) {
      values.push_back(input.frozen ? builder.broadcast(builder.constant(*input.frozen), input.shape)
                                    : builder.input(input.name, input.type, input.shape));
    }
    return builder.finish(source_.import(builder, values, options_.outputs));
  }

  // All the caches hold equally many tokens, whatever the exporter has called their dimensions.
  void tie_caches() const {
    std::vector<Length> caches;
    std::ranges::copy_if(bindings_.of_states, std::back_inserter(caches),
                         [&](const Length& length) { return grows_in_an_output(graph_, length); });
    std::stable_partition(caches.begin(), caches.end(),
                          [&](const Length& each) { return options_.dims.contains(each.name); });
    if (caches.size() > 1) throw Solved{.length = caches.back(), .value = Extent(caches.front())};
  }

  void accept(const Solved& solved) {
    if (solved.length == bindings_.batch) {
      if (solved.value != 1 && take_batch_from_examples()) return;
      is_batch_of_one_ = solved.value == 1;
      notes_.push_back(is_batch_of_one_
                           ? "the model declares an open batch but works only for 1, so each row is run as a batch of 1"
                           : fmt::format("the model leaves '{0}' open but works only for {1}, so one row is all {1}",
                                         solved.length.name, solved.value));
    } else if (solved.value.is_fixed()) {
      notes_.push_back(
          fmt::format("the model leaves '{}' open but works only for {}", solved.length.name, solved.value));
    }
    bindings_.replace(solved.length, solved.value);
  }

  void bind_again() {
    bindings_ = bind_inputs(source_.inputs(), options_, finds_batch_);
    is_batch_of_one_ = false;
    notes_ = frozen_notes_;
  }

  // Makes the whole of the examples one row, if there are any and that has not been done.
  bool take_batch_from_examples() {
    if (!finds_batch_ || !has_batch() || options_.examples.empty()) return false;
    finds_batch_ = false;
    bind_again();
    return true;
  }

  // Without examples, the import goes on at one row, only to find what else the user must be asked.
  void give_up_batch(const std::string& reason) {
    if (take_batch_from_examples()) return;
    const Length batch = *bindings_.batch;
    advice_.add_no_batch(batch, reason);
    if (!names_a_batch(batch.name) && bindings_.unsized.empty()) throw advice_.error();
    bindings_.replace(batch, 1);
  }

  bool freeze_from_examples(const std::vector<std::string>& names) {
    const auto can_freeze = [&](const std::string& name) {
      return options_.examples.contains(name) && !options_.frozen.contains(name);
    };
    if (names.empty() || !std::ranges::all_of(names, can_freeze)) return false;
    for (const std::string& name : names) {
      options_.frozen[name] = options_.examples.at(name);
      frozen_notes_.push_back(fmt::format("the model needs '{}' while cooking, so it is frozen to its array", name));
    }
    bind_again();
    return true;
  }

  // Whether another import may get further.
  bool work_around(const Error& error) {
    if (freeze_from_examples(error.inputs_to_freeze)) return true;
    if (has_batch() && suggests(error, "dim", bindings_.batch->name)) {
      give_up_batch(error.what());
      return true;
    }
    if (error.fault == Fault::invalid_model && take_batch_from_examples()) return true;
    if (suggests(error, "bound") && options_.bound == 0) {
      advice_.add_bound(error);
      options_.bound = suggested_bound;
      return true;
    }
    const auto is_blamed = [&](const Length& length) { return suggests(error, "dim", length.name); };
    const bool may_be_sizes = error.fault == Fault::limit || error.fault == Fault::invalid_model;
    if (!advice_.is_empty() || may_be_sizes || std::ranges::any_of(bindings_.unsized, is_blamed)) {
      advice_.add_unsized(bindings_.unsized, nullptr);
    }
    if (!advice_.is_empty()) throw advice_.error();
    return false;
  }

  std::optional<RowPlace> place_of_input(std::size_t index) const {
    const graph::Port& port = graph_.inputs[index];
    if (has_batch()) {
      const graph::Shape& shape = graph_[port.value].shape;
      const auto axis =
          std::ranges::find_if(shape, [&](const Extent& each) { return mentions(each, bindings_.batch->index); });
      return axis == shape.end() ? RowPlace{Batching::none}
                                 : RowPlace{Batching::axis, static_cast<std::size_t>(axis - shape.begin())};
    }
    const auto bound = std::ranges::find(bindings_.inputs, port.name, &BoundInput::name);
    if (!is_batch_of_one_ || bound == bindings_.inputs.end() || !bound->batch_axis) return std::nullopt;
    return RowPlace{Batching::axis, *bound->batch_axis};
  }

  Source& source_;
  Options options_;
  Bindings bindings_;
  bool finds_batch_ = true;
  bool is_batch_of_one_ = false;  // The batch is declared open, and works only for 1.
  std::shared_ptr<graph::FoldCache> cache_ = std::make_shared<graph::FoldCache>();
  Graph graph_;
  std::vector<RowPlace> rows_;
  std::vector<std::string> notes_, frozen_notes_;
  Advice advice_;
};

// The options with a batch in place of every input's leading 1, if all have one.
std::optional<Options> with_leading_axes_open(const Source& source, Options options) {
  for (const BoundInput& input : bind_inputs(source.inputs(), options).inputs) {
    if (input.frozen) continue;
    if (!leads_with_one(input.shape) || !input.shape.is_fixed()) return std::nullopt;
    const graph::Ints extents = input.shape;
    std::vector<Size>& sizes = options.shapes[input.name] = {extents.begin(), extents.end()};
    sizes[0] = batch_extent;
  }
  return options;
}

}  // namespace

Imported import_row(Source& source, const Options& options) {
  Importer importer(source, options);
  importer.run(true);
  return importer.row();
}

Graph import_batch(Source& source, const Options& options, std::int64_t rows) {
  const bool must_open = rows > 1 && !bind_inputs(source.inputs(), options).batch;
  Importer importer(source, must_open ? with_leading_axes_open(source, options).value_or(options) : options);
  importer.run(must_open);
  if (rows > 1 && !importer.has_batch()) {
    graph::fail(Fault::bad_option, "the model has no open batch dimension to set to {}; mark one with N in --shape",
                rows);
  }
  return importer.graph_at(rows);
}

}  // namespace jink::cook
