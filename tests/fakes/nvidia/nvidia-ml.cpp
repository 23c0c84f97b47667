// Stands in for libnvidia-ml.so.1.

#include "tests/fakes/nvidia/card.hpp"

namespace fake_nvidia {

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* bus_id, void** device) {
  constexpr int kNotFound = 6;
  static int card = 0;
  *device = &card;
  return bus_id == answer("bus_id") ? 0 : kNotFound;
}

int nvmlSystemGetDriverVersion(char* text, unsigned room) {
  return answer_text("driver_version", text, room);
}

int nvmlDeviceGetCurrentClocksEventReasons(void* /*device*/, unsigned long long* reasons) {
  return answer_number("clock_reasons", reasons);
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* /*device*/, unsigned* count, void* /*list*/) {
  constexpr int kInsufficientSize = 7;
  answer_number("processes", count);
  return *count == 0 ? 0 : kInsufficientSize;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace fake_nvidia
