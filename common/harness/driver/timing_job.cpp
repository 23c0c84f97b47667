#include "harness/driver/timing_job.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "harness/driver/checks.hpp"
#include "harness/driver/connection.hpp"
#include "harness/driver/loaded_environment.hpp"
#include "harness/driver/sampling.hpp"
#include "machine/gpu_monitor.hpp"
#include "machine/memory.hpp"
#include "model/files/result_json.hpp"

namespace perfrepro {
namespace {

Pace pace_of(const JsonNode& job) {
  Pace pace = job.flag_of("glances") ? kGlancingPace : Pace{};
  if (job.flag_of("brief")) pace = kBriefPace;
  pace.sampling *= job.at("stretch").number();
  return pace;
}

class TimingJob {
 public:
  TimingJob(Bench& bench, const JsonNode& job)
      : bench_(bench),
        pace_(pace_of(job)),
        cases_left_(job.texts_of("cases")),
        detailed_(job.texts_of("details")),
        has_partner_(job.flag_of("has_partner")),
        takes_turns_(job.flag_of("takes_turns")),
        own_processes_(static_cast<unsigned>(job.at("own_processes").integer())) {
    if (bench.device().is_gpu()) gpu_monitor_.emplace(find_gpu(bench.device().gpu).value());
  }

  void time_cases() {
    while (!cases_left_.empty()) {
      time_case(cases_left_.front());
      cases_left_.erase(cases_left_.begin());
      step_ = 0;
      if (takes_turns_ && !cases_left_.empty()) await_turn();
    }
    for (auto& timed : timed_) {
      if (!needs_gpu_work(timed)) continue;
      begin_stage(timed.name, "device time");
      bench_.with_case(timed.name, [&](detail::Body& body) { trace_gpu_work(timed, body); });
    }
    report_samples();
    if (has_partner_) await_turn();
  }

  void check_cases(const Strings& wanted) {
    Strings names;
    for (const auto& timed : timed_) {
      if (contains(wanted, timed.name)) names.push_back(timed.name);
    }
    if (names.empty()) return;
    // The user's GTEST_FILTER or sharding must not thin the checks out.
    for (const char* name : {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX"}) unsetenv(name);
    testing::InitGoogleTest();
    GTEST_FLAG_SET(filter, "*");
    GTEST_FLAG_SET(output, "");
    GTEST_FLAG_SET(repeat, 1);
    GTEST_FLAG_SET(fail_fast, false);
    auto& printers = testing::UnitTest::GetInstance()->listeners();
    delete printers.Release(printers.default_result_printer());

    CheckListener listener;
    listener.on_begin = [](const auto& name) { begin_stage(name, "result check"); };
    listener.on_checked = [](const auto& name, const Check& check) {
      emit("check", {{"case", name}, {"check", to_json(check)}});
    };
    listener.on_failure = [](const auto& /*name*/, const auto& cause) { give_up(cause); };
    run_checks(bench_, names, listener);
  }

 private:
  struct Timed {
    std::string name;
    Sample sample;
    CaseNotes notes;
    Outputs outputs;
  };

  void time_case(const std::string& name) {
    begin_stage(name, "timing");
    try {
      bench_.with_case(name, [&](detail::Body& body) { sample_case(name, body); });
      timed_.back().notes = bench_.case_notes();
      report("early_sample", timed_.back());
    } catch (const detail::Skipped& skipped) {
      emit("skipped", {{"case", name}, {"reason", skipped.what()}});
    }
  }

  void sample_case(const std::string& name, detail::Body& body) {
    Timed timed{name, {}, {}, {}};
    const AwaitTurn awaits = [this] { await_turn(); };
    timed.sample = sample_calls(bench_, body, pace_, contains(detailed_, name), timed.outputs,
                                takes_turns_ ? awaits : nullptr);
    if (gpu_monitor_) {
      for (const auto& sign : gpu_monitor_->disturbances(own_processes_))
        timed.sample.disturbances.push_back(sign);
    }
    // CUPTI would lengthen later wall times. After the last there are none, which saves a set-up.
    if (cases_left_.size() == 1 && needs_gpu_work(timed)) {
      begin_stage(name, "device time");
      trace_gpu_work(timed, body);
    }
    timed_.push_back(std::move(timed));
  }

  [[nodiscard]] bool needs_gpu_work(const Timed& timed) const {
    return bench_.device().is_gpu() && !lacks_cupti_ && contains(detailed_, timed.name) &&
           !timed.sample.launches;
  }

  void trace_gpu_work(Timed& timed, detail::Body& body) {
    try {
      if (!activity_) activity_.emplace();
    } catch (const CannotMeasure& error) {
      emit("note", {{"text", std::string("device time was not measured: ") + error.what()}});
      lacks_cupti_ = true;
      return;
    }
    sample_gpu_work(bench_, body, pace_, *activity_, timed.sample);
  }

  void report_samples() const {
    emit("environment", to_json(loaded_environment(bench_.backend(), bench_.device())));
    for (const auto& timed : timed_) report("sample", timed);
  }

  static void report(const char* event, const Timed& timed) {
    emit(event, {{"case", timed.name},
                 {"sample", to_json(timed.sample)},
                 {"notes", to_json(timed.notes)},
                 {"outputs", to_json(timed.outputs)}});
  }

  /// A process that leaves too little memory for its partner keeps the turn until it has ended.
  void await_turn() {
    if (step_ <= 1) has_room_ = has_room_ && leaves_room_for_another(bench_.device());
    if (has_room_) {
      emit("waiting", {{"cases_left", cases_left_}, {"step", step_}});
      read_request();
    }
    ++step_;
  }

  Bench& bench_;
  Pace pace_;
  Strings cases_left_;
  Strings detailed_;
  bool has_partner_;
  bool takes_turns_;
  unsigned own_processes_;
  /// The first case's set-up needs no leave.
  int step_ = 1;
  bool has_room_ = true;
  bool lacks_cupti_ = false;
  std::optional<GpuMonitor> gpu_monitor_;
  std::optional<GpuActivity> activity_;
  std::vector<Timed> timed_;
};

}  // namespace

void do_timing_job(Bench& bench, const JsonNode& job) {
  TimingJob timing(bench, job);
  timing.time_cases();
  timing.check_cases(job.texts_of("check"));
}

}  // namespace perfrepro
