#include "engine/cook/accuracy/choose_precisions.hpp"

#include <algorithm>
#include <cmath>

namespace jink::cook {
namespace {

using optimize::Layer;
using optimize::LayerPrecision;

constexpr std::size_t most_corrections = 6;

// In a deep model, one trial stands for both forms of a layer: i16 has at least this many times the levels of i8.
constexpr std::size_t most_layers_to_try_twice = 32;
constexpr double int16_gain = 8;

struct Candidate {
  std::size_t layer;
  LayerPrecision precision;
  double saving;             // In cycles, against f32.
  double squared_error = 0;  // That it adds.
};

// A form that saves little is not worth any error. Of a layer's forms, the fastest comes first.
std::vector<Candidate> find_candidates(std::span<const Layer> layers) {
  constexpr double least_saving = 0.1;
  std::vector<Candidate> candidates;
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    const double exact = layers[layer].cycles_in(LayerPrecision::f32).value();
    for (const LayerPrecision precision : {LayerPrecision::int8, LayerPrecision::int16}) {
      const double saving = exact - layers[layer].cycles_in(precision).value_or(exact);
      if (saving > least_saving * exact) candidates.push_back({layer, precision, saving});
    }
  }
  return candidates;
}

struct Selection {
  Precisions precisions;
  double saving = 0;
  double squared_error = 0;
};

Selection select_within(std::span<const Candidate> candidates, std::size_t layers, double squared_budget) {
  Selection selection{.precisions = Precisions(layers, LayerPrecision::f32)};
  std::vector<Candidate> taken(layers, Candidate{});
  for (;;) {
    const Candidate* best = nullptr;
    double best_worth = 0;
    for (const Candidate& next : candidates) {
      const double cost = next.squared_error - taken[next.layer].squared_error;
      const double worth = (next.saving - taken[next.layer].saving) / std::max(cost, 1e-30);
      if (worth <= best_worth || selection.squared_error + cost > squared_budget) continue;
      best = &next;
      best_worth = worth;
    }
    if (best == nullptr) return selection;
    selection.precisions[best->layer] = best->precision;
    selection.saving += best->saving - taken[best->layer].saving;
    selection.squared_error += best->squared_error - taken[best->layer].squared_error;
    taken[best->layer] = *best;
  }
}

}  // namespace

Precisions choose_precisions(std::span<const Layer> layers, double budget, const Trials& trials) {
  std::vector<Candidate> candidates = find_candidates(layers);
  Selection best{.precisions = Precisions(layers.size(), LayerPrecision::f32)};
  const std::size_t total = 1 + candidates.size() + most_corrections;
  trials.progress(0, total);
  const Selection fastest = select_within(candidates, layers.size(), 0);
  if (candidates.empty() || trials.fully(fastest.precisions) <= budget) {
    trials.progress(total, total);
    return fastest.precisions;
  }

  const double of_weights = std::pow(trials.quickly(best.precisions), 2);  // What narrow weights have spent already.
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    trials.progress(1 + i, total);
    if (layers.size() > most_layers_to_try_twice && i > 0 && candidates[i - 1].layer == candidates[i].layer) {
      candidates[i].squared_error = candidates[i - 1].squared_error / (int16_gain * int16_gain);
      continue;
    }
    Precisions alone = best.precisions;
    alone[candidates[i].layer] = candidates[i].precision;
    candidates[i].squared_error = std::abs(std::pow(trials.quickly(alone), 2) - of_weights);
  }

  const double room = budget * budget - of_weights;
  double squared_budget = room;
  std::vector<Precisions> tried{best.precisions, fastest.precisions};
  for (std::size_t round = 0; round < most_corrections && room > 0; ++round) {
    trials.progress(total - most_corrections + round, total);
    const Selection next = select_within(candidates, layers.size(), squared_budget);
    if (std::ranges::count(tried, next.precisions) > 0) {
      if (best.saving > 0 || next.saving == 0) break;
      squared_budget = next.squared_error / 2;
      continue;
    }
    tried.push_back(next.precisions);
    const double error = trials.fully(next.precisions);
    if (error <= budget && next.saving > best.saving) best = next;
    const double correction = room / std::max(error * error - of_weights, room / 1e6);
    squared_budget = next.squared_error * (error <= budget ? std::min(correction, 1e3) : std::min(correction, 0.7));
  }
  trials.progress(total, total);
  return best.precisions;
}

}  // namespace jink::cook
