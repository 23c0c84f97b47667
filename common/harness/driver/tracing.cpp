#include "harness/driver/tracing.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>
#include <unordered_set>

#include "ops/trace/trace.hpp"
#include "support/json.hpp"

namespace perfrepro {

void warm_up_for_tracing(Bench& bench, detail::Body& body, const Pace& pace) {
  bench.time(body);
  for (const Stopwatch warm_up; warm_up.milliseconds() < pace.warm_up_ms;) bench.time(body);
}

bool wants_more_traced(int calls, const Stopwatch& tracing, const Pace& pace) {
  constexpr int kMostTracedCalls = 15;
  return calls == 0 || (calls < kMostTracedCalls && tracing.milliseconds() <= 2 * pace.sampling_ms);
}

Tracer::Tracer(Bench& bench, bool for_replay, const Pace& pace)
    : bench_(bench), for_replay_(for_replay), pace_(pace) {
  if (bench.device().is_gpu()) gpu_.emplace(GpuActivity::Detail::each_launch);
}

void Tracer::trace_case(const std::string& name) {
  set_recording(!for_replay_);
  bench_.with_case(name, [&](detail::Body& body) {
    set_recording(false);
    warm_up_for_tracing(bench_, body, pace_);
    trace_calls(name, body);
  });
}

void Tracer::trace_calls(const std::string& name, detail::Body& body) {
  // The set-up may have used a profiler, which takes CUPTI over.
  if (gpu_) gpu_.emplace(GpuActivity::Detail::each_launch);
  const std::string marker = kCallMarker + name;
  const Stopwatch tracing;
  for (int calls = 0; for_replay_ ? calls == 0 : wants_more_traced(calls, tracing, pace_);
       ++calls) {
    bench_.prepare(body);
    if (gpu_) gpu_->take_events();  // what came before the call is not its work
    set_recording(true);
    begin(this, marker.c_str(), /*is_annotation=*/true, -1, "");
    bench_.time_prepared(body);
    if (for_replay_) set_recording(false);  // a profiler hands its ops over only when it stops
    end(this);
    set_recording(false);
    if (gpu_) keep_gpu_events();
  }
}

/// Most calls of the CUDA API neither launch nor wait, and are dropped.
void Tracer::keep_gpu_events() {
  const auto events = gpu_->take_events();
  std::unordered_set<std::uint32_t> launching;
  for (const auto& event : events) {
    if (event.kind != GpuEvent::Kind::call) launching.insert(event.correlation);
  }
  for (const auto& event : events) {
    if (launching.count(event.correlation) > 0 || includes(*event.name, "Synchronize"))
      gpu_events_.push_back(event);
  }
}

void Tracer::set_recording(bool is_on) {
  if (std::exchange(is_recording_, is_on) != is_on)
    bench_.backend().record_ops(is_on ? this : nullptr, for_replay_);
}

std::uint64_t Tracer::now_ns() const {
  if (gpu_) return gpu_->now_ns();
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

const std::string* Tracer::kept(const char* text) { return &texts_.try_emplace(text).first->first; }

void Tracer::begin(const void* key, const char* name, bool is_annotation, std::int64_t sequence,
                   const char* details) {
  static thread_local const auto thread = static_cast<std::uint32_t>(syscall(SYS_gettid));
  const std::lock_guard lock(mutex_);
  open_[key] = ops_.size();
  ops_.push_back({kept(name), kept(details), is_annotation, sequence, thread, 0, 0});
  ops_.back().start_ns = now_ns();
}

void Tracer::end(const void* key) {
  const std::uint64_t now = now_ns();
  const std::lock_guard lock(mutex_);
  const auto found = open_.find(key);
  if (found == open_.end()) return;
  ops_[found->second].end_ns = now;
  open_.erase(found);
}

void Tracer::write(const fs::path& file) {
  // Not atomic, to spare a copy of it all: the command reads it only after our `done`.
  std::ofstream out(file);
  const std::uint64_t origin = ops_.empty() ? 0 : ops_.front().start_ns;
  const char* separator = "";
  const auto write_event = [&](const char* category, const std::string& name, std::uint32_t thread,
                               const TimeSpan& span, const std::string& members) {
    std::string& quoted = texts_[name];
    if (quoted.empty()) quoted = json_text(name);
    out << fmt::format(
        R"({}{{"ph":"X","cat":"{}","name":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{{}}}}})",
        std::exchange(separator, ",\n"), category, quoted, thread,
        static_cast<double>(static_cast<std::int64_t>(span.first - origin)) / 1e3,
        static_cast<double>(span.second - span.first) / 1e3, members);
  };
  out << "{\"traceEvents\":[\n";
  for (const Op& op : ops_) {
    if (op.end_ns < op.start_ns) continue;
    std::string members = *op.details;
    if (op.sequence >= 0)
      members += fmt::format(R"({}"Sequence number":{})", members.empty() ? "" : ",", op.sequence);
    write_event(op.is_annotation ? "user_annotation" : "cpu_op", *op.name, op.thread,
                {op.start_ns, op.end_ns}, members);
  }
  for (const auto& event : gpu_events_) {
    // In the order of GpuEvent::Kind.
    constexpr std::array kCategories = {"kernel", "gpu_memcpy", "gpu_memset", "cuda_runtime"};

    write_event(kCategories.at(static_cast<std::size_t>(event.kind)), *event.name, event.thread,
                event.span, fmt::format(R"("correlation":{})", event.correlation));
  }
  out << "\n]}\n";
  if (!out.flush()) throw CannotMeasure("the trace could not be written to " + file.string());
}

}  // namespace perfrepro
