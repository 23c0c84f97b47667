#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/metric.hpp"
#include "model/outputs.hpp"
#include "model/verdict.hpp"
#include "model/work.hpp"
#include "support/statistics.hpp"

namespace perfrepro {

struct Phase {
  std::string name;
  double ms = 0;
};
using Phases = std::vector<Phase>;

void add_to_phase(Phases& phases, const std::string& name, double ms);
double total_ms(const Phases& phases);
Phases median_phases(const std::vector<Phases>& repeats);

/// Which figure stands for the many calls of a process.
enum class Statistic {
  /// The median call.
  typical,
  /// What many calls cost together: their mean time, or the peak memory plus what they leak.
  over_calls,
  /// The greater of those two, which is what a limit must hold for.
  greater
};

/// Memory over calls counts the leak of this many calls.
constexpr int kLeakCalls = 100;

/// What one process measured of one case.
struct Sample {
  /// Samples of different cases in one round were taken together.
  int round = 0;
  /// In saved results, samples that have the same number here, other than 0, come from forks of
  /// one process, and share its memory layout.
  int parent = 0;
  /// Those that were timed, after the warm-up.
  int calls = 0;
  /// The fewest calls that it was asked to time, if that was more than usual.
  int calls_asked = 0;
  /// Times are of the median call.
  std::map<Metric, double> figures;
  /// Time over calls, for the times that are medians.
  std::map<Metric, double> means;
  std::optional<double> longest_ms;
  /// What the warm-up calls took beyond a steady call's time, not counting the first call.
  std::optional<double> one_off_ms;
  /// The median time in the last third of the calls over that in the first third.
  std::optional<double> time_growth;
  /// What each call leaves behind.
  std::optional<double> memory_growth_mib;
  /// On a CPU, if it is noticeable: see CpuMonitor::share_kept_waiting.
  std::optional<double> kept_waiting;
  std::optional<double> launches;
  /// On a GPU, the part of a call in which the host was not waiting for the harness to synchronise.
  std::optional<double> launching_ms;
  /// If it took turns with a process of another subject, the median wall time in each turn.
  Numbers turns_ms;
  /// The wall time of each call in order, or of runs of calls if there were many. Only the first
  /// processes keep it.
  Numbers calls_ms;
  Phases phases;
  Strings disturbances;

  /// Nothing if the metric was not measured.
  [[nodiscard]] std::optional<double> figure(Metric metric, Statistic statistic) const;
};

struct Check {
  /// What the output was compared with. If empty, `reason` says why there is nothing.
  std::string reference;
  double error = 0;
  double allowed_error = 0;
  bool passed = true;
  std::string reason = {};
  /// It has no reference by its nature, and its values are held to another stack's instead.
  bool is_compared_across_stacks = false;
};

/// Why a case has no figures to judge: `skipped`, `error` or `wrong`.
struct Fault {
  /// What became of the process. Result files keep only the reason.
  enum class Ending { other, crashed, hung };

  Verdict verdict = Verdict::error;
  std::string reason;
  Ending ending = Ending::other;

