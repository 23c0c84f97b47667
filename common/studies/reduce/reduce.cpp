#include "studies/reduce/reduce.hpp"

#include <fmt/format.h>

#include "model/settings.hpp"
#include "model/settings_table.hpp"
#include "ops/reduce/cpp_program.hpp"
#include "ops/reduce/python_program.hpp"
#include "studies/explain/findings.hpp"
#include "studies/explain/snippet_check.hpp"
#include "studies/reduce/search.hpp"
#include "studies/sweep/batches.hpp"
#include "studies/tracing.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

/// A step or a timer says what to record, where a job or a whole run would record all.
const ComparedCase* case_to_reduce(const Comparison& comparison) {
  Comparison parts = comparison;
  remove_where(parts.cases,
               [](const ComparedCase& compared) { return compared.base.is_whole_program(); });
  const ComparedCase* part = most_changed(parts, Verdict::slower);
  return part == nullptr ? most_changed(comparison, Verdict::slower)
                         : find_case(comparison, part->name());
}

/// Steps may all lie within one call of a library, as those of `generate` do. A timer of the user's
/// or the job then holds that call.
const ComparedCase* case_around_steps(const Comparison& comparison) {
  const ComparedCase* found = nullptr;
  for (const auto& compared : comparison.cases) {
    if (!compared.ratio || compared.ratio->estimate <= 1 + comparison.tolerance) continue;
    if (compared.base.notes.is_timer) return &compared;
    if (compared.base.notes.job) found = &compared;
  }
  return found;
}

double lost_ms_of(const ComparedCase& compared) {
  return compared.base.figure(Metric::wall, compared.statistic).value() *
         (compared.ratio.value().estimate - 1);
}

bool has_timed_calls(const Recording& recording) {
  return any_of(recording.calls, [](const RecordedCall& call) { return !call.is_setup; });
}

/// Those that the workload made for itself, which are the same on both sides.
StringMap own_settings(const Comparison& comparison, const ComparedCase& slowed) {
  const StringMap base = settings_in_force(comparison.base.environment, slowed.base);
  const StringMap candidate = settings_in_force(comparison.candidate.environment, slowed.candidate);
  StringMap own;
  for (const SettingInfo& setting : kSettings) {
    const std::string key = setting.key;
    const std::string value = lookup(candidate, key);
    // cuDNN has had TF32 on ever since it has had it.
    const std::string usual = key == "cudnn.tf32" ? "on" : setting.earlier_value;
    if (!value.empty() && value != usual && value == lookup(base, key) && key != "dtype" &&
        key != "channels_last" && setting_applies(key, comparison.candidate.environment.on_gpu()))
      own[key] = value;
  }
  return own;
}

/// Records the case on the candidate. `kind` is "ops" or "library".
Recording record(const ReduceTools& tools, const ComparedCase& slowed, const char* kind) {
  // Enough to tell that a length varies.
  constexpr double kMostRecorded = 10;
  constexpr double kMostMs = 10'000;
  show_status(fmt::format("recording the calls of {}", slowed.name()));
  TracingPlan plan{{slowed.candidate.name}};
  plan.records = kind;
  plan.python.fewest_calls = plan.python.most_calls = static_cast<int>(
      std::clamp(kMostMs / slowed.candidate.figure(Metric::wall).value(), 1.0, kMostRecorded));
  Recording recording;
  plan.use_python = [&](std::size_t /*side*/, const PythonReport& report) {
    for (const auto& process : report.processes) {
      Recording one = read_recording(process, std::max(1.0, report.details.at("calls").number()));
      if (process.text_of("process") != "a DataLoader worker" &&
          one.calls.size() + one.left_out.size() >
              recording.calls.size() + recording.left_out.size())
        recording = std::move(one);
    }
  };
  trace_sides({tools.sides.back()}, plan, tools.options.measure,
              [](std::size_t /*side*/, const Trace& /*trace*/) {});
  return recording;
}

Screened least_slowdown(const Fragment& fragment, const Measurement& base,
                        const Measurement& candidate) {
  if (base.fault || candidate.fault) return {fragment};
  const Numbers ratios = ratios_by_round(candidate, base, Metric::wall);
  const Numbers times = base.values(Metric::wall, Statistic::typical);
  if (ratios.empty()) return {fragment};
  const double base_ms = min_of(times);
  return {fragment, base_ms, base_ms * min_of(ratios)};
}

