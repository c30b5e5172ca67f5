#include "engine/cook/accuracy/trade.hpp"

#include <algorithm>
#include <array>

#include "engine/cook/accuracy/choose_precisions.hpp"
#include "engine/cook/accuracy/measure.hpp"
#include "engine/cook/graph/error.hpp"

namespace jink::cook {
namespace {

using graph::Graph;
using optimize::IntegerLayers;
using optimize::Layer;

// Many rows for a policy, and few for a model that takes long over each.
std::size_t affordable_rows(const IntegerLayers& layers) {
  constexpr double most_cycles = 2e8;
  double cycles = 1;
  for (const Layer& layer : layers.layers()) cycles += layer.cycles_in(optimize::LayerPrecision::f32).value();
  return static_cast<std::size_t>(std::clamp(most_cycles / cycles, 2.0, 1024.0));
}

// Compares versions of a graph with the exact one, on some episodes.
class Judge {
 public:
  Judge(const Graph& exact, const Signature& signature, std::span<const Judged> judged, std::vector<Episode> episodes)
      : signature_(signature),
        judged_(judged),
        episodes_(std::move(episodes)),
        wanted_(run_episodes(exact, signature, judged, episodes_)) {}

  std::vector<Deviation> deviations(Graph graph) const {
    const Results got = run_episodes(std::move(graph), signature_, judged_, episodes_);
    std::vector<Deviation> result;
    for (std::size_t i = 0; i < got.size(); ++i) result.push_back(deviation_of(got[i], wanted_[i]));
    return result;
  }

  // Other inputs will bring a worse error than the worst seen. Where there were few results, the typical error says
  // more of it: one in a million bell-shaped errors is five times that.
  double expected_error(Graph graph) const {
    constexpr double beyond_worst = 1.5, beyond_typical = 5;
    double error = 0;
    for (const Deviation& each : deviations(std::move(graph))) {
      error = std::max({error, beyond_worst * each.worst, beyond_typical * each.typical});
    }
    return error;
  }

