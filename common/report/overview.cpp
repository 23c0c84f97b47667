#include "report/overview.hpp"

#include <fmt/format.h>

#include <set>
#include <tuple>

#include "judge/compare_rule.hpp"
#include "model/stack_text.hpp"
#include "report/case_labels.hpp"
#include "report/changes.hpp"
#include "report/sharing.hpp"
#include "report/summary.hpp"
#include "support/interrupt.hpp"
#include "support/units.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

/// The same command, typed in two folders, may be about two files.
StringMap workload_files_of(const Bisection& bisection) {
  return bisection.ends ? bisection.ends->workload_files : StringMap{};
}

StringMap workload_files_of(const Explanation& explanation) {
  if (explanation.comparison) return explanation.comparison->workload_files;
  return explanation.run ? explanation.run->workload_files : StringMap{};
}

/// Among cases with one verdict, a replay's sum comes before its ops.
std::tuple<bool, bool, int, Extent, double> precedence_of(const Outcome& outcome) {
  if (!outcome.needs_attention()) return {false, false, severity_of(outcome.verdict), {}, 0};
  const bool is_run = outcome.judged != nullptr;
  const auto [severity, excess] =
      is_run ? urgency_of(*outcome.judged) : urgency_of(*outcome.compared);
  return {true, outcome.verdict != Verdict::error, severity,
          (is_run ? outcome.judged->measurement : outcome.compared->base).extent(), excess};
}

class Arranger {
 public:
  Arranger(const Archive& archive, Metric metric) : archive_(archive), labels_(archive) {
    overview_.metric = metric;
  }

  Overview arrange(const HistoryRule& rule) && {
    find_columns();
    for (const auto& run : archive_.runs) add_run(run);
    for (const auto& comparison : archive_.comparisons) add_comparison(comparison);
    add_points();
    for (auto& [name, columns] : overview_.cases) compare_neighbours(columns);
    collect_outcomes();
    put_retired_aside(overview_);
    find_changes(overview_, rule);
    overview_.bisections = latest_of_each_command(archive_.bisections);
    overview_.explanations = latest_of_each_command(archive_.explanations);
    write_headline();
    return std::move(overview_);
  }

 private:
  using ColumnKey = std::pair<std::string, std::string>;

  template <class Result>
  static std::vector<const Result*> latest_of_each_command(const std::vector<Result>& results) {
    std::map<std::pair<Strings, StringMap>, const Result*> by_command;
    for (const auto& result : results)
      by_command[{result.provenance.command, workload_files_of(result)}] = &result;
    return mapped(by_command, [](const auto& entry) { return entry.second; });
  }

  /// A stack that never loaded has no hardware; it joins the column that it last had, if any.
  [[nodiscard]] ColumnKey key_of(const MeasuredStack& stack) const {
    const std::string hardware = stack.environment.fact(Fact::hardware);
    const auto alias = aliases_.find(stack.stack);
    return {hardware.empty() ? lookup(last_hardware_, stack.stack) : hardware,
            alias == aliases_.end() ? stack.stack : alias->second};
  }

  /// One environment may be given by several paths, as when each job makes it in a new folder. Two
  /// that were compared with each other stay apart.
  void find_aliases(const std::vector<const MeasuredStack*>& stacks) {
    std::map<std::pair<std::string, StringMap>, std::string> by_content;
    std::set<std::pair<std::string, std::string>> pairs;
    for (const auto& comparison : archive_.comparisons)
      pairs.emplace(std::minmax(comparison.base.stack, comparison.candidate.stack));
    for (const auto* stack : stacks) {
      const StringMap& packages = stack->environment.packages;
      if (packages.empty() || !includes(leading_path(stack->stack), "/")) continue;
      const std::string& first =
          by_content.try_emplace({portable_stack(*stack), packages}, stack->stack).first->second;
      aliases_[stack->stack] =
          pairs.count(std::minmax(first, stack->stack)) > 0 ? stack->stack : first;
    }
  }

