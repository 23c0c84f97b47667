#include "report/html.hpp"

#include <fmt/format.h>
#include <cmath>

#include <nlohmann/json.hpp>

#include "judge/growth.hpp"
#include "model/result.hpp"
#include "report/answer.hpp"
#include "report/changes.hpp"
#include "report/run_table.hpp"
#include "report/sections.hpp"
#include "report/sharing.hpp"
#include "report/summary.hpp"
#include "report/terminal.hpp"
#include "support/json.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

/// Rounded to the four digits that a chart can show: a year of runs has a million figures.
double drawn(double value) {
  if (value <= 0) return 0;
  const double scale = std::pow(10.0, std::clamp(3 - std::floor(std::log10(value)), 0.0, 12.0));
  return std::round(value * scale) / scale;
}

/// What the page shows of one side of a verdict: its figures, its phases and its calls in order.
Json side_data(const Measurement& measurement) {
  const Measurement judged = longest_samples(measurement);
  Json data = {{"processes", judged.samples.size()},
               {"calls", judged.calls()},
               {"remark", notes_cell(measurement)},
               {"phases", Json::array()},
               {"series", Json::array()}};
  const auto add = [&](const char* key, std::optional<double> value) {
    if (value) data[key] = drawn(*value);
  };
  add("typical", judged.figure(Metric::wall));
  if (judged.has_means()) add("mean", judged.figure(Metric::wall, Statistic::over_calls));
  add("longest", judged.median_of(&Sample::longest_ms));
  add("first", measurement.figure(Metric::first_call));
  add("memory", measurement.figure(Metric::memory));
  for (const auto& phase : judged.phases())
    data["phases"].push_back({{"phase", phase.name}, {"ms", drawn(phase.ms)}});
  for (const auto& sample : judged.samples) {
    if (sample.calls_ms.empty()) continue;
    data["series"].push_back({{"calls", sample.calls}, {"ms", mapped(sample.calls_ms, drawn)}});
  }
  return data;
}

/// [started, median, low, high, limit or null, verdict or "", commit or "", the value of each
/// process...]
std::string point_data(const DataPoint& point) {
  const CaseDigest& figures = *point.figures;
  const Interval interval = quartiles(figures.typical);
  std::string text =
      fmt::format(R"([{},{},{},{},{},"{}",{})", json_text(point.started()),
                  drawn(interval.estimate), drawn(interval.low), drawn(interval.high),
                  figures.limit ? fmt::to_string(drawn(*figures.limit)) : "null",
                  figures.verdict ? name_of(*figures.verdict) : "",
                  json_text(point.side->provenance.commit_in_brief()));
  for (const double value : figures.typical) text += fmt::format(",{}", drawn(value));
  return text + ']';
}

Json series_data(std::size_t column, const Series& series) {
  // As text, which the page parses when the case is opened: a tree of a year's figures is large.
  Strings points;
  Json phases = Json::object();
  for (const auto& point : series.measured) {
    for (const auto& phase : point.figures->phases)
      phases[phase.name][points.size()] = drawn(phase.ms);
    points.push_back(point_data(point));
  }
  Json data = {
      {"column", column}, {"points_json", '[' + join(points, ",") + ']'}, {"phases", phases}};
  if (series.step_from_previous) data["step"] = format_ratio(series.step_from_previous->estimate);
  for (const Metric each : kMetrics)
    data["figures"].push_back(figure_cell(*series.last_measured, each));
  data["remarks"] = series.last_measured->disturbances();
  return data;
}

Json change_data(const Change& change, Metric metric) {
  const bool is_open = change.status == ChangeStatus::unanswered;
  return {{"case", change.label},
          {"column", change.column},
          {"kind", name_of(change.point.kind)},
          {"from", change.point.last_good},
          {"to", change.point.end},
          {"ratio", format_ratio(change.point.ratio)},
          {"when", when_in_words(change)},
          {"differences", differences_in_words(change)},
          {"status", name_of(change.status)},
          {"reason", change.reason},
          {"command", is_open ? bisecting_command(change, metric, /*is_shared=*/true) : ""}};
}

void add_compared(Json& data, const Outcome& outcome) {
  const Comparison& comparison = *outcome.comparison;
  const ComparedCase& compared = *outcome.compared;
  data["base"] = outcome.base_column;
  if (outcome.base_label != outcome.label) data["base_case"] = outcome.base_label;
  data["sides"] = {side_data(compared.base), side_data(compared.candidate)};
  if (!compared.ratio) return;
  // The reason of a decided case would only repeat these.
  data["reason"] = compared.reason;
  if (compared.verdict == Verdict::wrong) return;
  data["ratio"] = format_ratio(compared.ratio->estimate);
  data["interval"] = interval_cell(compared);
  data["change"] = fmt::format(
      "{} {} → {}{}",
      words_for(comparison.metric, comparison.candidate.environment, compared.statistic),
      figure_cell(compared, compared.base, comparison.metric),
      figure_cell(compared, compared.candidate, comparison.metric),
      comparison.side_by_side ? "" : "; not measured side by side");
}

