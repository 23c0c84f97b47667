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

static_assert(kActivityDriverCall == CUPTI_ACTIVITY_KIND_DRIVER);
static_assert(kActivityRuntimeCall == CUPTI_ACTIVITY_KIND_RUNTIME);
static_assert(kDriverDomain == CUPTI_CB_DOMAIN_DRIVER_API);
static_assert(kRuntimeDomain == CUPTI_CB_DOMAIN_RUNTIME_API);
static_assert(kSystemThreadIds == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
static_assert(kCopyToDevice == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
static_assert(kCopyToHost == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH);

static_assert(offsetof(CUpti_ActivityAPI, cbid) == offsetof(CallRecord, function));
static_assert(offsetof(CUpti_ActivityAPI, start) == offsetof(CallRecord, start_ns));
static_assert(offsetof(CUpti_ActivityAPI, end) == offsetof(CallRecord, end_ns));
static_assert(offsetof(CUpti_ActivityAPI, threadId) == offsetof(CallRecord, thread));
static_assert(offsetof(CUpti_ActivityAPI, correlationId) == offsetof(CallRecord, correlation));
static_assert(offsetof(CUpti_ActivityMemcpy, copyKind) == offsetof(ActivityRecord, details_a));
static_assert(offsetof(CUpti_ActivityMemset, value) == offsetof(ActivityRecord, details_a));
static_assert(CUDA_VERSION >= 12000 || CUPTI_API_VERSION <= kLastCuptiOfCuda11);

template <class Record, class Ours>
constexpr bool kBeginsAlike = offsetof(Record, kind) == offsetof(ActivityRecord, kind) &&
                              offsetof(Record, start) == offsetof(ActivityRecord, start_ns) &&
                              offsetof(Record, end) == offsetof(ActivityRecord, end_ns) &&
                              offsetof(Record, correlationId) == offsetof(Ours, correlation);

template <class Record>
constexpr bool kIsLikeKernel = kBeginsAlike<Record, KernelRecord>&& offsetof(Record, name) ==
                               offsetof(KernelRecord, name);

static_assert(kIsLikeKernel<CUpti_ActivityKernel4>);
static_assert(kBeginsAlike<CUpti_ActivityMemcpy, TransferRecord>);
static_assert(kBeginsAlike<CUpti_ActivityMemset, TransferRecord>);
#if CUDA_VERSION >= 12000
static_assert(kIsLikeKernel<CUpti_ActivityKernel9>);
static_assert(kBeginsAlike<CUpti_ActivityMemcpy5, TransferRecord>);
static_assert(kBeginsAlike<CUpti_ActivityMemset4, TransferRecord>);
#endif
#if CUDA_VERSION >= 13000
static_assert(kIsLikeKernel<CUpti_ActivityKernel10>);
static_assert(kBeginsAlike<CUpti_ActivityMemcpy6, TransferRecord>);
#endif

}  // namespace perfrepro::nvidia
