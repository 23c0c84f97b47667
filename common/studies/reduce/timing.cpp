#include "studies/reduce/timing.hpp"

#include <fmt/format.h>

#include "studies/sweep/batches.hpp"
#include "studies/tracing.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

Screened least_slowdown(const Fragment& fragment, const Measurement& base,
                        const Measurement& candidate) {
  if (base.fault || candidate.fault) return {fragment};
  const Numbers ratios = ratios_by_round(candidate, base, Metric::wall);
  const Numbers times = base.values(Metric::wall, Statistic::typical);
  if (ratios.empty()) return {fragment};
  const double base_ms = min_of(times);
  return {fragment, base_ms, base_ms * min_of(ratios)};
}

}  // namespace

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
          one.calls.size() > recording.calls.size())
        recording = std::move(one);
    }
  };
  trace_sides({tools.sides.back()}, plan, tools.options.measure,
              [](std::size_t /*side*/, const Trace& /*trace*/) {});
  return recording;
}

Screen screen_on_stacks(const ReduceTools& tools, const ProgramSetting& setting) {
  return [&tools, setting](const std::vector<Fragment>& fragments, int rounds) {
    constexpr double kSampleTimeFactorToAccept = 3;
    std::vector<Screened> screened;
    if (fragments.empty()) return screened;
    show_status("  timing " + counted(fragments.size(), "fragment"));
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

}  // namespace perfrepro
