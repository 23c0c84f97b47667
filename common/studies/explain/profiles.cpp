#include "studies/explain/profiles.hpp"
#include "model/files/result_json.hpp"

#include "judge/sequential_test.hpp"
#include "studies/tracing.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

double mean_wall_ms(const Measurement& measured) {
  return measured.figure(Metric::wall, Statistic::over_calls).value_or(0);
}

/// A stall that the timing saw must come a few times in the profile too.
protocol::PythonPasses python_passes_for(const std::vector<Measurement>& measured) {
  constexpr double kStallsSeen = 3;
  constexpr double kNoticeableExcess = 0.1;
  protocol::PythonPasses passes;
  for (const auto& side : measured) {
    passes.most_calls = std::max(passes.most_calls, side.calls());
    const double typical = side.figure(Metric::wall).value_or(0);
    const double excess = mean_wall_ms(side) - typical;
    if (excess <= kNoticeableExcess * typical) continue;
    const double period =
        (side.median_of(&Sample::longest_ms).value_or(typical) - typical) / excess;
    passes.fewest_calls = std::max(passes.fewest_calls,
                                   std::min(side.calls(), static_cast<int>(kStallsSeen * period)));
  }
  return passes;
}

UnprofiledCall unprofiled_call(const Measurement& measured) {
  UnprofiledCall call{mean_wall_ms(measured)};
  for (const auto& phase : measured.phases()) {
    if (phase.name == "waiting_for_data") call.waiting_for_data_ms = phase.ms;
  }
  return call;
}

void take_in_python(SideProfile& side, const PythonReport& report, const Measurement& measured) {
  side.is_whole_run = report.details.flag_of("is_whole_run");
  if (const double calls = report.details.at("calls").number();
      calls > 0 && !report.processes.empty())
    side.functions.push_back(read_function_profile(
        report.processes, calls, side.is_whole_run ? UnprofiledCall{} : unprofiled_call(measured)));
  if (const auto compile = report.details.find("compile"); compile && !side.compile) {
    side.compile = read_as<CompileRecord>(*compile);
    side.compile->phases = measured.notes.compile_phases;
  }
}

}  // namespace

std::vector<SideProfile> take_profiles(const std::vector<Side>& sides,
                                       const std::vector<Measurement>& measured,
                                       const std::map<std::string, double>& weights,
                                       const CompareOptions& options) {
  // With no other side to tell it from, a call of seconds says enough in one process. So does a
  // job.
  constexpr double kLongCallMs = 1000;
  const bool is_long_alone = sides.size() == 1 && measured[0].figure(Metric::wall) > kLongCallMs;
  std::vector<SideProfile> profiles(sides.size());
  TracingPlan plan{{},
                   is_long_alone || measured[0].notes.job ? 1 : static_cast<int>(kFewestProcesses)};
  for (const auto& [name, weight] : weights) plan.cases.push_back(name);
  plan.python = python_passes_for(measured);
  plan.use_python = [&](std::size_t index, const PythonReport& report) {
    take_in_python(profiles[index], report, measured[index]);
  };
  std::vector<std::vector<Profile>> processes(sides.size());
  trace_sides(sides, plan, options.measure, [&](std::size_t index, const Trace& trace) {
    const double wall = measured[index].figure(Metric::wall).value_or(0);
    const double idle = std::max(0.0, wall - measured[index].figure(Metric::device).value_or(wall));
    processes[index].push_back(profile_of(trace, {sides[index].subject.device.is_gpu(), weights,
                                                  options.metric == Metric::device ? 0 : idle}));
  });
  for (std::size_t index = 0; index < sides.size(); ++index) {
    SideProfile& side = profiles[index];
    side.ops = median_profile(processes[index]);
    const double guard_ms = sum_of(side.ops.ops, &ProfiledOp::guard_ms);
    if (side.compile && guard_ms > 0) side.compile->guard_ms = guard_ms;
  }
  return profiles;
}

std::vector<JsonNode> calls_with_indices(const Side& side, const std::string& case_name,
                                         const MeasureOptions& options) {
  std::vector<JsonNode> calls;
  TracingPlan plan{{case_name}};
  plan.python.reads_indices = true;
  plan.use_python = [&](std::size_t /*side*/, const PythonReport& report) {
    calls = report.details.items_of("indices");
  };
  try {
    trace_sides({side}, plan, options, [](std::size_t /*side*/, const Trace& /*trace*/) {});
  } catch (const CannotMeasure& error) {
    progress("its indices could not be read: " + gist_of(error.what()));
  }
  return calls;
}

}  // namespace perfrepro
