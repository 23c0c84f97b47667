#include "machine/gpu_activity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "machine/nvidia_abi.hpp"
#include "support/files.hpp"

namespace perfrepro {
namespace {

constexpr std::size_t kActivityBufferBytes = 4 << 20;

/// CUPTI's callbacks take no user pointer, and may come from its own thread.
struct Collected {
  std::mutex mutex;
  std::vector<Span> spans;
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
  const auto loaded = SharedLibrary::already_loaded();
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

void read_buffer(void* context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*size*/,
                 std::size_t filled) {
  const auto next = cupti_library().find<int(std::uint8_t*, std::size_t, nvidia::ActivityRecord**)>(
      "cuptiActivityGetNextRecord");
  std::size_t dropped = 0;
  cupti_library().call("cuptiActivityGetNumDroppedRecords", context, stream, &dropped);
  const std::lock_guard lock(collected().mutex);
  collected().lost += dropped;
  for (nvidia::ActivityRecord* record = nullptr; next(buffer, filled, &record) == 0;) {
    if (record->kind != nvidia::kActivityKernel && record->kind != nvidia::kActivityCopy &&
        record->kind != nvidia::kActivityFill) {
      continue;
    }
    if (record->start_ns == 0 || record->end_ns < record->start_ns) {
      ++collected().lost;
    } else {
      collected().spans.emplace_back(record->start_ns, record->end_ns);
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

GpuActivity::GpuActivity() : cupti_(cupti_library()) {
  require_cupti_success(cupti_.call("cuptiActivityRegisterCallbacks", &lend_buffer, &read_buffer));
  for (const int kind : {nvidia::kActivityKernel, nvidia::kActivityCopy, nvidia::kActivityFill}) {
    require_cupti_success(cupti_.call("cuptiActivityEnable", kind));
  }
}

GpuWork GpuActivity::take() {
  require_cupti_success(cupti_.call("cuptiActivityFlushAll", nvidia::kFlushForced));
  const std::lock_guard lock(collected().mutex);
  const auto spans = std::exchange(collected().spans, {});
  if (const auto lost = std::exchange(collected().lost, 0); lost > 0) {
    throw CannotMeasure(fmt::format("CUPTI lost {} of {} records", lost, lost + spans.size()));
  }
  return {static_cast<double>(covered_length(spans)) / 1e6, spans.size()};
}

}  // namespace perfrepro
