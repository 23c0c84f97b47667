#include "harness/driver/python_passes.hpp"

#include "harness/driver/connection.hpp"
#include "harness/driver/tracing.hpp"
#include "ops/trace/trace.hpp"

namespace perfrepro {
namespace {

void profile_ops(Bench& bench, detail::Body& body, const PythonAdapter& python,
                 const protocol::TracingJob& job) {
  python.ask({"start_trace", bench.device().is_gpu()});
  const Stopwatch tracing;
  for (int calls = 0; wants_more_traced(calls, tracing, {}); ++calls) {
    bench.prepare(body);
    python.ask({"begin_marker", kCallMarker + job.cases.at(0)});
    bench.time_prepared(body);
    python.tell("end_marker");
  }
  python.ask({"stop_trace", job.file});
}

/// Returns the calls that it made.
int profile_functions(Bench& bench, detail::Body& body, const PythonAdapter& python,
                      const protocol::TracingJob& job) {
  int calls = 0;
  python.tell("start_functions");
  for (const Stopwatch clock;
       calls < (clock.seconds() < 1 ? job.python.most_calls : job.python.fewest_calls); ++calls)
    bench.time(body);
  python.tell("stop_functions");
  return calls;
}

}  // namespace

void do_python_passes(Bench& bench, const PythonAdapter& python, const protocol::TracingJob& job,
                      const fs::path& profiles) {
  const std::string& name = job.cases.at(0);
  emit(protocol::Began{name, protocol::Stage::profile});
  std::optional<Tracer> tracer;
  if (!job.python.uses_profiler && !job.python.reads_indices)
    tracer.emplace(bench, /*for_replay=*/false, Pace{}).set_recording(true);

  Json details = Json::object();
  bench.with_case(name, [&](detail::Body& body) {
    if (tracer) tracer->set_recording(false);
    warm_up_for_tracing(bench, body, {});
    if (job.python.reads_indices) {
      python.tell("start_index_patterns");
      bench.time(body);
      details["indices"] = python.tell("stop_index_patterns");
      return write_file_atomically(job.file, "[]");
    }
    python.tell("annotate_kernels");
    if (tracer) {
      tracer->trace_calls(name, body);
      tracer->set_recording(false);
      tracer->write(job.file);
      tracer.reset();
    } else {
      profile_ops(bench, body, python, job);
    }
    python.tell("restore_kernels");
    details["calls"] = profile_functions(bench, body, python, job);
    details["compile"] = python.tell("describe_compiling");
  });
  write_json_file(profiles / protocol::kPythonDetails, details);
}

}  // namespace perfrepro
