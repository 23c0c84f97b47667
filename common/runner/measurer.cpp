#include "runner/measurer.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "machine/host.hpp"
#include "results/result_json.hpp"
#include "results/weighted_sum.hpp"
#include "support/errors.hpp"

namespace perfrepro {

int most_workers(Device device, const std::optional<Gpu>& gpu) {
  constexpr int kMost = 16;
  constexpr double kGpuMebibytesEach = 5 * 1024;
  const int most = std::min(kMost, usable_cores());
  if (!device.is_gpu() || !gpu) return most;
  return gpu->exclusive
             ? 1
             : std::clamp(static_cast<int>(gpu->memory_mib / kGpuMebibytesEach), 1, most);
}

FileLock lock_device(Device device, const std::optional<Gpu>& gpu) {
  // Not in the cache, which the nodes of a cluster share.
  const std::string name = device.is_gpu() && gpu ? "gpu-" + slugify(gpu->bus_id) : "cpu";
  return {fs::temp_directory_path() / fmt::format("perfrepro-{}-{}.lock", getuid(), name),
          device.is_gpu() ? "timing on this GPU" : "timing on the CPU"};
}

bool Budget::allows(std::size_t rounds, std::size_t needed) const {
  constexpr double kDefaultSeconds = 120;
  if (rounds == 0 || (!seconds_ && rounds < needed)) return true;
  return spent_.seconds() < seconds_.value_or(kDefaultSeconds);
}

std::unique_ptr<WorkerProcess> start_worker(const Program& program, const Stack& stack,
                                            const MeasureOptions& options) {
  // --timeout is about cases; a first start from a slow disk may well take longer.
  constexpr double kShortestStartSeconds = 120;
  const Json setup = {{"device", stack.device.text()},
                      {"threads", options.threads},
                      {"settings", stack.spec.settings()}};
  return std::make_unique<WorkerProcess>(program.command, setup,
                                         std::max(options.timeout_seconds, kShortestStartSeconds));
}

Measurer::Measurer(const Program& program, const Stack& stack, const MeasureOptions& options,
                   std::vector<Measurement> blank)
    : program_(program),
      stack_(stack),
      options_(options),
      measurements_(std::move(blank)),
      notes_(program.notes) {
  stack_.libtorch = program.libtorch;
}

void Measurer::add_case(const std::string& name) {
  const Strings& cases = stack_.device.is_gpu() ? program_.gpu_cases : program_.cpu_cases;
  if (!contains(cases, name)) return;
  Program narrowed = program_;
  narrowed.workload.cases = {name};
  for (const auto& blank : narrowed.blank_measurements(stack_.device)) {
    if (find_measurement(measurements_, blank.name) == nullptr) measurements_.push_back(blank);
  }
}

void Measurer::start_ahead(int count) {
  if (!idle_.empty() || !starting_.empty() || program_.fault) return;
  for (int started = 0; started < count; ++started)
    starting_.push_back(start_worker(program_, stack_, options_));
}

void Measurer::wait_until_idle() {
  for (; !starting_.empty(); starting_.pop_front()) {
    try {
      for (;;) {
        const JsonNode event = starting_.front()->next_event();
        take_in(event);
        if (event.at("event").text() == "skipped") break;
        if (event.at("event").text() != "ready") continue;
        starting_.front()->set_timeout(options_.timeout_seconds);
        idle_.push_back(std::move(starting_.front()));
        break;
      }
    } catch (const CannotMeasure& error) {
      fault_all({Verdict::error, std::string("while starting: ") + error.what()});
    }
  }
}

void Measurer::measure_round(const Strings& cases, bool details) {
  const bool sums = contains(cases, program_.sum_case);
  const auto pending = [&] {
    Strings names;
    for (const auto& measurement : measurements_) {
      const bool is_done = has_sample_of_round(measurement) && measurement.check;
      const bool is_wanted =
          sums ? measurement.summand.has_value() : contains(cases, measurement.name);
      if (is_wanted && !measurement.fault && !is_done) {
        names.push_back(measurement.name);
      }
    }
    return names;
  };
  while (!pending().empty()) {
    start_ahead(1);
    wait_until_idle();
    if (pending().empty()) break;
    const auto worker = std::move(idle_.front());
    idle_.pop_front();
    run_job(*worker, pending(), details);
  }
  if (sums) measurement_of(program_.sum_case) = weighted_sum(program_.sum_case, measurements_);
  ++round_;
}

void Measurer::run_job(WorkerProcess& worker, const Strings& cases, bool details) {
  Strings unchecked;
  for (const auto& name : cases) {
    if (!measurement_of(name).check) unchecked.push_back(name);
  }
  if (options_.compiles_anew && !program_.compile_cache.empty())
    fs::remove_all(program_.compile_cache);
  worker.send({{"cases", cases},
               {"brief", !program_.summands.empty()},
               {"check", unchecked},
               {"details", details},
               {"own_processes", WorkerProcess::alive()}});
  std::string running;
  std::string stage;
  try {
    for (JsonNode event = worker.next_event(); event.at("event").text() != "done";
         event = worker.next_event()) {
      take_in(event);
      if (event.at("event").text() != "begin") continue;
      running = event.at("case").text();
      stage = event.at("stage").text();
    }
    worker.wait_for_exit();
    for (const auto& name : cases) {
      Measurement& measurement = measurement_of(name);
      if (measurement.fault || (has_sample_of_round(measurement) && measurement.check)) continue;
      measurement.fault = {Verdict::error, "the worker finished without measuring and checking it"};
    }
  } catch (const CannotMeasure& error) {
    if (running.empty()) {
      fault_all({Verdict::error, error.what()});
    } else {
      const std::string during = stage == "timing" ? "" : fmt::format("in its {}: ", stage);
      measurement_of(running).fault = {Verdict::error, during + error.what()};
    }
  }
}

void Measurer::take_in(const JsonNode& event) {
  const std::string kind = event.at("event").text();
  if (kind == "environment") {
    const Environment loaded = read_environment(event);
    environment_.merge(loaded);
    environment_.facts.erase("event");
    if (const auto mismatch = stack_.mismatch(loaded)) fault_all({Verdict::error, *mismatch});
  } else if (kind == "note") {
    add_once(notes_, event.at("text").text());
  } else if (kind == "skipped" && !event.find("case")) {
    fault_all({Verdict::skipped, event.text_of("reason")});
  } else if (event.find("case")) {
    Measurement& measurement = measurement_of(event.at("case").text());
    if (measurement.fault) return;
    if (kind == "skipped") measurement.fault = {Verdict::skipped, event.text_of("reason")};
    if (kind == "sample" && !has_sample_of_round(measurement)) take_sample(measurement, event);
    if (kind == "check") {
      measurement.check = read_check(event.at("check"));
      if (!measurement.check->passed)
        measurement.fault = {Verdict::wrong, measurement.check->reason};
    }
  }
}

void Measurer::take_sample(Measurement& measurement, const JsonNode& event) {
  Sample sample = read_sample(event.at("sample"));
  sample.round = round_;
  measurement.notes = read_case_notes(event.at("notes"));
  if (measurement.notes.compiles && !options_.compiles_anew) {
    if (!measurement.samples.empty()) sample.figures.erase(Metric::first_call);
    measurement.notes.remark =
        "its first call compiles, and is from the first process alone; --metric first_call "
        "compiles in each";
  }
  if (measurement.outputs.size() < 2)
    measurement.outputs.push_back(read_outputs(event.at("outputs")));
  measurement.samples.push_back(std::move(sample));
}

void Measurer::fault_all(const Fault& fault) {
  for (auto& measurement : measurements_) {
    if (!measurement.fault) measurement.fault = fault;
  }
}

bool Measurer::has_sample_of_round(const Measurement& measurement) const {
  return !measurement.samples.empty() && measurement.samples.back().round == round_;
}

Measurement& Measurer::measurement_of(const std::string& name) {
  for (auto& measurement : measurements_) {
    if (measurement.name == name) return measurement;
  }
  throw CannotMeasure(fmt::format("the worker spoke of a case '{}' that it was not given", name));
}

}  // namespace perfrepro
