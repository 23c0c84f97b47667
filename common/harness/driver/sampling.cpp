#include "harness/driver/sampling.hpp"

#include "machine/host.hpp"
#include "machine/memory.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

constexpr std::size_t kFewestCalls = 3;
constexpr std::size_t kMostCalls = 10000;
/// Past this many times the usual sampling, fewer calls will do: a long call averages its own
/// noise.
constexpr double kLongSampling = 5;

class OutputCollector final : public detail::OutputSink {
 public:
  explicit OutputCollector(Outputs& outputs) : outputs_(outputs) {}
  void add_tensor(const char* shape, const double* values, std::size_t count,
                  bool is_coarse) override {
    outputs_.tensors.push_back({shape, Numbers(values, values + count), is_coarse});
  }
  void note_random(const double* draws, std::size_t count) override {
    outputs_.draws = Numbers(draws, draws + count);
  }

 private:
  Outputs& outputs_;
};

using Turn = std::vector<Call>;

std::vector<Turn> steady_turns(Bench& bench, detail::Body& body, const Pace& pace,
                               const AwaitTurn& await_turn) {
  std::vector<Turn> turns;
  std::size_t calls = 0;
  double spent = 0;
  const auto keep = [&](Call call) {
    ++calls;
    spent += call.wall_ms;
    turns.back().push_back(std::move(call));
  };
  const auto needs_more = [&] {
    return calls < kMostCalls && spent < pace.sampling * (calls < kFewestCalls ? kLongSampling : 1);
  };
  await_turn();
  for (const Stopwatch warm_up; warm_up.milliseconds() < pace.warm_up;) {
    Call call = bench.time(body);
    if (call.wall_ms < 2 * pace.warm_up) continue;
    // The first call was warm-up enough for one this long.
    turns.emplace_back();
    keep(std::move(call));
  }
  while (needs_more()) {
    await_turn();
    turns.emplace_back();
    for (const double end = spent + pace.turn; needs_more() && spent < end;) keep(bench.time(body));
  }
  return turns;
}

}  // namespace

Sample sample_calls(Bench& bench, detail::Body& body, const Pace& pace, bool with_details,
                    Outputs& first_outputs, const AwaitTurn& await_turn) {
  const bool on_gpu = bench.device().is_gpu();
  Sample sample;
  sample.figures[Metric::first_call] = bench.time(body).wall_ms;
  OutputCollector collector(first_outputs);
  body.describe_first_outputs(collector);

  // From here on, since a first call may keep compilers busy in other processes.
  CpuMonitor cpu_monitor;
  const AwaitTurn await_unwatched = [&] {
    if (await_turn) cpu_monitor.look_away(await_turn);
  };
  const bool reads_allocator = on_gpu && bench.backend().reset_gpu_memory_peak();
  Numbers wall;
  Numbers launching;
  double cpu_ms = 0;
  std::vector<Phases> phases;
  for (auto& turn : steady_turns(bench, body, pace, await_unwatched)) {
    for (auto& call : turn) {
      wall.push_back(call.wall_ms);
      launching.push_back(call.launching_ms);
      cpu_ms += call.cpu_ms;
      phases.push_back(std::move(call.phases));
    }
    if (await_turn)
      sample.turns_ms.push_back(
          median(Numbers(wall.end() - static_cast<std::ptrdiff_t>(turn.size()), wall.end())));
  }
  sample.disturbances = cpu_monitor.disturbances();
  sample.calls = static_cast<int>(wall.size());
  sample.figures[Metric::wall] = median(wall);
  sample.phases = median_phases(phases);
  if (on_gpu) sample.launching_ms = median(launching);
  // The mean, because the kernel counts other threads' time only at its ticks.
  if (!on_gpu) sample.figures[Metric::device] = cpu_ms / sample.calls;

  if (reads_allocator) {
    sample.figures[Metric::memory] = bench.backend().gpu_memory_peak() / kBytesPerMebibyte;
  } else if (!on_gpu && with_details) {
    await_unwatched();
    if (const auto memory = sample_memory(bench, body)) sample.figures[Metric::memory] = *memory;
  }
  return sample;
}

void sample_gpu_work(Bench& bench, detail::Body& body, const Pace& pace, GpuActivity& activity,
                     Sample& sample) {
  // Kernels were chosen and compiled in the first pass; this only brings the clocks back up.
  if (sample.figures.at(Metric::wall) < 2 * pace.warm_up) {
    for (const Stopwatch warm_up; warm_up.milliseconds() < pace.warm_up / 2;) bench.time(body);
  }
  Numbers busy;
  Numbers launches;
  for (const Stopwatch tracing; busy.empty() || tracing.milliseconds() < pace.tracing;) {
    bench.prepare(body);
    activity.take();  // what came before the call is not its work
    bench.time_prepared(body);
    const GpuWork work = activity.take();
    busy.push_back(work.busy_ms);
    launches.push_back(static_cast<double>(work.launches));
  }
  sample.figures[Metric::device] = median(busy);
  sample.launches = median(launches);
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
