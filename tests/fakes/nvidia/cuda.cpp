// Stands in for libcuda.so.1: one GPU, on which a launch repeats the work of a recorded call.

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <sstream>

#include "tests/fakes/nvidia/card.hpp"

namespace fake_nvidia {
namespace {

namespace nvidia = perfrepro::nvidia;

constexpr int kNotInitialized = 3;
constexpr int kInvalidDevice = 101;
constexpr int kInvalidContext = 201;

pid_t initialized_in = 0;
thread_local bool has_context = false;
std::uint64_t busy_until_ns = 0;

/// As with the real driver, a child cannot use CUDA if its parent did before the fork.
int process_status() { return initialized_in == getpid() ? 0 : kNotInitialized; }
int context_status() { return has_context ? process_status() : kInvalidContext; }

std::vector<Record> read_recorded_work() {
  static std::deque<std::string> names;
  std::vector<Record> work;
  std::ifstream file(FAKE_NVIDIA_CARD "/conv2d.txt");
  for (std::string line; std::getline(file, line);) {
    if (line.at(0) == '#') continue;
    std::string digits;
    std::istringstream(line) >> digits >> names.emplace_back();
    Record record;
    for (std::size_t at = 0; at < digits.size(); at += 2)
      record.bytes.push_back(static_cast<std::uint8_t>(std::stoi(digits.substr(at, 2), {}, 16)));
    if (record.head().kind == nvidia::kActivityKernel)
      reinterpret_cast<nvidia::KernelRecord&>(record.head()).name = names.back().c_str();
    if (record.head().kind != nvidia::kActivityRuntimeCall) work.push_back(record);
  }
  return work;
}

std::vector<Record>& recorded_work() {
  static std::vector<Record> work = read_recorded_work();
  return work;
}

/// Queues the work behind all that was launched before, with its recorded lengths and gaps.
int queue_work(std::vector<Record> work) {
  if (context_status() != 0) return context_status();
  const std::uint64_t shift =
      std::max(real_time_ns(), busy_until_ns) - work.front().head().start_ns;
  for (Record& record : work) {
    record.head().start_ns += shift;
    busy_until_ns = record.head().end_ns += shift;
    if (work_listener()) work_listener()(record);
  }
  return 0;
}

}  // namespace

std::function<void(Record)>& work_listener() {
  static std::function<void(Record)> listener;
  return listener;
}

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

int fake_launch_recorded_call() { return queue_work(recorded_work()); }

int cuInit(unsigned /*flags*/) {
  if (initialized_in == 0) initialized_in = getpid();
  return process_status();
}

int cuGetErrorString(int status, const char** text) {
  *text = status == kInvalidContext ? "invalid device context" : "initialization error";
  return 0;
}

int cuDriverGetVersion(int* version) { return answer_number("driver_cuda", version); }

int cuDeviceGet(int* device, int index) {
  *device = index;
  return index == 0 ? process_status() : kInvalidDevice;
}

int cuDeviceGetName(char* text, int room, int /*device*/) {
  return answer_text("name", text, room);
}

int cuDeviceGetPCIBusId(char* text, int room, int /*device*/) {
  return answer_text("bus_id", text, room);
}

int cuDeviceGetAttribute(int* value, int which, int /*device*/) {
  return answer_number(which == nvidia::kAttributeCapabilityMajor   ? "capability_major"
                       : which == nvidia::kAttributeCapabilityMinor ? "capability_minor"
                                                                    : "compute_mode",
                       value);
}

int cuDeviceTotalMem_v2(std::size_t* bytes, int /*device*/) {
  return answer_number("total_bytes", bytes);
}

int cuMemGetInfo_v2(std::size_t* unused, std::size_t* total) {
  answer_number("free_bytes", unused);
  answer_number("total_bytes", total);
  return context_status();
}

int cuDevicePrimaryCtxRetain(void** context, int /*device*/) {
  *context = &initialized_in;
  return process_status();
}

int cuCtxSetCurrent(void* context) {
  has_context = context != nullptr;
  return process_status();
}

int cuCtxSynchronize() {
  while (real_time_ns() < busy_until_ns) {
  }
  return context_status();
}

int cuMemAlloc_v2(std::uint64_t* address, std::size_t /*bytes*/) {
  *address = 1;
  return context_status();
}

int cuMemFree_v2(std::uint64_t /*address*/) { return context_status(); }

int cuMemsetD32_v2(std::uint64_t /*address*/, unsigned value, std::size_t /*count*/) {
  Record fill = *std::find_if(recorded_work().begin(), recorded_work().end(), [](Record& record) {
    return record.head().kind == nvidia::kActivityFill;
  });
  fill.head().details_a = value;
  return queue_work({fill});
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace fake_nvidia
