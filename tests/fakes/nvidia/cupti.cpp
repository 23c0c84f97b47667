// Stands in for libcupti.so. Like the real one, it has one clock and one pair of callbacks for the
// whole process, which belong to whoever registered last. These variables make it misbehave:
//   FAKE_NVIDIA_drops_kernels=1  drops the record of every kernel, and counts it
//   FAKE_NVIDIA_keeps_clock=1    ignores every clock but the first that is registered
//   FAKE_NVIDIA_refuses=1        refuses to record, as it does without the privilege

#include <cmath>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "tests/fakes/nvidia/card.hpp"

namespace fake_nvidia {
namespace {

using LendBuffer = void (*)(std::uint8_t**, std::size_t*, std::size_t*);
using ReturnBuffer = void (*)(void*, std::uint32_t, std::uint8_t*, std::size_t, std::size_t);

constexpr int kNoMoreRecords = 12;
constexpr int kInsufficientPrivileges = 35;

struct Tracing {
  std::set<int> kinds;
  LendBuffer lend = nullptr;
  ReturnBuffer give_back = nullptr;
  /// Ticks of the registered clock in a nanosecond, or 0 if there is none.
  std::uint64_t clock_rate = 0;
  std::uint8_t* buffer = nullptr;
  std::size_t size = 0;
  std::size_t filled = 0;
  std::size_t dropped = 0;
  std::map<int, std::size_t> record_sizes;
} tracing;

std::uint64_t on_registered_clock(std::uint64_t time_ns) {
  return tracing.clock_rate == 0 ? time_ns : time_ns * tracing.clock_rate;
}

void return_buffer() {
  if (tracing.buffer == nullptr) return;
  tracing.give_back(nullptr, 0, std::exchange(tracing.buffer, nullptr), tracing.size,
                    std::exchange(tracing.filled, 0));
}

void keep_record(Record record) {
  static const bool drops_kernels = answer("drops_kernels") == "1";
  auto& head = record.head();
  if (tracing.kinds.count(head.kind) == 0 || tracing.lend == nullptr) return;
  if (drops_kernels && head.kind == perfrepro::nvidia::kActivityKernel) {
    ++tracing.dropped;
    return;
  }
  head.start_ns = on_registered_clock(head.start_ns);
  head.end_ns = on_registered_clock(head.end_ns);
  if (tracing.filled + record.bytes.size() > tracing.size) return_buffer();
  std::size_t most_records = 0;
  if (tracing.buffer == nullptr) tracing.lend(&tracing.buffer, &tracing.size, &most_records);
  std::memcpy(tracing.buffer + tracing.filled, record.bytes.data(), record.bytes.size());
  tracing.filled += tracing.record_sizes[head.kind] = record.bytes.size();
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

int cuptiGetVersion(std::uint32_t* version) { return answer_number("cupti_version", version); }

int cuptiGetResultString(int /*status*/, const char** text) {
  *text = "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES";
  return 0;
}

int cuptiGetTimestamp(std::uint64_t* now) {
  *now = on_registered_clock(real_time_ns());
  return 0;
}

/// It knows the clocks that are whole multiples of the default one.
int cuptiActivityRegisterTimestampCallback(std::uint64_t (*clock)()) {
  if (tracing.clock_rate != 0 && answer("keeps_clock") == "1") return 0;
  tracing.clock_rate =
      std::llround(static_cast<double>(clock()) / static_cast<double>(real_time_ns()));
  return 0;
}

int cuptiActivityRegisterCallbacks(LendBuffer lend, ReturnBuffer give_back) {
  tracing.lend = lend;
  tracing.give_back = give_back;
  return 0;
}

int cuptiActivityEnable(int kind) {
  if (answer("refuses") == "1") return kInsufficientPrivileges;
  work_listener() = keep_record;
  tracing.kinds.insert(kind);
  return 0;
}

int cuptiActivityDisable(int kind) {
  tracing.kinds.erase(kind);
  return 0;
}

int cuptiActivityFlushAll(std::uint32_t /*flags*/) {
  return_buffer();
  return 0;
}

int cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t filled,
                               perfrepro::nvidia::ActivityRecord** record) {
  std::uint8_t* next = *record == nullptr ? buffer
                                          : reinterpret_cast<std::uint8_t*>(*record) +
                                                tracing.record_sizes.at((*record)->kind);
  if (next >= buffer + filled) return kNoMoreRecords;
  *record = reinterpret_cast<perfrepro::nvidia::ActivityRecord*>(next);
  return 0;
}

int cuptiActivityGetNumDroppedRecords(void* /*context*/, std::uint32_t /*stream*/,
                                      std::size_t* dropped) {
  *dropped = std::exchange(tracing.dropped, 0);
  return 0;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace fake_nvidia