  void find_columns() {
    std::vector<const MeasuredStack*> stacks;
    for (const auto& comparison : archive_.comparisons)
      stacks += {&comparison.base, &comparison.candidate};
    for (const auto& run : archive_.runs) stacks.push_back(&run.measured);
    for (const auto* stack : stacks) {
      if (!stack->environment.facts.empty())
        last_hardware_[stack->stack] = stack->environment.fact(Fact::hardware);
    }
    find_aliases(stacks);
    std::map<ColumnKey, const MeasuredStack*> latest;
    for (const auto* stack : stacks) {
      const MeasuredStack*& known = latest[key_of(*stack)];
      if (known == nullptr || !stack->environment.facts.empty()) known = stack;
    }
    auto& columns = overview_.columns;
    for (const auto& [key, stack] : latest) columns.push_back({key.first, stack});
    std::set<std::string> bases;
    for (const auto& comparison : archive_.comparisons) bases.insert(comparison.base.stack);
    const auto order = [&](const Column& column) {
      const Environment& loaded = column.stack->environment;
      return std::tuple(column.hardware.empty(), column.hardware, Version(loaded.fact(Fact::torch)),
                        Version(loaded.fact(Fact::cuda)), Version(loaded.fact(Fact::cudnn)),
                        bases.count(column.stack->stack) == 0);
    };
    sort_by(columns, order);
    for (std::size_t index = 0; index < columns.size(); ++index)
      column_of_[key_of(*columns[index].stack)] = index;
  }

  void observe(const std::string& label, std::size_t column, const Observation& observation) {
    Series& series = overview_.cases[label][column];
    // Comparisons fill in only where no run has measured: they leave decided cases out early.
    if (observation.judged == nullptr && series.latest.judged != nullptr) return;
    series.latest = observation;
    if (!observation.measurement->fault && observation.measurement->figure(overview_.metric))
      series.last_measured = observation.measurement;
  }

  void add_points() {
    const auto digest = [&](const auto& results) {
      for (const auto& result : results)
        overview_.digests.push_back(
            std::make_shared<const std::vector<SideDigest>>(digests_of(result, overview_.metric)));
    };
    digest(archive_.runs);
    digest(archive_.comparisons);
    std::vector<const std::vector<SideDigest>*> all =
        mapped(archive_.superseded, [](const auto& sides) { return &sides; });
    for (const auto& sides : overview_.digests) all.push_back(sides.get());
    sort_by(all, [](const auto* one) { return one->at(0).provenance.started; });
    for (const auto* sides : all) {
      throw_if_interrupted();
      // A case against itself is one moment of its history, and not two.
      std::set<const Series*> seen;
      for (std::size_t index = sides->size(); index-- > 0;) {
        const SideDigest* side = &(*sides)[index];
        const std::size_t column = column_of_.at(key_of(side->measured));
        for (const auto& figures : side->cases) {
          Series& series = overview_.cases[labels_.of(side->workload_files, figures.name)][column];
          if (figures.verdict.has_value() == (series.latest.judged != nullptr) &&
              seen.insert(&series).second)
            series.measured.push_back({side, &figures});
        }
      }
    }
  }

  void add_run(const RunResult& run) {
    const std::size_t column = column_of_.at(key_of(run.measured));
    for (const auto& judged : run.cases) {
      if (judged.measurement.samples.empty() && !judged.measurement.fault) continue;  // interrupted
      observe(labels_.of(run.workload_files, judged.name()), column,
              {&run.provenance, &judged.measurement, &judged, &run});
    }
  }

  void add_comparison(const Comparison& comparison) {
    const std::size_t base = column_of_.at(key_of(comparison.base));
    const std::size_t candidate = column_of_.at(key_of(comparison.candidate));
    const StringMap base_files = comparison.files_of_base();
    for (const auto& compared : comparison.cases) {
      const std::string base_label = labels_.of(base_files, compared.base.name);
      const std::string label =
          compared.candidate.name.empty()
              ? base_label
              : labels_.of(comparison.workload_files, compared.candidate.name);
      if (compared.ratio && comparison.side_by_side) {
        observe(base_label, base, {&comparison.provenance, &compared.base});
        observe(label, candidate, {&comparison.provenance, &compared.candidate});
      }
      // What was broken off undecided must not hide an earlier verdict.
      if (comparison.provenance.interrupted && compared.verdict == Verdict::inconclusive) continue;
      std::string reason = compared.reason;
      if (reason.empty() && compared.ratio) {
        reason = fmt::format("{} is {} that of the base ({} to {})", words_for(comparison.metric),
                             format_ratio(compared.ratio->estimate),
                             format_ratio(compared.ratio->low), format_ratio(compared.ratio->high));
      }
      compared_[{label, candidate, base, base_label}] = {
          compared.name(), label,     candidate, compared.verdict, reason, &comparison.provenance,
          &comparison,     &compared, nullptr,   nullptr,          base,   base_label};
    }
  }

