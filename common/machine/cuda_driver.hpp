#pragma once

#include <optional>

#include "support/shared_library.hpp"

namespace perfrepro {

const SharedLibrary& cuda_driver();

/// Throws CannotMeasure with the driver's words for a status other than success.
void require_cuda_success(int status, const char* doing);

/// The driver's handle of the GPU with this index, if there is one.
std::optional<int> device_handle(int index);

}  // namespace perfrepro
