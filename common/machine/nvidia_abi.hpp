#pragma once

#include <cstdint>

/// The few constants and layouts that we need of libraries opened at run time. They are the same
/// from CUDA 9 to 13; matrix/project/nvidia_abi_check.cpp holds them to a stack's real headers.
namespace perfrepro::nvidia {

constexpr int kAttributeComputeMode = 20;
constexpr int kAttributeCapabilityMajor = 75;
constexpr int kAttributeCapabilityMinor = 76;

constexpr int kActivityCopy = 1;
constexpr int kActivityFill = 2;
constexpr int kActivityKernel = 10;
constexpr std::uint32_t kFlushForced = 1;

/// How CUPTI's records of kernels, copies and fills all begin.
struct ActivityRecord {
  std::int32_t kind;
  std::uint32_t details_a;
  std::uint64_t details_b;
  std::uint64_t start_ns;
  std::uint64_t end_ns;
};

}  // namespace perfrepro::nvidia
