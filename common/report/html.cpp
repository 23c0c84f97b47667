#include "report/html.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "judge/intervals.hpp"
#include "report/explanation_text.hpp"
#include "report/run_table.hpp"
#include "report/sharing.hpp"
#include "report/terminal.hpp"
#include "report/warnings.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

/// Four digits are all that a chart can show, and a year of runs has a million figures.
double drawn(double value) {
  if (value <= 0) return 0;
  const double scale = std::pow(10.0, std::clamp(3 - std::floor(std::log10(value)), 0.0, 12.0));
  return std::round(value * scale) / scale;
}

/// [started, median, low, high, limit or null, verdict or "", the value of each process...]
Json point_data(const Observation& observation, Metric metric) {
  const Numbers values = observation.measurement->values(metric);
  const Interval interval = median_interval(values);
  Json limit;
  for (std::size_t index = 0;
       observation.judged != nullptr && index < observation.judged->limits.size(); ++index) {
    const LimitResult& held = observation.judged->limits[index];
    if (held.metric == metric && held.relative_to.empty() && limit.is_null())
      limit = drawn(held.limit);
  }
  Json point = {observation.provenance->started,
                drawn(interval.estimate),
                drawn(interval.low),
                drawn(interval.high),
                limit,
                observation.judged != nullptr ? name_of(observation.judged->verdict) : ""};
  for (const double value : values) point.push_back(drawn(value));
  return point;
}

Json series_data(std::size_t column, const Series& series, Metric metric) {
  Json data = {{"column", column}, {"points", Json::array()}, {"moves", Json::array()}};
  for (const auto& observation : series.measured)
    data["points"].push_back(point_data(observation, metric));
  for (const auto& move : series.trend.moves) {
    data["moves"].push_back({{"index", move.index},
                             {"ratio", format_ratio(move.ratio.estimate)},
                             {"interval", interval_cell(move.ratio)},
                             {"changes", changes_at(series, move)}});
  }
  if (series.trend.step_from_previous)
    data["step"] = format_ratio(series.trend.step_from_previous->estimate);
  const Measurement& last = *series.measured.back().measurement;
  for (const Metric each : kMetrics) data["figures"].push_back(figure_cell(last, each));
  data["remarks"] = last.disturbances();
  for (const auto& remark : {phases_cell(last), notes_cell(last)}) {
    if (!remark.empty()) data["remarks"].push_back(remark);
  }
  return data;
}

Json outcome_data(const Outcome& outcome, const Overview& overview) {
  Json data = {{"case", outcome.label},
               {"column", outcome.column},
               {"verdict", name_of(outcome.verdict)},
               {"reason", outcome.reason},
               {"started", outcome.provenance->started}};
  if (outcome.comparison != nullptr) {
    data["base"] = shared_stack(outcome.comparison->base);
    if (!outcome.comparison->side_by_side)
      data["reason"] = outcome.reason + "; not measured side by side";
  } else if (!outcome.judged->limits.empty()) {
    data["limit"] = limit_in_full(outcome.judged->limits[0]);
    data["peak"] = peak_cell(*outcome.judged);
  }
  if (outcome.is_open()) data["open"] = true;
  if (outcome.needs_attention()) data["command"] = reproducing_command(outcome, overview);
  return data;
}

Json warnings_data(const Overview& overview) {
  std::vector<Strings> rows;
  for (const auto& warnings : warnings_in(overview)) {
    const std::string against =
        warnings.base == nullptr ? "" : " against " + shared_stack(*warnings.base);
    for (const auto& line : warnings.lines)
      add_once(rows, {shared_stack(*warnings.stack) + against, line});
  }
  return rows;
}

Json page_data(const Overview& overview) {
  Json data = {{"headline", overview.headline},
               {"metric", words_for(overview.metric)},
               {"unit", unit_of(overview.metric)},
               {"version", PERFREPRO_VERSION},
               {"differences", overview.environment_rows(/*only_differing=*/true)},
               {"environments", overview.environment_rows(/*only_differing=*/false)}};
  data["warnings"] = warnings_data(overview);
  for (const char* list : {"columns", "outcomes", "cases", "bisections", "explanations"})
    data[list] = Json::array();
  for (const auto& column : overview.columns) {
    data["columns"].push_back({{"stack", shared_stack(*column.stack)},
                               {"hardware", column.hardware},
                               {"loaded", column.stack->environment.headline()}});
  }
  for (const auto& outcome : overview.outcomes)
    data["outcomes"].push_back(outcome_data(outcome, overview));
  for (const auto& [name, columns] : overview.cases) {
    Json all = Json::array();
    for (const auto& [column, series] : columns) {
      if (!series.measured.empty()) all.push_back(series_data(column, series, overview.metric));
    }
    if (all.empty()) continue;
    data["cases"].push_back({{"name", name}});
    data["cases"].back()["series"] = std::move(all);
  }
  for (const Explanation* explanation : overview.explanations) {
    Json blocks = Json::array();
    for (const auto& block : blocks_of(*explanation)) {
      blocks.push_back({{"title", block.title},
                        {"headings", block.headings},
                        {"rows", block.rows},
                        {"lines", block.lines},
                        {"python", block.python}});
    }
    data["explanations"].push_back({{"summary", explanation->summary}, {"blocks", blocks}});
  }
  for (const Bisection* bisection : overview.bisections) {
    data["bisections"].push_back({{"summary", bisection->summary},
                                  {"points", points_by_release(*bisection)},
                                  {"notes", bisection->notes}});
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
      if (key == "environments" || key == "differences") {
        for (auto& [name, row] : value.get_ref<Json::object_t&>()) {
          for (auto& cell : row) cell = shared_value(name, cell.get<std::string>());
        }
      } else if (key != "case" && key != "name" && key != "command" && key != "python") {
        make_anonymous(value, done);
      }
    }
  }
}

Json shared_page_data(const Overview& overview) {
  const PrivateValuesOf known(overview);
  Json data = page_data(overview);
  StringMap done;
  make_anonymous(data, done);
  return data;
}

}  // namespace

std::string html_report(const Overview& overview, const fs::path& page_folder) {
  std::string page = read_file(page_folder / "page.html");
  for (const std::string file : {"page.css", "charts.js", "page.js"}) {
    page = replace_all(page, "/*" + file + "*/", read_file(page_folder / file));
  }
  // With no '<' in it, no name can end the script element that holds the data.
  std::string data;
  for (const char letter : json_line(shared_page_data(overview))) {
    if (letter == '<') {
      data += "\\u003c";
    } else {
      data += letter;
    }
  }
  return replace_all(page, "/*data*/", data);
}

}  // namespace perfrepro
