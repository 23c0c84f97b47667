#include "studies/measurer.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"
#include "model/weighted_sum.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

bool needs_steady_calls(Metric metric, Device device) {
  return metric == Metric::wall || (metric == Metric::device && !device.is_gpu());
}

}  // namespace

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

void Measurer::measure_round(const Round& round) {
  begin_round(round);
  while (is_in_round()) take_turn();
}

void Measurer::keep_early_samples() {
  for (const auto& event : job_.early_samples) {
    Measurement& measurement = measurement_of(event.at("case").text());
    if (!measurement.fault && !has_sample_of_round(measurement)) take_sample(measurement, event);
  }
}

void Measurer::begin_round(const Round& round) {
  round_ = round;
  prepare_job();
}

bool Measurer::is_among(const Strings& names, const Measurement& measurement) const {
  return contains(names, program_.sum_case) ? measurement.summand.has_value()
                                            : contains(names, measurement.name);
}

/// Ends the round if no case is left for a job.
void Measurer::prepare_job() {
  worker_.reset();
  job_ = {};
  place_ = {};
  for (const auto& measurement : measurements_) {
    const bool is_done = has_sample_of_round(measurement) && measurement.check;
    if (is_among(round_->cases, measurement) && !measurement.fault && !is_done)
      place_.cases_left.push_back(measurement.name);
  }
  if (!place_.cases_left.empty()) return;
  if (contains(round_->cases, program_.sum_case))
    measurement_of(program_.sum_case) = weighted_sum(program_.sum_case, measurements_);
  round_.reset();
  ++rounds_done_;
}

void Measurer::send_job() {
  worker_ = std::move(idle_.front());
  idle_.pop_front();
  job_.cases = place_.cases_left;
  Strings unchecked;
  Strings detailed;
  for (const auto& name : job_.cases) {
    if (!measurement_of(name).check) unchecked.push_back(name);
    if (is_among(round_->detailed, measurement_of(name))) detailed.push_back(name);
  }
  if (options_.compiles_anew && !program_.compile_cache.empty())
    fs::remove_all(program_.compile_cache);
  worker_->send({{"cases", job_.cases},
                 {"check", unchecked},
                 {"details", detailed},
                 {"brief", !program_.summands.empty()},
                 {"glances", !needs_steady_calls(round_->metric, stack_.device)},
                 {"stretch", round_->stretch},
                 {"has_partner", round_->has_partner},
                 {"takes_turns", round_->takes_turns},
                 {"own_processes", WorkerProcess::alive()}});
}

void Measurer::go_ahead() {
  if (worker_) worker_->go_on();
}

void Measurer::take_turn() {
  if (!worker_) {
    start_ahead(1);
    wait_until_idle();
    if (has_only_faults()) return prepare_job();
    send_job();
  }
  try {
    worker_->go_on();
    if (follow_job()) return;
    worker_->wait_for_exit();
    for (const auto& name : job_.cases) {
      Measurement& measurement = measurement_of(name);
      if (measurement.fault || (has_sample_of_round(measurement) && measurement.check)) continue;
      measurement.fault = {Verdict::error, "the worker finished without measuring and checking it"};
    }
  } catch (const CannotMeasure& error) {
    if (job_.running.empty()) {
      fault_all({Verdict::error, error.what()});
    } else {
      const std::string during =
          job_.stage == "timing" ? "" : fmt::format("in its {}: ", job_.stage);
      measurement_of(job_.running).fault = {Verdict::error, during + error.what()};
    }
  }
  prepare_job();
}

bool Measurer::follow_job() {
  for (;;) {
    const JsonNode event = worker_->next_event();
    const std::string kind = event.at("event").text();
    if (kind == "done") return false;
    if (kind == "waiting") {
      worker_->hold();
      place_ = {event.texts_of("cases_left"), event.at("step").integer()};
      return true;
    }
    take_in(event);
    if (kind != "begin") continue;
    job_.running = event.at("case").text();
    job_.stage = event.at("stage").text();
  }
}

void Measurer::take_in(const JsonNode& event) {
  const std::string kind = event.at("event").text();
  if (kind == "environment") {
    const Environment loaded = read_environment(event);
    environment_.merge(loaded);
    environment_.facts.erase("event");
    if (const auto mismatch = stack_.mismatch(loaded)) fault_all({Verdict::error, *mismatch});
  } else if (kind == "early_sample") {
    job_.early_samples.push_back(event);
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
  sample.round = rounds_done_;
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

bool Measurer::has_only_faults() const {
  return std::all_of(measurements_.begin(), measurements_.end(),
                     [](const auto& measurement) { return measurement.fault.has_value(); });
}

bool Measurer::has_sample_of_round(const Measurement& measurement) const {
  return !measurement.samples.empty() && measurement.samples.back().round == rounds_done_;
}

Measurement& Measurer::measurement_of(const std::string& name) {
  for (auto& measurement : measurements_) {
    if (measurement.name == name) return measurement;
  }
  throw CannotMeasure(fmt::format("the worker spoke of a case '{}' that it was not given", name));
}

}  // namespace perfrepro
