// The driver is built once, with no CUDA headers. This holds what it assumes to a stack's own.

#include <cupti.h>

#include <cstddef>

#include "machine/nvidia_abi.hpp"

namespace perfrepro::nvidia {

static_assert(kAttributeComputeMode == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
static_assert(kAttributeCapabilityMajor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(kAttributeCapabilityMinor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(kActivityCopy == CUPTI_ACTIVITY_KIND_MEMCPY);
static_assert(kActivityFill == CUPTI_ACTIVITY_KIND_MEMSET);
static_assert(kActivityKernel == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
static_assert(kFlushForced == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);

template <class Record>
constexpr bool kBeginsAlike = offsetof(Record, kind) == offsetof(ActivityRecord, kind) &&
                              offsetof(Record, start) == offsetof(ActivityRecord, start_ns) &&
                              offsetof(Record, end) == offsetof(ActivityRecord, end_ns);

static_assert(kBeginsAlike<CUpti_ActivityKernel4>);
static_assert(kBeginsAlike<CUpti_ActivityMemcpy>);
static_assert(kBeginsAlike<CUpti_ActivityMemset>);
#if CUDA_VERSION >= 12000
static_assert(kBeginsAlike<CUpti_ActivityKernel9>);
static_assert(kBeginsAlike<CUpti_ActivityMemcpy5>);
static_assert(kBeginsAlike<CUpti_ActivityMemset4>);
#endif
#if CUDA_VERSION >= 13000
static_assert(kBeginsAlike<CUpti_ActivityKernel10>);
static_assert(kBeginsAlike<CUpti_ActivityMemcpy6>);
#endif

}  // namespace perfrepro::nvidia
