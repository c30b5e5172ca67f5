#include "engine/cook/import/import.hpp"

#include <algorithm>
#include <limits>

#include "engine/cook/graph/fold.hpp"
#include "engine/cook/import/inputs.hpp"
#include "engine/cook/import/rows.hpp"

namespace jink::cook {
namespace {

using graph::Error;
using graph::fail;
using graph::Fault;
using graph::Graph;

bool leads_with_one(const graph::Shape& shape) { return !shape.empty() && shape[0] == 1; }

// Whether a computed value is stretched along axis 0, as a batch of 1 is to meet a table that has a line for each row.
bool stretches_first_axis(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [&](const graph::Node& node) {
    return std::holds_alternative<graph::Elementwise>(node.op) && !leads_with_one(graph[node.outputs[0]].shape) &&
           std::ranges::any_of(node.inputs, [&](graph::Value input) {
             return !graph[input].constant && leads_with_one(graph[input].shape);
           });
  });
}

class Importer {
 public:
  Importer(Source& source, const Options& options)
      : source_(source), options_(options), inputs_(bind_inputs(source.inputs(), options)) {}

  bool has_batch() const {
    return std::ranges::any_of(inputs_, [](const BoundInput& input) { return !input.frozen && input.batch_axis(); });
  }

  // Takes the batch dimensions from the examples. False if that leaves one open.
  bool bind_batch_to_examples() {
    for (BoundInput& input : inputs_) {
      if (!input.batch_axis() || input.frozen) continue;
      const auto example = options_.examples.find(input.name);
      if (example == options_.examples.end() || options_.shapes.contains(input.name)) return false;
      if (example->second.shape().size() != input.shape.size()) return false;
      input.shape[*input.batch_axis()] = example->second.shape()[*input.batch_axis()];
    }
    return true;
  }

  // Makes a batch of the leading 1 of every input. False unless the model has rows that way, and they are independent.
  bool open_leading_axes() {
    for (BoundInput& input : inputs_) {
      if (input.frozen) continue;
      if (!leads_with_one(input.shape)) return false;
      input.shape[0] = batch_extent;
    }
    try {
      return has_batch() && batched_outputs(import(1)).has_value();
    } catch (const RowsMayMix&) {
      return false;
    }
  }

  Graph import(std::int64_t rows) {
    graph::Limits limits = options_.limits;
    for (std::int64_t* bytes : {&limits.tensor_bytes, &limits.fold_bytes}) {
      *bytes = std::min(*bytes, std::numeric_limits<std::int64_t>::max() / rows) * rows;
    }
    graph::Builder builder(limits, cache_);
    graph::Values values;
    for (const BoundInput& input : inputs_) {
      values.push_back(input.frozen ? builder.broadcast(builder.constant(*input.frozen), input.shape_at(rows))
                                    : builder.input(input.name, input.type, input.shape_at(rows)));
    }
    return builder.finish(source_.import(builder, values, options_.outputs));
  }

  Imported import_row() {
    Imported row{import(1)};
    const std::optional<std::vector<Slot>> outputs = has_batch() ? batched_outputs(row.graph) : std::nullopt;
    if (has_batch() && !outputs) {
      row.notes.emplace_back(
          "the model declares an open batch but works only for 1, so each row is run as a batch of 1");
    }
    const bool axis_zero = has_batch() || std::ranges::all_of(row.graph.inputs, [&](const graph::Port& input) {
                             return leads_with_one(row.graph[input.value].shape);
                           });
    const auto usual = [&](const graph::Shape& shape) {
      return axis_zero && leads_with_one(shape) ? Batching::axis : Batching::stacked;
    };

    for (const BoundInput& input : inputs_) {
      if (input.frozen) continue;
      const Batching batching = input.batch_axis() ? Batching::axis : outputs ? Batching::none : usual(input.shape);
      row.inputs.push_back({input.name, input.type, input.shape_at(1), batching, input.batch_axis().value_or(0)});
    }
    for (const graph::Port& output : row.graph.outputs) {
      const graph::ValueInfo& value = row.graph[output.value];
      row.outputs.push_back(
          {output.name, value.type, value.shape, value.constant ? Batching::none : usual(value.shape)});
    }
    if (outputs) row.outputs = *outputs;
    return row;
  }

  std::string flags_for_one_row() const {
    std::string flags;
    for (const BoundInput& input : inputs_) {
      if (input.batch_axis()) flags += " " + shape_flag(input.name, input.shape_at(1));
    }
    return flags;
  }

