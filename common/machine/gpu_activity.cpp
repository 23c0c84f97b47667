#include "machine/gpu_activity.hpp"

#include <fmt/format.h>

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>

#include "machine/host.hpp"
#include "machine/nvidia_abi.hpp"
#include "support/files.hpp"

namespace perfrepro {
namespace {

constexpr std::size_t kActivityBufferBytes = 4 << 20;

/// CUPTI's callbacks take no user pointer, and may come from its own thread.
struct Collected {
  std::mutex mutex;
  std::vector<GpuEvent> events;
  bool names_events = false;
  /// By the name that CUPTI gives.
  std::map<std::string, std::string, std::less<>> names;
  std::size_t lost = 0;
  std::vector<std::uint8_t*> spare_buffers;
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

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  const std::lock_guard lock(collected().mutex);
  auto& spare = collected().spare_buffers;
  if (spare.empty()) spare.push_back(static_cast<std::uint8_t*>(std::malloc(kActivityBufferBytes)));
  *buffer = spare.back();
  spare.pop_back();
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
    } else {
      collected().events.push_back(work_event(*record));
    }
  }
  collected().spare_buffers.push_back(buffer);
}

}  // namespace

std::uint64_t covered_length(std::vector<Span> spans) {
  std::sort(spans.begin(), spans.end());
  std::uint64_t length = 0;
  std::uint64_t reached = 0;
  for (const auto& [start, end] : spans) {
    if (end > reached) length += end - std::max(start, reached);
    reached = std::max(reached, end);
  }
  return length;
}

GpuActivity::GpuActivity(Detail detail)
    : cupti_(cupti_library()), read_clock_(cupti_.find<int(std::uint64_t*)>("cuptiGetTimestamp")) {
  std::vector<int> kinds = {nvidia::kActivityKernel, nvidia::kActivityCopy, nvidia::kActivityFill};
  if (detail == Detail::each_launch) {
    collected().names_events = true;
    kinds.insert(kinds.end(), {nvidia::kActivityRuntimeCall, nvidia::kActivityDriverCall});
    require_cupti_success(cupti_.call("cuptiSetThreadIdType", nvidia::kSystemThreadIds));
  }
  require_cupti_success(cupti_.call("cuptiActivityRegisterCallbacks", &lend_buffer, &read_buffer));
  for (const int kind : kinds) {
    require_cupti_success(cupti_.call("cuptiActivityEnable", kind));
  }
}

std::uint64_t GpuActivity::now_ns() const {
  std::uint64_t now = 0;
  read_clock_(&now);
  return now;
}

GpuWork GpuActivity::take() {
  std::vector<Span> spans;
  for (const auto& event : take_events()) spans.push_back(event.span);
  return {static_cast<double>(covered_length(spans)) / 1e6, spans.size()};
}

std::vector<GpuEvent> GpuActivity::take_events() {
  require_cupti_success(cupti_.call("cuptiActivityFlushAll", nvidia::kFlushForced));
  const std::lock_guard lock(collected().mutex);
  auto events = std::exchange(collected().events, {});
  if (const auto lost = std::exchange(collected().lost, 0); lost > 0) {
    throw CannotMeasure(fmt::format("CUPTI lost {} of {} records", lost, lost + events.size()));
  }
  return events;
}

}  // namespace perfrepro
