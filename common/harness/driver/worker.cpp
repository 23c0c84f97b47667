#include "harness/driver/worker.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <cstring>

#include <nlohmann/json.hpp>

#include "harness/driver/checks.hpp"
#include "harness/driver/loaded_environment.hpp"
#include "harness/driver/sampling.hpp"
#include "harness/driver/tracing.hpp"
#include "machine/gpu_monitor.hpp"
#include "machine/host.hpp"
#include "results/result_json.hpp"
#include "support/process.hpp"

namespace perfrepro {
namespace {

/// Skips destructors: taking CUDA down in order costs more than most cases do.
[[noreturn]] void leave(int status) {
  std::fflush(nullptr);
  std::_Exit(status);
}

/// Moves one of our descriptors to where a workload will not read or write it by accident.
int out_of_reach(int number) {
  constexpr int kLowest = 100;
  const int moved = fcntl(number, F_DUPFD_CLOEXEC, kLowest);
  const Descriptor nothing(open("/dev/null", O_RDWR));
  dup2(nothing.get(), number);
  return moved;
}

struct Connection {
  std::FILE* requests = fdopen(out_of_reach(STDIN_FILENO), "r");
  Descriptor events{out_of_reach(kEventDescriptor)};
};

const Connection& connection() {
  static const Connection instance;
  return instance;
}

void emit(const char* event, Json fields = Json::object()) {
  fields["event"] = event;
  if (!connection().events.write_all(json_line(fields) + '\n')) leave(EXIT_FAILURE);
}

JsonNode read_request() {
  std::string line;
  for (int letter = 0; (letter = std::fgetc(connection().requests)) != '\n';) {
    if (letter == EOF) leave(EXIT_SUCCESS);  // started ahead, and not needed
    line += static_cast<char>(letter);
  }
  return JsonNode::parse(line, "request");
}

/// After an exception the GPU context may be unusable, so the other cases get a new process.
[[noreturn]] void give_up(const std::string& cause) {
  emit("failed", {{"reason", cause}});
  leave(EXIT_FAILURE);
}

void begin(const std::string& name, const char* stage) {
  emit("begin", {{"case", name}, {"stage", stage}});
}

class Worker {
 public:
  Worker(Bench& bench, const JsonNode& job)
      : bench_(bench),
        pace_(job.flag_of("brief") ? kBriefPace : Pace{}),
        details_(job.flag_of("details")),
        own_processes_(static_cast<unsigned>(job.at("own_processes").integer())) {
    if (bench.device().is_gpu()) gpu_monitor_.emplace(find_gpu(bench.device().gpu).value());
  }

  void time_case(const std::string& name) {
    begin(name, "timing");
    try {
      bench_.with_case(name, [&](detail::Body& body) {
        Outputs outputs;
        Sample sample = sample_calls(bench_, body, pace_, details_, outputs);

        if (gpu_monitor_) {
          for (const auto& sign : gpu_monitor_->disturbances(own_processes_)) {
            sample.disturbances.push_back(sign);
          }
        }
        timed_.push_back({name, sample, {}, outputs});
      });
      timed_.back().notes = bench_.case_notes();
    } catch (const detail::Skipped& skipped) {
      emit("skipped", {{"case", name}, {"reason", skipped.what()}});
    }
  }

  /// Comes after all wall times, which CUPTI would lengthen.
  void trace_gpu_work() {
    if (!details_ || !bench_.device().is_gpu() || timed_.empty()) return;
    std::optional<GpuActivity> activity;
    try {
      activity.emplace();
    } catch (const CannotMeasure& error) {
      emit("note", {{"text", std::string("device time was not measured: ") + error.what()}});
      return;
    }
    for (auto& timed : timed_) {
      begin(timed.name, "device time");
      bench_.with_case(timed.name, [&](detail::Body& body) {
        sample_gpu_work(bench_, body, pace_, *activity, timed.sample);
      });
    }
  }

  void report_samples() const {
    emit("environment", to_json(loaded_environment(bench_.backend(), bench_.device())));
    for (const auto& timed : timed_) {
      emit("sample", {{"case", timed.name},
                      {"sample", to_json(timed.sample)},
                      {"notes", to_json(timed.notes)},
                      {"outputs", to_json(timed.outputs)}});
    }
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
    listener.on_begin = [](const auto& name) { begin(name, "result check"); };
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

  Bench& bench_;
  Pace pace_;
  bool details_;
  unsigned own_processes_;
  std::optional<GpuMonitor> gpu_monitor_;
  std::vector<Timed> timed_;
};

void do_timing_job(Bench& bench, const JsonNode& job) {
  Worker worker(bench, job);
  for (const auto& name : job.texts_of("cases")) worker.time_case(name);
  worker.trace_gpu_work();
  worker.report_samples();
  worker.check_cases(job.texts_of("check"));
}

void do_tracing_job(Bench& bench, const JsonNode& job) {
  Tracer tracer(bench, job.flag_of("for_replay"), job.flag_of("brief") ? kBriefPace : Pace{});
  for (const auto& name : job.texts_of("cases")) {
    begin(name, "profile");
    try {
      tracer.trace_case(name);
    } catch (const detail::Skipped& skipped) {
      emit("skipped", {{"case", name}, {"reason", skipped.what()}});
    }
  }
  tracer.write(job.at("trace").text());
}

}  // namespace

void serve(detail::Backend& backend) {
  try {
    const JsonNode setup = read_request();
    if (setup.flag_of("list")) {
      emit("cases", {{"cpu", case_names(backend, false)}, {"cuda", case_names(backend, true)}});
      leave(EXIT_SUCCESS);
    }
    Bench bench(backend, Device::parse(setup.at("device").text()), setup.at("threads").integer(),
                setup.text_map_of("settings"));
    emit("environment", to_json(loaded_environment(backend, bench.device())));
    emit("ready");

    const JsonNode job = read_request();
    (job.find("trace") ? do_tracing_job : do_timing_job)(bench, job);
    emit("done");
  } catch (const detail::Skipped& skipped) {
    emit("skipped", {{"reason", skipped.what()}});
  } catch (const std::exception& error) {
    give_up(describe_failure(error));
  }
  leave(EXIT_SUCCESS);
}

}  // namespace perfrepro
