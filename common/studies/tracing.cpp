#include "studies/tracing.hpp"

#include <future>

#include "matrix/build_tools.hpp"
#include "measure/pool.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "support/time_left.hpp"

namespace perfrepro {
namespace {

Trace trace_once(Pool& pool, const Subject& subject, const TracingPlan& plan,
                 double timeout_seconds) {
  const auto worker = pool.take();
  if (!worker) pool.fault()->raise();
  const TemporaryFolder scratch;
  const fs::path file = scratch.path() / "profile.json";
  worker->send(protocol::TracingJob{plan.cases, file, plan.for_replay, subject.has_brief_cases,
                                    plan.python});
  for (;;) {
    const protocol::Event event = worker->next_event(timeout_seconds);
    if (const auto* done = std::get_if<protocol::Done>(&event)) {
      pool.note_peak(done->footprint);
      break;
    }
    const auto* skipped = std::get_if<protocol::Skipped>(&event);
    if (skipped != nullptr && plan.cases.size() == 1) throw CannotRunHere(skipped->reason);
    if (skipped != nullptr) progress(skipped->case_name + " is skipped: " + skipped->reason);
  }
  worker->wait_for_exit(timeout_seconds);
  return read_trace(file);
}

/// Leaves the folder ready for the next process.
std::optional<PythonReport> take_python_report(const fs::path& folder) {
  const fs::path details = folder / protocol::kPythonDetails;
  if (!fs::exists(details)) return std::nullopt;
  PythonReport report{JsonNode::load(details), {}};
  fs::remove(details);
  for (const auto& file : folder_entries(folder)) {
    if (file.extension() != ".json") continue;
    report.processes.push_back(JsonNode::load(file));
    fs::remove(file);
  }
  return report;
}

/// Returns the plan as it can be carried out.
TracingPlan prepare_sides(const std::vector<Side>& sides, TracingPlan plan) {
  plan.python.uses_profiler = !plan.records.empty();
  if (plan.python.uses_profiler) return plan;
  // A recorder is one source file, so two build as fast as one.
  auto preparing = mapped(sides, [](const Side& side) {
    return std::async(std::launch::async, [&side] { side.sampler->prepare_tracing(); });
  });
  for (auto& prepared : preparing) {
    try {
      prepared.get();
    } catch (const MissingBuildTools&) {
      if (!plan.only_counts_work && !plan.use_python) throw;
      plan.python.uses_profiler = true;
    } catch (const CannotRunHere&) {
      // With no torch, or a very old one, Python's functions can still be profiled.
      if (!plan.use_python || !sides[0].sampler->runs_python()) throw;
      plan.python.uses_profiler = true;
    }
  }
  return plan;
}

}  // namespace

void trace_sides(const std::vector<Side>& sides, const TracingPlan& asked,
                 const MeasureOptions& options,
                 const std::function<void(std::size_t, Trace)>& use) {
  const TracingPlan plan = prepare_sides(sides, asked);
  const TemporaryFolder profiles;
  if (!plan.records.empty()) write_file_atomically(profiles.path() / "record", plan.records);
  const Testbed::Lease device = options.testbed.take_device();
  std::deque<Pool> pools;
  for (const auto& side : sides)
    pools.emplace_back(side, options, plan.use_python ? profiles.path().string() : "");
  TimeLeft rounds;
  rounds.expect(plan.processes);
  for (int process = 0; process < plan.processes; ++process) {
    if (plan.processes > 1) show_status("profiling: round " + rounds.next());
    const Testbed::Lease quiet = options.testbed.take_quiet();
    int room = options.testbed.most_workers;
    for (const auto& pool : pools) room = std::min(room, pool.room());
    const int ahead =
        process == 0 ? 0
                     : std::min(plan.processes - process, room / static_cast<int>(sides.size()));
    for (auto& pool : pools) pool.start(ahead);
    for (auto& pool : pools) pool.wait_until_idle();
    for (std::size_t index = 0; index < sides.size(); ++index) {
      use(index, trace_once(pools[index], sides[index].subject, plan, options.timeout_seconds));
      if (const auto report = take_python_report(profiles.path())) plan.use_python(index, *report);
    }
  }
  clear_status();
}

}  // namespace perfrepro
