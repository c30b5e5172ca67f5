// Results for programs to read. The keys are permanent.
#include <algorithm>
#include <array>
#include <cmath>

#include "tools/lab/results.hpp"
#include "tools/program/choices.hpp"
#include "tools/text/failure.hpp"
#include "tools/text/json.hpp"

namespace jink::tools {
namespace {

// What two results must share to be compared.
constexpr std::array identity_keys = {"model",    "rows",    "gap_ms", "jitter_ms", "evict", "caller",
                                      "strategy", "threads", "wait",   "warm",      "isa"};

double rounded(double value) { return std::round(value * 1e4) / 1e4; }

Json record_of(const Result& result) {
  const auto& [rows, pause, threading, strategy, isa, lengths] = result.scenario;
  const Summary& latency = result.latency_us;
  return {{"model", result.model},
          {"rows", rows},
          {"gap_ms", pause.gap_ms},
          {"jitter_ms", pause.jitter_ms},
          {"evict", pause.evict},
          {"caller", pause.work ? "work" : "sleep"},
          {"strategy", name_of(strategy)},
          {"threads", threading.threads},
          {"wait", wait_name(threading)},
          {"spin_us", threading.wait.spin_us},
          {"cpu_allowance", rounded(threading.wait.cpu_allowance)},
          {"warm", threading.warm},
          {"isa", jink_isa_name(result.isa_used)},
          {"runs", latency.count},
          {"load_us", rounded(result.load_us)},
          {"first_us", rounded(result.first_us)},
          {"min_us", rounded(latency.min)},
          {"mean_us", rounded(latency.mean)},
          {"p50_us", rounded(latency.p50)},
          {"p90_us", rounded(latency.p90)},
          {"p99_us", rounded(latency.p99)},
          {"max_us", rounded(latency.max)},
          {"row_us", rounded(result.row_us())},
          {"cpu_share", rounded(result.cpu_share)},
          {"lengths", describe(lengths)},
          {"frame_ms", rounded(pause.frame_ms)}};
}

// Numbers count by value, since other programs write 0.0 as 0.
std::string identity_of(const Json& record) {
  std::string identity;
  for (const char* key : identity_keys) {
    const Json& value = record.at(key);
    identity += to_text(value.is_number() ? Json(value.get<double>()) : value);
  }
  return identity + record.value("lengths", "") + to_text(Json(record.value("frame_ms", 0.0)));
}

}  // namespace

std::string write_json(Results results) {
  Json records = Json::array();
  for (const Result& result : results) {
    Json& record = records.emplace_back(record_of(result));
    for (const StepProfile& step : result.profile.steps) {
      record["steps"].push_back({{"name", step.name},
                                 {"primitive", step.primitive},
                                 {"text", step.text},
                                 {"p50_us", rounded(step.us)},
                                 {"gflops", rounded(step.gflops())},
                                 {"weight_bytes", step.weight_bytes}});
    }
  }
  return to_text(records);
}

std::string write_csv(Results results) {
  const Json example = record_of({});
  std::vector<Table::Column> columns;
  for (const auto& field : example.items()) columns.push_back({field.key()});
  Table table(columns);
  for (const Result& result : results) {
    std::vector<std::string> cells;
    for (const Json& value : record_of(result))
      cells.push_back(value.is_string() ? value.get<std::string>() : value.dump());
    table.add(cells);
  }
  return table.csv();
}

std::string write_trace(Results results) {
  Json events = Json::array();
  int track = 0;
  for (const Result& result : results) {
    const std::string title = result.model + ": " + describe(result.scenario);
    events.push_back({{"ph", "M"}, {"pid", 1}, {"tid", ++track}, {"name", "thread_name"}, {"args", {{"name", title}}}});
    for (const StepSpan& span : result.profile.last_run) {
      const StepProfile& step = result.profile.steps[span.step];
      const Json details = {
          {"step", span.step}, {"text", step.text}, {"first_row", span.first_row}, {"rows", span.rows}};
      events.push_back({{"ph", "X"},
                        {"pid", 1},
                        {"tid", track},
                        {"name", step.name.empty() ? step.primitive : step.name},
                        {"cat", step.primitive},
                        {"ts", rounded(span.start_us)},
                        {"dur", rounded(span.us)},
                        {"args", details}});
    }
  }
  return to_text({{"displayTimeUnit", "ns"}, {"traceEvents", events}}, -1);
}

Baseline::Baseline(const std::string& json) try {
  if (json.starts_with("\xFF\xFE") || json.starts_with("\xFE\xFF")) fail("the file is UTF-16; save it as UTF-8");
  const auto limit_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > 8) fail("the file is nested more deeply than `jink bench --json` writes");
    return true;
  };
  const Json records = Json::parse(json, limit_depth, true, true);
  if (!records.is_array() || records.empty()) fail("expected the array that `jink bench --json` prints");
  for (const Json& record : records) medians_.emplace_back(identity_of(record), record.at("p50_us").get<double>());
} catch (const Json::exception& error) {
  fail("expected what `jink bench --json` prints: {}", error.what());
}

double Baseline::p50_us(const Result& result) const {
  const auto found =
      std::ranges::find(medians_, identity_of(record_of(result)), &std::pair<std::string, double>::first);
  return found == medians_.end() ? 0 : found->second;
}

}  // namespace jink::tools
