#include "bench/peers/contest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench/peers/peer_rig.hpp"
#include "tools/text/units.hpp"

namespace jink::bench {
namespace {

// Engines take turns, so that a change in the machine's speed reaches them all.
constexpr int rounds = 5;

void record(Score& score, const Measurement& measurement) {
  score.latency_us = summarize(measurement.latencies_us);
  score.cpu_share = measurement.cpu_share();
}

std::vector<unsigned> thread_counts_for(const Peer& peer) {
  jink_cpu_info cpu{};
  jink_cpu_describe(&cpu);
  std::vector counts = {1U};
  for (unsigned count = 2; peer.has_threads && count <= std::min(cpu.usable_cores, 4U); count *= 2)
    counts.push_back(count);
  return counts;
}

// `load` returns what it made, which is freed outside the timing.
template <class Load>
void time_loading(Load load, const Budget& budget, std::vector<double>& times_us) {
  const Clock::time_point start = Clock::now();
  for (std::size_t runs = 0; budget.allows(runs, start); ++runs) {
    decltype(load()) loaded;
    times_us.push_back(time_us([&] { loaded = load(); }));
  }
}

struct Loaded {
  LoadedModel model;
  Runner runner;
};

Loaded with_runner(LoadedModel loaded) {
  Runner runner = create_runner(loaded.model);
  return {std::move(loaded), std::move(runner)};
}

}  // namespace

void Contest::hold(const Case& source) {
  const Workload workload(source, rules_.isa);
  standings_.isa = jink_isa_name(workload.model.info().isa);
  const auto wants = [&](Event event) { return rules_.events.contains(event); };
  const bool as_policy = rules_.every_model || (source.like_a_policy && !source.nnef);
  for (const std::size_t rows : rules_.hot_rows) {
    if (wants(Event::hot) && (rows == 1 || as_policy)) race(workload, rows, false);
  }
  if (wants(Event::evicted) && as_policy) race(workload, 1, true);
  if (wants(Event::load)) time_loads(workload);
  if (!as_policy) return;

  std::vector<std::vector<unsigned>> thread_counts;
  for (const Peer& peer : standings_.peers) thread_counts.push_back(thread_counts_for(peer));
  const double gap_ms = rules_.gap_ms;
  if (wants(Event::idle)) race_after_gap(workload, {.gap_ms = gap_ms}, thread_counts);
  if (wants(Event::jitter)) race_after_gap(workload, {.gap_ms = gap_ms, .jitter_ms = 1}, thread_counts);
  if (wants(Event::work)) race_after_gap(workload, {.gap_ms = gap_ms, .work = true}, thread_counts);
  if (wants(Event::frame)) race_after_gap(workload, real_frame, thread_counts);
}

Match Contest::start_match(const Workload& workload, std::string scenario) const {
  Match match{.scenario = std::move(scenario), .group = workload.about.group, .model = workload.name()};
  for (const Peer& peer : standings_.peers) {
    Score& score = match.peers.emplace_back();
    if (workload.about.nnef && !peer.reads_nnef) score.problem = "it does not read NNEF";
    if (peer.open == nullptr) score.problem = "it is not installed";
  }
  return match;
}

Budget Contest::budget(double seconds, double min_runs, std::size_t warm_up_runs) const {
  return {.seconds = seconds * rules_.effort,
          .min_runs = static_cast<std::size_t>(std::ceil(min_runs * rules_.effort)),
          .warm_up_runs = warm_up_runs};
}

void Contest::for_each_peer(Match& match, const std::function<void(const Peer&, std::size_t)>& attempt) const {
  for (std::size_t i = 0; i < match.peers.size(); ++i) {
    try {
      if (match.peers[i].problem.empty()) attempt(standings_.peers[i], i);
    } catch (const std::exception& error) {
      match.peers[i] = {.problem = error.what()};
    }
  }
}

void Contest::race(const Workload& workload, std::size_t rows, bool evict) {
  const Pause pause{.evict = evict};
  Match match = start_match(workload, format_count(rows, "row") + ", " + describe(pause));
  match.floor_us = floor_us(standings_.machine, workload.model, workload.step_operations(), rows, evict);
  Rig own(workload.model, workload.inputs, {.rows = rows});
  std::vector<std::unique_ptr<PeerRig>> rigs(match.peers.size());
  for_each_peer(match, [&](const Peer& peer, std::size_t i) {
    rigs[i] = std::make_unique<PeerRig>(peer, workload, rows, 1);
    match.peers[i].loops = rigs[i]->loops();
  });

  const Budget turn = evict ? budget(0, 10, 1) : budget(0.05, 2, 1);
  Measurement own_times;
  std::vector<Measurement> peer_times(rigs.size());
  for (int round = 0; round < rounds; ++round) {
    own_times.append(caller_.measure(own.subject(), pause, turn));
    for_each_peer(match, [&](const Peer&, std::size_t i) {
      peer_times[i].append(caller_.measure(rigs[i]->subject(), pause, turn));
    });
  }
  record(match.jink, own_times);
  for_each_peer(match, [&](const Peer&, std::size_t i) { record(match.peers[i], peer_times[i]); });
  standings_.matches.push_back(match);
}

void Contest::time_loads(const Workload& workload) {
  Match match = start_match(workload, "Load, cooked");
  for_each_peer(match, [&](const Peer& peer, std::size_t) { const PeerRig agrees(peer, workload, 1, 1); });
  const jink_cooked_info& cooked = *workload.file.source();
  const auto load_cooked = [&] {
    return with_runner({.model = Model::load(cooked.bytes, cooked.size, {.isa = rules_.isa})});
  };
  const auto load_source = [&] { return with_runner(workload.file.load_from(workload.bytes, rules_.isa)); };
  Task task = workload.task(1);
  task.tune = false;
  Arrays inputs = workload.peer_inputs(1, 0);

  const Budget turn = budget(0.03, 1, 0);
  std::vector<double> cooked_us;
  std::vector<double> source_us;
  std::vector<std::vector<double>> peer_us(match.peers.size());
  for (int round = 0; round < (rules_.effort < 1 ? 1 : 3); ++round) {
    time_loading(load_cooked, turn, cooked_us);
    time_loading(load_source, turn, source_us);
    for_each_peer(match, [&](const Peer& peer, std::size_t i) {
      time_loading([&] { return peer.open(task, inputs); }, turn, peer_us[i]);
    });
  }
  for_each_peer(match, [&](const Peer&, std::size_t i) { match.peers[i].latency_us = summarize(peer_us[i]); });
  match.jink.latency_us = summarize(cooked_us);
  standings_.matches.push_back(match);
  match.scenario = "Load, from the source";
  match.jink.latency_us = summarize(source_us);
  standings_.matches.push_back(match);
}

// Only one engine exists at a time here, since another's spinning threads would take its cores.
void Contest::race_after_gap(const Workload& workload, const Pause& pause,
                             std::vector<std::vector<unsigned>>& thread_counts) {
  Match match = start_match(workload, "");
  match.idle = true;
  constexpr double requests = 40;
  for_each_peer(match, [&](const Peer& peer, std::size_t i) {
    Score& best = match.peers[i];
    for (const unsigned threads : thread_counts[i]) {
      Score score{.threads = threads};
      record(score, caller_.measure(PeerRig(peer, workload, 1, threads).subject(), pause, budget(0, requests, 1)));
      if (!best.measured() || score.latency_us.p50 < best.latency_us.p50) best = score;
    }
    thread_counts[i] = {best.threads};
  });

  std::vector<Threading> choices = {{2, {JINK_WAIT_PACED}}, {2, {JINK_WAIT_SPIN}}};
  if (pause.jitter_ms == 0 && !pause.work) choices.emplace_back();
  for (const Threading& threading : choices) {
    Rig rig(workload.model, workload.inputs, {.threading = threading});
    match.scenario =
        fmt::format("1 row, {}: {}", describe(pause), threading.threads == 1 ? "no pool" : wait_name(threading));
    match.jink.threads = threading.threads;
    record(match.jink, caller_.measure(rig.subject(), pause, budget(0, requests, Budget().warm_up_runs)));
    standings_.matches.push_back(match);
  }
}

}  // namespace jink::bench
