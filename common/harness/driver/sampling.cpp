#include "harness/driver/sampling.hpp"

#include "harness/sampling/case_timer.hpp"
#include "machine/background.hpp"
#include "machine/gpu_activity.hpp"
#include "machine/host.hpp"
#include "machine/memory.hpp"
#include "support/errors.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

class OutputCollector final : public detail::OutputSink {
 public:
  explicit OutputCollector(Outputs& outputs) : outputs_(outputs) {}
  void add_tensor(const char* shape, const double* values, std::size_t count, bool is_coarse,
                  bool is_finite) override {
    outputs_.tensors.push_back({shape, Numbers(values, values + count), is_coarse, is_finite});
  }
  void note_random(const double* draws, std::size_t count) override {
    outputs_.draws = Numbers(draws, draws + count);
  }

 private:
  Outputs& outputs_;
};

class BodyCalls : public CallSource {
 public:
  BodyCalls(Bench& bench, detail::Body& body) : bench_(bench), body_(body) {}

  Call call() override { return bench_.time(body_); }
  std::optional<double> held_mebibytes() override {
    if (!bench_.device().is_gpu()) return private_memory_mebibytes();
    const double bytes = bench_.backend().gpu_memory_held();
    return bytes < 0 ? std::nullopt : std::optional(bytes / kBytesPerMebibyte);
  }
  bool has_background_work() override { return perfrepro::has_background_work(); }

 private:
  Bench& bench_;
  detail::Body& body_;
};

/// CUPTI's failure, as against one of the case.
struct NoDeviceTime {
  std::string reason;
};

template <class Action>
auto with_cupti(const Action& action) {
  try {
    return action();
  } catch (const CannotMeasure& error) {
    throw NoDeviceTime{error.what()};
  }
}

class CallsUnderCupti final : public CallSource {
 public:
  CallsUnderCupti(Bench& bench, detail::Body& body) : bench_(bench), body_(body) {
    with_cupti([&] { activity_.emplace(); });
  }

  Call call() override {
    const Stopwatch elapsed;
    bench_.prepare(body_);
    take();  // what came before the call is not its work
    Call call = bench_.time_prepared(body_);
    const GpuWork work = take();
    call.busy_ms = work.busy_ms;
    call.launches = static_cast<double>(work.launches);
    call.elapsed_ms = elapsed.milliseconds();
    return call;
  }
  std::optional<double> held_mebibytes() override { return std::nullopt; }
  bool has_background_work() override { return false; }

 private:
  GpuWork take() {
    return with_cupti([&] { return activity_->take(); });
  }

  Bench& bench_;
  detail::Body& body_;
  std::optional<GpuActivity> activity_;
};

}  // namespace

Sample sample_calls(Bench& bench, detail::Body& body, const Pace& pace, bool with_details,
                    Outputs& first_outputs, const AwaitTurn& await_turn) {
  const bool on_gpu = bench.device().is_gpu();
  const double first_call_ms = bench.time(body).wall_ms;
  OutputCollector collector(first_outputs);
  body.describe_first_outputs(collector);

  // From here on, since a first call may keep compilers busy in other processes.
  CpuMonitor cpu_monitor;
  BodyCalls calls(bench, body);
  CaseTimer timer(calls, pace);
  const auto next_turn = [&] {
    protocol::Turn turn;
    cpu_monitor.look_away(
        [&] { turn = await_turn(timer.needs_more(), timer.has_background_work()); });
    return turn;
  };
  const bool reads_allocator = on_gpu && bench.backend().reset_gpu_memory_peak();
  if (await_turn) next_turn();
  timer.warm_up();
  while (await_turn) {
    const protocol::Turn turn = next_turn();
    if (!timer.wants(turn)) break;
    timer.take_turn(turn.is_long);
  }
  timer.finish_alone();

  Sample sample = timer.sample(on_gpu);
  sample.figures[Metric::first_call] = first_call_ms;
  note_disturbances(sample, cpu_monitor, !on_gpu && !await_turn);
  if (await_turn) sample.turns_ms = timer.turns_ms();
  // The peak over all the calls would hold what they leaked.
  if (reads_allocator && !sample.memory_growth_mib) {
    sample.figures[Metric::memory] = bench.backend().gpu_memory_peak() / kBytesPerMebibyte;
  } else if (reads_allocator || (!on_gpu && with_details)) {
    const auto memory = sample_memory(bench, body);
    if (memory) sample.figures[Metric::memory] = *memory;
  }
  return sample;
}

// If CUPTI fails in these two, `sample_gpu_work` says why.
bool needs_cupti_before_set_up() {
  try {
    return GpuActivity::must_precede_graph_capture();
  } catch (const CannotMeasure&) {
    return false;
  }
}

void prepare_cupti() {
  try {
    if (GpuActivity::must_precede_graph_capture()) const GpuActivity first_use;
  } catch (const CannotMeasure&) {  // NOLINT(*-empty-catch)
  }
}

std::string sample_gpu_work(Bench& bench, detail::Body& body, const Pace& pace, Sample& sample) {
  try {
    CallsUnderCupti calls(bench, body);
    CaseTimer timer(calls, pace);
    timer.warm_up();
    timer.finish_alone();
    timer.add_gpu_work(sample);
    return {};
  } catch (const NoDeviceTime& failure) {
    return failure.reason;
  }
}

std::optional<double> sample_memory(Bench& bench, detail::Body& body) {
  if (!bench.device().is_gpu()) {
    const ResidentPeak peak;
    bench.time(body);
    return peak.mebibytes();
  }
  if (!bench.backend().reset_gpu_memory_peak()) return std::nullopt;
  bench.time(body);
  return bench.backend().gpu_memory_peak() / kBytesPerMebibyte;
}

}  // namespace perfrepro
