// Runs a graph on samples, as a game would, and finds how far its results are from another's.
#pragma once

#include <span>
#include <vector>

#include "engine/cook/accuracy/judged.hpp"
#include "engine/cook/accuracy/samples.hpp"

namespace jink::cook {

// For each judged value, all its elements from every step of every episode.
using Results = std::vector<std::vector<float>>;

// Without noise. The graph may have more outputs than the signature, at its end.
Results run_episodes(graph::Graph graph, Signature signature, std::span<const Judged> judged,
                     std::span<const Episode> episodes);

// An element's error is |got - want| / (|want| + the RMS of all that are wanted), as `jink run --expect` has it. A NaN
// or an infinity on one side alone is an infinite error.
struct Deviation {
  double worst = 0;
  double typical = 0;  // The RMS of the errors.
  double largest_difference = 0;
};

Deviation deviation_of(std::span<const float> got, std::span<const float> want);

}  // namespace jink::cook