  /// Throws CannotRunHere for `skipped`, and otherwise CannotMeasure.
  [[noreturn]] void raise() const;
};

/// The reverse of Fault::raise: nothing if the action succeeds.
std::optional<Fault> fault_of(const std::function<void()>& action);

/// Another case of the same repro that does this one's work in a better way.
struct KnownCure {
  std::string case_name;
  /// The line of Python that makes the change, and what it does to the values.
  std::string python;
  std::string effect;
};

/// An op's part in the sum of a replay.
struct Summand {
  double count = 1;
  /// A fraction.
  double traced_share = 0;
};

/// A case that is added up from others; see model/weighted_sum.hpp.
struct WeightedSum {
  std::string name;
  std::map<std::string, Summand> parts = {};
};

/// How much of a command's job its figure rests on.
struct JobNotes {
  bool is_projected = false;
  /// No end is in sight, so the figure is the time of one cycle.
  bool is_cycle = false;
  Strings not_seen = {};
};

/// What a case says of itself.
struct CaseNotes {
  /// What it set for itself, on top of the stack's settings.
  StringMap settings;
  /// How many things one call handles; `items_name` is empty if it did not say.
  double items = 0;
  std::string items_name;
  std::string remark;
  /// Its first call runs torch.compile.
  bool compiles = false;
  std::optional<KnownCure> cure = {};
  /// As it stated it, or as it was counted from its ops.
  std::optional<Work> work = {};
  /// Where torch.compile spent its time, in the process that compiled for longest.
  Phases compile_phases = {};
  /// It is a case of a command, be that typed or declared.
  bool is_command = false;
  std::optional<JobNotes> job = {};
  /// Of a command that prints figures, if it was not seen to end. Only the summary keeps it.
  std::size_t figures_seen = 0;
  /// It is what one of a command's own timers measures, or a case of its suite.
  bool is_timer = false;
};

/// How much of its workload a case stands for, from the least to the most.
enum class Extent {
  /// One of many small pieces, with made-up inputs. Only its speed is of interest.
  piece,
  own_case,
  /// The whole workload, worked out from its pieces.
  whole
};

/// Everything measured of one case on one stack. It holds no judgement of speed.
struct Measurement {
  std::string name;
  std::vector<Sample> samples = {};
  std::optional<Check> check = {};
  std::optional<Fault> fault = {};
  CaseNotes notes = {};
  std::optional<Summand> summand = {};
  bool is_sum = false;
  /// Of the first two processes.
  std::vector<Outputs> outputs = {};

  /// One value for each process that measured the metric, none under its resolution.
  [[nodiscard]] Numbers values(Metric metric, Statistic statistic = Statistic::typical) const;
  /// The median over processes.
  [[nodiscard]] std::optional<double> figure(Metric metric,
                                             Statistic statistic = Statistic::typical) const;
  /// The median over the processes that have it.
  [[nodiscard]] std::optional<double> median_of(std::optional<double> Sample::*member) const;
  /// The median, if most processes have it: what only some have is the machine's doing.
  [[nodiscard]] std::optional<double> in_most_processes(
      std::optional<double> Sample::*member) const;
  /// The calls that a process timed, as a median. Rarer events than that may not have been seen.
  [[nodiscard]] int calls() const;
  /// A stored result may have none, and a mean is not to be held against a median.
  [[nodiscard]] bool has_means() const;
  [[nodiscard]] std::optional<double> launches() const;
  [[nodiscard]] std::optional<double> launching_ms() const;
  [[nodiscard]] std::optional<double> items_per_second() const;
  [[nodiscard]] Phases phases() const;
  [[nodiscard]] Strings disturbances() const;
  /// Whether most of its processes were kept from their cores, or had to share the GPU.
  [[nodiscard]] bool was_disturbed() const;

  /// A job, or a command that is timed from its start to its exit.
  [[nodiscard]] bool is_whole_program() const { return notes.job || ends_with(name, "/whole"); }
  [[nodiscard]] Extent extent() const {
    return is_sum ? Extent::whole : summand ? Extent::piece : Extent::own_case;
  }
  [[nodiscard]] bool launch_bound() const;
};

/// The GPU waits for the host much of the time, so the wall time is the host's.
bool is_launch_bound(double launches, double device_ms, double wall_ms);

/// This case over another, round by round. Typical wall times of processes that took turns are set
/// against each other turn by turn.
Numbers ratios_by_round(const Measurement& over, const Measurement& under, Metric metric,
                        Statistic statistic = Statistic::typical);

const Measurement* find_measurement(const std::vector<Measurement>& all, const std::string& name);

/// "conv2d" of "conv2d/forward".
std::string workload_of(const std::string& case_name);
/// "forward" of "conv2d/forward".
std::string within_workload(const std::string& case_name);

}  // namespace perfrepro
