#include "harness/driver/timing_job.hpp"

#include <gtest/gtest.h>

#include "harness/driver/checks.hpp"
#include "harness/driver/connection.hpp"
#include "harness/driver/loaded_environment.hpp"
#include "harness/driver/sampling.hpp"
#include "machine/gpu_monitor.hpp"
#include "machine/memory.hpp"

namespace perfrepro {
namespace {

class Timing {
 public:
  Timing(Bench& bench, const protocol::TimingJob& job)
      : bench_(bench), job_(job), cases_left_(job.round.cases) {
    if (bench.device().is_gpu()) gpu_monitor_.emplace(find_gpu(bench.device().gpu).value());
  }

  void time_cases() {
    while (!cases_left_.empty()) {
      time_case(cases_left_.front());
      cases_left_.erase(cases_left_.begin());
      step_ = 0;
      if (job_.company.takes_turns && !cases_left_.empty()) await_turn();
    }
    if (!incomplete_.empty()) prepare_cupti();
    for (auto& sampled : incomplete_) {
      emit(protocol::Began{sampled.case_name, protocol::Stage::device_time});
      bench_.with_case(sampled.case_name,
                       [&](detail::Body& body) { trace_gpu_work(sampled, body); });
      emit(sampled);
    }
    emit(protocol::Loaded{loaded_environment(bench_.backend(), bench_.device())});
    if (job_.company.has_partner) await_turn();
  }

  void check_cases() {
    const Strings names =
        filtered(job_.to_check, [&](const auto& name) { return !contains(skipped_, name); });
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

    run_checks(bench_, names, /*is_worker=*/true);
  }

 private:
  void time_case(const std::string& name) {
    emit(protocol::Began{name, protocol::Stage::timing});
    protocol::Sampled sampled{name, {}};
    try {
      bench_.with_case(name, [&](detail::Body& body) { sample_case(sampled, body); });
    } catch (const detail::Skipped& skipped) {
      skipped_.push_back(name);
      return emit(protocol::Skipped{name, skipped.what()});
    }
    sampled.notes = bench_.case_notes();
    emit(sampled);
    if (!sampled.is_complete) incomplete_.push_back(std::move(sampled));
  }

  void sample_case(protocol::Sampled& sampled, detail::Body& body) {
    const bool on_gpu = bench_.device().is_gpu();
    const bool with_details = contains(job_.round.detailed, sampled.case_name);
    const AwaitTurn awaits = [this](bool needs_more, bool has_background_work) {
      return await_turn(needs_more, has_background_work);
    };
    sampled.sample =
        sample_calls(bench_, body, wall_pace(job_, sampled.case_name, on_gpu), with_details,
                     sampled.outputs, job_.company.takes_turns ? awaits : nullptr);
    if (gpu_monitor_)
      sampled.sample.disturbances +=
          gpu_monitor_->disturbances(static_cast<unsigned>(job_.own_processes));
    sampled.is_complete = !on_gpu || !with_details;
    // CUPTI would lengthen later wall times. After the last there are none, which saves a set-up.
    if (cases_left_.size() == 1 && !sampled.is_complete && !needs_cupti_before_set_up()) {
      emit(protocol::Began{sampled.case_name, protocol::Stage::device_time});
      trace_gpu_work(sampled, body);
    }
  }

  void trace_gpu_work(protocol::Sampled& sampled, detail::Body& body) {
    const std::string failure =
        sample_gpu_work(bench_, body, device_pace(job_, sampled.case_name), sampled.sample);
    if (!failure.empty()) emit(protocol::Note{"device time was not measured: " + failure});
    sampled.is_complete = true;
  }

  /// A process that leaves too little memory for its partner keeps the turn until it has ended.
  protocol::Turn await_turn(bool needs_more = false, bool has_background_work = false) {
    if (step_ <= 1) has_room_ = has_room_ && leaves_room_for_another(bench_.device());
    const int step = step_++;
    if (!has_room_) return {};
    emit(protocol::Waiting{cases_left_, step, needs_more, has_background_work});
    return std::get<protocol::Turn>(read_request());
  }

  Bench& bench_;
  const protocol::TimingJob& job_;
  Strings cases_left_;
  Strings skipped_;
  /// The first case's set-up needs no leave.
  int step_ = 1;
  bool has_room_ = true;
  std::optional<GpuMonitor> gpu_monitor_;
  std::vector<protocol::Sampled> incomplete_;
};

}  // namespace

void do_timing_job(Bench& bench, const protocol::TimingJob& job) {
  Timing timing(bench, job);
  timing.time_cases();
  timing.check_cases();
}

}  // namespace perfrepro
