#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/environment.hpp"
#include "model/measurement.hpp"

namespace perfrepro {

/// What a verdict rests on, where the verdict alone does not tell. report/reasons.hpp words it.
enum class Cause {
  none,
  /// A measurement has a fault.
  fault,
  not_reached,
  /// The deciding figure could not be measured.
  figure_missing,
  /// The case that a ratio refers to was not measured.
  reference_missing,
  no_threshold,
  /// One side returns NaN or infinity, and the other does not.
  not_finite,
  /// Each call takes longer than those before it, so the calls so far settle nothing.
  growing,
  /// It is over a limit by no more than the time that other processes took from it.
  kept_waiting,
  /// The evidence is the interval.
  interval
};

/// What every result file says of the command that made it.
struct Provenance {
  /// The arguments after `perfrepro`.
  Strings command;
  std::string started;
  double seconds = 0;
  bool interrupted = false;
  /// The words after `--`, if they were the workload.
  Strings workload_command = {};
  std::string release = PERFREPRO_VERSION;
  /// HEAD of the repository that holds the workload, and whether tracked files differed from it.
  std::string commit = {};
  bool is_dirty = false;

  /// "1a2b3c4d5e", "1a2b3c4d5e (dirty)", or empty.
  [[nodiscard]] std::string commit_in_brief() const;
};

/// A stack as it was named, and as it turned out.
struct MeasuredStack {
  std::string stack;
  Environment environment = {};
};

/// One threshold held against one case.
struct LimitResult {
  Metric metric = Metric::wall;
  /// For a ratio, the case below the line.
  std::string relative_to;
  double limit = 0;
  Interval measured;
  Verdict verdict = Verdict::inconclusive;
  /// The figure that the limit was made from, and the stack that gave it.
  std::optional<double> recorded;
  std::string recorded_on;
  /// The file's name, or "local baseline".
  std::string source;
  std::size_t processes = 0;
  /// Why a slowdown is expected, if one is.
  std::string known_reason = {};
  /// Set if the limit is a multiple of this time. `recorded` is then the greatest multiple that was
  /// seen, in milliseconds of this machine.
  std::optional<double> roofline_ms = {};

  /// The slowdown from the measured figure that would reach the limit.
  [[nodiscard]] double catches() const { return limit / measured.estimate; }
  /// A figure in this limit's unit, which for a ratio is none.
  [[nodiscard]] std::string format(double value) const;
};

struct RunCase {
  Measurement measurement;
  Verdict verdict = Verdict::unchecked;
  std::string reason = {};
  /// The one that gave the verdict comes first, and of several the finest.
  std::vector<LimitResult> limits = {};
  Cause cause = Cause::none;
  /// For a figure or a reference that is missing: the limit that needed it.
  std::optional<LimitResult> unheld = {};
  /// A fraction, if its work and the machine's peaks are known.
  std::optional<double> share_of_peak = {};

  /// The facts `threads` and `hardware`, if its repro ran on other threads than the result's first.
  StringMap own_facts = {};

  [[nodiscard]] const std::string& name() const { return measurement.name; }
  /// Nothing says that it is fine, and nothing that it is not.
  [[nodiscard]] bool lacks_verdict() const {
    return verdict == Verdict::inconclusive || verdict == Verdict::unchecked;
  }
};

struct RunResult {
  Provenance provenance;
  MeasuredStack measured;
  std::vector<RunCase> cases;
  Strings notes;
  std::string summary;
  /// For each workload that was given by a path, that path.
  StringMap workload_files = {};
  std::optional<Peaks> peaks = {};
  /// The workloads for which limits were meant that did not apply. It is not saved.
  Strings with_unapplied_limits = {};

