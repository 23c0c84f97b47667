#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "harness/sampling/case_timer.hpp"
#include "measure/options.hpp"
#include "measure/sampler.hpp"
#include "support/errors.hpp"

/// Made-up workloads on a made-up clock. The real sampling, loop and rules run on them, so a test
/// knows each verdict on time exactly.
namespace perfrepro {

struct FakeCall {
  /// From 0, which is the first call.
  int index;
  /// The worker's number on its side, from 0.
  int process;
  double now_ms;
  /// The process has been stopped since its last call.
  bool follows_a_stop;
};

struct FakeCase {
  /// A call's milliseconds. It may throw CannotMeasure, which ends the process.
  std::function<double(const FakeCall&)> cost;
  double leak_mib = 0;
  bool has_background_work = false;
  /// If set, a call launches many kernels, which take this long together.
  std::optional<double> kernels_ms = {};
};

struct FakeMachine {
  double now_ms = 0;
  int alive = 0;
  int most_alive = 0;
  double memory_bytes = 1e12;
  /// A letter for each lease: d for the device, q for quiet.
  std::string leases;

  MeasureOptions options(int most_workers = 2) {
    const auto lease = [this](char letter) {
      return [this, letter] {
        leases += letter;
        return Testbed::Lease();
      };
    };
    return {{[this] { return now_ms / 1e3; }, lease('d'), lease('q'), most_workers}};
  }
};

class FakeSampler final : public Sampler {
 public:
  FakeSampler(FakeMachine& on, std::map<std::string, FakeCase> all)
      : machine(on), cases(std::move(all)) {}

  std::unique_ptr<Worker> start() override;
  [[nodiscard]] std::optional<std::string> mismatch(const Environment& /*loaded*/) const override {
    return std::nullopt;
  }

  FakeMachine& machine;
  std::map<std::string, FakeCase> cases;
  /// What a process takes to start.
  double start_ms = 1000;
  double worker_bytes = 1;
  std::function<bool(int process)> fails_to_start = [](int) { return false; };
  int processes = 0;
};

class FakeWorker final : public Worker, private CallSource {
 public:
  explicit FakeWorker(FakeSampler& sampler)
      : sampler_(sampler), machine_(sampler.machine), process_(sampler.processes++) {
    machine_.most_alive = std::max(machine_.most_alive, ++machine_.alive);
  }
  ~FakeWorker() override { --machine_.alive; }
  FakeWorker(const FakeWorker&) = delete;
  FakeWorker& operator=(const FakeWorker&) = delete;

  void send(const protocol::Request& sent) override {
    request_ = protocol::parse_request(protocol::to_line(sent));
  }
  void hold() override { was_stopped_ = true; }
  void wait_for_exit(double /*timeout_seconds*/) override {}

  protocol::Event next_event(double /*timeout_seconds*/) override {
    while (events_.empty()) step();
    const std::string line = protocol::to_line(events_.front());
    events_.pop_front();
    return protocol::parse_event(line);
  }

 private:
  [[nodiscard]] Footprint footprint() const {
    return {{sampler_.worker_bytes, machine_.memory_bytes - machine_.alive * sampler_.worker_bytes},
            {}};
  }
  [[nodiscard]] const std::string& name() const { return job_.round.cases.front(); }

  void step() {
    if (std::holds_alternative<protocol::Setup>(request_)) {
      if (sampler_.fails_to_start(process_)) throw CannotMeasure("killed from outside");
      events_.emplace_back(
          protocol::Ready{{{{"device", "cpu"}, {"hardware", "fake"}}, {}, {}}, footprint()});
    } else if (const auto* job = std::get_if<protocol::TimingJob>(&request_)) {
      job_ = *job;
      request_ = protocol::Turn{};
    } else if (job_.round.cases.empty()) {
      for (const auto& checked : job_.to_check)
        events_.emplace_back(protocol::Checked{checked, {"a reference"}});
      events_.emplace_back(protocol::Done{footprint()});
    } else if (!timer_) {
      events_.emplace_back(protocol::Began{name()});
      timer_.emplace(static_cast<CallSource&>(*this), wall_pace(job_, name(), false));
      calls_ = step_ = 0;
    } else {
      time(std::get<protocol::Turn>(request_));
    }
  }

  void time(const protocol::Turn& turn) {
    bool is_done = !job_.company.takes_turns;
    if (calls_ == 0) {
      first_call_ms_ = call().wall_ms;
      timer_->warm_up();
    } else if (timer_->wants(turn)) {
      timer_->take_turn(turn.is_long);
    } else {
      is_done = true;
    }
    if (!is_done) {
      events_.emplace_back(protocol::Waiting{job_.round.cases, ++step_, timer_->needs_more(),
                                             timer_->has_background_work()});
      return;
    }
    timer_->finish_alone();
    Sample sample = timer_->sample(false);
    sample.figures[Metric::first_call] = first_call_ms_;
    sample.figures[Metric::memory] = 0;
    if (const auto kernels_ms = sampler_.cases.at(name()).kernels_ms) {
      sample.figures[Metric::device] = sample.means[Metric::device] = *kernels_ms;
      sample.launches = 100;
    }
    if (job_.company.takes_turns) sample.turns_ms = timer_->turns_ms();
    events_.emplace_back(protocol::Sampled{name(), sample});
    timer_.reset();
    job_.round.cases.erase(job_.round.cases.begin());
  }

  Call call() override {
    const double ms = sampler_.cases.at(name()).cost(
        {calls_++, process_, machine_.now_ms, std::exchange(was_stopped_, false)});
    machine_.now_ms += ms;
    return {ms, ms, ms};
  }
  std::optional<double> held_mebibytes() override {
    return calls_ * sampler_.cases.at(name()).leak_mib;
  }
  bool has_background_work() override { return sampler_.cases.at(name()).has_background_work; }

  FakeSampler& sampler_;
  FakeMachine& machine_;
  int process_;
  protocol::Request request_;
  protocol::TimingJob job_;
  std::deque<protocol::Event> events_;
  std::optional<CaseTimer> timer_;
  double first_call_ms_ = 0;
  int calls_ = 0;
  int step_ = 0;
  bool was_stopped_ = false;
};

inline std::unique_ptr<Worker> FakeSampler::start() {
  machine.now_ms += start_ms;
  return std::make_unique<FakeWorker>(*this);
}

inline Side side_of(const std::shared_ptr<FakeSampler>& sampler) {
  Side side{{"fake"}, sampler};
  side.subject.stack.text = "current";
  for (const auto& [name, made_up] : sampler->cases) side.subject.cpu_cases.push_back(name);
  return side;
}

}  // namespace perfrepro
