#include "measure/measurer.hpp"

#include <fmt/format.h>

#include "measure/worker_process.hpp"
#include "model/call_series.hpp"
#include "model/weighted_sum.hpp"
#include "support/errors.hpp"

namespace perfrepro {

Measurer::Measurer(const Side& side, const MeasureOptions& options)
    : subject_(side.subject),
      timeout_seconds_(options.timeout_seconds),
      pool_(side, options),
      measurements_(subject_.blank_measurements()),
      notes_(subject_.notes) {}

void Measurer::add_case(const std::string& name) {
  if (!contains(subject_.cases_on_device(), name)) return;
  Subject narrowed = subject_;
  narrowed.asked = {name};
  for (const auto& blank : narrowed.blank_measurements()) {
    if (find_measurement(measurements_, blank.name) == nullptr) measurements_.push_back(blank);
  }
}

bool Measurer::has_only_faults() const {
  return all_of(measurements_,
                [](const auto& measurement) { return measurement.fault.has_value(); });
}

void Measurer::wait_until_idle() {
  pool_.wait_until_idle();
  if (subject_.finds_cases_by_running && !pool_.cases_found().empty() && !pool_.fault()) {
    subject_.finds_cases_by_running = false;
    if (!environment().on_gpu()) subject_.device = {};
    subject_.cpu_cases = subject_.gpu_cases = pool_.cases_found();
    if (subject_.asked.empty()) measurements_ = subject_.blank_measurements();
  }
  fault_all(pool_.fault());
}

void Measurer::begin_round(const Round& round, protocol::Company company) {
  round_cases_ = round.cases;
  job_ = {round, {}, subject_.has_brief_cases, company};
  job_->round.detailed = cases_behind(round.detailed, measurements_);
  has_lost_a_worker_ = false;
  prepare_job();
}

/// Ends the round if no case is left for a job.
void Measurer::prepare_job() {
  attempt_ = {};
  job_->round.cases.clear();
  job_->to_check.clear();
  for (const auto& name : cases_behind(round_cases_, measurements_)) {
    const Measurement& measurement = measurement_of(name);
    if (measurement.fault) continue;
    if (!has_sample_of_round(measurement)) job_->round.cases.push_back(name);
    if (lacks_check(measurement)) job_->to_check.push_back(name);
  }
  place_ = {job_->round.cases};
  if (!job_->round.cases.empty() || !job_->to_check.empty()) return;
  update_sums(round_cases_, measurements_);
  job_.reset();
  ++rounds_done_;
}

void Measurer::give_turn(const protocol::Turn& turn) {
  if (std::exchange(attempt_.is_waiting, false)) attempt_.worker->send(turn);
}

void Measurer::take_turn(const protocol::Turn& turn) {
  if (!attempt_.worker) {
    attempt_.worker = pool_.take();
    fault_all(pool_.fault());
    if (!attempt_.worker) return prepare_job();
    job_->own_processes = WorkerCount::alive();
    attempt_.worker->send(*job_);
  }
  try {
    give_turn(turn);
    if (follow_job()) return;
    attempt_.worker->wait_for_exit(timeout_seconds_);
    for (const auto& name : cases_behind(round_cases_, measurements_)) {
      Measurement& measurement = measurement_of(name);
      if (measurement.fault || (has_sample_of_round(measurement) && !lacks_check(measurement)))
        continue;
      measurement.fault = {Verdict::error, "the worker finished without measuring and checking it"};
    }
  } catch (const WorkerEnded& error) {
    blame(error.what(), error.ending);
  } catch (const CannotMeasure& error) {
    blame(error.what(), Fault::Ending::other);
  }
  prepare_job();
}

/// Whether the worker waits for another turn.
bool Measurer::follow_job() {
  for (;;) {
    const protocol::Event event = attempt_.worker->next_event(timeout_seconds_);
    if (const auto* done = std::get_if<protocol::Done>(&event)) {
      pool_.note_peak(done->footprint);
      return false;
    }
    if (const auto* waiting = std::get_if<protocol::Waiting>(&event)) {
      attempt_.worker->hold();
      attempt_.is_waiting = true;
      place_ = *waiting;
      if (waiting->has_background_work) add_once(with_background_work_, waiting->cases_left.at(0));
      return true;
    }
    take_in(event);
  }
}

void Measurer::blame(const std::string& cause, Fault::Ending ending) {
  if (!attempt_.running) {
    // It may have been killed while it was a spare, so one more gets the job.
    if (std::exchange(has_lost_a_worker_, true)) fault_all(Fault{Verdict::error, cause, ending});
    pool_.clear();
    return;
  }
  constexpr std::array kDuring = {
      "", "in its device time: ", "in its result check: ", "in its profile: "};
  measurement_of(attempt_.running->case_name).fault = {
      Verdict::error, kDuring.at(static_cast<std::size_t>(attempt_.running->stage)) + cause,
      ending};
  if (contains(job_->round.deciding, Metric::device)) return;
  for (const auto& sampled : attempt_.incomplete) take_sample(sampled);
}

void Measurer::break_off() {
  for (const auto& sampled : attempt_.incomplete) take_sample(sampled);
  attempt_ = {};
  job_.reset();
  pool_.clear();
}

void Measurer::take_in(const protocol::Event& event) {
  if (const auto* began = std::get_if<protocol::Began>(&event)) {
    attempt_.running = *began;
  } else if (const auto* sampled = std::get_if<protocol::Sampled>(&event)) {
    sampled->is_complete ? take_sample(*sampled) : attempt_.incomplete.push_back(*sampled);
  } else if (const auto* loaded = std::get_if<protocol::Loaded>(&event)) {
    pool_.note_loaded(loaded->environment);
    fault_all(pool_.fault());
  } else if (const auto* ready = std::get_if<protocol::Ready>(&event)) {
    fault_all(ready->fault);
  } else if (const auto* note = std::get_if<protocol::Note>(&event)) {
    add_once(notes_, note->text);
  } else if (const auto* skipped = std::get_if<protocol::Skipped>(&event)) {
    const Fault fault{skipped->is_error ? Verdict::error : Verdict::skipped, skipped->reason};
    if (skipped->case_name.empty()) return fault_all(fault);
    if (auto& own = measurement_of(skipped->case_name).fault; !own) own = fault;
  } else if (const auto* checked = std::get_if<protocol::Checked>(&event)) {
    Measurement& measurement = measurement_of(checked->case_name);
    if (measurement.fault) return;
    measurement.check = checked->check;
    if (!checked->check.passed) measurement.fault = {Verdict::wrong, checked->check.reason};
  }
}

void Measurer::take_sample(const protocol::Sampled& sampled) {
  Measurement& measurement = measurement_of(sampled.case_name);
  if (measurement.fault || has_sample_of_round(measurement)) return;
  Sample sample = sampled.sample;
  sample.round = rounds_done_;
  if (const auto& asked = job_->round.calls; asked.count(measurement.name) > 0)
    sample.calls_asked = asked.at(measurement.name);
  if (!keeps_calls(measurement, sample)) sample.calls_ms.clear();
  const Phases compiled = std::exchange(measurement.notes, sampled.notes).compile_phases;
  if (total_ms(compiled) > total_ms(sampled.notes.compile_phases))
    measurement.notes.compile_phases = compiled;
  if (measurement.outputs.size() < 2) measurement.outputs.push_back(sampled.outputs);
  measurement.samples.push_back(std::move(sample));
}

void Measurer::fault_all(const std::optional<Fault>& fault) {
  for (auto& measurement : measurements_) {
    if (!measurement.fault) measurement.fault = fault;
  }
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
