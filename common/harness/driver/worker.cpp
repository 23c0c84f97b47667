#include "harness/driver/worker.hpp"

#include <nlohmann/json.hpp>

#include "harness/driver/connection.hpp"
#include "harness/driver/loaded_environment.hpp"
#include "harness/driver/timing_job.hpp"
#include "harness/driver/tracing.hpp"
#include "model/files/result_json.hpp"

namespace perfrepro {
namespace {

void do_tracing_job(Bench& bench, const JsonNode& job) {
  Tracer tracer(bench, job.flag_of("for_replay"), job.flag_of("brief") ? kBriefPace : Pace{});
  for (const auto& name : job.texts_of("cases")) {
    begin_stage(name, "profile");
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
