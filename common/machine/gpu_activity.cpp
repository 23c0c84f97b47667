#include "machine/gpu_activity.hpp"

#include <fmt/format.h>

#include <cxxabi.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "machine/host.hpp"
#include "machine/nvidia_abi.hpp"
#include "support/files.hpp"

namespace perfrepro {
namespace {

constexpr std::size_t kActivityBufferBytes = 4 << 20;
/// What our marker fills its four bytes with, which tells its record from the workload's.
constexpr std::uint32_t kMarkerValue = 0x70657266;

/// CUPTI's callbacks take no user pointer, and may come from its own thread.
struct Collected {
  std::mutex mutex;
  std::vector<GpuEvent> events;
  bool names_events = false;
  /// By the name that CUPTI gives.
  std::map<std::string, std::string, std::less<>> names;
  std::size_t lost = 0;
  std::optional<std::uint64_t> marker_ns;
  std::set<std::uint8_t*> lent_buffers;
  std::vector<std::uint8_t*> spare_buffers;
  /// The newest, which alone may switch the recording off.
  const GpuActivity* owner = nullptr;
};

Collected& collected() {
  static Collected instance;
  return instance;
}

SharedLibrary open_cupti() {
  // The copy that LibTorch loaded matches its CUDA; a second copy in one process would conflict.
  Strings names = {"libcupti.so"};
  const auto loaded = loaded_library("cupti", "cuptiActivityEnable");
  if (loaded.has("cuptiActivityEnable")) return loaded;
  for (const char* version : {"13", "12", "11.8"})
    names.push_back(fmt::format("libcupti.so.{}", version));
  for (const auto& toolkit : {environment_variable("CUDA_HOME"), std::string("/usr/local/cuda")}) {
    names.push_back(toolkit + "/extras/CUPTI/lib64/libcupti.so");
    names.push_back(toolkit + "/lib64/libcupti.so");
  }
  for (const auto& name : names) {
    if (const SharedLibrary library(name); library.has("cuptiActivityEnable")) return library;
  }
  throw CannotMeasure("CUPTI (libcupti.so) is in neither this stack nor a CUDA Toolkit");
}

const SharedLibrary& cupti_library() {
  static const SharedLibrary library = open_cupti();
  return library;
}

void require_cupti_success(int status) {
  if (status == 0) return;
  const char* cause = "unknown error";
  cupti_library().call("cuptiGetResultString", status, &cause);
  throw CannotMeasure(fmt::format("CUPTI refused: {}", cause));
}

/// Under WSL the real-time clock can jump backwards, so CUPTI takes another there.
std::uint64_t default_cupti_timestamp() {
  static const bool is_wsl =
      includes(lower_case(try_read_file("/proc/sys/kernel/osrelease").value_or("")), "microsoft");
  timespec now{};
  clock_gettime(is_wsl ? CLOCK_MONOTONIC_RAW : CLOCK_REALTIME, &now);
  return (std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec)).count();
}

std::uint64_t steady_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  const std::lock_guard lock(collected().mutex);
  auto& spare = collected().spare_buffers;
  if (spare.empty()) spare.push_back(static_cast<std::uint8_t*>(std::malloc(kActivityBufferBytes)));
  *buffer = spare.back();
  spare.pop_back();
  collected().lent_buffers.insert(*buffer);
  *size = kActivityBufferBytes;
  *most_records = 0;
}

const std::string* readable_name(const char* given) {
  const std::string_view name = given == nullptr ? "" : given;
  auto& names = collected().names;
  if (const auto known = names.find(name); known != names.end()) return &known->second;
  const std::unique_ptr<char, void (*)(void*)> plain(
      starts_with(name, "_Z") ? abi::__cxa_demangle(given, nullptr, nullptr, nullptr) : nullptr,
      std::free);
  return &names.emplace(name, plain ? plain.get() : name).first->second;
}

GpuEvent call_event(const nvidia::CallRecord& call) {
  static const auto name_of_function =
      cupti_library().find<int(int, std::uint32_t, const char**)>("cuptiGetCallbackName");
  const char* name = "";
  name_of_function(
      call.kind == nvidia::kActivityDriverCall ? nvidia::kDriverDomain : nvidia::kRuntimeDomain,
      call.function, &name);
  return {GpuEvent::Kind::call,
          readable_name(name),
          {call.start_ns, std::max(call.start_ns, call.end_ns)},
          call.correlation,
          call.thread};
}

