#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "judge/trends.hpp"
#include "model/files/acceptances.hpp"
#include "model/files/archive.hpp"

/// An archive arranged for reading. It points into the archive, which must outlive it.
namespace perfrepro {

/// One stack on one hardware.
struct Column {
  std::string hardware;
  /// As last seen.
  const MeasuredStack* stack = nullptr;
};

struct Observation {
  const Provenance* provenance = nullptr;
  const Measurement* measurement = nullptr;
  /// Null for one side of a comparison, which is held to no limit.
  const RunCase* judged = nullptr;
  const RunResult* run = nullptr;
};

struct DataPoint {
  const SideDigest* side = nullptr;
  const CaseDigest* figures = nullptr;

  [[nodiscard]] const std::string& started() const { return side->provenance.started; }
};

/// One case in one column.
struct Series {
  Observation latest;
  /// Those that have figures, oldest first, and the last of them whole.
  std::vector<DataPoint> measured;
  const Measurement* last_measured = nullptr;
  /// Against the stack before it on the same hardware, where the difference is clear.
  std::optional<Interval> step_from_previous;
};

/// A step or a drift of one case in one column.
struct Change {
  std::string label;
  std::size_t column = 0;
  ChangePoint point;
  DataPoint last_good;
  DataPoint first_bad;
  /// Where a drift has got to. For a step it is the first bad run.
  DataPoint end;
  /// Between the last good run and the end, with the commit first.
  std::vector<EnvironmentDifference> differences;
  ChangeStatus status = ChangeStatus::unanswered;
  /// Why it was accepted.
  std::string reason = {};

  [[nodiscard]] bool spans_commits() const {
    const std::string good = last_good.side->commit();
    return !good.empty() && !end.side->commit().empty() && good != end.side->commit();
  }
};

struct HistoryRule {
  Acceptances acceptances;
  /// A fraction; by default it follows the device.
  std::optional<double> smallest = {};
};

/// The latest verdict on a case in a column, from a run or from a comparison.
struct Outcome {
  std::string case_name;
  /// The name to show; see CaseLabels.
  std::string label;
  std::size_t column = 0;
  Verdict verdict = Verdict::unchecked;
  std::string reason;
  const Provenance* provenance = nullptr;
  /// Set if it comes from a comparison.
  const Comparison* comparison = nullptr;
  const ComparedCase* compared = nullptr;
  /// Set if it comes from a run.
  const RunCase* judged = nullptr;
  const RunResult* run = nullptr;
  /// Of a comparison. The label differs from `label` if two cases were compared.
  std::size_t base_column = 0;
  std::string base_label = {};

  /// It is undecided, and its estimate is over its limit, or nearer to the tolerance than to no
  /// change.
  [[nodiscard]] bool leans_slow() const;
  /// It failed, or leans slow.
  [[nodiscard]] bool needs_attention() const;
  /// It does not need attention, but nothing says that it is fine either.
  [[nodiscard]] bool is_open() const;
};

struct Overview {
  Metric metric = Metric::wall;
  /// By hardware, then from the oldest versions to the newest, then the bases of comparisons first.
  std::vector<Column> columns;
  /// By the case's label, then by column.
  std::map<std::string, std::map<std::size_t, Series>> cases;
  /// Failures first, the largest of each kind first; then those that lean slow; then errors.
  std::vector<Outcome> outcomes;
  /// Those of cases that no longer run, which ask for nothing.
  std::vector<Outcome> retired;
  /// The unanswered first, the largest of them first; then the others, the newest first.
  std::vector<Change> changes;
  /// The latest of each distinct search.
  std::vector<const Bisection*> bisections;
  std::vector<const Explanation*> explanations;
  std::string headline;
  /// Of the results that the archive has whole.
  std::vector<std::shared_ptr<const std::vector<SideDigest>>> digests;
};

Overview arrange(const Archive& archive, Metric metric, const HistoryRule& rule = {});

}  // namespace perfrepro
