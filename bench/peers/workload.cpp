#include "bench/peers/workload.hpp"

#include <algorithm>

#include "tools/arrays/difference.hpp"
#include "tools/lab/scenario.hpp"
#include "tools/program/files.hpp"
#include "tools/text/failure.hpp"
#include "tools/text/parse.hpp"

namespace jink::bench {
namespace {

// Both sides optimize, and so round differently from the reference that a case's tolerance was set against.
constexpr double tolerance_factor = 10;

// Peers have no noise inputs to leave out, so Jink is given its noise as they are.
Recipe recipe_for(const Case& source) {
  Recipe recipe = source.recipe;
  recipe.plain.skip_conventions = true;
  return recipe;
}

// A lone row is joined by two more, with the same values in other places. Where the values decide the work, they
// stay in their places, so that every run does the same.
InputRows choose_inputs(const Case& source, const Model& model) {
  if (source.inputs_path.empty()) return varied_rows(model, 0);
  InputRows rows = rows_from_arrays(model, read_arrays(source.inputs_path));
  if (rows.count > 1) return rows;
  rows.count = 3;
  for (std::size_t i = 0; i < rows.data.size(); ++i) {
    std::vector<std::byte> row = *rows.data[i];
    const bool stays = model.info().data_decide_work;
    const auto step =
        static_cast<std::ptrdiff_t>(stays ? 0 : std::min(jink_type_size(model.input(i).type), row.size()));
    for (std::size_t added = 1; added < rows.count; ++added) {
      std::ranges::rotate(row, row.begin() + step);
      rows.data[i]->insert(rows.data[i]->end(), row.begin(), row.end());
    }
  }
  return rows;
}

Array frozen_scalar(const std::string& name, const std::string& text) {
  const bool whole = text.find_first_not_of("-0123456789") == std::string::npos;
  Array scalar = Array::zeros(name, whole ? ElementType{Kind::signed_integer, 8} : ElementType(), {});
  scalar.set(0, parse_number(text, -1e18, 1e18));
  return scalar;
}

}  // namespace

Workload::Workload(const Case& source, jink_isa isa)
    : about(source),
      file(source.path, recipe_for(source)),
      bytes(file.read()),
      model(file.load(isa)),
      inputs(choose_inputs(source, model)) {}

std::string Workload::name() const {
  NamedLengths given;
  for (std::size_t i = 0; i < inputs.lengths.size(); ++i) {
    if (!model.length(i).computed) given.emplace_back(model.length(i).name, inputs.lengths[i]);
  }
  return given.empty() ? about.name : about.name + ", " + describe(given);
}

std::vector<double> Workload::step_operations() const {
  std::vector<double> operations(model.info().step_count);
  Runner runner = create_runner(model);
  Request request(model, 1);
  request.fill(inputs);
  request.settings.on_step_context = operations.data();
  request.settings.on_step = [](void* context, const jink_step_event* event) {
    if (event->done) static_cast<double*>(context)[event->step] += static_cast<double>(event->operations);
  };
  request.run(runner);
  return operations;
}

Task Workload::task(unsigned threads) const {
  return {about.path,       bytes ? bytes->span() : std::span<const std::byte>(), about.nnef, threads, true,
          about.has_lengths};
}

Arrays Workload::peer_inputs(std::size_t rows, std::size_t first_row) const {
  Request request(model, rows);
  request.fill(inputs, first_row);
  Arrays arrays = request.inputs();
  for (const auto& [name, text] : about.recipe.frozen) arrays.push_back(frozen_scalar(name, text));
  return arrays;
}

void Workload::check_agreement(const Arrays& outputs, std::size_t rows, std::size_t first_row) const {
  const Arrays own = run_jink(rows, first_row, 0);
  const Arrays reseeded = run_jink(rows, first_row, 1);
  for (std::size_t i = 0; i < own.size(); ++i) {
    const Array* theirs = find_array(outputs, own[i].name);
    if (theirs == nullptr && outputs.size() == own.size()) theirs = &outputs[i];  // Some engines rename them.
    if (theirs == nullptr) fail("it gives no output {}", quote(own[i].name));
    if (theirs->size() != own[i].size())
      fail("{} is {}, and Jink's {}", quote(own[i].name), describe(*theirs), describe(own[i]));
    if (own[i] != reseeded[i] || std::ranges::count(about.sampled, own[i].name) > 0) continue;
    const double max_error = about.recipe.plain.max_error;
    if (max_error > 0 && own[i].type.kind != Kind::floating) continue;  // A choice between close scores may differ.
    const Difference difference = compare(*theirs, own[i], std::max(tolerance_factor * about.tolerance, 2 * max_error));
    if (difference.failing == 0) continue;
    fail("it disagrees with Jink on {} of {} values of {}: {} against {}", difference.failing, own[i].size(),
         quote(own[i].name), theirs->text(difference.worst), own[i].text(difference.worst));
  }
}

Arrays Workload::run_jink(std::size_t rows, std::size_t first_row, std::uint64_t seed) const {
  Runner runner = create_runner(model);
  Request request(model, rows);
  request.fill(inputs, first_row);
  request.settings.seed = seed;
  request.run(runner);
  return request.outputs();
}

}  // namespace jink::bench
