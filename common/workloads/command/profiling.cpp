#include "workloads/command/profiling.hpp"

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "ops/trace/trace.hpp"
#include "support/clock.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "workloads/command/server.hpp"

namespace perfrepro {
namespace {

/// Makes the Python processes that are still running write their profiles, and waits for them. The
/// other side is perfrepro_worker/process_profiles.py.
void collect_profiles(const fs::path& folder) {
  constexpr double kSecondsToWrite = 10;
  fs::remove(folder / "on");
  for (const auto& file : folder_entries(folder)) {
    const int process = std::atoi(file.stem().c_str());
    if (file.extension() != ".busy" || process <= 1) continue;
    for (const Stopwatch waited;
         fs::exists(file) && waited.seconds() < kSecondsToWrite && kill(process, SIGURG) == 0;) {
      throw_if_interrupted();
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    fs::remove(file);
  }
}

/// Both sides are followed through the same steps, so that their totals can be compared.
void profile_from_start(const CommandLaunch& launch, const protocol::Setup& setup,
                        const FirstRun& first, const SharedPlan& plan) {
  const fs::path folder = setup.profiles;
  write_file_atomically(folder / "on", "");
  if (launch.server) {
    ServerRun run(launch, setup, {});
    run.take_turn();
    collect_profiles(folder);
  } else if (first.marker) {
    Watch watch(launch, setup, {/*records_steps=*/true}, first.marker);
    watch.until([&](const SeenRun& seen) {
      if (first.cut_after > 0) watch.cut_pass_after(first.cut_after);
      return !plan.must_end && seen.series.steps_seen() >= plan.steps_explained;
    });
    collect_profiles(folder);
  } else {
    CommandRun run(launch, setup, {});
    launch.spec.figures.empty() ? await_end(run, launch.spec)
                                : FigureReadings(launch.spec).follow(run, 0);
    collect_profiles(folder);
  }
  write_json_file(folder / protocol::kPythonDetails, {{"calls", 1}, {"is_whole_run", true}});
}

void profile_timer(const CommandLaunch& launch, const protocol::Setup& setup, const Timer& timer,
                   SharedPlan plan) {
  RunPlan recording;
  recording.records_timers = true;
  recording.profiled = timer.start;
  if (timer.is_of_a_suite) recording.only = {timer.name};
  Watch watch(launch, setup, recording, std::nullopt);
  const auto calls_so_far = [&] {
    const std::vector<Timer> timers = watch.run().timers(plan.timer_names);
    const Timer* own = find_timer(timers, timer.name);
    return own == nullptr ? 0 : own->calls();
  };
  while (!watch.advance([](const SeenRun& /*seen*/) { return false; }) &&
         (plan.timers_need_end || calls_so_far() < kFewestSteps)) {
  }
  collect_profiles(setup.profiles);
  write_json_file(fs::path(setup.profiles) / protocol::kPythonDetails,
                  {{"calls", calls_so_far()}, {"is_whole_run", true}});
}

void profile_steps(const CommandLaunch& launch, const protocol::Setup& setup,
                   const protocol::TracingJob& job, const FirstRun& first) {
  Json request = pass_request(job.python.reads_indices ? "index_patterns" : "profile", first);
  request.update({{"file", job.file},
                  {"call_marker", kCallMarker + job.cases.at(0)},
                  {"fewest", job.python.fewest_calls},
                  {"most", job.python.most_calls}});
  CommandRun run(launch, setup, {/*records_steps=*/true});
  run.request("pass", request);
  const auto details = run.await_pass();
  if (!details) run.fail("it ended or hung before its steps could be profiled");
  if (details->find("failed"))
    throw CannotMeasure("in its profile: " + as_output(details->text_of("failed")));
  if (!setup.profiles.empty())
    write_json_file(fs::path(setup.profiles) / protocol::kPythonDetails, details->raw());
}

}  // namespace

void profile_command(const CommandLaunch& launch, const protocol::Setup& setup,
                     const protocol::TracingJob& job, const FirstRun& first,
                     const SharedPlan& plan) {
  write_file_atomically(job.file, "[]");
  const std::string& name = job.cases.at(0);
  const Timer* timer = find_timer(first.timers, within_workload(name));
  if (timer != nullptr && !setup.profiles.empty())
    return profile_timer(launch, setup, *timer, plan);
  // PyTorch's profiler follows only the thread that starts it.
  const bool is_of_steps = first.marker && first.steps_on_main_thread &&
                           (setup.profiles.empty() || ends_with(name, "/step"));
  if (is_of_steps) return profile_steps(launch, setup, job, first);
  if (setup.profiles.empty()) throw CannotMeasure("only a command with steps can be traced");
  profile_from_start(launch, setup, first, plan);
}

}  // namespace perfrepro
