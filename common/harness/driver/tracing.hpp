#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "harness/driver/sampling.hpp"
#include "machine/gpu_activity.hpp"
#include "support/files.hpp"

namespace perfrepro {

void warm_up_for_tracing(Bench& bench, detail::Body& body, const Pace& pace);
/// Whether to trace another call, after this many.
bool wants_more_traced(int calls, const Stopwatch& tracing, const Pace& pace);

/// Profiles cases into a trace of the form that PyTorch's profiler writes; see ops/trace/trace.hpp.
class Tracer final : private detail::OpSink {
 public:
  /// `for_replay` takes one call with every argument. Otherwise it takes several calls, and the
  /// set-up too, since a backward pass is named after its forward op.
  Tracer(Bench& bench, bool for_replay, const Pace& pace);

  void trace_case(const std::string& name);
  /// The steps of that, for a caller that has more to do with the case.
  void set_recording(bool is_on);
  void trace_calls(const std::string& name, detail::Body& body);

  void write(const fs::path& file);

 private:
  struct Op {
    const std::string* name;
    const std::string* details;
    bool is_annotation;
    std::int64_t sequence;
    std::uint32_t thread;
    std::uint64_t start_ns;
    std::uint64_t end_ns;
  };

  void begin(const void* key, const char* name, bool is_annotation, std::int64_t sequence,
             const char* details) override;
  void end(const void* key) override;
  void keep_gpu_events();
  [[nodiscard]] std::uint64_t now_ns() const;
  const std::string* kept(const char* text);

  Bench& bench_;
  bool for_replay_;
  Pace pace_;
  bool is_recording_ = false;
  std::optional<GpuActivity> gpu_;
  std::vector<GpuEvent> gpu_events_;
  std::mutex mutex_;
  std::vector<Op> ops_;
  std::unordered_map<const void*, std::size_t> open_;
  /// Each text that was met, and its form in JSON.
  std::unordered_map<std::string, std::string> texts_;
};

}  // namespace perfrepro
