#pragma once

#include <array>
#include <cstdint>

/// The few constants and layouts that we need of libraries opened at run time. They are the same
/// from CUDA 9 to 13; matrix/project/nvidia_abi_check.cpp holds them to a stack's real headers.
namespace perfrepro::nvidia {

constexpr int kAttributeProcessors = 16;
constexpr int kAttributeComputeMode = 20;
constexpr int kAttributeCapabilityMajor = 75;
constexpr int kAttributeCapabilityMinor = 76;

constexpr int kActivityCopy = 1;
constexpr int kActivityFill = 2;
constexpr int kActivityDriverCall = 4;
constexpr int kActivityRuntimeCall = 5;
constexpr int kActivityKernel = 10;
constexpr int kDriverDomain = 1;
constexpr int kRuntimeDomain = 2;
constexpr int kSystemThreadIds = 1;
constexpr int kCopyToDevice = 1;
constexpr int kCopyToHost = 2;
constexpr std::uint32_t kFlushForced = 1;
/// As cuptiGetVersion gives it.
constexpr std::uint32_t kLastCuptiOfCuda11 = 18;

/// How CUPTI's records of kernels, copies and fills all begin.
struct ActivityRecord {
  std::int32_t kind;
  std::uint32_t details_a;
  std::uint64_t details_b;
  std::uint64_t start_ns;
  std::uint64_t end_ns;
};

struct KernelRecord {
  ActivityRecord common;
  std::array<std::uint32_t, 15> details;
  std::uint32_t correlation;
  std::int64_t grid;
  const char* name;
};

/// Of a copy or a fill. A copy's direction is the lowest byte of `details_a`, and a fill's value is
/// all of it.
struct TransferRecord {
  ActivityRecord common;
  std::array<std::uint32_t, 3> details;
  std::uint32_t correlation;
};

/// Of a call of the runtime or the driver.
struct CallRecord {
  std::int32_t kind;
  std::uint32_t function;
  std::uint64_t start_ns;
  std::uint64_t end_ns;
  std::uint32_t process;
  std::uint32_t thread;
  std::uint32_t correlation;
};

}  // namespace perfrepro::nvidia