GpuEvent work_event(const nvidia::ActivityRecord& record) {
  GpuEvent event;
  event.span = {record.start_ns, record.end_ns};
  if (!collected().names_events) return event;
  if (record.kind == nvidia::kActivityKernel) {
    const auto& kernel = reinterpret_cast<const nvidia::KernelRecord&>(record);
    return {GpuEvent::Kind::kernel, readable_name(kernel.name), event.span, kernel.correlation};
  }
  const auto direction = static_cast<int>(record.details_a & 0xFFU);
  const bool is_fill = record.kind == nvidia::kActivityFill;
  const char* name = is_fill                              ? "Memset"
                     : direction == nvidia::kCopyToDevice ? "Memcpy HtoD"
                     : direction == nvidia::kCopyToHost   ? "Memcpy DtoH"
                                                          : "Memcpy DtoD";
  return {is_fill ? GpuEvent::Kind::fill : GpuEvent::Kind::copy, readable_name(name), event.span,
          reinterpret_cast<const nvidia::TransferRecord&>(record).correlation};
}

void read_buffer(void* context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*size*/,
                 std::size_t filled) {
  const auto next = cupti_library().find<int(std::uint8_t*, std::size_t, nvidia::ActivityRecord**)>(
      "cuptiActivityGetNextRecord");
  std::size_t dropped = 0;
  cupti_library().call("cuptiActivityGetNumDroppedRecords", context, stream, &dropped);
  const std::lock_guard lock(collected().mutex);
  // A profiler that lent this buffer before we took its callbacks still owns it.
  if (collected().lent_buffers.erase(buffer) == 0) return;
  collected().lost += dropped;
  for (nvidia::ActivityRecord* record = nullptr; next(buffer, filled, &record) == 0;) {
    if (record->kind == nvidia::kActivityDriverCall || record->kind == nvidia::kActivityRuntimeCall)
      collected().events.push_back(
          call_event(reinterpret_cast<const nvidia::CallRecord&>(*record)));
    if (record->kind != nvidia::kActivityKernel && record->kind != nvidia::kActivityCopy &&
        record->kind != nvidia::kActivityFill) {
      continue;
    }
    if (record->start_ns == 0 || record->end_ns < record->start_ns) {
      ++collected().lost;
    } else if (record->kind == nvidia::kActivityFill && record->details_a == kMarkerValue) {
      collected().marker_ns = record->start_ns;
    } else {
      collected().events.push_back(work_event(*record));
    }
  }
  collected().spare_buffers.push_back(buffer);
}

}  // namespace

std::uint64_t covered_length(std::vector<TimeSpan> spans) {
  std::sort(spans.begin(), spans.end());
  std::uint64_t length = 0;
  std::uint64_t reached = 0;
  for (const auto& [start, end] : spans) {
    if (end > reached) length += end - std::max(start, reached);
    reached = std::max(reached, end);
  }
  return length;
}

bool GpuActivity::must_precede_graph_capture() {
  std::uint32_t version = 0;
  cupti_library().call("cuptiGetVersion", &version);
  return version <= nvidia::kLastCuptiOfCuda11;
}

GpuActivity::GpuActivity(Detail detail)
    : cupti_(cupti_library()),
      cuda_("libcuda.so.1"),
      read_clock_(cupti_.find<int(std::uint64_t*)>("cuptiGetTimestamp")) {
  try {
    attach(detail);
    first_marker_ = place_marker();
    // Long enough for a wrong rate to show against the uncertainty of two markers.
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    require_steady_rate(place_marker());
  } catch (const CannotMeasure&) {
    detach();
    throw;
  }
  const std::lock_guard lock(collected().mutex);
  collected().events.clear();
  collected().lost = 0;
}

GpuActivity::~GpuActivity() { detach(); }

void GpuActivity::attach(Detail detail) {
  collected().owner = this;
  switch_recording_off();
  if (cuda_.call("cuMemAlloc_v2", &marker_memory_, sizeof kMarkerValue) != 0)
    throw CannotMeasure("the GPU has no memory left for checking CUPTI's records");
  std::vector<int> kinds = {nvidia::kActivityKernel, nvidia::kActivityCopy, nvidia::kActivityFill};
  collected().names_events = detail == Detail::each_launch;
  if (detail == Detail::each_launch) {
    kinds += {nvidia::kActivityRuntimeCall, nvidia::kActivityDriverCall};
    require_cupti_success(cupti_.call("cuptiSetThreadIdType", nvidia::kSystemThreadIds));
  }
  // PyTorch's profiler leaves CUPTI counting processor cycles. This is CUPTI's default clock, which
  // could not be changed before CUDA 11.6.
  if (const char* set_clock = "cuptiActivityRegisterTimestampCallback"; cupti_.has(set_clock))
    require_cupti_success(cupti_.call(set_clock, &default_cupti_timestamp));
  require_cupti_success(cupti_.call("cuptiActivityRegisterCallbacks", &lend_buffer, &read_buffer));
  for (const int kind : kinds) {
    require_cupti_success(cupti_.call("cuptiActivityEnable", kind));
  }
}

