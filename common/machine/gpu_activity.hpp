#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "support/shared_library.hpp"

namespace perfrepro {

struct GpuWork {
  double busy_ms = 0;
  /// Kernels, copies and fills.
  std::size_t launches = 0;
};

using TimeSpan = std::pair<std::uint64_t, std::uint64_t>;

/// Work on the GPU, or a call of the CUDA API. Work has the correlation of the call that began it.
struct GpuEvent {
  enum class Kind { kernel, copy, fill, call };
  Kind kind = Kind::kernel;
  /// Lasts as long as the process.
  const std::string* name = nullptr;
  TimeSpan span = {};
  std::uint32_t correlation = 0;
  /// For a call: the thread's number in the system.
  std::uint32_t thread = 0;
};

/// The length covered by at least one span: kernels that overlap on two streams count once.
std::uint64_t covered_length(std::vector<TimeSpan> spans);

/// Reads the GPU's own timestamps of each kernel, copy and fill through CUPTI. Unlike a pair of
/// events it leaves out the time in which the GPU waits for the host.
///
/// Launches stay slower in a process that has used CUPTI, so take wall times first.
class GpuActivity {
 public:
  enum class Detail { times, each_launch };

  /// With CUDA 11, launching a graph that was captured before CUPTI's first use can crash. If this
  /// is true, construct a GpuActivity and then set the case up again. Throws if CUPTI is missing.
  static bool must_precede_graph_capture();

  /// Takes CUPTI's clock and callbacks from any profiler that ran before, so make one for each
  /// case, after its set-up. The GPU's context must be current. Throws CannotMeasure if CUPTI is
  /// missing or refuses, or if its records cannot be trusted.
  explicit GpuActivity(Detail detail = Detail::times);
  ~GpuActivity();
  GpuActivity(const GpuActivity&) = delete;
  GpuActivity& operator=(const GpuActivity&) = delete;

  /// The work finished since the last call. Synchronise first. Throws CannotMeasure if records
  /// were lost, or if another profiler has taken the callbacks or changed the clock.
  GpuWork take();
  /// The same one by one, for Detail::each_launch.
  std::vector<GpuEvent> take_events();

  /// On the clock of the spans.
  [[nodiscard]] std::uint64_t now_ns() const;

 private:
  /// A fill of our own: when it ran by its record, and between which times of the steady clock.
  struct Marker {
    std::uint64_t recorded_ns = 0;
    TimeSpan steady = {};
  };

  void attach(Detail detail);
  void detach() noexcept;
  void switch_recording_off() const;
  [[nodiscard]] Marker place_marker() const;
  void require_steady_rate(const Marker& marker) const;

  SharedLibrary cupti_;
  SharedLibrary cuda_;
  int (*read_clock_)(std::uint64_t*);
  std::uint64_t marker_memory_ = 0;
  Marker first_marker_;
};

}  // namespace perfrepro