/// It refers to the tools.
Screen screen_on_stacks(const ReduceTools& tools, const ProgramSetting& setting) {
  return [&tools, setting](const std::vector<Fragment>& fragments, int rounds) {
    constexpr double kSampleTimeFactorToAccept = 3;
    std::vector<Screened> screened;
    if (fragments.empty()) return screened;
    show_status("reducing: timing " + counted(fragments.size(), "smaller program"));
    const TemporaryFolder scratch;
    const std::vector<Side> prepared = tools.prepare(tools.workload_of(
        scratch.path(), "fragments", "fragments.py", python_cases(fragments, setting)));
    SidePair sides = {prepared.at(0), prepared.at(1)};
    for (Side& side : sides) {
      if (side.subject.fault) side.subject.fault->raise();
      side.subject.has_brief_cases = true;
      side.subject.needs_checks = false;
    }
    PairInTurns pair(sides, tools.options.measure);
    pair.run([&](const Progress& so_far) -> std::optional<Round> {
      Round round;
      for (std::size_t index = 0; index < fragments.size(); ++index) {
        if (!pair.base(index).fault && !pair.candidate(index).fault)
          round.cases.push_back(pair.base(index).name);
      }
      round.sample_time_factor = rounds > 1 ? kSampleTimeFactorToAccept : 1;
      const bool is_done = static_cast<int>(so_far.rounds) == rounds || round.cases.empty();
      return is_done ? std::nullopt : std::optional(round);
    });
    for (std::size_t index = 0; index < fragments.size(); ++index)
      screened.push_back(least_slowdown(fragments[index], pair.base(index), pair.candidate(index)));
    return screened;
  };
}

class Reducer {
 public:
  Reducer(Reduction& reduction, const ReduceTools& tools, const ComparedCase& slowed)
      : reduction_(reduction), tools_(tools), slowed_(slowed) {
    const Environment& loaded = reduction.comparison.candidate.environment;
    setting_ = {loaded.on_gpu() ? "cuda" : "cpu", loaded.fact(Fact::threads)};
    goal_ = {screen_on_stacks(tools, setting_), lost_ms_of(slowed), reduction.comparison.tolerance};
  }

  void run() {
    const std::vector<SlowCalls> causes = find_causes();
    for (const SlowCalls& cause : causes) add_repro(cause, share_of_all(causes));
  }

 private:
  void note(const std::string& text) { reduction_.notes.push_back(text); }

  std::vector<SlowCalls> find_causes() {
    const Comparison& comparison = reduction_.comparison;
    std::vector<SlowCalls> in_ops;
    if (torch_differs(comparison)) {
      Recording recording = record(tools_, slowed_, "ops");
      recording.settings = own_settings(comparison, slowed_);
      in_ops = slow_ops(recording, goal_);
      if (share_of_all(in_ops) >= kLeastShareReduced) return in_ops;
      note(outcome("calls of torch", recording, in_ops));
    }
    const ComparedCase* recorded = &slowed_;
    Recording recording = record(tools_, slowed_, "library");
    if (const ComparedCase* around = case_around_steps(comparison);
        around != nullptr && ends_with(slowed_.name(), "/step") && !has_timed_calls(recording)) {
      recorded = around;
      recording = record(tools_, *around, "library");
    }
    recording.settings = own_settings(comparison, slowed_);
    SearchGoal goal = goal_;
    goal.lost_ms = lost_ms_of(*recorded);
    std::vector<SlowCalls> in_library = slow_library_calls(recording, goal);
    if (share_of_all(in_library) < kLeastShareReduced) {
      note(outcome("calls into other libraries", recording, in_library));
      if (!recording.left_out.empty())
        note("no arguments could be made up for its calls of " + first_few(recording.left_out, 3));
      note("`perfrepro explain` tells where the time went");
    }
    if (share_of_all(in_library) <= share_of_all(in_ops)) return in_ops;
    reduction_.case_name = recorded->name();
    return in_library;
  }