  [[nodiscard]] std::vector<Measurement> measurements() const;
  /// Takes in the result of more workloads on the same stack.
  void append(const RunResult& more);
  /// Limits and histories are for one number of threads, and repros may each have their own.
  [[nodiscard]] std::vector<RunResult> split_by_threads() const;
};

/// A result that was held to no limit: each case has its fault's verdict, or is `unchecked`.
RunResult unjudged_run(const MeasuredStack& stack, const std::vector<Measurement>& measurements);

struct ComparedCase {
  Measurement base;
  Measurement candidate;
  Verdict verdict = Verdict::inconclusive;
  std::string reason = {};
  /// Candidate over base.
  std::optional<Interval> ratio = {};
  /// `other_changes` in words.
  Strings notes = {};
  /// `output_change` in words, if the values clearly differ.
  std::string different_values = {};
  /// What the ratio is of.
  Statistic statistic = Statistic::typical;
  /// The processes say too little for an interval, so the ratio's bounds are only a rough guess.
  bool too_few_processes = false;
  Cause cause = Cause::none;
  /// Figures that did not decide the verdict, and that clearly changed.
  std::vector<Metric> other_changes = {};
  OutputChange output_change = {};
  /// The sides did different amounts of work, and the ratio is for the base's.
  bool is_for_equal_work = false;
  /// A figure that is judged beside the one that decides.
  struct SecondaryFigure {
    Verdict verdict = Verdict::inconclusive;
    Interval ratio = {};
  };
  /// Of a job that generates. Users wait for the first token, however little of the job that is.
  std::optional<SecondaryFigure> prompt = {};
  /// Set if its wall time on a GPU is the host's, and so was judged at the host's tolerance.
  std::optional<SecondaryFigure> device = {};

  [[nodiscard]] std::string name() const {
    const bool has_one_name = base.name == candidate.name || candidate.name.empty();
    return has_one_name ? base.name : base.name + " vs " + candidate.name;
  }
  /// It ran on the base, so the candidate has lost something that cannot be judged.
  [[nodiscard]] bool is_skipped_on_candidate_only() const {
    return verdict == Verdict::skipped && !base.fault;
  }
  [[nodiscard]] bool lacks_verdict() const {
    return verdict == Verdict::inconclusive || is_skipped_on_candidate_only();
  }
};

/// One side's workload, where the two sides have different ones.
struct ComparedWorkload {
  /// With its case, if one was asked for.
  std::string name;
  /// The path that it was given by, if it is in no catalogue.
  std::string path = {};
};

struct Comparison {
  Provenance provenance;
  MeasuredStack base;
  MeasuredStack candidate;
  Metric metric = Metric::wall;
  /// A fraction: 0.03 for 3%.
  double tolerance = 0;
  bool side_by_side = true;
  std::vector<EnvironmentDifference> differences;
  std::vector<ComparedCase> cases;
  Strings notes;
  std::string summary;
  /// Of two files with one name, it has the candidate's.
  StringMap workload_files = {};
  /// The base's and the candidate's, if they are two workloads or two cases of one.
  std::optional<std::pair<ComparedWorkload, ComparedWorkload>> workloads = {};
  /// Why its repro is expected to be slower, if it is. It is not saved.
  std::string known_reason = {};

  [[nodiscard]] StringMap files_of_base() const;
};

/// Set if it is of a job: what either side has left unseen, the candidate first.
std::optional<JobNotes> job_notes_of(const ComparedCase& compared);

/// Whether the answer stands without this case. Once a job is slower, its step only says where; and
/// once one of a program's own timers is, it matters little how much of its whole time that is.
bool is_only_detail(const ComparedCase& compared, const std::vector<ComparedCase>& cases);

/// Null if there is none.
const ComparedCase* find_case(const Comparison& comparison, const std::string& name);

/// Whether the same call of torch could take another time on the two sides.
bool torch_differs(const Comparison& comparison);

/// The case with this verdict that changed most, or null. A replay's sum comes before its ops.
const ComparedCase* most_changed(const Comparison& comparison, Verdict verdict);

/// A case as a WORKLOAD argument: by its file's path, if its workload was given by one. A command
/// has no such argument; see report/command_words.hpp.
std::string case_argument(const StringMap& workload_files, const std::string& case_name);

template <class Result>
std::size_t cases_without_verdict(const Result& result) {
  return count_if(result.cases, [](const auto& judged) { return judged.lacks_verdict(); });
}

template <class Result>
std::vector<Verdict> verdicts_of(const Result& result) {
  return mapped(result.cases, [](const auto& judged) { return judged.verdict; });
}

}  // namespace perfrepro