void GpuActivity::detach() noexcept {
  try {
    if (marker_memory_ != 0) cuda_.call("cuMemFree_v2", marker_memory_);
    if (collected().owner == this) switch_recording_off();
  } catch (const CannotMeasure&) {
    return;  // A library that lacks these functions was never switched on.
  }
}

/// Also hands every buffer back to whoever holds the callbacks. Failures mean that nothing was on.
void GpuActivity::switch_recording_off() const {
  for (const int kind : {nvidia::kActivityKernel, nvidia::kActivityCopy, nvidia::kActivityFill,
                         nvidia::kActivityRuntimeCall, nvidia::kActivityDriverCall}) {
    cupti_.call("cuptiActivityDisable", kind);
  }
  cupti_.call("cuptiActivityFlushAll", nvidia::kFlushForced);
}

/// CUPTI cannot be asked who holds its callbacks or its clock. A tiny fill of our own shows both.
GpuActivity::Marker GpuActivity::place_marker() const {
  Marker marker;
  marker.steady.first = steady_nanoseconds();
  if (cuda_.call("cuMemsetD32_v2", marker_memory_, kMarkerValue, std::size_t{1}) != 0 ||
      cuda_.call("cuCtxSynchronize") != 0) {
    throw CannotMeasure("CUDA refused the small fill with which CUPTI's records are checked");
  }
  marker.steady.second = steady_nanoseconds();
  require_cupti_success(cupti_.call("cuptiActivityFlushAll", nvidia::kFlushForced));

  const std::lock_guard lock(collected().mutex);
  const auto recorded = std::exchange(collected().marker_ns, std::nullopt);
  if (!recorded && collected().lost > 0) throw CannotMeasure("CUPTI lost records");
  if (!recorded) {
    throw CannotMeasure(
        "another profiler, such as torch.profiler, took CUPTI's records; keep it out of the timed "
        "call");
  }
  marker.recorded_ns = *recorded;
  return marker;
}

void GpuActivity::require_steady_rate(const Marker& marker) const {
  // CUPTI converts the GPU's timestamps by an estimate, which it corrects from time to time.
  constexpr double kRateTolerance = 0.02;
  constexpr double kSlackNanoseconds = 200e3;
  const auto between = [](std::uint64_t earlier, std::uint64_t later) {
    return static_cast<double>(static_cast<std::int64_t>(later - earlier));
  };
  const double recorded = between(first_marker_.recorded_ns, marker.recorded_ns);
  const double least = between(first_marker_.steady.second, marker.steady.first);
  const double most = between(first_marker_.steady.first, marker.steady.second);
  if (recorded < least * (1 - kRateTolerance) - kSlackNanoseconds ||
      recorded > most * (1 + kRateTolerance) + kSlackNanoseconds) {
    throw CannotMeasure(fmt::format(
        "CUPTI's clock runs at {:.2f} times the real rate; another profiler may have changed it",
        2 * recorded / (least + most)));
  }
}

std::uint64_t GpuActivity::now_ns() const {
  std::uint64_t now = 0;
  read_clock_(&now);
  return now;
}

GpuWork GpuActivity::take() {
  std::vector<TimeSpan> spans = mapped(take_events(), [](const auto& event) { return event.span; });
  return {static_cast<double>(covered_length(spans)) / 1e6, spans.size()};
}

std::vector<GpuEvent> GpuActivity::take_events() {
  const std::uint64_t taken_ns = now_ns();
  require_steady_rate(place_marker());
  const std::lock_guard lock(collected().mutex);
  auto events = std::exchange(collected().events, {});
  if (const auto lost = std::exchange(collected().lost, 0); lost > 0) {
    throw CannotMeasure(fmt::format("CUPTI lost {} of {} records", lost, lost + events.size()));
  }
  const auto is_for_marker = [&](const GpuEvent& event) {
    return event.kind == GpuEvent::Kind::call && event.span.first >= taken_ns;
  };
  remove_where(events, is_for_marker);
  return events;
}

}  // namespace perfrepro
