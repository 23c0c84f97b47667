#include "harness/driver/python_passes.hpp"

#include "harness/driver/connection.hpp"
#include "harness/driver/tracing.hpp"
#include "ops/trace/trace.hpp"

namespace perfrepro {
namespace {

class PythonPassRunner {
 public:
  PythonPassRunner(Bench& bench, const PythonAdapter& python, const protocol::TracingJob& job)
      : bench_(bench), python_(python), job_(job), name_(job.cases.at(0)) {}

  Json run() {
    emit(protocol::Began{name_, protocol::Stage::profile});
    if (!job_.python.uses_profiler && !job_.python.reads_indices)
      tracer_.emplace(bench_, /*for_replay=*/false, Pace{}).set_recording(true);
    bench_.with_case(name_, [&](detail::Body& body) {
      if (tracer_) tracer_->set_recording(false);
      warm_up_for_tracing(bench_, body, {});
      if (job_.python.reads_indices) return read_indices(body);
      python_.tell("annotate_kernels");
      tracer_ ? record_ops(body) : profile_ops(body);
      python_.tell("restore_kernels");
      profile_functions(body);
      details_["compile"] = python_.tell("describe_compiling");
    });
    return details_;
  }

 private:
  void record_ops(detail::Body& body) {
    tracer_->trace_calls(name_, body);
    tracer_->set_recording(false);
    tracer_->write(job_.file);
    tracer_.reset();
  }

  void profile_ops(detail::Body& body) {
    python_.ask({"start_trace", bench_.device().is_gpu()});
    const Stopwatch tracing;
    for (int calls = 0; wants_more_traced(calls, tracing, {}); ++calls) {
      bench_.prepare(body);
      python_.ask({"begin_marker", kCallMarker + name_});
      bench_.time_prepared(body);
      python_.tell("end_marker");
    }
    python_.ask({"stop_trace", job_.file});
  }

  void profile_functions(detail::Body& body) {
    int calls = 0;
    python_.tell("start_functions");
    for (const Stopwatch clock;
         calls < (clock.seconds() < 1 ? job_.python.most_calls : job_.python.fewest_calls); ++calls)
      bench_.time(body);
    python_.tell("stop_functions");
    details_["calls"] = calls;
  }

  void read_indices(detail::Body& body) {
    python_.tell("start_index_patterns");
    bench_.time(body);
    details_["indices"] = python_.tell("stop_index_patterns");
    write_file_atomically(job_.file, "[]");
  }

  Bench& bench_;
  const PythonAdapter& python_;
  const protocol::TracingJob& job_;
  const std::string& name_;
  std::optional<Tracer> tracer_;
  Json details_ = Json::object();
};

}  // namespace

void do_python_passes(Bench& bench, const PythonAdapter& python, const protocol::TracingJob& job,
                      const fs::path& profiles) {
  write_json_file(profiles / protocol::kPythonDetails, PythonPassRunner(bench, python, job).run());
}

}  // namespace perfrepro