  static std::string outcome(const char* what, const Recording& recording,
                             const std::vector<SlowCalls>& causes) {
    if (!has_timed_calls(recording))
      return fmt::format("it makes no {} that could be recorded", what);
    if (causes.empty()) return fmt::format("none of its {} is slower with made-up values", what);
    return fmt::format("the {} that are slower alone make only {:.0f}% of the lost time", what,
                       100 * share_of_all(causes));
  }

  void add_repro(const SlowCalls& cause, double found_share) {
    show_status("shrinking " + cause.worst.fragment.title());
    const Screened simple = simplified(cause.worst, goal_, found_share);
    const Screened small = shrunk(simple, goal_);
    // What was left out may have taken some of the lost time along.
    const double share = cause.share * std::min(1.0, simple.lost_ms() / cause.worst.lost_ms());
    if (confirm(small.fragment, share)) return;
    if (small.fragment.key() != simple.fragment.key() && confirm(simple.fragment, share)) return;
    note(simple.fragment.title() + " seemed slower alone, and was not confirmed");
  }

  bool confirm(const Fragment& fragment, double share) {
    const std::string function = replace_all(slugify(fragment.long_name()), "-", "_");
    ReducedRepro repro{"slow_" + function, fragment.title(), {}, function};
    for (const auto& earlier : reduction_.repros)
      repro.name += earlier.name == repro.name ? "2" : "";
    repro.share = share;
    ProgramSetting setting = setting_;
    setting.remarks = {repro.title};
    setting.remarks += remarks_on_settings(tools_.sides);
    repro.python = python_program(fragment, setting);
    for (const auto& call : fragment.calls) {
      for (const auto& package : call.packages) {
        if (package != "torch") add_once(repro.packages, package);
      }
    }
    show_status("confirming " + repro.title);
    try {
      explain(repro.explanation, prepared(repro.name, "repro.py", repro.python), tools_.options,
              {});
    } catch (...) {
      keep_if_slower(repro);  // its profile and its cures are only added to it
      throw;
    }
    if (!keep_if_slower(repro)) return false;
    if (const auto cpp = cpp_program(fragment, setting_.device != "cpu"))
      add_cpp(reduction_.repros.back(), *cpp);
    return true;
  }

  bool keep_if_slower(const ReducedRepro& repro) {
    constexpr std::ptrdiff_t kMostLines = 99;
    const auto& comparison = repro.explanation.comparison;
    if (!comparison || comparison->cases.at(0).verdict != Verdict::slower) return false;
    if (std::count(repro.python.begin(), repro.python.end(), '\n') > kMostLines) {
      note("what still shows the slowdown has 100 lines or more");
      are_short_ = false;
    }
    reduction_.repros.push_back(repro);
    reduction_.is_offered = are_short_ && reduction_.share() >= kLeastShareReduced;
    return true;
  }

  void add_cpp(ReducedRepro& repro, const std::string& cpp) {
    show_status("building and confirming it in C++");
    const Comparison comparison =
        compared_to_the_end(prepared(repro.name, "repro.cpp", cpp), tools_.options);
    const ComparedCase& compared = comparison.cases.at(0);
    if (compared.verdict == Verdict::slower) {
      repro.cpp = cpp;
      return;
    }
    const auto worst = worst_fault(compared.base, compared.candidate);
    note(fmt::format("the test of {} runs repro.py, since in C++ it is `{}`{}", repro.name,
                     name_of(compared.verdict), worst ? ": " + gist_of(worst->fault.reason) : ""));
  }

  std::vector<Side> prepared(const std::string& name, const char* file, const std::string& text) {
    const fs::path folder = scratch_.path() / short_hash(text);
    return tools_.prepare(tools_.workload_of(folder, name, file, text));
  }

  Reduction& reduction_;
  const ReduceTools& tools_;
  const ComparedCase& slowed_;
  ProgramSetting setting_;
  SearchGoal goal_;
  TemporaryFolder scratch_;
  bool are_short_ = true;
};

}  // namespace

void reduce(Reduction& reduction, const ReduceTools& tools) {
  const ComparedCase* slowed = case_to_reduce(reduction.comparison);
  if (slowed == nullptr) return;
  reduction.case_name = slowed->name();
  Reducer(reduction, tools, *slowed).run();
}

}  // namespace perfrepro