Json outcome_data(const Outcome& outcome, const Overview& overview) {
  Json data = {{"case", outcome.label},
               {"column", outcome.column},
               {"verdict", name_of(outcome.verdict)},
               {"reason", outcome.reason},
               {"started", outcome.provenance->started},
               {"commit", outcome.provenance->commit_in_brief()},
               {"change", ""}};
  if (outcome.comparison != nullptr) {
    add_compared(data, outcome);
  } else {
    const RunCase& judged = *outcome.judged;
    data["sides"] = Json::array({side_data(judged.measurement)});
    if (!judged.limits.empty()) {
      data["limit"] = limit_in_full(judged.limits[0]);
      data["peak"] = peak_cell(judged);
      data["change"] = "its limit is " + limit_in_full(judged.limits[0]);
    }
  }
  if (outcome.is_open()) data["open"] = true;
  if (outcome.leans_slow()) data["leans"] = true;
  if (outcome.needs_attention()) data["command"] = reproducing_command(outcome, overview);
  return data;
}

/// What differed in a comparison is there once, however many cases it has.
void add_outcomes(Json& data, const Overview& overview) {
  std::map<const Comparison*, std::size_t> places;
  for (const auto& outcome : overview.outcomes) {
    data["outcomes"].push_back(outcome_data(outcome, overview));
    if (outcome.comparison == nullptr) continue;
    const auto [place, is_new] = places.try_emplace(outcome.comparison, places.size());
    data["outcomes"].back()["comparison"] = place->second;
    if (is_new) data["comparisons"].push_back(difference_rows(outcome.comparison->differences));
  }
}

Json page_data(const Overview& overview) {
  const StackNames names(overview, shared_stack);
  const Strings labels = names.labels();
  const auto [differing, alike] = environment_rows(overview, /*with_packages=*/true);
  const Answer answer = answer_of(overview, labels);
  Json data = {{"answer",
                {{"verdict", name_of(answer.verdict)},
                 {"sentence", answer.sentence},
                 {"details", answer.details}}},
               {"headline", overview.headline},
               {"metric", words_for(overview.metric)},
               {"unit", unit_of(overview.metric)},
               {"version", PERFREPRO_VERSION},
               {"environments", {{"differing", differing}, {"alike", alike}}},
               {"sections", to_page(common_sections(overview, names))}};
  for (const char* list : {"columns", "outcomes", "comparisons", "cases", "changes", "retired"})
    data[list] = Json::array();
  for (const auto& column : overview.columns) {
    data["columns"].push_back({{"label", labels[data["columns"].size()]},
                               {"stack", shared_stack(*column.stack)},
                               {"hardware", column.hardware},
                               {"loaded", column.stack->environment.headline()}});
  }
  add_outcomes(data, overview);
  for (const auto& change : overview.changes)
    data["changes"].push_back(change_data(change, overview.metric));
  for (const auto& outcome : overview.retired) {
    data["retired"].push_back({{"case", outcome.label},
                               {"column", outcome.column},
                               {"verdict", name_of(outcome.verdict)},
                               {"started", outcome.provenance->started}});
  }
  for (const auto& [name, columns] : overview.cases) {
    Json all = Json::array();
    for (const auto& [column, series] : columns) {
      if (!series.measured.empty()) all.push_back(series_data(column, series));
    }
    if (all.empty()) continue;
    data["cases"].push_back({{"name", name}});
    data["cases"].back()["series"] = std::move(all);
  }
  return data;
}

/// Everything is cleaned unless it is listed here, so that a new member cannot leak.
void make_anonymous(Json& data, StringMap& done) {
  if (data.is_string()) {
    auto& text = data.get_ref<std::string&>();
    const auto [known, is_new] = done.try_emplace(text);
    if (is_new) known->second = anonymous(text);
    text = known->second;
  } else if (data.is_array()) {
    for (auto& item : data) make_anonymous(item, done);
  } else if (data.is_object()) {
    for (auto& [key, value] : data.get_ref<Json::object_t&>()) {
      // Names that are always kept, and then what was cleaned as it was made.
      static const Strings kept = {"case",   "base_case",   "name",        "sections",    "command",
                                   "answer", "points_json", "comparisons", "environments"};
      if (!contains(kept, key)) make_anonymous(value, done);
    }
  }
}

}  // namespace

std::string html_report(const Overview& overview, const fs::path& page_folder) {
  const KnownPaths known(overview);
  Json data = page_data(overview);
  StringMap done;
  make_anonymous(data, done);
  return filled_page(page_folder, "page.js", data);
}

std::string filled_page(const fs::path& page_folder, const std::string& script,
                        const Json& content) {
  std::string page = read_file(page_folder / "page.html");
  for (const std::string file : {"page.css", "elements.js", "charts.js", "evidence.js"})
    page = replace_all(page, "/*" + file + "*/", read_file(page_folder / file));
  page = replace_all(page, "/*page.js*/", read_file(page_folder / script));
  // With no '<' in it, no name can end the script element that holds the data.
  return replace_all(page, "/*data*/", replace_all(json_line(content), "<", "\\u003c"));
}

}  // namespace perfrepro
