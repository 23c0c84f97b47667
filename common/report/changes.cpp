#include "report/changes.hpp"

#include <fmt/format.h>

#include <array>
#include <ctime>
#include <tuple>

#include "report/differences.hpp"
#include "support/interrupt.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

constexpr std::size_t kLettersOfDay = 10;

double days_at(const std::string& moment) {
  constexpr double kSecondsOfDay = 86400;
  std::tm time{};
  strptime(moment.c_str(), "%Y-%m-%dT%H:%M:%S", &time);
  return static_cast<double>(timegm(&time)) / kSecondsOfDay;
}

double newest_day_of(const Overview& overview) {
  std::string newest;
  for (const auto& outcome : overview.outcomes)
    newest = std::max(newest, outcome.provenance->started);
  return days_at(newest);
}

bool no_longer_runs(const Series* series, const std::string& last, double newest_day) {
  constexpr double kWeek = 7;
  constexpr double kMissedRuns = 3;
  const double pause = newest_day - days_at(last);
  if (pause <= kWeek || series == nullptr || series->measured.size() < 2) return pause > kWeek;
  Numbers intervals;
  for (std::size_t index = 1; index < series->measured.size(); ++index)
    intervals.push_back(days_at(series->measured[index].started()) -
                        days_at(series->measured[index - 1].started()));
  return pause > kMissedRuns * median(intervals);
}

Differences differences_of(const SideDigest& before, const SideDigest& after) {
  Differences differences = differences_between(before.environment(), after.environment(), {});
  const auto brief = [](const SideDigest& side) {
    Provenance revision;
    revision.commit = side.commit();
    revision.is_dirty = side.is_dirty();
    return revision.commit_in_brief();
  };
  if (before.commit() == after.commit() && !before.is_dirty() && !after.is_dirty())
    return differences;
  const auto says_less = [&](const auto& row) {
    return before.commit() != after.commit() &&
           (row.key == "git" || row.key == name_of(Fact::code));
  };
  remove_where(differences, says_less);
  differences.insert(differences.begin(), {"commit", brief(before), brief(after)});
  return differences;
}

/// The latest that is for this history.
const Acceptance* acceptance_of(const Series& series, const Column& column,
                                const Acceptances& all) {
  const Acceptance* latest = nullptr;
  for (const auto& one : all) {
    if (one.case_name == series.measured[0].figures->name &&
        (one.stack.empty() || one.stack == column.stack->stack) &&
        (one.hardware.empty() || one.hardware == column.hardware) &&
        (latest == nullptr || latest->until < one.until))
      latest = &one;
  }
  return latest;
}

std::vector<Numbers> values_of(const Series& series) {
  // A mean is not to be held against a stored result that has only typical calls.
  const bool has_means =
      !any_of(series.measured, [](const auto& point) { return point.figures->over_calls.empty(); });
  return mapped(series.measured, [&](const auto& point) {
    return has_means ? point.figures->over_calls : point.figures->typical;
  });
}

std::vector<Change> changes_in(const Series& series, const Column& column,
                               const HistoryRule& rule) {
  const auto& runs = series.measured;
  const double smallest =
      rule.smallest.value_or(smallest_change(column.stack->environment.on_gpu()));
  const Acceptance* acceptance = acceptance_of(series, column, rule.acceptances);
  std::optional<std::size_t> accepted;
  for (std::size_t index = 0; acceptance != nullptr && index < runs.size(); ++index) {
    if (runs[index].started().substr(0, acceptance->until.size()) <= acceptance->until)
      accepted = index;
  }
  std::vector<Change> changes;
  std::vector<ChangePoint> on_one_machine;
  for (const auto& point : find_change_points(values_of(series), smallest)) {
    Change& change = changes.emplace_back(
        Change{"", 0, point, runs[point.last_good], runs[point.first_bad], runs[point.end],
               differences_of(*runs[point.last_good].side, *runs[point.end].side)});
    // A card's history goes on in another host.
    const auto is_machine = [](const auto& row) { return row.key == name_of(Fact::cpu); };
    if (any_of(change.differences, is_machine)) {
      change.status = ChangeStatus::other_machine;
    } else {
      on_one_machine.push_back(point);
    }
  }
  const std::vector<ChangeStatus> statuses = statuses_of(on_one_machine, accepted, smallest);
  auto status = statuses.begin();
  for (auto& change : changes) {
    if (change.status != ChangeStatus::other_machine) change.status = *status++;
    if (change.status == ChangeStatus::accepted && acceptance != nullptr)
      change.reason = acceptance->reason;
  }
  return changes;
}

}  // namespace

void put_retired_aside(Overview& overview) {
  const double newest_day = newest_day_of(overview);
  const auto still_runs = [&](const Outcome& outcome) {
    const auto columns = overview.cases.find(outcome.label);
    const bool has_series =
        columns != overview.cases.end() && columns->second.count(outcome.column) > 0;
    return !no_longer_runs(has_series ? &columns->second.at(outcome.column) : nullptr,
                           outcome.provenance->started, newest_day);
  };
  auto& outcomes = overview.outcomes;
  const auto retired = std::stable_partition(outcomes.begin(), outcomes.end(), still_runs);
  overview.retired.assign(retired, outcomes.end());
  outcomes.erase(retired, outcomes.end());
}

void find_changes(Overview& overview, const HistoryRule& rule) {
  const double newest_day = newest_day_of(overview);
  for (const auto& [label, columns] : overview.cases) {
    throw_if_interrupted();
    for (const auto& [column, series] : columns) {
      if (series.measured.empty()) continue;
      for (Change change : changes_in(series, overview.columns[column], rule)) {
        change.label = label;
        change.column = column;
        if (change.status == ChangeStatus::unanswered &&
            no_longer_runs(&series, series.latest.provenance->started, newest_day))
          change.status = ChangeStatus::no_longer_run;
        overview.changes.push_back(std::move(change));
      }
    }
  }
  const auto rank = [](const Change& change) {
    const bool is_open = change.status == ChangeStatus::unanswered;
    return std::tuple(is_open, is_open ? change.point.ratio : 0, change.first_bad.started());
  };
  sort_descending(overview.changes, rank);
}

const char* name_of(ChangePoint::Kind kind) {
  return kind == ChangePoint::Kind::step ? "step" : "drift";
}

const char* name_of(ChangeStatus status) {
  constexpr std::array kNames = {"unanswered", "accepted",      "recovered",
                                 "faster",     "other machine", "no longer run"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string when_in_words(const Change& change) {
  const std::string day = change.end.started().substr(0, kLettersOfDay);
  if (change.point.kind == ChangePoint::Kind::step) return "on " + day;
  return fmt::format("from {} to {}", change.last_good.started().substr(0, kLettersOfDay), day);
}

std::string differences_in_words(const Change& change) {
  return change.differences.empty() ? "nothing that was recorded changed"
                                    : in_brief(change.differences);
}

std::string change_in_words(const Change& change, Metric metric) {
  const char* verb = change.point.kind == ChangePoint::Kind::step ? "got" : "drifted";
  return fmt::format("{} {} {} {} {}", change.label, verb, format_excess(change.point.ratio),
                     word_for_change(metric, change.point.ratio > 1), when_in_words(change));
}

std::size_t count_unanswered(const std::vector<Change>& changes) {
  return count_if(changes,
                  [](const auto& change) { return change.status == ChangeStatus::unanswered; });
}

}  // namespace perfrepro