 private:
  // Nothing for a model that has a batch of 1 written into it, and is no valid model at any other size.
  std::optional<std::vector<Slot>> batched_outputs(const Graph& one) {
    std::vector<std::vector<Slot>> found;
    std::string failure;
    for (const std::int64_t rows : {2, 3}) {
      try {
        found.push_back(find_rows(one, import(rows), rows));
      } catch (const Error& error) {
        failure = fmt::format("with a batch of {}, {}", rows, error.what());
        if (error.fault != Fault::invalid_model) throw RowsMayMix(failure);
      }
    }
    if (found.empty() && !stretches_first_axis(one)) return std::nullopt;
    if (found.size() < 2) throw RowsMayMix(failure);
    if (found[0] != found[1]) throw RowsMayMix("the outputs' shapes do not grow evenly with the batch");
    return found[0];
  }

  Source& source_;
  const Options& options_;
  std::vector<BoundInput> inputs_;
  std::shared_ptr<graph::FoldCache> cache_ = std::make_shared<graph::FoldCache>();
};

// The whole of the examples as one row, if they are a valid input.
std::optional<Imported> import_examples(Source& source, const Options& options) {
  Importer importer(source, options);
  if (!importer.has_batch() || !importer.bind_batch_to_examples()) return std::nullopt;
  try {
    return importer.import_row();
  } catch (const Error& error) {
    if (error.fault != Fault::invalid_model) throw;
    return std::nullopt;
  }
}

// Examples that disagree on the batch's size show that the open dimensions are not a batch.
bool examples_agree(Source& source, const Options& options) {
  std::optional<std::int64_t> rows;
  for (const BoundInput& input : bind_inputs(source.inputs(), options)) {
    const auto example = options.examples.find(input.name);
    if (input.frozen || !input.batch_axis() || example == options.examples.end()) continue;
    if (example->second.shape().size() != input.shape.size()) continue;
    const std::int64_t extent = example->second.shape()[*input.batch_axis()];
    if (extent == 0 || rows.value_or(extent) != extent) return false;
    rows = extent;
  }
  return true;
}

Imported import_rows_or_examples(Source& source, const Options& options) {
  if (!examples_agree(source, options)) {
    if (std::optional<Imported> whole = import_examples(source, options)) return std::move(*whole);
  }
  Importer importer(source, options);
  try {
    return importer.import_row();
  } catch (const RowsMayMix& problem) {
    if (std::optional<Imported> whole = import_examples(source, options)) return std::move(*whole);
    fail(Fault::unsupported,
         "{}. Fix the size with{} to run each row on its own, or with another number in place of the "
         "batch's 1 to run that many together",
         problem.what(), importer.flags_for_one_row());
  } catch (const Error& error) {
    if (error.fault != Fault::invalid_model || !importer.has_batch()) throw;
    if (std::optional<Imported> whole = import_examples(source, options)) return std::move(*whole);
    fail(error.fault, "{}. The open dimension was taken for the batch, as in{}; if it is not, give its size that way",
         error.what(), importer.flags_for_one_row());
  }
}

// A lone integer or boolean, such as a sample rate, may choose between branches of which only one fits the shapes.
std::vector<std::string> switches_among_examples(const Options& options) {
  std::vector<std::string> names;
  for (const auto& [name, example] : options.examples) {
    if (example.count() == 1 && !is_float(example.type()) && !options.frozen.contains(name)) names.push_back(name);
  }
  return names;
}

}  // namespace

Imported import_row(Source& source, const Options& given) {
  Options options = given;
  while (true) {
    try {
      return import_rows_or_examples(source, options);
    } catch (const Error& error) {
      const auto freezable = [&](const std::string& name) {
        return options.examples.contains(name) && !options.frozen.contains(name);
      };
      std::vector<std::string> names = error.inputs_to_freeze;
      if (names.empty() && error.fault == Fault::invalid_model) names = switches_among_examples(options);
      if (names.empty() || !std::ranges::all_of(names, freezable)) throw;
      for (const std::string& name : names) options.frozen[name] = options.examples.at(name);
    }
  }
}

Graph import_batch(Source& source, const Options& options, std::int64_t rows) {
  Importer importer(source, options);
  if (rows > 1 && !importer.has_batch() && !importer.open_leading_axes()) {
    fail(Fault::bad_option, "the model has no open batch dimension to set to {}; mark one with N in --shape", rows);
  }
  return importer.import(rows);
}

}  // namespace jink::cook
