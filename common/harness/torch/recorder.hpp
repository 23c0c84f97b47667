#pragma once

#include "perfrepro/detail/backend.hpp"

/// Backend::record_ops for this thread and the autograd threads that work for it. It is also built
/// as a module of its own, which the driver loads into a Python workload.
extern "C" __attribute__((visibility("default"))) void perfrepro_record_ops(
    perfrepro::detail::OpSink* sink, bool nested_arguments);