 private:
  const Signature& signature_;
  std::span<const Judged> judged_;
  std::vector<Episode> episodes_;
  Results wanted_;
};

std::vector<Episode> evenly_spaced(const std::vector<Episode>& episodes, std::size_t rows) {
  const std::size_t count = std::clamp<std::size_t>(rows / episodes[0].size(), 1, episodes.size());
  std::vector<Episode> chosen;
  for (std::size_t i = 0; i < count; ++i) chosen.push_back(episodes[i * episodes.size() / count]);
  return chosen;
}

// The precision that was asked for, wherever a layer has that form.
Precisions precisions_as_asked(std::span<const Layer> layers, Precision asked) {
  const auto wanted =
      asked == Precision::automatic ? optimize::LayerPrecision::f32 : static_cast<optimize::LayerPrecision>(asked);
  Precisions precisions;
  for (const Layer& layer : layers)
    precisions.push_back(layer.cycles_in(wanted) ? wanted : optimize::LayerPrecision::f32);
  return precisions;
}

std::string list_layers(std::span<const Layer> layers, const Precisions& precisions) {
  if (layers.empty()) return "No layer has an integer form: each is too small, grouped, or without constant weights.\n";
  std::string text = "Layers, with their inputs x outputs:\n";
  for (std::size_t i = 0; i < layers.size(); ++i) {
    text += fmt::format("  {:5}  {:>12}  {}\n", name_of(precisions[i]),
                        fmt::format("{}x{}", layers[i].terms, layers[i].outputs), layers[i].name);
  }
  return text;
}

void report_error(const std::vector<Deviation>& deviations, std::span<const Judged> judged, const Samples& samples,
                  const Options& options, Report& report) {
  const bool narrows_only_weights = options.precision == Precision::f32;
  std::string text =
      fmt::format("Against f32{}, on {}:\n", narrows_only_weights ? " weights" : "", samples.description);
  std::size_t worst = 0;
  report.error = 0;
  for (std::size_t i = 0; i < judged.size(); ++i) {
    text += fmt::format("  error {:<8.3g}  largest difference {:<8.3g}  {}\n", deviations[i].worst,
                        deviations[i].largest_difference, judged[i].label);
    if (deviations[i].worst <= report.error) continue;
    report.error = deviations[i].worst;
    worst = i;
  }
  report.accuracy += text;
  if (options.max_error == 0 || report.error <= options.max_error) return;
  text.pop_back();
  graph::fail(
      graph::Fault::bad_option, "{} {} an error of {:.3g}, past --max-error {:.3g}\n{}",
      narrows_only_weights || options.precision == Precision::automatic ? "these weights give" : "this precision gives",
      judged[worst].label, report.error, options.max_error, text);
}

// False if the error is not to be measured, or cannot be.
bool has_samples(const Signature& signature, const Options& options, Report& report) {
  if (!options.samples.empty()) return true;
  if (options.max_error == 0 && !options.measure_error) return false;
  const std::optional<std::string> input = input_without_random_values(signature);
  if (!input) return true;
  const std::string reason = fmt::format(
      "'{}' holds whole numbers, and random ones would tell nothing. Give real inputs with --input IN.npz", *input);
  if (options.max_error == 0) {
    report.notes.push_back("the error is not measured: " + reason);
    return false;
  }
  graph::Error error(graph::Fault::bad_option, "--max-error cannot be checked: " + reason);
  error.remedies.push_back({.option = "input"});
  throw graph::Error(error);
}

}  // namespace

Graph trade_accuracy(Graph graph, const Signature& signature, const Options& options,
                     const optimize::Options& optimizer, Report& report) {
  if (options.weights == Weights::f32 && options.precision == Precision::f32) return graph;
  const bool measures = has_samples(signature, options, report);
  const std::vector<Judged> judged = measures ? expose_judged_values(graph, signature) : std::vector<Judged>{};
  const Graph exact = measures ? graph : Graph{};
  if (options.weights != Weights::f32) {
    constexpr std::array formats = {optimize::WeightFormat::f16, optimize::WeightFormat::int8,
                                    optimize::WeightFormat::int4};
    graph =
        optimize::narrow_weights(std::move(graph), formats[static_cast<std::size_t>(options.weights) - 1], optimizer);
  }
  IntegerLayers layers(std::move(graph), optimizer.limits);
  Precisions precisions = precisions_as_asked(layers.layers(), options.precision);

  std::optional<Judge> judge;
  Samples samples;
  if (measures) {
    samples = make_samples(signature, options, std::min<std::size_t>(affordable_rows(layers), 64));
    judge.emplace(exact, signature, judged, samples.episodes);
  }
  if (options.precision == Precision::automatic) {
    const Judge quick(exact, signature, judged, evenly_spaced(samples.episodes, affordable_rows(layers)));
    precisions =
        choose_precisions(layers.layers(), options.max_error,
                          {.quickly = [&](const Precisions& tried) { return quick.expected_error(layers.with(tried)); },
                           .fully = [&](const Precisions& tried) { return judge->expected_error(layers.with(tried)); },
                           .progress = options.progress ? options.progress : [](std::size_t, std::size_t) {}});
    if (options.samples.empty()) {
      report.notes.emplace_back(
          "the precisions were chosen on random inputs from -1 to 1. If the model sees others, "
          "give some of them with --input IN.npz");
    }
  }
  if (options.precision != Precision::f32) report.accuracy = list_layers(layers.layers(), precisions);
  graph = layers.with(precisions);
  if (judge) report_error(judge->deviations(graph), judged, samples, options, report);
  replace_shown_outputs(graph, shown_outputs(graph).first(signature.outputs.size()));
  return optimize::Rewriter(std::move(graph), optimizer.limits).graph();  // Without what only the judge needed.
}

}  // namespace jink::cook
