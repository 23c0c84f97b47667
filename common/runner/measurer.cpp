#include "runner/measurer.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "machine/host.hpp"
#include "results/result_json.hpp"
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

Measurer::Measurer(const Program& program, const Stack& stack, const MeasureOptions& options,
                   std::vector<Measurement> blank)
    : program_(program), stack_(stack), options_(options), measurements_(std::move(blank)) {}

void Measurer::add_case(const std::string& name) {
  const Strings& cases = stack_.device.is_gpu() ? program_.gpu_cases : program_.cpu_cases;
  if (contains(cases, name) && find_measurement(measurements_, name) == nullptr) {
    measurements_.push_back({name});
  }
}

void Measurer::start_ahead(int count) {
  if (!idle_.empty() || !starting_.empty() || program_.fault) return;
  const Json setup = {{"device", stack_.device.text()},
                      {"threads", options_.threads},
                      {"settings", stack_.spec.settings()}};
  // --timeout is about cases; a first start from a slow disk may well take longer.
  constexpr double kShortestStartSeconds = 120;
  for (int started = 0; started < count; ++started) {
    starting_.push_back(std::make_unique<WorkerProcess>(
        program_.command, setup, std::max(options_.timeout_seconds, kShortestStartSeconds)));
  }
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
  const auto pending = [&] {
    Strings names;
    for (const auto& measurement : measurements_) {
      const bool is_done = has_sample_of_round(measurement) && measurement.check;
      if (contains(cases, measurement.name) && !measurement.fault && !is_done) {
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
  ++round_;
}

void Measurer::run_job(WorkerProcess& worker, const Strings& cases, bool details) {
  Strings unchecked;
  for (const auto& name : cases) {
    if (!measurement_of(name).check) unchecked.push_back(name);
  }
  worker.send({{"cases", cases},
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
    if (kind == "sample" && !has_sample_of_round(measurement)) {
      measurement.samples.push_back(read_sample(event.at("sample")));
      measurement.samples.back().round = round_;
      measurement.notes = read_case_notes(event.at("notes"));
    }
    if (kind == "check") {
      measurement.check = read_check(event.at("check"));
      if (!measurement.check->passed)
        measurement.fault = {Verdict::wrong, measurement.check->reason};
    }
  }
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