  void compare_neighbours(std::map<std::size_t, Series>& columns) const {
    const Column* previous = nullptr;
    const Measurement* before = nullptr;
    for (auto& [index, series] : columns) {
      const Column& column = overview_.columns[index];
      if (series.last_measured == nullptr) continue;
      if (previous != nullptr && previous->hardware == column.hardware) {
        const ComparedCase step =
            compare_case(*before, *series.last_measured,
                         {overview_.metric, default_tolerance(column.stack->environment.on_gpu()),
                          columns.size()});
        if (is_change(step.verdict)) series.step_from_previous = step.ratio;
      }
      previous = &column;
      before = series.last_measured;
    }
  }

  void collect_outcomes() {
    std::vector<Outcome> all;
    for (const auto& [name, columns] : overview_.cases) {
      for (const auto& [column, series] : columns) {
        const RunCase* judged = series.latest.judged;
        if (judged == nullptr) continue;
        all.push_back({judged->name(), name, column, judged->verdict, judged->reason,
                       series.latest.provenance, nullptr, nullptr, judged, series.latest.run});
      }
    }
    for (const auto& [key, outcome] : compared_) all.push_back(outcome);

    // A workload that failed as a whole is no news once its cases have been measured since.
    std::map<std::pair<std::string, std::size_t>, std::string> last_measured;
    for (const auto& outcome : all) {
      if (!includes(outcome.label, "/")) continue;
      std::string& last = last_measured[{workload_of(outcome.label), outcome.column}];
      last = std::max(last, outcome.provenance->started);
    }
    overview_.outcomes += filtered(all, [&](const Outcome& outcome) {
      return last_measured[{outcome.label, outcome.column}] <= outcome.provenance->started;
    });
    sort_descending(overview_.outcomes, precedence_of);
  }

  void write_headline() {
    std::map<Verdict, std::size_t> counts;
    for (const auto& outcome : overview_.outcomes) ++counts[outcome.verdict];
    Strings parts;
    for (const auto& outcome : overview_.outcomes)
      add_once(parts, fmt::format("{} {}", counts[outcome.verdict], name_of(outcome.verdict)));
    Strings stacks;
    for (const auto& column : overview_.columns) add_once(stacks, column.stack->stack);
    overview_.headline = counted(archive_.size(), "result");
    if (!parts.empty()) {
      overview_.headline += fmt::format(" on {}; latest verdicts: {}",
                                        counted(stacks.size(), "stack"), join(parts, ", "));
    }
    if (!overview_.retired.empty())
      overview_.headline +=
          fmt::format("; {} no longer run", counted(overview_.retired.size(), "case"));
  }

  const Archive& archive_;
  CaseLabels labels_;
  Overview overview_;
  StringMap last_hardware_;
  StringMap aliases_;
  std::map<ColumnKey, std::size_t> column_of_;
  std::map<std::tuple<std::string, std::size_t, std::size_t, std::string>, Outcome> compared_;
};

}  // namespace

bool Outcome::leans_slow() const {
  if (verdict != Verdict::inconclusive) return false;
  if (judged != nullptr) return urgency_of(*judged).second > 1;
  return urgency_of(*compared).second > 1 + comparison->tolerance / 2;
}

bool Outcome::needs_attention() const {
  return leans_slow() || severity_of(verdict) >= severity_of(Verdict::error);
}

bool Outcome::is_open() const {
  return !needs_attention() &&
         (judged != nullptr ? judged->lacks_verdict() : compared->lacks_verdict());
}

Overview arrange(const Archive& archive, Metric metric, const HistoryRule& rule) {
  return Arranger(archive, metric).arrange(rule);
}

}  // namespace perfrepro
