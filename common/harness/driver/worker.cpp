#include "harness/driver/worker.hpp"

#include "harness/driver/connection.hpp"
#include "harness/driver/loaded_environment.hpp"
#include "harness/driver/python_passes.hpp"
#include "harness/driver/timing_job.hpp"
#include "harness/driver/tracing.hpp"

namespace perfrepro {
namespace {

void do_tracing_job(Bench& bench, const protocol::TracingJob& job) {
  Tracer tracer(bench, job.for_replay, job.is_brief ? kBriefPace : Pace{});
  for (const auto& name : job.cases) {
    emit(protocol::Began{name, protocol::Stage::profile});
    try {
      tracer.trace_case(name);
    } catch (const detail::Skipped& skipped) {
      emit(protocol::Skipped{name, skipped.what()});
    }
  }
  tracer.write(job.file);
}

}  // namespace

void serve(detail::Backend& backend, const PythonAdapter* python) {
  try {
    const protocol::Request first = read_request();
    if (std::holds_alternative<protocol::ListCases>(first)) {
      emit(protocol::CaseList{case_names(backend, false), case_names(backend, true)});
      leave(EXIT_SUCCESS);
    }
    const auto& setup = std::get<protocol::Setup>(first);
    const bool explains_python = python != nullptr && !setup.profiles.empty();
    if (explains_python) python->ask({"prepare_to_explain", setup.profiles});
    Bench bench(backend, setup.device, setup.threads, setup.settings);
    const FootprintMeter meter(setup.device);
    const Environment environment = loaded_environment(backend, bench.device());
    emit(protocol::Ready{environment, meter.read()});

    const protocol::Request job = read_request();
    if (const auto* tracing = std::get_if<protocol::TracingJob>(&job)) {
      explains_python ? do_python_passes(bench, *python, *tracing, setup.profiles)
                      : do_tracing_job(bench, *tracing);
    } else {
      do_timing_job(bench, std::get<protocol::TimingJob>(job));
    }
    emit(protocol::Done{meter.read()});
  } catch (const detail::Skipped& skipped) {
    emit(protocol::Skipped{{}, skipped.what()});
  } catch (const std::exception& error) {
    give_up(describe_failure(error));
  }
  leave(EXIT_SUCCESS);
}

}  // namespace perfrepro
